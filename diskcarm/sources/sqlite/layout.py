"""What SQLite says of a table, view or query, learnt without running it."""

import re
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from diskcarm.errors import InputError, find_name, listed
from diskcarm.sources.scanning import distinct_names
from diskcarm.sqlite.connect import OWN_PREFIX, quote
from diskcarm.sqlite.ownership import mark_name
from diskcarm.sqlite.tables import rowid_name

_NOT_USERS = (OWN_PREFIX, "sqlite_", "alembic_version")
_HIDDEN = 1
_TOKEN = re.compile(
    r"(?P<idle>[\s;]+|--[^\n]*|/\*.*?(?:\*/|\Z))"
    r"""|'[^']*'|(?:"[^"]*")+|`[^`]*`|\[[^]']*]|(\$\w*\$).*?\2|.""",
    re.DOTALL,
)


class TableInfo(NamedTuple):
    columns: tuple[str, ...]
    key: tuple[str, ...] = ()
    whole: str | None = None
    """A view's or query's statement. It runs whole, since fewer columns could change its order."""
    rowid: str | None = None
    """A name for the rowid that no column has taken."""
    order: str = ""
    """The clause that gives the rows as they are stored."""
    seekable: bool = False
    """Whether a range of rowids is found without a scan."""
    types: tuple[str, ...] = ()
    """A table's declared types. Empty for a view, whose cells may be of other types."""
    key_is_rowid: bool = False


def check_one_of(table: str | None, query: str | None) -> None:
    if table is not None and query is not None:
        raise InputError("both --table and --query were given; give one of them")


def choose_table(
    wanted: str | None, tables: Sequence[str], views: Sequence[str], place: str
) -> str:
    """The table or view that the user named, or else the only one of theirs."""
    if wanted is not None and wanted in (*tables, *views):
        return wanted
    tables, views = (
        [name for name in names if not name.lower().startswith(_NOT_USERS)]
        for names in (tables, views)
    )
    if wanted is not None:
        return find_name(wanted, [*tables, *views], "table", place)
    if len(tables or views) == 1:
        return (tables or views)[0]
    if not tables and not views:
        raise InputError(f"{place} has no table of data; add one with `diskcarm import`")
    raise InputError(f"{place} has tables {listed([*tables, *views])}; choose one with --table")


def find_table(db: sqlite3.Connection, wanted: str | None, place: str) -> str:
    found = db.execute("SELECT name, type, rootpage FROM sqlite_master ORDER BY name").fetchall()
    tables = [name for name, kind, _ in found if kind == "table"]
    if wanted is None:  # a virtual table keeps its data in tables named after it
        shadows = tuple(f"{name}_" for name, kind, page in found if kind == "table" and not page)
        tables = [name for name in tables if not name.startswith(shadows)]
        # Ignore tables of predictions, so that writing one does not make --table necessary.
        marks = {name for name, kind, _ in found if kind == "trigger"}
        tables = [name for name in tables if mark_name(name, "predict") not in marks] or tables
    return choose_table(wanted, tables, [name for name, kind, _ in found if kind == "view"], place)


def describe_table(db: sqlite3.Connection, table: str) -> TableInfo:
    is_view, is_virtual = db.execute(
        "SELECT type = 'view', NOT rootpage FROM sqlite_master"
        " WHERE name = ? AND type IN ('table', 'view')",
        [table],
    ).fetchone()
    described = db.execute(
        "SELECT name, pk, type FROM pragma_table_xinfo(?) WHERE hidden != ?", [table, _HIDDEN]
    ).fetchall()
    columns = tuple(name for name, _, _ in described)
    if is_view:
        return TableInfo(columns, whole=f"SELECT * FROM {quote(table)}")
    key = tuple(name for name, place, _ in sorted(described, key=lambda row: row[1]) if place)
    info = TableInfo(columns, key, types=() if is_virtual else tuple(row[2] for row in described))
    rowid = rowid_name(columns)
    if not (rowid and _has_column(db, table, rowid)):
        return info._replace(order=_key_order(db, table))
    info = info._replace(rowid=rowid)
    if is_virtual:
        return info
    key_index = db.execute("SELECT 1 FROM pragma_index_list(?) WHERE origin = 'pk'", [table])
    is_alias = bool(key) and not key_index.fetchall()
    return info._replace(order=f"ORDER BY {rowid}", seekable=True, key_is_rowid=is_alias)


def _has_column(db: sqlite3.Connection, table: str, name: str) -> bool:
    try:
        db.execute(f"EXPLAIN SELECT {name} FROM {quote(table)}").fetchall()
    except sqlite3.OperationalError:
        return False
    return True


def _key_order(db: sqlite3.Connection, table: str) -> str:
    """ORDER BY for a table WITHOUT ROWID, or SQLite might read it in an index's order."""
    terms = [
        f"{quote(name)} COLLATE {quote(collation)}{' DESC' * descending}"
        for name, collation, descending in db.execute(
            "SELECT name, coll, `desc` FROM pragma_index_xinfo(?) WHERE key ORDER BY seqno", [table]
        )
    ]
    return f"ORDER BY {', '.join(terms)}" if terms else "NOT INDEXED"


def bare_query(query: str) -> str:
    """The query without the semicolons and comments after it, so that it can be nested."""
    ends = [token.end() for token in _TOKEN.finditer(query) if not token["idle"]]
    return query[: max(ends, default=0)]


def strict_names(sql: str) -> str:
    """Turn double quotes into backticks, or SQLite would read a mistyped name as a string."""

    def requoted(token: re.Match[str]) -> str:
        is_name = len(token[0]) > 1 and token[0].startswith('"')
        return quote(token[0][1:-1].replace('""', '"')) if is_name else token[0]

    return _TOKEN.sub(requoted, sql)


def describe_query(db: sqlite3.Connection, query: str) -> TableInfo:
    """Describe the query as a view, so SQLite refuses all but one SELECT without parameters."""
    db.execute("PRAGMA temp_store = MEMORY")
    db.execute(f"CREATE TEMP VIEW {OWN_PREFIX}query AS {query}")
    names: list[str] = []
    for _, name, *_ in db.execute(f"PRAGMA temp.table_info({OWN_PREFIX}query)"):
        # SQLite tells repeated names apart by a number, which may be random.
        stem = re.sub(r":[0-9]+$", "", name)
        names.append(stem if stem.lower() in map(str.lower, names) else name)
    return TableInfo(distinct_names(names), whole=query)
