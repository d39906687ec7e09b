import pickle
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
import sqlalchemy as sa

from diskcarm.errors import BusyError, DiskcarmError, InputError
from diskcarm.sources.base import ROW_ID
from diskcarm.sources.sqlalchemy import DatabaseSource
from tests.postgres import PASSWORD
from tests.sources.reading import read_parts, read_rows, typed

SCHEMA = """
CREATE SCHEMA reading;
CREATE SEQUENCE reading.counter;
CREATE TABLE reading."Orders" (
    id int PRIMARY KEY, "100% :x" numeric(9, 2), small real, paid bool, day date, at timestamptz,
    token uuid, tags text[], extra jsonb, raw bytea
);
INSERT INTO reading."Orders" VALUES (
    1, 2.50, 0.1, true, '2024-01-02', '2024-01-02 09:00:00.5+09',
    '00000000-0000-0000-0000-000000000001', '{a,b}', '{"k": [1]}', '\\x00'
);
INSERT INTO reading."Orders" (id) VALUES (2);
CREATE MATERIALIZED VIEW reading.ids AS SELECT id FROM reading."Orders";
"""


@pytest.fixture(scope="module")
def engine(postgres_url):
    engine = sa.create_engine(postgres_url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    with engine.connect() as connection:
        connection.exec_driver_sql(SCHEMA, execution_options={"no_parameters": True})
        yield engine
        connection.exec_driver_sql("DROP SCHEMA reading CASCADE")


def test_a_table_of_many_types(engine, postgres_url):
    url = postgres_url.replace("postgresql+psycopg", "postgres")
    source = pickle.loads(pickle.dumps(DatabaseSource(url, "reading.orders")))
    assert (source.name, source.table, source.key) == ("Orders", "reading.Orders", ("id",))
    first = 1, 2.5, 0.1, 1, "2024-01-02", "2024-01-02 00:00:00.5Z"
    first += "00000000-0000-0000-0000-000000000001", '["a","b"]', '{"k":[1]}', b"\0"
    assert typed(read_rows(source)) == typed([first, (2, *[None] * 9)])
    assert read_rows(DatabaseSource(engine, "reading.ids"), [ROW_ID, "id"]) == [(1, 1), (2, 2)]
    with pytest.raises(InputError, match="did you mean 'Orders'"):
        DatabaseSource(engine, "reading.ordrs")


def test_a_query_keeps_its_text_and_order(engine):
    query = "SELECT i, -i::int AS i, '%s :a ;--' t FROM generate_series(1, 50) i ORDER BY 2; -- end"
    source = DatabaseSource(engine, query=query)
    assert source.columns == ("i", "i_2", "t")
    assert read_rows(source, block_rows=7) == [(i, -i, "%s :a ;--") for i in range(50, 0, -1)]


def test_rows_are_streamed(engine):
    source = DatabaseSource(engine, query="SELECT 1 / (1000 - generate_series(1, 1000)) a")
    with source.scan(["a"], 10, 1) as (part,):
        assert next(part)[0].to_list() == [0] * 10
        with pytest.raises(InputError, match="division by zero"):
            list(part)


def test_bulky_rows_make_short_blocks(engine):
    source = DatabaseSource(engine, query="SELECT repeat('x', 1000000) FROM generate_series(1, 15)")
    assert [len(block) for block in read_parts(source)[0]] == [5, 5, 5]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT nextval('reading.counter')",
        'DELETE FROM reading."Orders" RETURNING id',
        'SELECT 1; COMMIT; DELETE FROM reading."Orders"',
        "SELECT absent",
    ],
)
def test_a_query_cannot_write(engine, query):
    with pytest.raises(InputError, match="cannot read the query"):
        read_rows(DatabaseSource(engine, query=query))
    assert len(read_rows(DatabaseSource(engine, "reading.Orders"))) == 2


def test_a_locked_table_is_busy(engine):
    with engine.execution_options(isolation_level="READ COMMITTED").begin() as holder:
        holder.exec_driver_sql('LOCK reading."Orders"')
        with pytest.raises(BusyError):
            DatabaseSource(engine, "reading.Orders", wait=0)


def test_leaving_cancels_a_slow_query(engine):
    source = DatabaseSource(engine, query="SELECT pg_sleep(600)::text a")
    with ThreadPoolExecutor(1) as pool:
        with source.scan(["a"], 10, 1) as (part,):
            reading = pool.submit(next, part)
            wait([reading], 0.1)
        assert isinstance(reading.exception(), DiskcarmError)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda url: url.replace(PASSWORD, f"{PASSWORD}-wrong"),
        lambda url: url.replace(PASSWORD, f"x@{PASSWORD}"),
        lambda url: url.replace("@", ""),
        lambda url: f"{url}?{PASSWORD}=1",
        lambda url: url.replace(f":{PASSWORD}", "") + f"?password={PASSWORD}&sslmode={PASSWORD}",
        lambda url: url.replace("psycopg", "absent"),
    ],
)
def test_no_error_shows_the_password(postgres_url, spoil):
    with pytest.raises(InputError) as caught:
        DatabaseSource(spoil(postgres_url))
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))
    assert caught.value.__context__ is None


def test_a_missing_driver_names_the_extra(postgres_url, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(InputError, match=r"diskcarm\[postgresql\]"):
        DatabaseSource(postgres_url)


def test_an_engine_on_sqlite_in_memory():
    engine = sa.create_engine("sqlite://")
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE t (a BOOLEAN, b DATE)")
        connection.exec_driver_sql("INSERT INTO t VALUES ('no', 'soon')")
    assert read_rows(DatabaseSource(engine)) == [("no", "soon")]
    engine.dispose()
