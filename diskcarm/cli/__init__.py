"""The `diskcarm` command. Its modules import nothing heavy until a command runs."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from types import FrameType

import click

from diskcarm.cli.group import diskcarm
from diskcarm.cli.output import complain
from diskcarm.errors import DiskcarmError

SIGNALLED = 128
"""Shells report a process that a signal ended as this plus the signal's number."""


def main() -> None:
    """Set up the process for one job, run it, and exit with its status."""
    # A pool of BLAS threads takes longer to start than our few small matrices take to solve.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make a million objects that never die, and the collector would keep visiting them.
    gc.set_threshold(200_000, 10, 10)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for number in signal.SIGINT, signal.SIGTERM:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    status = run(sys.argv[1:])
    gc.freeze()
    try:
        sys.stdout.flush()
    except OSError:  # already reported; Python would try again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status. A failure is one line on standard error."""
    try:
        with diskcarm.make_context("diskcarm", list(arguments)) as context:
            diskcarm.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "diskcarm"
        return complain(f"{error.format_message()} See '{command} --help'.", 2)
    except DiskcarmError as error:
        return complain(str(error), error.exit_status)
    except KeyboardInterrupt as stop:
        number = stop.args[0] if stop.args else signal.SIGINT
        return complain(f"stopped by {number.name}", SIGNALLED + number)
    except BrokenPipeError:
        return complain("the reader closed standard output before the end", 1)
    except OSError as error:
        place = f" ({str(error.filename)!r})" if error.filename else ""
        return complain(f"{error.strerror or error}{place}", 1)
    except MemoryError:
        return complain("out of memory; set --memory to what this job may really use", 1)
    except Exception as error:
        if os.environ.get("DISKCARM_TRACEBACK"):
            raise
        cause = f"unexpected {type(error).__name__}: {error}"
        return complain(f"{cause}; to report this, run again with DISKCARM_TRACEBACK=1", 1)
    return 0


def _stop(number: int, frame: FrameType | None) -> None:
    """Unwind as Ctrl-C does, so that everything cleans up. A second signal ends it at once."""
    signal.signal(number, signal.SIG_DFL)
    raise KeyboardInterrupt(signal.Signals(number))
