"""The `diskcarm` command. Its modules import nothing heavy until a command runs."""

import gc
import io
import os
import signal
import sys
import traceback
from collections.abc import Sequence

import click

from diskcarm.cli import signals
from diskcarm.cli.group import diskcarm
from diskcarm.cli.output import complain
from diskcarm.errors import DiskcarmError
from diskcarm.passwords import scrubbed


def main() -> None:
    """Set up the process for one job, run it, and exit with its status."""
    # A pool of BLAS threads takes longer to start than our few small matrices take to solve.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Where SciPy is installed, numba would load all its linear algebra, which no kernel uses.
    sys.modules.setdefault("scipy.linalg.cython_blas", None)  # type: ignore[arg-type]
    # Imports make half a million objects that never die, which the collector need not visit.
    gc.set_threshold(1_000_000, 10, 10)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    signals.listen()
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
        with signals.unmasked(), diskcarm.make_context("diskcarm", list(arguments)) as context:
            diskcarm.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "diskcarm"
        return complain(f"{error.format_message()} See '{command} --help'.", 2)
    except DiskcarmError as error:
        return complain(str(error), error.exit_status)
    except KeyboardInterrupt:
        return signals.report()
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        return signals.SIGNALLED + signal.SIGPIPE
    except UnicodeEncodeError as error:
        return complain(f"{error.object[:200]!r} is not valid UTF-8; retype or rename it", 2)
    except OSError as error:
        place = f" ({str(error.filename)!r})" if error.filename else ""
        return complain(f"{error.strerror or error}{place}", 1)
    except MemoryError:
        return complain("out of memory; set --memory to what this job may really use", 1)
    except Exception as error:
        if os.environ.get("DISKCARM_TRACEBACK"):
            print(scrubbed(traceback.format_exc()), end="", file=sys.stderr)
            return 1
        cause = f"unexpected {type(error).__name__}: {error}"
        return complain(f"{cause}; to report this, run again with DISKCARM_TRACEBACK=1", 1)
    return 0
