"""A table remembers the `--na` with which it was imported."""

import pytest

import diskcarm
from tests.keeping.conftest import sql, write

HEADER = "size", "sold"
ROWS = [(-999, "maybe"), (1, "no"), (2, "no"), (8, "yes"), (9, "yes")] * 20


def missing_in_a_new_model():
    return diskcarm.fit("t.db", table="raw", target="sold").column["size"].format.missing


@pytest.mark.parametrize("by_fit", [False, True])
def test_a_later_model_reads_the_raw_file_as_the_import_did(by_fit):
    write("raw.csv", ROWS, HEADER)
    if by_fit:
        diskcarm.fit("raw.csv", target="sold", na="-999", store="t.db")
    else:
        diskcarm.import_file("t.db", "raw.csv", na="-999")
    model = diskcarm.fit("t.db", table="raw", target="sold")
    assert list(model.predict("raw.csv")) == [sold for _, sold in ROWS]


def test_the_words_last_as_long_as_the_table():
    diskcarm.import_file("t.db", write("raw.csv", ROWS, HEADER), na="-999")
    diskcarm.import_file("t.db", "raw.csv", append=True, na="2")
    sql("ALTER TABLE raw ADD COLUMN note")
    assert missing_in_a_new_model() == ("-999",)
    sql("DROP TABLE raw")
    sql("CREATE TABLE raw AS SELECT size, sold FROM t")
    assert missing_in_a_new_model() == ()
    sql("DROP TABLE raw")
    diskcarm.import_file("t.db", "raw.csv", na="-999")
    diskcarm.import_file("t.db", "raw.csv", replace=True)
    assert missing_in_a_new_model() == ()
