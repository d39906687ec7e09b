"""A table of predictions, in which each `case_id` stands for one row of the source."""

import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from diskcarm.errors import InputError, listed
from diskcarm.progress import log
from diskcarm.sqlite import tables
from diskcarm.sqlite.connect import OWN_PREFIX, quote
from diskcarm.sqlite.ownership import Made, mark
from diskcarm.sqlite.publish import NewTable, publishing
from diskcarm.sqlite.tables import Columns, Existing
from diskcarm.values import Label
from diskcarm.values.cells import INTEGER, NULL, Block
from diskcarm.writing.case_ids import CaseIds, united

COLUMNS = "case_id", "predicted", "probability", "rule_id", "model", "version"
ROWID = "INTEGER PRIMARY KEY"


@dataclass(frozen=True)
class PredictionTable:
    db: Path
    name: str
    answers: Columns
    """The columns after `case_id`."""
    origin: dict[str, Any]
    """`target`, `key`, and where they apply `table`, `by_rowid` and those of `file_origin`."""
    replace: bool = False
    """Replace even a table that is not ours, or that someone has changed."""
    new: bool = False
    """Add the rows that the table lacks, and replace nothing."""

    @property
    def place(self) -> str:
        return f"table {self.name!r} in {str(self.db)!r}"

    def check(self, old: Existing | None) -> None:
        if old is None or self.replace:
            return
        if old.made is None or old.made.purpose != "predict":
            way_out = "" if self.new else ", or --replace to overwrite it"
            raise InputError(f"{self.place} was not made by predict; give another name{way_out}")
        if self.new:
            self._check_alike(old, old.made)
        elif old.made.changed or not all(map(_is_our_column, old.columns)):
            raise InputError(
                f"{self.place} has been changed since predict wrote it; give another name, --new"
                " to add only the rows that it lacks, or --replace to discard the changes"
            )

    def _check_alike(self, old: Existing, made: Made) -> None:
        way_out = "give another name, or predict all rows once without --new"
        if made.changed is None:
            raise InputError(f"{self.place} was made by an earlier release; {way_out}")
        for part in "target", "table", "key":
            then, now = made.origin.get(part), self.origin.get(part)
            if then and now and str(then).casefold() != str(now).casefold():
                raise InputError(f"{self.place} is for the {part} {then!r}, not {now!r}; {way_out}")
        ours = {column for column in old.columns.items() if column[0] in made.origin["answers"]}
        if unlike := sorted({name for name, _ in ours ^ set(self.answers)}):
            raise InputError(
                f"{self.place} and the new rows differ in {listed(unlike)};"
                f" keep to the same --probabilities and classes, {way_out}"
            )

    def write(
        self, ids: CaseIds, id_type: str, last_row: Any, blocks: Iterable[Block], wait: float
    ) -> dict[Label, int] | None:
        """Returns the rows by class, if they were added to an old table."""
        if NULL in ids.tags:
            raise InputError(f"some rows have no {self.origin['key']}; name another --key")
        # Ids that ascend can be the rowids, which need no index and keep the rows in order.
        declared = ROWID if ids.ascending and id_type == "INTEGER" else id_type
        origin = self.origin | ({"last_row": last_row} if last_row else {})
        origin["answers"] = [name for name, _ in self.answers]
        origin["runs"] = ids.runs if origin.get("by_rowid") else []
        added = None

        def publish(connection: sa.Connection, hidden: str, old: Existing | None) -> None:
            nonlocal added
            self.check(old)
            made = Made("predict", False, origin)
            if self.new and old and old.made:
                made = old.made._replace(origin=_merge_origins(old.made.origin, made.origin))
                added = self._keep_only_new(connection, hidden, old)
                # Integers fit a column of any type. Other ids may not: INTEGER would turn the key
                # '1.10' into 1.1.
                held = ROWID if ROWID in old.sql else old.columns.get("case_id")
                if ids.tags <= {INTEGER} or held in (id_type, "BLOB"):
                    tables.append(connection, hidden, old)
                else:
                    self._retype(connection, hidden, old, made)
            else:
                tables.swap(
                    connection, hidden, self.name, self._backup_name(connection, hidden, old)
                )
                if declared != ROWID:
                    self._index(connection, self.name)
            mark(connection, self.name, made)

        table = NewTable(self.name, [("case_id", declared), *self.answers], blocks, publish)
        with publishing(self.db, [table], wait):
            return added

    def _keep_only_new(
        self, connection: sa.Connection, hidden: str, old: Existing
    ) -> dict[Any, int]:
        """Delete the new rows that the old table has, and count the rest by class.

        The scan misses them if the table is in another file, or another job has added them.
        """
        run = connection.exec_driver_sql
        run(f"DROP INDEX {self._index(connection, hidden)}")
        # The first test uses the index, but takes 1.0 and '01' for 1. The second tells them apart.
        same = f"old.case_id = +{hidden}.case_id"
        same += f" AND CAST(old.case_id AS TEXT) = CAST({hidden}.case_id AS TEXT)"
        old_row = f"SELECT 1 FROM {quote(old.name)} AS old WHERE {same}"
        run(f"DELETE FROM {hidden} WHERE EXISTS ({old_row})")
        counts = run(f"SELECT predicted, count(*) FROM {hidden} GROUP BY 1")
        return {row[0]: row[1] for row in counts}

    def _retype(self, connection: sa.Connection, hidden: str, old: Existing, made: Made) -> None:
        if made.changed:
            raise InputError(
                f"case_id of {self.place} has a type that would change the new keys;"
                " give another name"
            )
        run, names = connection.exec_driver_sql, ", ".join(map(quote, old.columns))
        run(f"INSERT INTO {hidden} ({names}) SELECT {names} FROM {quote(old.name)}")
        tables.swap(connection, hidden, self.name)
        self._index(connection, self.name)

    def _index(self, connection: sa.Connection, table: str) -> str:
        # The name is random, since an earlier index may have followed a table that was renamed.
        run, index = connection.exec_driver_sql, f"{OWN_PREFIX}case_id_{secrets.token_hex(6)}"
        try:
            run(f"CREATE UNIQUE INDEX {index} ON {quote(table)} (case_id)")
        except sa.exc.IntegrityError as error:
            repeated = f"SELECT case_id FROM {quote(table)} GROUP BY 1 HAVING count(*) > 1 LIMIT 1"
            raise InputError(
                f"several rows have the {self.origin['key']} {run(repeated).scalar()!r}, so it"
                " cannot be their case_id; name columns that identify a row with --key"
            ) from error
        return index

    def _backup_name(
        self, connection: sa.Connection, hidden: str, old: Existing | None
    ) -> str | None:
        """A name under which to keep a table of release 0.1, which may hold the user's edits."""
        unknown = old and old.made and old.made.changed is None and not self.replace
        if not (old and unknown and tables.loses_rows(connection, hidden, old)):
            return None
        name = f"{OWN_PREFIX}kept_{self.name}_{time.strftime('%Y%m%d_%H%M%S')}"
        log.warning(
            "an earlier release made table %r and did not track edits, so its rows are kept as"
            " %r; drop that table if you made none",
            self.name,
            name,
        )
        return name


def _is_our_column(column: str) -> bool:
    return column in COLUMNS or column.startswith("probability_")


def _merge_origins(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """The origin of a table after rows have been added."""
    if any(old.get(part) != new.get(part) for part in ("table", "by_rowid")):
        return old | new | {"runs": [], "last_row": None}
    prints = filter(None, [old.get("last_row"), new.get("last_row")])
    last_row = max(prints, key=itemgetter("rowid"), default=None)
    return old | new | {"runs": united(old["runs"], new["runs"]), "last_row": last_row}
