"""A classifier as one SELECT.

Each row goes through stages. The first reads its cells. The second adds up a vote's points, or
tests each condition of a long rule list once. The last is a CASE that picks the class. The stages
are a subquery in the select list, so a filter on `case_id` can still use the source's index.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Unpack

import numpy as np

from diskcarm.classifiers.kinds import Decision, Vote, decision_of
from diskcarm.errors import InputError
from diskcarm.export.inputs import inputs_of
from diskcarm.export.predicates import Dialect, find_dialect
from diskcarm.model import Model
from diskcarm.model.by_class import ByClass
from diskcarm.options.settings import CellSettings
from diskcarm.options.table import CellOptions
from diskcarm.sources.sqlite.layout import bare_query
from diskcarm.values.conventions import Hints
from diskcarm.values.settling import with_hints

CHUNK = 40
"""The most terms in one sum or call, to stay within limits on expression depth and arguments."""

NESTING = 3
"""How deep a vote nests CASEs on conditions that rules share. SQLite's parser limits it."""

LONG_LIST = 100
"""Rules past which SQLite is quicker if each condition is tested once, before the CASE."""

MOST_NAMED = 2_000
"""The most conditions that can be tested beforehand: each takes one of SQLite's 2,000 columns."""

Condset = tuple[int, ...]
Term = tuple[Condset, int]
"""A rule's points for one class."""
Stage = dict[str, str]
"""Expressions by name."""


def to_sql(
    model: Model,
    *,
    dialect: str = "sqlite",
    table: str | None = None,
    key: str | Sequence[str] | None = None,
    rowid: bool = True,
    **reading: Unpack[CellOptions],
) -> str:
    """A query that gives `case_id` and `predicted` for each row of the training source or `table`.

    `case_id` is `key`, else the training source's primary key, else the rowid. Pass `key=()` for
    a table that lacks that primary key, and `rowid=False` for a view, whose rows are numbered.
    `na`, `decimal` and `date_order` are as for `predict`.
    """
    model = read_with(model, **reading)
    decision = decision_of(model)
    sql = find_dialect(dialect)
    keys = model.provenance.key if key is None else (key,) if isinstance(key, str) else tuple(key)
    table = model.provenance.table if table is None else table
    for name in (*model.inputs, *keys, table or ""):
        if "\0" in name:
            raise InputError(f"SQL cannot name {name!r}, which holds a NUL; rename it")
    if table is not None:
        source = sql.table(table)
    elif model.provenance.query is not None:
        source = f"(\n{bare_query(model.provenance.query)}\n)"
    else:
        raise InputError(f"model {model.name!r} was not fitted on a table; name one with --table")
    is_view = table == model.provenance.table and model.provenance.no_rowid
    has_rowid = rowid and table is not None and not is_view and sql is find_dialect("sqlite")
    case_id = _case_id(model, keys, has_rowid, sql)
    predicted = _RuleList.of(model, decision, sql).predicted(decision)
    return f"SELECT {case_id} AS case_id, {predicted} AS predicted\nFROM {source} AS source"


def read_with(model: Model, **options: Unpack[CellOptions]) -> Model:
    """The model, reading its columns with the user's options."""
    given = CellSettings.of(**options)
    formats = with_hints(model.formats, Hints("", given.na, given.decimal, given.date_order))
    columns = (replace(it, format=formats.get(it.name, it.format)) for it in model.columns)
    return replace(model, columns=tuple(columns))


def _case_id(model: Model, keys: Sequence[str], has_rowid: bool, sql: Dialect) -> str:
    cells = [f"source.{sql.name(column)}" for column in keys]
    if cells:
        return cells[0] if len(cells) == 1 else sql.json_key(cells)
    taken = {model.target.lower(), *(column.name.lower() for column in model.columns)}
    free = [name for name in ("rowid", "_rowid_", "oid") if name not in taken]
    return f"source.{free[0]}" if has_rowid and free else "row_number() OVER ()"


@dataclass(frozen=True)
class _RuleList:
    """A classifier in pieces of SQL."""

    model: Model
    sql: Dialect
    condsets: list[Condset]
    """Each rule's items, the rarest first, so that most rows fail at the first test."""
    labels: list[str]
    """Each rule's class as a constant."""
    tests: dict[int, str]
    """The SQL test of each item."""

    @classmethod
    def of(cls, model: Model, decision: Decision, sql: Dialect) -> "_RuleList":
        rules = decision.rules
        # Estimate each condition's cases by its largest rule. The extra slot takes NO_ITEM.
        cases = np.zeros(len(model.conditions) + 1, np.int64)
        np.maximum.at(cases, model.mined.items, model.mined.cases[:, None])
        condsets = [tuple(sorted(items, key=cases.__getitem__)) for items in rules.condsets()]
        tests = {
            item: sql.test(sql.name(model.conditions[item].column), model.conditions[item])
            for item in sorted(set().union(*condsets))
        }
        classes = sql.labels(model.classes)
        return cls(model, sql, condsets, [classes[label] for label in rules.label], tests)

    def predicted(self, decision: Decision) -> str:
        stages = self._vote(decision) if isinstance(decision, Vote) else self._first_match()
        inputs = list(inputs_of(self.model, (self.model.conditions[item] for item in self.tests)))
        by_name = {self.sql.name(column.name): column for column in inputs}
        cells = {name: self.sql.read(f"source.{name}", column) for name, column in by_name.items()}
        query = None
        for columns in filter(None, [cells, *stages]):
            query = self.sql.stage(columns, query)
        return f"({self.sql.prelude(inputs)}{query})"

    def _first_match(self) -> list[Stage]:
        is_long = len(self.labels) > LONG_LIST and len(self.tests) <= MOST_NAMED
        if not is_long or self.sql is not find_dialect("sqlite"):
            return [self._case()]
        names = self._test_names()
        tested = {names[item]: test for item, test in self.tests.items()}
        return [tested, replace(self, tests=names)._case()]

    def _test_names(self) -> dict[int, str]:
        """Column names for the tests: the condition's own text if possible, for readable SQL."""
        texts = {item: str(self.model.conditions[item]) for item in self.tests}
        uses = Counter(text.lower() for text in texts.values())
        return {
            item: self.sql.name(
                text if text.isprintable() and uses[text.lower()] == 1 else f"condition_{item}"
            )
            for item, text in texts.items()
        }

    def _case(self) -> Stage:
        *labels, default = self.labels
        branches = [
            f"  WHEN {self._matches(condset)} THEN {label}\n"
            for condset, label in zip(self.condsets[:-1], labels, strict=True)
        ]
        case = f"CASE\n{''.join(branches)}  ELSE {default}\nEND" if branches else default
        return {"predicted": case}

    def _vote(self, vote: Vote) -> list[Stage]:
        points = _whole_numbers(vote.points)
        votes: list[list[Term]] = [[] for _ in self.model.classes]
        for at, label, given in zip(points.rule, points.label, points.value.tolist(), strict=True):
            votes[label].append((self.condsets[at], given))
        totals = {f"total_{label}": self._total(some) for label, some in enumerate(votes, 1)}
        best = _greatest(list(totals), self.sql.GREATEST)
        winners = list(zip(totals, self.sql.labels(self.model.classes), strict=True))
        if vote.no_vote_class is not None:
            winners.insert(0, ("0", winners[vote.no_vote_class][1]))
        branches = "".join(f"  WHEN {total} THEN {label}\n" for total, label in winners)
        return [totals, {"predicted": f"CASE {best}\n{branches}END"}]

    def _matches(self, condset: Condset) -> str:
        return _chain([self.tests[item] for item in condset], " AND ")

    def _total(self, votes: Sequence[Term], depth: int = 0) -> str:
        """The sum of the matching rules' points. A condition that rules share is tested once."""
        constant = sum(points for condset, points in votes if not condset)
        terms = [str(constant)] if constant else []
        for shared, rest in _groups([vote for vote in votes if vote[0]], depth < NESTING):
            total = self._total(rest, depth + 1)
            terms.append(f"CASE WHEN {self._matches(shared)} THEN {total} ELSE {self.sql.ZERO} END")
        return _chain(terms, "\n" + "  " * (depth + 1) + "+ ") or self.sql.ZERO


def _groups(votes: Sequence[Term], factor: bool) -> Iterator[tuple[Condset, list[Term]]]:
    """Group votes by their first condition, or without `factor` by all, and take it out of each."""
    groups: dict[Condset, list[Term]] = defaultdict(list)
    for condset, points in votes:
        groups[condset[:1] if factor else condset].append((condset, points))
    for shared, group in groups.items():
        if all(condset == group[0][0] for condset, _ in group):
            yield group[0][0], [((), sum(points for _, points in group))]
        else:
            yield shared, [(condset[1:], points) for condset, points in group]


def _whole_numbers(points: ByClass) -> ByClass:
    """The points scaled by a power of two to whole numbers, which SQL adds exactly."""
    unit = max((Fraction(point).denominator for point in points.value.tolist()), default=1)
    if Fraction(replace(points, value=np.abs(points.value)).totals().max()) * unit >= 2**63:
        raise InputError("the model's points are too fine to add up exactly; fit it again")
    return replace(points, value=(points.value * unit).astype(np.int64))


def _chunks(terms: Sequence[str]) -> list[Sequence[str]]:
    return [terms[start : start + CHUNK] for start in range(0, len(terms), CHUNK)]


def _chain(terms: Sequence[str], operator: str) -> str:
    if len(terms) <= CHUNK:
        return operator.join(terms)
    return _chain([f"({operator.join(chunk)})" for chunk in _chunks(terms)], operator)


def _greatest(terms: Sequence[str], function: str) -> str:
    if len(terms) == 1:  # with one argument, SQLite's max is the aggregate
        return terms[0]
    calls = [
        f"{function}({', '.join(chunk)})" if len(chunk) > 1 else chunk[0]
        for chunk in _chunks(terms)
    ]
    return _greatest(calls, function)
