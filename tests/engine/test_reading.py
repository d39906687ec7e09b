"""Whole columns are read as a format reads one cell, and encoded as conditions match."""

import json
import math
import pickle
import random

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from diskcarm.cases.column_reader import ColumnReader
from diskcarm.cases.encode import column_encoders
from diskcarm.engine import hashing
from diskcarm.engine.bitmaps import Bitmaps, set_bits
from diskcarm.model import Condition
from diskcarm.values import arrow_shapes, parsed
from diskcarm.values.cells import TEXT, Cells
from diskcarm.values.formats import LITERAL, READ_PLAIN, ColumnFormat
from diskcarm.values.shapes import Shape
from tests.engine.tables import SEEDS

NUMBERS = [
    *("+.5", "-.5", "5.", "+5", "5.e3", "1E+3", "-0", "007", "00", "0.10", "-007", " 12 ", "7"),
    *("1e999", "-1e999", "1e-999", "1e99999999999999999999", "0e99999999999999999999", "4.9e-324"),
    *("9" * 400, "0." + "0" * 400 + "1", "9007199254740993", "1.00000000000000011102230246251566"),
]
DATES = [
    *("2024-02-29", " 2024-02-29 ", "1000-01-01", "9999-12-31 23:59:59", "1969-12-31T23:59"),
    *("1969-12-31 23:59:59.999", "2024-01-01T10:00Z", "2024-01-01 10:00:00.123456789+05:30"),
    *("2024-01-01T00:00:00-14:59", "2023-02-29", "1900-02-29", "2024-13-01", "2024-00-10"),
    *("2024-04-31 10:00", "2024-01-00", "2024-01-01T24:00", "2024-01-01Z", "2024-1-1"),
]
WORDS = [
    *("", "  ", "\t", "?", "n/a", "#N/A", "NaN", "--", ".", "inf", "1e", "+", "0x10", "1_000"),
    *(
        "1,5",
        "5\n",
        "\n5",
        "1 2",
        "\u0663",
        "\uff15",
        "5\0",
        "é",
        "a",
        "a ",
        "A",
        "x'61'",
        "[a\nb]",
    ),
]
LISTS = [
    *(
        "[]",
        "[ ]",
        '["a"]',
        '["a","a"]',
        '[7,"7",7]',
        '["a", "b"]',
        '["a" ,"b"]',
        ' ["b"] ',
        "[1,]",
    ),
    *('["\\u0061","a"]', '["a,b"]', '["a]"]', '[""]', '[" "]', '[" a"]', "[-0]", "[01]", "[-]"),
    *("[1.5,2]", "[1e2]", "[true,null]", '[["a"]]', '["a"', '["a"]]', "[NaN]", '["é"]', '\n["a"]'),
    *("[123456789012345678]", "[-12345678901234567890]", '["a\tb"]', "[,1]", '["a""b"]', '["]'),
    '["\\ud800"]',
]
SPELT = [
    *("$12", "£1,234.50", "12,5 €", "26.57%", "(3)", "4-", "−2", "1 234,5", "1'234", "-$3", "$007"),
    *("1.234", "1,234", "1.234.567", "12,34,567", "192.168.100.200", "1.2.3", "-999", "-999,0"),
    *(
        "\uff11\uff12\uff0e\uff15",
        "\uff15x",
        "\xa07\u3000",
        "True",
        " FALSE",
        "12E3",
        "7.50",
        "7.0",
    ),
    *("28/02/2021", "2/28/21 1:05 PM", "01/02/2024", "01/01/2024", "31/02/2024", "21-02-28"),
    *("2 Jan 2024", "Tue, 02 Jan 2024 10:00:00 +0100", "13.01.2024 25:05", "É", "STRASSE", "N/A"),
]
FORMATS = [
    LITERAL,
    ColumnFormat(literal=True, categories=("True", "False")),
    ColumnFormat(),
    ColumnFormat(("-999", "a", "1.234"), ("$",), ",", date_order="mdy", categories=("7", "é")),
    ColumnFormat(date_order="ymd", categories=("a", "007", "Straße", "true", "7.5", "B", "b")),
]
OTHERS = [None, 0, 7, -3, 2**63 - 1, -(2**63), 7.0, 0.5, -0.0, 1e300, math.inf, -math.inf]
TEXTS = [*NUMBERS, *DATES, *WORDS, *LISTS, *SPELT, *OTHERS]
NASTY = [*TEXTS, b"", b"a", b" 12", b"2024-01-01", b"\xff"]
CELLS = st.lists(
    st.sampled_from(TEXTS)
    | st.text("0123456789.,-$%( )/:", max_size=10)
    | st.text("0123456789+-.eE ", max_size=8)
    | st.text('[]",a1- \\', max_size=8).map("[{}]".format)
    | st.lists(st.text('ab,"é', max_size=2) | st.integers(-2, 11), max_size=4).map(json.dumps),
    min_size=1,
    max_size=30,
)


def parse(cells, arrow):
    """Beside another column, and back from scratch as the later passes see it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parsed, "FEW", 0 if arrow else 10**6)
        patch.setattr(arrow_shapes, "LEFT_TO_PYTHON", 0)
        columns = [Cells.of([" x", 1]), cells][len(cells.tags) % 2 :]
        return pickle.loads(pickle.dumps(parsed.parse(columns)[-1]))


def check_meaning(cells, arrow, format):
    column, entries = parse(cells, arrow), cells.entries()
    assert column.shapes.tolist() == parse(cells, not arrow).shapes.tolist()
    for kind in "number", "date":
        found = [None if math.isnan(it) else it for it in format.values(column, kind).tolist()]
        assert found == [format.read(cell, kind) for cell in entries]
    categories = (format.read(cell, "text") for cell in entries)
    assert ColumnReader("text", format).members(column).keys.tolist() == [
        hashing.MISSING if name is None else hashing.text_keys([name])[0] for name in categories
    ]
    members = ColumnReader("items", format).members(column)
    for entry, cell in enumerate(entries):
        basket = format.read(cell, "items")
        expected = [hashing.MISSING] if basket is None else hashing.text_keys(list(basket))
        assert set(members.keys[members.entries == entry]) == set(expected), cell


@settings(max_examples=100)
@given(CELLS, st.booleans(), st.sampled_from(FORMATS))
@example(NASTY, True, FORMATS[0])
@example(NASTY, True, FORMATS[3])
def test_a_column_means_what_its_cells_mean(cells, arrow, format):
    check_meaning(Cells.of(cells), arrow, format)


@pytest.mark.parametrize("format", FORMATS)
def test_every_awkward_text_under_every_format(format):
    check_meaning(Cells.of(TEXTS), True, format)
    unpadded = [cell for cell in TEXTS if str(cell) == str(cell).strip()]
    check_meaning(Cells.of(unpadded), True, format)


def test_baskets_that_share_items_each_keep_them():
    baskets = [json.dumps([*"abcxyz019", row, row]) for row in range(10, 400)]
    column = parse(Cells.of(baskets), arrow=False)
    members = ColumnReader("items", LITERAL).members(column)
    assert np.bincount(members.entries).tolist() == [10] * len(baskets)
    assert members.names(np.arange(10)) == [*"abcxyz019", "10"]


@pytest.mark.parametrize("text", DATES)
def test_arrow_reads_each_date_alone_as_python_does(text):
    check_meaning(Cells.of([text]), True, FORMATS[2])


@pytest.mark.parametrize("arrow", [False, True])
def test_text_that_is_not_utf8_is_a_word_and_keeps_its_bytes(arrow):
    cells = Cells.of([b" caf\xe9", b"1\xff", b"\xc3", b"12", b"2024-01-01\x80"])
    column = parse(cells._replace(tags=np.full(5, TEXT, np.uint8)), arrow)
    assert column.shapes.tolist() == [Shape.WORD] * 3 + [Shape.INTEGER, Shape.WORD]
    assert column.cells.text.tobytes() == cells.text.tobytes()[1:]


@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=20))
def test_keys_of_numbers_keep_their_order_and_value(numbers):
    numbers = np.array(numbers)
    found = hashing.number_keys(numbers)
    assert np.array_equal(found[:, None] < found, numbers[:, None] < numbers)
    assert np.array_equal(hashing.key_numbers(found), numbers)
    assert (found > hashing.MISSING).all()


def conditions_of_every_operator():
    named = {
        "text": ("7", "a", "007"),
        "number": (0.0, 7.0, math.inf),
        "date": (-1.0, 1709164800.0),
    }
    for kind, some in named.items():
        yield Condition("a", kind, "in", some)
        yield from (Condition("a", kind, op, (it,)) for op in ("=", "!=") for it in some)
    for kind, low, high in ("number", -0.5, 7.0), ("number", 0.0, 0.5), ("date", *named["date"]):
        for ends in (low, high), (None, low), (high, None), (None, None):
            yield Condition("a", kind, "interval", (), *ends)
    yield from (Condition("a", "items", "contains", (it,)) for it in ("a", "7", "a,b", "é", "0"))
    yield from (Condition("a", kind, "missing") for kind in READ_PLAIN)


@given(SEEDS)
def test_encoding_sets_the_bit_of_each_condition_that_matches(seed):
    rng = random.Random(seed)
    cells = rng.choices(rng.choice([NASTY, OTHERS, LISTS]), k=rng.choice([1, 63, 64, 65, 400]))
    conditions = rng.sample(list(conditions_of_every_operator()), rng.choice([1, 5, 40]))
    places = np.array(rng.sample(range(-1, len(cells)), len(cells)))
    bitmaps = Bitmaps.blank(len(conditions), np.array([len(cells)]))
    format, [column] = rng.choice(FORMATS), parsed.parse([Cells.of(cells)])
    for encoder in column_encoders(conditions):
        members = ColumnReader(encoder.kind, format).members(column)
        encoder.write(column.cells, members, places, bitmaps)
    for condition, bits in zip(conditions, bitmaps.bits, strict=False):
        matching = {
            at for at, cell in zip(places, cells, strict=True) if condition.matches(cell, format)
        }
        assert set(set_bits(bits)) == matching - {-1}, condition
