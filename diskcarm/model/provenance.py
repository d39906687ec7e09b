"""Where a model came from: its source, and which rows of it were learnt from."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self


@dataclass(frozen=True)
class RowsSeen:
    """Fingerprints of some of a model's rows. `evaluation/seen.py` makes and reads them."""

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
    """The source was `table`, or `query`, or neither (a frame)."""
    key: tuple[str, ...] = ()
    """The source's primary key."""
    no_rowid: bool = False
    """It was a SQLite view or the like, whose rows exported SQL must number itself."""
    boolean_target: bool = False
    """It was a frame whose target held True and False."""
    holdout: float | None = None
    seed: int = 0
    last_key: int | None = None
    """The highest key at the time, so any row above it is new to the model."""
    rows_seen: RowsSeen | None = None

    @classmethod
    def from_stored(
        cls, table: str | None, query: str | None, key: tuple[str, ...], settings: Mapping[str, Any]
    ) -> tuple[Self, dict[str, Any]]:
        """The provenance among stored settings, and the options that are left."""
        own = {name: settings[name] for name in settings.keys() & _AMONG_SETTINGS}
        if seen := own.get("rows_seen"):
            own["rows_seen"] = RowsSeen(**seen)
        options = {name: value for name, value in settings.items() if name not in own}
        return cls(table, query, key, **own), options

    def to_stored(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The settings as the store and JSON hold them: the options, and most of this."""
        own = {name: value for name, value in asdict(self).items() if name in _AMONG_SETTINGS}
        return {
            **options,
            **{name: it for name, it in own.items() if it is not None and it is not False},
        }


_AMONG_SETTINGS = {"no_rowid", "boolean_target", "holdout", "seed", "last_key", "rows_seen"}
