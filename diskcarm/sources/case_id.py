"""Which columns make a row's `case_id`, and whether that leads back to the row."""

from collections.abc import Sequence

from diskcarm.errors import InputError, find_name
from diskcarm.model import Model
from diskcarm.sources.base import ROW_ID, Source
from diskcarm.sources.shards import Shards
from diskcarm.sources.sqlalchemy import DatabaseSource
from diskcarm.sources.sqlite.source import SqliteSource
from diskcarm.sqlite.tables import ROWID_NAMES, folded


def key_of(source: Source, model: Model, key: str | Sequence[str] | None) -> tuple[str, ...]:
    """A query, a view or a file may carry the training table's key, or its rowid."""
    if not key:
        selects_rowid = isinstance(source, SqliteSource) and not source.has_rowid
        choices = source.key, model.key, ("rowid",) if selects_rowid else ()
        present = (names for names in choices if names and folded(names) <= folded(source.columns))
        key = next(present, ())
    names = (key,) if isinstance(key, str) else key
    return tuple(_column(source, name) for name in names) or (ROW_ID,)


def _column(source: Source, name: str) -> str:
    has_rowid = isinstance(source, SqliteSource) and source.has_rowid
    if has_rowid and folded([str(name)]) <= set(ROWID_NAMES) - folded(source.columns):
        return ROW_ID
    return find_name(name, source.columns, "column", source.description)


def key_text(source: Source, key: Sequence[str]) -> str:
    """What `case_id` holds, for messages."""
    place = "rowid" if isinstance(source, SqliteSource) and source.has_rowid else "row number"
    return ", ".join(place if name == ROW_ID else name for name in key)


def is_numbered_through(source: Source, key: Sequence[str]) -> bool:
    """Several data files are numbered as one, as `import --table` would number their rows."""
    return isinstance(source, Shards) and ROW_ID in key and no_key(source, key) is None


def no_key(source: Source, key: Sequence[str]) -> InputError | None:
    """The complaint, if `case_id` would be a number that looks like a key and leads elsewhere.

    A file or a frame has an order of its own. A database's rows have none.
    """
    if ROW_ID not in key:
        return None
    way_out = "name the columns that identify a row with --key"
    if isinstance(source, Shards):
        if not any(isinstance(shard, SqliteSource) for shard in source.sources):
            return None
        return InputError(f"the rowids of {source.description} repeat in each file; {way_out}")
    if isinstance(source, SqliteSource) and not source.has_rowid:
        way_out += ", or select the table's rowid" + ", or use --where" * (source.table is None)
    elif not isinstance(source, DatabaseSource):
        return None
    return InputError(
        f"{source.description} has no key, and a case_id that counts its rows from 1 would join"
        f" to the wrong ones; {way_out}"
    )
