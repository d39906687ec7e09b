"""Making passes over the blocks of one scan, here or on a cluster, with progress and timing."""

from dataclasses import dataclass

from diskcarm.engine.passes import Pass, Runner, Shard, Total
from diskcarm.options.settings import Resources
from diskcarm.progress import Meter, rows_bar
from diskcarm.sources.base import Source


def open_runner(source: Source, resources: Resources) -> Runner:
    if resources.scheduler:
        from diskcarm.engine.dask.client import Cluster

        return Cluster(source, resources)
    return Shard(source, resources)


@dataclass(frozen=True)
class Executor:
    runner: Runner
    resources: Resources
    meter: Meter
    rows: int
    """How many rows the scan read."""

    def run(self, work: Pass[Total], what: str, rows: int = 0, share: float = 1.0) -> Total:
        """Make a pass over `rows` rows (by default all), with a progress bar labelled `what`.

        It adds `share` to the reported number of passes, or less if it visits fewer rows.
        """
        rows = rows or self.rows
        visits: list[int] = []
        with rows_bar(what, rows) as advance:

            def note(visited: int) -> None:
                visits.append(visited)
                advance(visited)

            total = self.runner.run(work, note)
        self.meter.passes[self.meter.current] += share * sum(visits) / rows
        return total
