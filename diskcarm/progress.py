"""Progress of a run: a bar on a terminal, log lines elsewhere, and totals by stage."""

import ctypes
import logging
import sys
import threading
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from diskcarm.errors import DiskcarmWarning
from diskcarm.passwords import scrubbed


def warn(message: str, shown: bool = False) -> None:
    """Warn a Python caller, at the line of theirs that called us."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _OURS:
        frame, level = frame.f_back, level + 1
    warnings.warn(DiskcarmWarning(message, shown), stacklevel=level)


class _Log(logging.LoggerAdapter[logging.Logger]):
    """No line holds a password, and a warning is also one of Python's."""

    def log(self, level: int, msg: object, *args: object, **more: Any) -> None:
        if level == logging.WARNING or self.isEnabledFor(level):
            message = scrubbed(str(msg) % args if args else str(msg))
            self.logger.log(level, message, **more)
            if level == logging.WARNING:
                warn(message, shown=True)


_OURS = "diskcarm", "logging", "contextlib"

log = _Log(logging.getLogger("diskcarm"))
log.logger.addHandler(logging.NullHandler())  # or Python would print each warning twice

LOG_EVERY = 30.0
"""Seconds between the log lines of a long pass."""


@contextmanager
def rows_bar(what: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Yield a function that any thread calls with the number of rows it has just finished."""
    on_terminal = log.isEnabledFor(logging.INFO) and sys.stderr.isatty()
    bar = None
    if on_terminal:
        bar = tqdm(desc=what, total=total, unit=" rows", unit_scale=True, leave=False, delay=0.3)
    lock = threading.Lock()
    done, logged = 0, time.monotonic()

    def advance(rows: int) -> None:
        nonlocal done, logged
        with lock:
            done += rows
            if bar is not None:
                bar.update(rows)
            elif time.monotonic() - logged > LOG_EVERY:
                logged = time.monotonic()
                log.info("%s: %s%s rows", what, f"{done:,}", f" of {total:,}" if total else "")

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()


def release_memory() -> None:
    """Allocators keep what each thread has freed, which a later stage could not use."""
    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


class Meter:
    """Seconds and passes by stage. A pass over a tenth of the cases counts as 0.1."""

    def __init__(self) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self.passes: defaultdict[str, float] = defaultdict(float)
        self.current = ""
        self.on_start: Callable[[], None] = lambda: None
        """Called as the first stage begins."""

    def patience(self, wait: float) -> float:
        """How long to wait with a result: no less than it would take to make it again."""
        return max(wait, sum(self.seconds.values()))

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        if not self.current:
            self.on_start()
        self.current, start = name, time.perf_counter()
        yield
        release_memory()
        spent = time.perf_counter() - start
        self.seconds[name] += spent
        log.log(logging.DEBUG if sys.stderr.isatty() else logging.INFO, "%s: %.2f s", name, spent)
