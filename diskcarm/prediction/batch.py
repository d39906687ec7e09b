"""Applying classifiers to a source, in one scan of just the columns that they read."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple

import numpy as np

from diskcarm.cases.column_reader import ColumnReader
from diskcarm.cases.encode import BLOCK_BYTES, column_encoders
from diskcarm.cases.scan import numbered_blocks
from diskcarm.classifiers.kinds import FirstMatch
from diskcarm.classifiers.scoring import Scorer
from diskcarm.engine.bitmaps import Bitmaps
from diskcarm.engine.passes import Additive, Pass, Shard, Total, Totals
from diskcarm.errors import find_names
from diskcarm.model import Model
from diskcarm.options.settings import Resources
from diskcarm.prediction.breakage import faults, stop_if_broken
from diskcarm.prediction.input_counts import InputCounts
from diskcarm.progress import log, rows_bar
from diskcarm.sources.base import ROW_ID, Source
from diskcarm.values import Array
from diskcarm.values.cells import MAX_BLOCK_ROWS, Block
from diskcarm.values.conventions import Hints
from diskcarm.values.parsed import Parsed, parse
from diskcarm.values.settling import Formats, settle_formats, with_hints

MOST_PROBABILITIES = 2**19
"""The most rows times classes in a block, when every class's probability is wanted."""

ANSWERS = "answers"
"""The scratch table of each block's keys and answers."""


class BlockAnswers(NamedTuple):
    """Row `i` has answer number `codes[i]`. Rows that one CBA rule decides share an answer."""

    codes: Array
    predicted: Array
    probability: Array
    positions: Array
    """The position of the deciding or strongest rule, from 0."""
    probabilities: Array | None
    """float64 [entry, class], if they were asked for."""


class BlockScorer:
    def __init__(self, model: Model, source: Source, also: Sequence[str] = ()) -> None:
        """The columns in `also` are counted, although no rule reads them."""
        self.model, self.classes = model, len(model.classes)
        self.columns = find_names([*model.inputs, *also], source.columns, source.description)
        """The source's spelling of each column that is read."""
        self.scorer, conditions = Scorer.of(model)
        self._items = len(conditions)
        self._encoders = {encoder.column: encoder for encoder in column_encoders(conditions)}
        self.most_rows = max(BLOCK_BYTES * 8 // (self._items + 1), 64)
        self.formats: Formats = {}
        self._readers: dict[str, ColumnReader] = {}

    def read_with(self, formats: Formats) -> None:
        kinds = {name: kind for name in formats if (kind := self.model.column[name].kind)}
        self.formats = formats
        self._readers = {name: ColumnReader(kind, formats[name]) for name, kind in kinds.items()}

    def encode(self, block: dict[str, Parsed], rows: int, inputs: list[InputCounts]) -> Bitmaps:
        """Bitmaps of the rows, all put in one class so that they stay in source order."""
        bitmaps, places = Bitmaps.blank(self._items, np.array([rows])), np.arange(rows)
        for counts in inputs:
            name = counts.column.name
            column, reader = block[self.columns[name]], self._readers[name]
            members = reader.members(column)
            counts.add(column, members, reader.format)
            if encoder := self._encoders.get(name):
                encoder.write(column.cells, members, places, bitmaps)
        return bitmaps

    def predicted(self, bitmaps: Bitmaps) -> Array:
        return np.concatenate([scores.predicted for scores in self.scorer.score(bitmaps)])

    def probabilities(self, bitmaps: Bitmaps) -> Array:
        return np.concatenate([scores.probabilities for scores in self.scorer.score(bitmaps)])

    def answers(self, bitmaps: Bitmaps, every_class: bool) -> BlockAnswers:
        if isinstance(decision := self.scorer.decision, FirstMatch):
            return self._by_first_rule(decision, bitmaps, every_class)
        predicted, probability = np.empty(bitmaps.cases, np.int16), np.empty(bitmaps.cases)
        shares = np.empty((bitmaps.cases, self.classes)) if every_class else None
        for scores in self.scorer.score(bitmaps):
            predicted[scores.cases] = scores.predicted
            probability[scores.cases] = scores.probabilities.max(axis=1)
            if shares is not None:
                shares[scores.cases] = scores.probabilities
        positions = self.scorer.strongest(bitmaps, predicted).astype(np.int32)
        codes = np.arange(bitmaps.cases, dtype=np.uint16)
        return BlockAnswers(codes, predicted, probability, positions, shares)

    def _by_first_rule(
        self, decision: FirstMatch, bitmaps: Bitmaps, every_class: bool
    ) -> BlockAnswers:
        firsts = [np.asarray(scores.first) for scores in self.scorer.score(bitmaps)]
        positions, codes = distinct(np.concatenate(firsts))
        predicted = decision.rules.label[positions]
        shares = decision.by_rule(positions) if every_class else None
        return BlockAnswers(codes, predicted, decision.certainty[positions], positions, shares)


def distinct(index: Array) -> tuple[Array, Array]:
    """`np.unique(index, return_inverse=True)` for small integers, without a sort."""
    occurs = np.bincount(index) > 0
    return np.flatnonzero(occurs), (np.cumsum(occurs) - 1).astype(np.uint16).take(index)


@dataclass
class Scored(Additive, Generic[Total]):
    answers: Total
    inputs: Totals[Totals[InputCounts]]
    """By classifier and column."""


class ScoringPass(Pass[Scored[Total]]):
    """A pass over the source itself, in which each block is encoded for each classifier."""

    by_interval = False

    def __init__(self, scorers: Sequence[BlockScorer], key: Sequence[str] = ()) -> None:
        self.scorers, self.key = scorers, list(key)
        self.inputs = sorted({name for each in self.scorers for name in each.columns.values()})
        self.most_rows = min(MAX_BLOCK_ROWS, *(scorer.most_rows for scorer in self.scorers))

    @abstractmethod
    def no_answers(self) -> Total: ...

    @abstractmethod
    def answer(self, total: Total, block: "Encoded", shard: Shard) -> None: ...

    def streams(self, shard: Shard) -> Any:
        return numbered_blocks(shard, [*self.inputs, *self.key] or [ROW_ID], self.most_rows)

    def start(self) -> Scored[Total]:
        inputs = Totals(
            Totals(InputCounts(each.model.column[name], self.by_interval) for name in each.columns)
            for each in self.scorers
        )
        return Scored(self.no_answers(), inputs)

    def visit(self, total: Scored[Total], block: tuple[int, Block], shard: Shard) -> None:
        number, cells = block
        columns = dict(zip(self.inputs, parse(cells[: len(self.inputs)]), strict=True))
        bitmaps = [
            scorer.encode(columns, len(cells[0].codes), inputs)
            for scorer, inputs in zip(self.scorers, total.inputs, strict=True)
        ]
        self.answer(total.answers, Encoded(number, bitmaps, cells[len(self.inputs) :]), shard)


class Encoded(NamedTuple):
    number: int
    bitmaps: list[Bitmaps]
    """For each classifier."""
    key: Block


@contextmanager
def score_source(
    source: Source, resources: Resources, hints: Hints, work: ScoringPass[Total]
) -> Iterator[tuple[Scored[Total], Shard]]:
    """Make the pass. By the time this yields, the source is no longer being read.

    If the rows show another decimal mark or date order than was assumed, the pass is repeated.
    """
    for scorer in work.scorers:
        trained = {name: scorer.model.column[name].format for name in scorer.columns}
        scorer.read_with(with_hints(trained, hints))
    for is_final in False, True:
        with closing(Shard(source, resources)) as shard:
            with rows_bar(f"scoring {source.description}", source.estimate_rows()) as advance:
                total = shard.run(work, advance)
            if is_final or not _update_formats(work.scorers, total.inputs, hints):
                yield total, shard
                return


def _update_formats(
    scorers: Sequence[BlockScorer], inputs: Sequence[Sequence[InputCounts]], hints: Hints
) -> bool:
    """Give the scorers the formats that the rows show, and say whether any has changed."""
    changed = False
    for scorer, columns in zip(scorers, inputs, strict=True):
        evidence = {each.column.name: (each.evidence, each.kind) for each in columns}
        if (formats := settle_formats(scorer.formats, evidence, hints)) != scorer.formats:
            scorer.read_with(formats)
            changed = True
    return changed


def check_inputs(model: Model, total: Scored[Any], hints: Hints, no_check: bool) -> None:
    """Stop at a broken column, unless told not to. Lesser faults are warnings."""
    found = faults(model, total.inputs[0])
    if not no_check:
        stop_if_broken(found, model, hints.description)
    for fault in found:
        log.warning(fault.text)


class _Gather(ScoringPass[list[tuple[int, Array]]]):
    def __init__(self, source: Source, model: Model, probabilities: bool) -> None:
        super().__init__([scorer := BlockScorer(model, source)])
        self.figures = scorer.probabilities if probabilities else scorer.predicted

    def no_answers(self) -> list[tuple[int, Array]]:
        return []

    def answer(self, total: list[tuple[int, Array]], block: Encoded, shard: Shard) -> None:
        total.append((block.number, self.figures(*block.bitmaps)))


def gather(
    source: Source,
    resources: Resources,
    hints: Hints,
    model: Model,
    probabilities: bool,
    no_check: bool,
) -> Array:
    """Each row's class, or its probabilities, in one array in source order."""
    empty = np.empty((0, len(model.classes))) if probabilities else np.empty(0, np.int32)
    work = _Gather(source, model, probabilities)
    with score_source(source, resources, hints, work) as (total, _):
        check_inputs(model, total, hints, no_check)
        return np.concatenate([empty, *(part for _, part in sorted(total.answers))])


class Spill(ScoringPass[Array]):
    """Writes the scratch table ANSWERS. Its total counts the rows predicted as each class."""

    def __init__(self, source: Source, model: Model, key: Sequence[str], every_class: bool):
        self.scorer, self.every_class = BlockScorer(model, source), every_class
        super().__init__([self.scorer], key)
        if every_class:
            self.most_rows = min(self.most_rows, MOST_PROBABILITIES // len(model.classes))

    def no_answers(self) -> Array:
        return np.zeros(self.scorer.classes, np.int64)

    def answer(self, total: Array, block: Encoded, shard: Shard) -> None:
        answers = self.scorer.answers(block.bitmaps[0], self.every_class)
        total += np.bincount(answers.predicted.take(answers.codes), minlength=len(total))
        shard.scratch.put(ANSWERS, block.number, len(answers.codes), (block.key, answers))


class Compare(ScoringPass[Array]):
    """Counts rows by [the first classifier's class, the second's]."""

    def __init__(self, source: Source, models: Sequence[Model]) -> None:
        super().__init__([BlockScorer(model, source) for model in models])

    def no_answers(self) -> Array:
        return np.zeros([scorer.classes for scorer in self.scorers], np.int64)

    def answer(self, total: Array, block: Encoded, shard: Shard) -> None:
        old, new = map(BlockScorer.predicted, self.scorers, block.bitmaps)
        np.add.at(total.reshape(-1), old * total.shape[1] + new, 1)


def formats_for(source: Source, resources: Resources, hints: Hints, model: Model) -> Formats:
    """The formats with which these rows are scored. Finding them takes a scan."""
    with score_source(source, resources, hints, work := Compare(source, [model, model])):
        return work.scorers[0].formats
