"""Stopping on Ctrl-C or SIGTERM: tidily if that is quick, and within two seconds in any case."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType

from diskcarm.cli.output import stamped

STOPPING = signal.SIGINT, signal.SIGTERM
SIGNALLED = 128
"""Shells report a process that a signal ended as this plus the signal's number."""

GRACE = 1.4
"""Seconds for the job to unwind. The compiler, or SQLite dropping a huge table, may take longer."""

_received: list[signal.Signals] = []
_reported = threading.Lock()


def listen() -> None:
    for number in STOPPING:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _unwind)
    # Python runs handlers only between the main thread's steps, but writes to this pipe at once.
    heard, told = os.pipe()
    os.set_blocking(told, False)
    signal.set_wakeup_fd(told, warn_on_full_buffer=False)
    threading.Thread(target=_enforce, args=[heard], daemon=True).start()


@contextmanager
def unmasked() -> Iterator[None]:
    """An interrupt that passes through an import or a compiler may come out as another error."""
    try:
        yield
    except Exception as error:
        if _received:
            raise KeyboardInterrupt from error
        raise


def report() -> int:
    """Say once why the job ends, and give its exit status."""
    number = _received[0] if _received else signal.SIGINT
    if _reported.acquire(blocking=False):
        with suppress(OSError):
            print(stamped(f"error: {_stop(number)}"), file=sys.stderr, flush=True)
    return SIGNALLED + number


def _stop(number: signal.Signals) -> KeyboardInterrupt:
    return KeyboardInterrupt(f"stopped by {number.name}")


def _unwind(number: int, frame: FrameType | None) -> None:
    """Unwind as Ctrl-C does, so that everything cleans up. A second signal ends it at once."""
    signal.signal(number, signal.SIG_DFL)
    _received.append(signal.Signals(number))
    raise _stop(_received[0])


def _enforce(heard: int) -> None:
    """Ending abruptly is as safe as being killed: the next job drops what this one could not."""
    while (number := os.read(heard, 1)[0]) not in STOPPING:
        pass
    _received.append(signal.Signals(number))
    time.sleep(GRACE)
    try:
        if recording := sys.modules.get("diskcarm.store.recording"):
            recording.abandon(_stop(_received[0]))
        report()
    finally:
        os._exit(SIGNALLED + number)
