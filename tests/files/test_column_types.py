import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diskcarm.errors import InputError
from diskcarm.sources.files import opening
from diskcarm.values import arrow_shapes, parsed


@pytest.fixture(params=[parsed.FEW, 0], ids=["re", "RE2"])
def column(request, load, monkeypatch):
    """Import one column, and return its declared type and its cells."""
    monkeypatch.setattr(parsed, "FEW", request.param)
    monkeypatch.setattr(arrow_shapes, "LEFT_TO_PYTHON", 0)

    def column(cells, delimiter=";", **options):
        table = load(
            "".join(f'"{cell}"{delimiter}k\n' for cell in ["x", *cells]), skip_rows=0, **options
        )
        return table.types[0], table.columns["x"]

    return column


@pytest.mark.parametrize(
    ("cells", "declared", "stored"),
    [
        (["1", "", "3"], "INTEGER", [1, None, 3]),
        (["+1", "-0", "NA", "null", "-", "?"], "INTEGER", [1, 0, None, None, None, None]),
        (["1", ".5", "5.", "-1e3", "506.984769"], "REAL", [1, 0.5, 5, -1000, 506.984769]),
        (["1", "2", "unknown"], "INTEGER", [1, 2, "unknown"]),
        (["9007199254740993", "1"], "INTEGER", [9007199254740993, 1]),
        (["1,5", "1.234,5", "1.234", "2,125"], "REAL", [1.5, 1234.5, 1234, 2.125]),
        (["1.5", "1,234.5", "1,234", "2.125"], "REAL", [1.5, 1234.5, 1234, 2.125]),
        (["1.234.567", "1.234"], "INTEGER", [1234567, 1234]),
        (["12,34,567", "1,234"], "INTEGER", [1234567, 1234]),
        (["1 234,5", "1'234", "−2", "(3)", "4-"], "REAL", [1234.5, 1234, -2, -3, -4]),
        (["$1,200.50", "-$3", "0"], "REAL", [1200.5, -3, 0]),
        (["12%", "7.5 %"], "REAL", [12, 7.5]),
        (["0.1", "0.2", "0.3"] * 4 + ["5%"], "REAL", [0.1, 0.2, 0.3] * 4 + ["5%"]),
        (["NA", "EU", "none", "n/a", "?", ""], "TEXT", ["NA", "EU", "none", None, None, None]),
        (["", "?"], "", [None, None]),
    ],
)
def test_numbers_and_missing_cells(column, cells, declared, stored):
    assert column(cells) == (declared, stored)


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "7"],
        ["12345678901234567890", "1"],
        ["9223372036854775808", "1"],
        ["9007199254740993", "1.5"],
        ["+4915112345678", "1"],
        ["12E345", "1"],
        ["$1", "€1"],
        ["1.2.3", "1.2.10"],
        ["1", "2", "3", "4", "a", "b", "c"],
    ],
)
def test_text_that_a_number_would_change_is_kept(column, cells):
    assert column(cells) == ("TEXT", cells)


@settings(max_examples=20)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=60))
def test_floats_are_exact(column, numbers):
    assert column(map(repr, numbers), delimiter=",") == ("REAL", numbers)


@settings(max_examples=20)
@given(st.lists(st.text("0123456789.,-+e$%( )/:", max_size=9), min_size=1, max_size=8))
def test_a_cell_is_a_number_a_date_or_as_typed(column, cells):
    for cell, stored in zip(cells, column(cells, decimal=",", date_order="ymd")[1], strict=True):
        assert not isinstance(stored, str) or stored == cell.strip() or stored[4] == "-"


def test_the_last_row_counts_as_much_as_the_first(column, monkeypatch):
    monkeypatch.setattr(opening, "CHUNK_CHARACTERS", 500)
    assert column([7] * 1500 + [1.5]) == ("REAL", [7] * 1500 + [1.5])
    assert column([7] * 1500 + ["007"]) == ("TEXT", ["7"] * 1500 + ["007"])


def test_a_categorical_column_is_kept_as_typed(column):
    assert column(["1.10", "1.1", "7"], categorical=[" X"]) == ("TEXT", ["1.10", "1.1", "7"])
    with pytest.raises(InputError, match="no column 'y'"):
        column(["1"], categorical=["y"])


def test_more_missing_markers(column):
    assert column(["-200", "-200,0", "1,5", "gone"], na=[-200, "gone"])[1] == [
        None,
        None,
        1.5,
        None,
    ]


def test_an_open_decimal_mark_is_asked_about(column, load):
    with pytest.raises(InputError, match=r"'1\.234' in column 'x'.*--decimal"):
        column(["1.234", "5"])
    assert column(["1.234", "5"], decimal=",") == ("INTEGER", [1234, 5])
    assert column(["1.234", "5"], decimal=".") == ("REAL", [1.234, 5])
    assert column(["1.234", "5"], delimiter=",") == ("REAL", [1.234, 5])
    assert load("a;b\n1.234;0,5\n").rows == [(1234, 0.5)]


@pytest.mark.parametrize(
    ("cells", "stored"),
    [
        (["13/01/2024", "1/2/2024"], ["2024-01-13", "2024-02-01"]),
        (["01/13/24", "1/2/99"], ["2024-01-13", "1999-01-02"]),
        (["13.01.2024 7:05", "NA"], ["2024-01-13 07:05:00", None]),
        (
            ["1/13/2024 12:05:09 AM", "1/13/2024 1:00 pm"],
            ["2024-01-13 00:05:09", "2024-01-13 13:00:00"],
        ),
        (["2024/1/2", "2024-01-03T10:00:00Z"], ["2024-01-02", "2024-01-03T10:00:00Z"]),
        (
            ["2 Jan 2024", "03-Feb-24", "March 4th, 2024"],
            ["2024-01-02", "2024-02-03", "2024-03-04"],
        ),
        (["Tue, 02 Jan 2024 10:00:00 +0100"], ["2024-01-02 10:00:00+01:00"]),
        (["01/01/2024", "02/02/2024"], ["2024-01-01", "2024-02-02"]),
        (["31/02/2024", "30/03/2024", "soon"], ["31/02/2024", "2024-03-30", "soon"]),
    ],
)
def test_dates_are_stored_as_iso(column, cells, stored):
    assert column(cells) == ("TEXT", stored)


def test_an_open_date_order_is_asked_about(column):
    with pytest.raises(InputError, match=r"'01/02/03' in column 'x'.*--date-order"):
        column(["01/01/03", "01/02/03"])
    for order, day in {"dmy": "2003-02-01", "mdy": "2003-01-02", "ymd": "2001-02-03"}.items():
        assert column(["01/02/03"], date_order=order)[1] == [day]
    with pytest.raises(InputError, match="both '13/01/2024' and '01/13/2024'"):
        column(["13/01/2024", "01/13/2024"])
    with pytest.raises(InputError, match="--date-order is mdy"):
        column(["13/01/2024"], date_order="mdy")
