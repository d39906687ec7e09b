"""Awkward cells, and conditions on them."""

import json
import math
from itertools import pairwise

from diskcarm import values
from diskcarm.model import Condition

CUTS = [0.0, 1.5, 7.0, -2.25, 506.984769, 0.1, 1e-295, 5e-324, 1e22, 2.0**53, 1.2345678901234567e18]
NUMBERS = [
    *(x for c in CUTS for x in (c, math.nextafter(c, -math.inf), math.nextafter(c, math.inf))),
    *(7, 0, 1, -3, 2**53 + 1, 2**53 + 2, 2**63 - 1, -(2**63), 2.0**63, 1e19, 1234567890123456700),
    *(math.inf, -math.inf, -0.0, 0.1 + 0.2),
]
TEXTS = [
    *map(repr, CUTS),
    *("", "  ", "n/a", "7", "7.0", "007", " 7 ", "7 ", "\t7", "7\n", "+7", "7.", ".5", "-.5e1"),
    *("1e5x", "1-2", "1e", "e5", "1e+", ".", "-", "+-1", "1.2.3", "1 2", "0x10", "1_0", "1e2.5"),
    *(
        "1E2",
        "1e999",
        "-1e999",
        "1e-999",
        "inf",
        "Inf",
        "-Infinity",
        "INF",
        "NaN",
        "\u0667",
        "9007199254740993",
    ),
    *("506.9847690", " 5.06984769e2", "9223372036854775808", "1" + "0" * 400, "1e+19", "1.5"),
    *("a", "A", "a ", "it's", 'say "hi"', "a=b, c", "\\", "%s :b ?", "é", "a\r\nb", "x'61'", "x''"),
    *("true", "-- ;", "0", "1"),
]
NULS = ["\0", "a\0b", "7\0", "7\0x", "2024-03-01\0", '["a"]\0', " \0"]
DATES = [
    *("2024-03-01", " 2024-03-01 ", "2024-02-29", "2023-02-29", "2024-02-30", "2024-13-01"),
    *(
        "2024-00-10",
        "2024-04-31",
        "1900-02-29",
        "0999-01-01",
        "1000-01-01",
        "1969-12-31 23:59:59.5",
    ),
    *("9999-12-31 23:59:59.9999999", "9999-12-31T23:59:59-05:00", "now", "12:30", "2460000.5"),
    *("2024-3-1", "20240301", "-2024-03-01", "2024-03-01Z", "2024-03-01T", "2024-03-01\t"),
    *(
        "2024-03-01" + time
        for time in (
            *(" 00:00", "T00:00:00", " 00:00:00.9999", " 00:00:01", "T12:30Z", " 12:30:00.5+02:00"),
            *(
                "T01:00+01:00",
                "T00:00:00-00:01",
                "T24:00",
                " 23:60",
                " 23:59:60",
                "  12:30",
                "t12:30",
            ),
            *("T12:30z", "T12:30 Z", "T12:30+15:00", "T12:30+14:59", "T12:30+0100", "T12:30:00."),
            *(
                "T12:30.5",
                "T12",
                "T12:30:00.5.5",
                "TT12:30",
                "T12:30:001",
                "T12:30Z+01:00",
                "T1:30",
            ),
        )
    ),
]
ITEMS = ["a", "A", "7", "1", "0", "it's", "é", "\\u0000", "1.5", '["a"]', "9223372036854775809"]
LISTS = [
    *(json.dumps([item]) for item in [*ITEMS, "a\0b"]),
    *("[]", "[7]", "[7.0]", "[1.5]", "[true]", "[-0]", "[1e0]", '[["a"]]', '{"a": "a"}', '"a"'),
    *(' [ "a" , 7 ] ', '\n["é"]', '["a",]', "['a']", '["a"', '["a"] x', "[07]", '["\\u0061"]'),
    *('[null, "a", {}]', "[9223372036854775809]", "[9223372036854775810]", '["a", NaN]', "[+7]"),
]
BLOBS = [b"", b"a", b"7", b"2024-03-01", b'["a"]']
CELLS = [None, *NUMBERS, *TEXTS, *NULS, *DATES, *LISTS, *BLOBS]
MOMENTS = [values.as_date("2024-03-01") + later for later in (-0.5, 0, 1, 37_800)] + [-1.0]


def intervals(column, kind, cuts):
    ends = [None, *sorted(cuts), None]
    yield Condition(column, kind, "interval")
    for low, high in pairwise(ends):
        yield Condition(column, kind, "interval", low=low, high=high)


def conditions(column, kind, cells=CELLS):
    """Conditions of every operator that the kind has."""
    found = [Condition(column, kind, "missing")]
    if kind == "items":
        return found + [Condition(column, kind, "contains", (item,)) for item in [*ITEMS, "a\0b"]]
    if kind == "date":
        return found + list(intervals(column, kind, MOMENTS))
    named = CUTS
    if kind == "text":
        named = sorted({values.as_category(c) for c in cells if c not in DATES + LISTS} - {None})
    else:
        found += intervals(column, kind, CUTS)
    for at, value in enumerate(named):
        found += [Condition(column, kind, operator, (value,)) for operator in ("=", "!=")]
        found.append(Condition(column, kind, "in", tuple(named[at : at + 3])))
    return found
