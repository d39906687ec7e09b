"""Where a model came from: its source, and which rows of it were learnt from."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

import msgspec


@dataclass(frozen=True)
class RowsSeen:
    """Hashes of a sample of a model's rows, to notice a test on its training rows.

    `evaluation/seen.py` makes and reads them.
    """

    columns: list[str]
    training: str
    """A packed `RowSet` of training rows."""
    repeats: float
    """The share of new rows that will equal a training row by chance."""
    held_out: str | None = None
    """A packed `RowSet` of held-out rows that equal no training row."""
    by_cells: bool = False
    """Whether rows were held out by their fingerprints, and not by their keys."""
    whole: int | None = None
    """With a holdout: a checksum of all cases, which identifies a table whose rows repeat."""


@dataclass(frozen=True)
class Provenance:
    table: str | None = None
    query: str | None = None
    """At most one of `table` and `query` is set; a frame has neither."""
    key: tuple[str, ...] = ()
    """The source's primary key."""
    no_rowid: bool = False
    """The source had no rowid, as a SQLite view has none, so exported SQL must number its rows."""
    boolean_target: bool = False
    """The source was a frame with a boolean target, so predictions come back as booleans."""
    holdout: float | None = None
    seed: int = 0
    last_key: int | None = None
    """The source's highest key during the fit. Any row above it is new to the model."""
    rows_seen: RowsSeen | None = None

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> tuple[Self, dict[str, Any]]:
        """The reverse of `to_stored`: the provenance, and the options."""
        source = {name: stored[name] for name in ("table", "query", "key")}
        provenance = msgspec.convert(stored["settings"] | source, cls)
        own = {field.name for field in fields(cls)}
        return provenance, {name: it for name, it in stored["settings"].items() if name not in own}

    def to_stored(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """As the store and JSON hold it: `table`, `query`, `key`, and the rest among `settings`."""
        own = asdict(self)
        source = {name: own.pop(name) for name in ("table", "query", "key")}
        split = {name: own.pop(name) for name in ("holdout", "seed", "last_key")}
        if not (self.rows_seen or self.holdout or self.seed or self.last_key is not None):
            split = {}  # rules from `mine` have no test
        rest = {name: value for name, value in own.items() if value}
        return source | {"settings": {**options, **split, **rest}}
