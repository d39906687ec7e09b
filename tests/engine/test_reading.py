"""Whole columns are read as `diskcarm.values` reads one cell, and encoded as conditions match."""

import json
import math
import pickle
import random

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from diskcarm import values
from diskcarm.cases import keys, reading
from diskcarm.cases.bitmaps import Bitmaps, set_bits
from diskcarm.cases.encode import column_encoders
from diskcarm.cases.reading import Reading
from diskcarm.model import READ, Condition
from diskcarm.values.cells import TEXT, Cells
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
OTHERS = [None, 0, 7, -3, 2**63 - 1, -(2**63), 7.0, 0.5, -0.0, 1e300, math.inf, -math.inf]
NASTY = [*NUMBERS, *DATES, *WORDS, *LISTS, *OTHERS, b"", b"a", b"12", b"2024-01-01", b"\xff"]
CELLS = st.lists(
    st.sampled_from(NASTY)
    | st.text("0123456789+-.eE ", max_size=8)
    | st.text('[]",a1- \\', max_size=8).map("[{}]".format)
    | st.lists(st.text('ab,"é', max_size=2) | st.integers(-2, 11), max_size=4).map(json.dumps),
    min_size=1,
    max_size=30,
)


def read(cells, arrow):
    """As the later passes see it, back from scratch."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "FEW", 0 if arrow else 10**6)
        return pickle.loads(pickle.dumps(Reading.of(cells)))


def check_meaning(cells, arrow):
    column, entries = read(cells, arrow), cells.entries()
    assert column.forms.tolist() == read(cells, not arrow).forms.tolist()
    for kind in "number", "date":
        found = [None if math.isnan(it) else it for it in column.numbers(kind).tolist()]
        assert found == [READ[kind](cell) for cell in entries]
    categories = map(values.as_category, entries)
    assert column.members("text").keys.tolist() == [
        keys.MISSING if name is None else keys.text_keys([name])[0] for name in categories
    ]
    members = column.members("items")
    for entry, cell in enumerate(entries):
        at, basket = np.flatnonzero(members.entries == entry), values.as_items(cell)
        if basket is None:
            assert members.keys[at].tolist() == [keys.MISSING]
        else:
            assert sorted(members.names(at)) == sorted(basket)
            assert members.keys[at].tolist() == keys.text_keys(members.names(at)).tolist()


@settings(max_examples=100)
@given(CELLS, st.booleans())
@example(NASTY, True)
@example(NASTY, False)
def test_a_column_means_what_its_cells_mean(cells, arrow):
    check_meaning(Cells.of(cells), arrow)


def test_baskets_that_share_items_each_keep_them():
    baskets = [json.dumps([*"abcxyz019", row, row]) for row in range(10, 400)]
    check_meaning(Cells.of(baskets), arrow=False)


@pytest.mark.parametrize("text", DATES)
def test_arrow_reads_each_date_alone_as_python_does(text):
    check_meaning(Cells.of([text]), arrow=True)


@pytest.mark.parametrize("arrow", [False, True])
def test_text_that_is_not_utf8_is_a_word(arrow):
    cells = Cells.of([b"caf\xe9", b"1\xff", b"\xc3", b"12", b"2024-01-01\x80"])
    column = read(cells._replace(tags=np.full(5, TEXT, np.uint8)), arrow)
    assert column.forms.tolist() == [reading.WORD] * 3 + [reading.NUMBER, reading.WORD]


@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=20))
def test_keys_of_numbers_keep_their_order_and_value(numbers):
    numbers = np.array(numbers)
    found = keys.number_keys(numbers)
    assert np.array_equal(found[:, None] < found, numbers[:, None] < numbers)
    assert np.array_equal(keys.key_numbers(found), numbers)
    assert (found > keys.MISSING).all()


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
    yield from (Condition("a", kind, "missing") for kind in READ)


@given(SEEDS)
def test_encoding_sets_the_bit_of_each_condition_that_matches(seed):
    rng = random.Random(seed)
    cells = rng.choices(rng.choice([NASTY, OTHERS, LISTS]), k=rng.choice([1, 63, 64, 65, 400]))
    conditions = rng.sample(list(conditions_of_every_operator()), rng.choice([1, 5, 40]))
    places = np.array(rng.sample(range(-1, len(cells)), len(cells)))
    bitmaps = Bitmaps.blank(len(conditions), np.array([len(cells)]))
    for encoder in column_encoders(conditions):
        encoder.write(Reading.of(Cells.of(cells)), places, bitmaps)
    for condition, bits in zip(conditions, bitmaps.bits, strict=False):
        matching = {at for at, cell in zip(places, cells, strict=True) if condition.matches(cell)}
        assert set(set_bits(bits)) == matching - {-1}, condition
