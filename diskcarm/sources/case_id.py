"""Which columns make a row's `case_id`, and whether that identifies the row."""

from collections.abc import Sequence

from diskcarm.errors import InputError, absent_names, fold_name
from diskcarm.model import Model
from diskcarm.sources.base import ROW_ID, Source
from diskcarm.sqlite.tables import ROWID_NAMES


def key_of(source: Source, model: Model, key: str | Sequence[str] | None) -> tuple[str, ...]:
    """The user's key, else the source's, else the training table's key or a selected rowid.

    If the source has none of these columns, the key is ROW_ID.
    """
    if not key:
        choices = source.key, model.provenance.key, ("rowid",) if source.lacks_rowid else ()
        present = (names for names in choices if names and not absent_names(names, source.columns))
        key = next(present, ())
    names = (key,) if isinstance(key, str) else key
    return tuple(_column(source, name) for name in names) or (ROW_ID,)


def _column(source: Source, name: str) -> str:
    if source.has_rowid and fold_name(str(name)) in absent_names(ROWID_NAMES, source.columns):
        return ROW_ID
    return source.find_column(name)


def key_text(source: Source, key: Sequence[str]) -> str:
    """What `case_id` holds, for messages."""
    place = "rowid" if source.has_rowid else "row number"
    return ", ".join(place if name == ROW_ID else name for name in key)


def is_numbered_through(source: Source, key: Sequence[str]) -> bool:
    """Whether several data files share one run of row numbers, as under `import --table`."""
    return len(source.shards) > 1 and ROW_ID in key and no_key(source, key) is None


def no_key(source: Source, key: Sequence[str]) -> InputError | None:
    """The error to raise if `case_id` would be a row number that joins to the wrong rows."""
    return source.row_number_error() if ROW_ID in key else None
