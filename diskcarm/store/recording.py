"""Recording a job in `carm_runs`, and clearing up after killed jobs.

Neither is worth failing or delaying a job for, so both give up soon if the store is busy.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from diskcarm.errors import BusyError, DiskcarmError, GateError, InputError
from diskcarm.progress import Meter, log
from diskcarm.store.runs import Run
from diskcarm.store.store import Store

BRIEF_WAIT, LAST_WAIT = 0.25, 3.0
"""Seconds to wait for a busy store: usually, and when recording how a job ended."""

_under_way: dict[int, tuple[Store, Run]] = {}


@contextmanager
def record_run(
    store: Store | None, run: Run, meter: Meter | None = None, create: bool = False
) -> Iterator[None]:
    """Record the job as running once its first stage starts, and then its outcome.

    Input that is refused before the first stage is not recorded. A store that does not exist is
    made only with `create`, and only if the job succeeds.
    """
    if store is None:
        yield
        return

    def start() -> None:
        _under_way[id(run)] = store, run
        with _if_possible(store, BRIEF_WAIT) as brief:
            if brief.exists():
                brief.start_run(run)

    if meter:
        run.passes, run.seconds, meter.on_start = meter.passes, meter.seconds, start
    try:
        yield
    except BaseException as error:
        if id(run) in _under_way or not isinstance(error, InputError):
            _finish(store, run, error, LAST_WAIT if _is_worth_a_wait(run, error) else BRIEF_WAIT)
        if isinstance(error, GateError):
            _clear_up(store)
        raise
    else:
        _finish(store, run, None, LAST_WAIT, create)
        _clear_up(store)
    finally:
        _under_way.pop(id(run), None)


def abandon(error: BaseException) -> None:
    """Record the end of all running jobs, just before a forced exit. Any thread may call this."""
    for store, run in list(_under_way.values()):
        _finish(store, run, error, 0)


def _is_worth_a_wait(run: Run, error: BaseException) -> bool:
    """Waiting is no use if the job timed out on the lock, and unwelcome after a signal."""
    is_busy = isinstance(error, BusyError)
    return run.run_id is not None and isinstance(error, Exception) and not is_busy


def _finish(
    store: Store, run: Run, error: BaseException | None, wait: float, create: bool = False
) -> None:
    with _if_possible(store, wait) as brief:
        if create or brief.exists():
            brief.finish_run(run, error)


def _clear_up(store: Store) -> None:
    from diskcarm.engine.scratch import sweep_scratch
    from diskcarm.sqlite.publish import sweep

    sweep_scratch(store.path.resolve().parent)
    with _if_possible(store, BRIEF_WAIT) as brief:
        sweep(brief.path, brief.wait)


@contextmanager
def _if_possible(store: Store, wait: float) -> Iterator[Store]:
    try:
        yield Store(store.path, min(store.wait, wait))
    except (DiskcarmError, OSError) as error:
        log.debug("the job's bookkeeping was skipped: %s", error)
