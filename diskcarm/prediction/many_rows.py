"""Applying classifiers to a source, in one scan of just the columns that they read."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import numpy as np

from diskcarm.cases.bitmaps import Bitmaps
from diskcarm.cases.encode import BLOCK_BYTES, column_encoders
from diskcarm.cases.passes import Pass, Shard, Total
from diskcarm.cases.reading import Reading
from diskcarm.cases.scan import numbered_blocks
from diskcarm.classifiers.scoring import Scorer
from diskcarm.errors import find_names
from diskcarm.model import Array, Model
from diskcarm.progress import rows_bar
from diskcarm.settings import Resources
from diskcarm.sources.source import ROW_ID, Source
from diskcarm.values.cells import MAX_BLOCK_ROWS, Block

MOST_PROBABILITIES = 2**19
"""Rows times classes in a block, where every class's probability is wanted."""

VERDICTS = "verdicts"
"""The shelf of each block's keys and verdicts."""


class Verdicts(NamedTuple):
    """A block's answers. Row `i` has entry `codes[i]`, which rows of one CBA rule share."""

    codes: Array
    predicted: Array
    probability: Array
    positions: Array
    """Of the deciding or strongest rule, from 0."""
    probabilities: Array | None
    """float64 [entry, class], if they were asked for."""


class BlockScorer:
    def __init__(self, model: Model, source: Source) -> None:
        self.classes = len(model.classes)
        self.columns = find_names(model.inputs, source.columns, source.description)
        """The source's spelling of each column that the model reads."""
        self._scorer, conditions = Scorer.of(model)
        self._items, self._encoders = len(conditions), column_encoders(conditions)
        self.most_rows = max(BLOCK_BYTES * 8 // (self._items + 1), 64)

    def encode(self, readings: dict[str, Reading], rows: int) -> Bitmaps:
        """The rows as cases of one class, so that they stay in source order."""
        bitmaps, places = Bitmaps.blank(self._items, np.array([rows])), np.arange(rows)
        for encoder in self._encoders:
            encoder.write(readings[self.columns[encoder.column]], places, bitmaps)
        return bitmaps

    def predicted(self, bitmaps: Bitmaps) -> Array:
        return np.concatenate([scores.predicted for scores in self._scorer.score(bitmaps)])

    def probabilities(self, bitmaps: Bitmaps) -> Array:
        return np.concatenate([scores.probabilities for scores in self._scorer.score(bitmaps)])

    def verdicts(self, bitmaps: Bitmaps, every_class: bool) -> Verdicts:
        if self._scorer.answers.classifier.points is None:
            return self._by_first_rule(bitmaps, every_class)
        predicted, probability = np.empty(bitmaps.cases, np.int16), np.empty(bitmaps.cases)
        shares = np.empty((bitmaps.cases, self.classes)) if every_class else None
        for scores in self._scorer.score(bitmaps):
            predicted[scores.cases] = scores.predicted
            probability[scores.cases] = scores.probabilities.max(axis=1)
            if shares is not None:
                shares[scores.cases] = scores.probabilities
        positions = self._scorer.strongest(bitmaps, predicted).astype(np.int32)
        codes = np.arange(bitmaps.cases, dtype=np.uint16)
        return Verdicts(codes, predicted, probability, positions, shares)

    def _by_first_rule(self, bitmaps: Bitmaps, every_class: bool) -> Verdicts:
        answers = self._scorer.answers
        firsts = [np.asarray(scores.first) for scores in self._scorer.score(bitmaps)]
        positions, codes = distinct(np.concatenate(firsts))
        predicted = answers.rules.label[positions]
        shares = answers.by_rule(positions) if every_class else None
        return Verdicts(codes, predicted, answers.certainty[positions], positions, shares)


def distinct(index: Array) -> tuple[Array, Array]:
    """The small numbers that occur in a block, and each row's place among them, with no sort."""
    occurs = np.bincount(index) > 0
    return np.flatnonzero(occurs), (np.cumsum(occurs) - 1).astype(np.uint16).take(index)


class ScoringPass(Pass[Total]):
    """A pass over the source itself, in which each block is encoded for each classifier."""

    def __init__(self, source: Source, models: Sequence[Model], key: Sequence[str] = ()) -> None:
        self.scorers = [BlockScorer(model, source) for model in models]
        self.inputs = sorted({name for each in self.scorers for name in each.columns.values()})
        self.key = list(key)
        self.most_rows = min(MAX_BLOCK_ROWS, *(scorer.most_rows for scorer in self.scorers))

    def streams(self, shard: Shard) -> Any:
        return numbered_blocks(shard, [*self.inputs, *self.key] or [ROW_ID], self.most_rows)

    def encode(self, block: Block) -> list[Bitmaps]:
        readings = dict(zip(self.inputs, map(Reading.of, block), strict=False))
        return [scorer.encode(readings, len(block[0].codes)) for scorer in self.scorers]


@contextmanager
def scored(
    source: Source, resources: Resources, work: ScoringPass[Total]
) -> Iterator[tuple[Total, Shard]]:
    """Make the pass. By the time this yields, the source has been let go."""
    with closing(Shard(source, resources)) as shard:
        with rows_bar(f"scoring {source.description}", source.estimate_rows()) as advance:
            total = shard.run(work, advance)
        yield total, shard


class _Gather(ScoringPass[list[tuple[int, Array]]]):
    def __init__(self, source: Source, model: Model, probabilities: bool) -> None:
        super().__init__(source, [model])
        [scorer] = self.scorers
        self.answer = scorer.probabilities if probabilities else scorer.predicted

    def start(self) -> list[tuple[int, Array]]:
        return []

    def visit(self, total: list[tuple[int, Array]], block: tuple[int, Block], shard: Shard) -> None:
        total.append((block[0], self.answer(*self.encode(block[1]))))


def gather(source: Source, resources: Resources, model: Model, probabilities: bool) -> Array:
    """Each row's class, or its probabilities, in one array in source order."""
    empty = np.empty((0, len(model.classes))) if probabilities else np.empty(0, np.int32)
    with scored(source, resources, _Gather(source, model, probabilities)) as (parts, _):
        return np.concatenate([empty, *(part for _, part in sorted(parts))])


class Spill(ScoringPass[Array]):
    """Leaves the shelf VERDICTS in scratch. The total counts the rows given each class."""

    def __init__(self, source: Source, model: Model, key: Sequence[str], every_class: bool):
        super().__init__(source, [model], key)
        [self.scorer], self.every_class = self.scorers, every_class
        if every_class:
            self.most_rows = min(self.most_rows, MOST_PROBABILITIES // len(model.classes))

    def start(self) -> Array:
        return np.zeros(self.scorer.classes, np.int64)

    def visit(self, total: Array, block: tuple[int, Block], shard: Shard) -> None:
        number, columns = block
        verdicts = self.scorer.verdicts(self.encode(columns)[0], self.every_class)
        total += np.bincount(verdicts.predicted.take(verdicts.codes), minlength=len(total))
        key = columns[len(self.inputs) :]
        shard.scratch.put(VERDICTS, number, len(verdicts.codes), (key, verdicts))


class Compare(ScoringPass[Array]):
    """Counts rows by [the first classifier's class, the second's]."""

    def start(self) -> Array:
        return np.zeros([scorer.classes for scorer in self.scorers], np.int64)

    def visit(self, total: Array, block: tuple[int, Block], shard: Shard) -> None:
        old, new = map(BlockScorer.predicted, self.scorers, self.encode(block[1]))
        np.add.at(total.reshape(-1), old * total.shape[1] + new, 1)
