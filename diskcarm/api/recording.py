"""Entering a job in `carm_runs`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from diskcarm.errors import DiskcarmError, InputError
from diskcarm.progress import Meter, log
from diskcarm.store.runs import Run
from diskcarm.store.store import Store


@contextmanager
def recorded(
    store: Store | None, run: Run, meter: Meter | None = None, create: bool = False
) -> Iterator[None]:
    """A refused call leaves no trace. Only with `create` does a job that is done make a store."""
    if meter:
        run.passes, run.seconds = meter.passes, meter.seconds
    try:
        yield
    except BaseException as error:
        if store and (run.run_id or not isinstance(error, InputError)):
            impatient = Store(store.path, wait=min(store.wait, 0.5))
            with suppress(DiskcarmError):  # the job's own error is the one to report
                if impatient.exists():
                    impatient.finish_run(run, error)
        raise
    try:
        if store and (create or store.exists()):
            store.finish_run(run)
    except DiskcarmError as error:
        log.debug("the job is done, but is not in carm_runs: %s", error)
