"""The log of jobs behind the view `carm_runs`."""

import os
import platform
import resource
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import sqlalchemy as sa

from diskcarm.errors import BusyError, GateError, InputError
from diskcarm.passwords import scrubbed
from diskcarm.paths import as_text
from diskcarm.store import schema
from diskcarm.store.schema import runs

OUTCOMES = {
    GateError: "missed gate",
    BusyError: "busy",
    InputError: "refused",
    Exception: "failed",
    BaseException: "stopped",
}


@dataclass
class Run:
    """One job of this process. Make it when the job starts, and fill it in as the job goes."""

    command: str
    model: str | None = None
    version: int | None = None
    rows: int | None = None
    passes: Mapping[str, float] = field(default_factory=dict)
    seconds: Mapping[str, float] = field(default_factory=dict)
    started_at: str = field(default_factory=schema.now)
    run_id: int | None = None
    """Set once the store has a row for it."""


def finish(connection: sa.Connection, run: Run, error: BaseException | None) -> int:
    outcome = next((word for kind, word in OUTCOMES.items() if isinstance(error, kind)), "done")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return write(
        connection,
        run,
        outcome=outcome,
        error=error and (str(error) or type(error).__name__),
        ended_at=schema.now(),
        peak_memory=peak if sys.platform == "darwin" else peak * 1024,
    )


def write(connection: sa.Connection, run: Run, **state: object) -> int:
    """Add or replace the run's row, and return its id."""
    _mark_dead(connection)
    row = vars(run) | state | {"passes": dict(run.passes), "seconds": dict(run.seconds)}
    row |= {"host": platform.node(), "pid": os.getpid(), "process_start": _start_time(os.getpid())}
    row |= {key: scrubbed(as_text(str(row[key]))) for key in ("model", "error") if row.get(key)}
    return connection.execute(runs.insert().prefix_with("OR REPLACE"), row).lastrowid


def _mark_dead(connection: sa.Connection) -> None:
    """Mark this host's jobs as dead if their rows say `running` but their processes are gone."""
    running = runs.select().filter_by(outcome="running", host=platform.node())
    for row in connection.execute(running).all():
        if _start_time(row.pid) != row.process_start:
            connection.execute(
                runs.update()
                .filter_by(run_id=row.run_id)
                .values(outcome="died", error="the process ended without recording an outcome")
            )


def _start_time(pid: int) -> int | None:
    """A process's start time, which exposes a reused process id. None if there is no process."""
    try:
        if sys.platform != "linux":
            os.kill(pid, 0)
            return 0
        return int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[19])
    except PermissionError:
        return 0
    except (FileNotFoundError, ProcessLookupError):
        return None
