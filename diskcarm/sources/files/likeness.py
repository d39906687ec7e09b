"""Telling a row of names from a row of data, by comparing it with the rows below it.

A cell is *numeric* if it looks like a number, a year or a date.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import Literal, cast

from diskcarm.sources.files.raw_table import Row
from diskcarm.values import PLACEHOLDER

SAMPLE_ROWS = 200
Look = Literal["blank", "year", "date", "number", "word"]
_LOOKS = re.compile(
    rf"(?P<blank>{PLACEHOLDER}|#[A-Z]+!|)|(?P<year>(?:19|20)\d\d)"
    r"|(?P<date>(?:\d{4}-[01]\d\b|\d+/\d+/\d|\d\d?\.\d\d?\.\d\d)[-+\d.:/ TZ]*)"
    r"|(?P<number>[-+(]?[$€£]? ?\.?\d[-+\d.,:/ eE%$€£)]*)|(?P<word>.*)",
    re.DOTALL,
)


@lru_cache(maxsize=2**12)
def look_of(cell: str) -> Look:
    found = _LOOKS.fullmatch(cell)
    return cast(Look, found.lastgroup) if found else "word"


def looks_numeric(cell: str) -> bool:
    """Whether it looks like a number, a year or a date."""
    return look_of(cell) not in ("word", "blank")


class Likeness:
    def __init__(self, rows: Sequence[Row]) -> None:
        row, *below = rows[:SAMPLE_ROWS]
        body = [each.cells for each in below if len(each.cells) >= len(row.cells) - 1]
        others = [cells for cells in body if cells != row.cells]
        self.recurring = 0
        """How many of the row's words also occur lower in their columns."""
        self.unexpected = 0
        """How many of its words are new to a column of numeric cells or of a few categories."""
        self.over_numeric = 0
        """How many of the `unexpected` words stand over numeric cells."""
        self.numeric: list[str] = []
        """The row's numeric cells that stand over other numeric cells."""
        years = 0
        for cell, *column in zip(row.cells, *others, strict=False):
            if (look := look_of(cell[:99])) == "blank":
                continue
            values, looks = Counter(column), Counter[str]()
            for value, count in islice(values.items(), 20):
                looks[look_of(value[:99])] += count
            filled = looks.total() - looks["blank"]
            is_numeric = 2 * looks["word"] < filled
            if is_numeric and look != "word" and (look != "date" or looks["date"]):
                self.numeric.append(cell)
                years += look == "year" and 2 * looks["year"] < filled
            elif cell in values:
                self.recurring += 1
            elif is_numeric or 2 * len(values) <= len(column) - looks["blank"]:
                self.unexpected += 1
                self.over_numeric += is_numeric
        if 4 * len(others) < 3 * len(body) and not self.over_numeric:  # the whole row recurs often
            self.recurring += row.filled
        count = len(self.numeric)
        counting = self.numeric == list(map(str, range(count))) and count + self.unexpected > 2
        self.numbered = count > 1 and (counting or years == count == len(set(self.numeric)))
        """The row's numeric cells would make good names: years, or 0, 1, 2."""
        if self.over_numeric or (self.unexpected and count > 2):
            # Rising numbers make good names too, as wavelengths do.
            rising = [float(each) for each in self.numeric if re.fullmatch(r"\d+\.?\d*", each)]
            self.numbered |= 0 < count == len(rising) and rising == sorted(set(rising))
        self.like_data = self.recurring + (0 if self.numbered else count)
        """How many cells suggest that the row is data. The `unexpected` ones suggest names."""
