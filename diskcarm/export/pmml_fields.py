"""A column's format in PMML: the field that a scorer is given, and those derived from it.

Scorers differ on functions of a missing value, and some fail. So a missing cell is first made the
text `?`, every step has a value, and only the last one may be missing.
"""

import re
from collections.abc import Iterable, Mapping
from functools import reduce
from xml.etree.ElementTree import Element

from diskcarm import values
from diskcarm.errors import InputError
from diskcarm.export import rewriting
from diskcarm.export.inputs import SPACES, Input, is_numeral, letter_cases
from diskcarm.export.pmml_elements import NOT_XML, apply, element
from diskcarm.values import dates
from diskcarm.values.shapes import MISSING_WORDS, NUMBER_PATTERNS, Shape

DAYS_TO_1970 = 719_469
"""From the day before 1 March of the year 0."""

NESTING = 8
"""Functions within each other in one derived field."""

USUAL_GAPS = "", "?", "-", ".", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None"
"""Texts that a field of numbers takes for missing rather than invalid."""

JAVA_NUMBER = re.compile(rf"{values.NUMBER}[dDfF]|[+-]?(?i:inf|infinity|0x.*p.*)")
"""Words that a scorer would take for numbers."""


class Fields:
    """Of one column."""

    def __init__(self, column: Input) -> None:
        self.column, self.format = column, column.format
        self.derived: list[Element] = []
        self.sure: str | None = None
        """A derived field that is 0 where `predict` would ask the other rows about the cell."""
        if column.kind == "items":
            raise self._refusal("PMML cannot search the item lists")
        self.is_double = column.kind == "number" and (self.format.literal or self._saw_doubles())
        is_read = column.kind == "date" or not (self.is_double or self.format.literal)
        self.value = self._named("value") if is_read else column.name
        """The field that rules test."""
        if is_read:
            read = {"text": self._category, "number": self._number, "date": self._seconds}
            data_type = "string" if column.kind == "text" else "double"
            self._derive("value", read[column.kind](self._text()), data_type)

    def data_field(self) -> Element:
        """Valid values go unlisted, since an unseen one would then void the prediction."""
        gaps: Iterable[str] = ()
        if not self.format.literal and self.is_double:
            gaps = dict.fromkeys((*USUAL_GAPS, *self.format.missing))
        elif self.format.literal and not self.is_double:
            gaps = "", " ", "  "
        listed = (element("Value", value=it, property="missing") for it in gaps if _fits(it))
        types = _TYPES["double" if self.is_double else "string"]
        return element("DataField", *listed, name=self.column.name, **types)

    def mining_field(self) -> Element:
        invalid = "asMissing" if self.format.literal else "returnInvalid"
        treatment = invalid if self.is_double else "asIs"
        return element("MiningField", name=self.column.name, invalidValueTreatment=treatment)

    def sub(self, text: Element, pattern: str, by: str) -> Element:
        if not by:  # to pypmml, an empty constant is missing
            pattern, by = f"(?:{pattern})()", r"\1"
        return apply("replace", self._shallow(text), pattern, by.replace("\\", "$"))

    def swap(self, text: Element, pairs: Mapping[str, str]) -> Element:
        for old, new in pairs.items():
            text = _replaced(self._shallow(text), _escaped(old), new)
        return text

    def lower(self, text: Element) -> Element:
        return apply("lowercase", text)

    def _saw_doubles(self) -> bool:
        """Whether a scorer's own reading of numbers would do for the training rows."""
        words = any(map(JAVA_NUMBER.fullmatch, self.format.missing))
        return self.format.plain and self.format.decimal != "," and not words

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{cause} in column {self.column.name!r}; export sql or json")

    def _named(self, part: str) -> str:
        return f"{part} of [{self.column.name}]"

    def _derive(self, part: str, expression: Element, data_type: str = "string") -> Element:
        name = self._named(part)
        self.derived.append(element("DerivedField", expression, name=name, **_TYPES[data_type]))
        return element("FieldRef", field=name)

    def _shallow(self, text: Element) -> Element:
        if sum(1 for _ in text.iter("Apply")) < NESTING:
            return text
        return self._derive(f"step {len(self.derived)}", text)

    def _text(self) -> Element:
        """The trimmed cell, or `?` if the format calls it missing."""
        cell = element("FieldRef", field=self.column.name)
        spaces = f"[{_escaped(' ' if self.format.literal else SPACES)}]"
        text = self.sub(apply("if", apply("isMissing", cell), "?", cell), f"^{spaces}*\\z", "?")
        text = self.sub(text, f"^{spaces}+|{spaces}+\\z", "")
        words = [*(dates.any_case(re.escape(it)) for it in MISSING_WORDS if it)]
        words += map(_escaped, self.column.missing)
        return self._derive("text", self.sub(text, f"^(?:{'|'.join(words)})\\z", "?"))

    def _category(self, text: Element) -> Element:
        is_present = apply("notEqual", text, "?")
        if self.column.markers:
            number = self._derive("number", self._spelt(text, self.column.as_markers), "double")
            is_present = apply("and", is_present, _is_no_marker(number, self.column.markers))
        spellings: dict[str, list[str]] = {}
        for spelling, category in self.column.aliases.items():
            spellings.setdefault(category, []).append(_any_spelling(spelling))
        for category, patterns in spellings.items():
            if "]]>" in category or "\r" in category or not _fits(category):
                raise self._refusal(f"XML cannot hold a character of {category!r}")
            text = _replaced(self._shallow(text), f"^(?:{'|'.join(patterns)})\\z", category)
        return apply("if", is_present, text)

    def _spelt(self, text: Element, column: Input) -> Element:
        bare = self._derive("bare number", rewriting.bare_number(self, text))
        plain = self._derive("plain number", rewriting.plain_number(self, bare, column.format))
        is_number = apply("matches", plain, f"^{values.NUMBER}$")
        if column.foreign_units:
            is_own = apply("matches", text, f"^[^{column.foreign_units}]*$")
            is_number = apply("and", is_number, is_own)
        if column.doubt:
            self._doubt(apply("matches", bare, rewriting.SHOWS_COMMA))
        elif column is self.column and self.format.plain and self.format.decimal == ",":
            # Training had no such text, so it is more likely a stored number written out.
            self._doubt(apply("matches", text, f"^{NUMBER_PATTERNS[Shape.POINT_EITHER]}$"))
        return apply("if", is_number, plain)

    def _number(self, text: Element) -> Element:
        number = self._spelt(text, self.column)
        if not self.column.markers:
            return number
        number = self._derive("number", number, "double")
        return apply("if", _is_no_marker(number, self.column.markers), number)

    def _doubt(self, is_open: Element) -> None:
        self._derive("sure", apply("if", is_open, 0, 1), "double")
        self.sure = self._named("sure")

    def _seconds(self, text: Element) -> Element:
        """Since 1970, by arithmetic: scorers differ on PMML's own date types."""
        if self.format.literal:
            plain = self.sub(text, f"^(?!{values.DATE}\\z)", "x")
            plain = self.sub(self.sub(plain, "[ ]", "T"), r"\.[0-9]+|Z", "")
        else:
            plain = rewriting.plain_date(self, text, self.format)
        plain = self._derive("plain date", plain)
        is_date = apply("matches", plain, rewriting.PLAIN_DATE)
        if self.column.doubt:
            self._doubt(apply("and", is_date, apply("matches", text, rewriting.TWO_DAYS)))
        moment = self._derive("moment", apply("if", is_date, plain, "1970-01-01"))
        part = {
            name: self._derive(name, self.sub(moment, rewriting.PLAIN_DATE, f"0\\{at}"), "double")
            for at, name in enumerate(rewriting.DATE_PARTS, 1)
            if name not in ("half", "zone sign")
        }

        def has(pattern: str) -> Element:
            return apply("matches", moment, f"^.*{pattern}.*$")

        # Counting from March puts the leap day last.
        month = apply("modulo", apply("+", part["month"], 9), 12)
        year = self._derive("march year", apply("-", part["year"], _whole(month, 10)), "double")
        days = _sum(
            *(apply("*", year, 365), _whole(year, 4), _whole(year, 400), part["day"]),
            _whole(apply("+", apply("*", month, 153), 2), 5),
        )
        days = apply("-", days, apply("+", _whole(year, 100), DAYS_TO_1970))
        hour = apply("if", has("m"), apply("modulo", part["hour"], 12), part["hour"])
        zone = apply("+", apply("*", part["zone hour"], 60), part["zone minute"])
        seconds = _sum(
            apply("*", self._derive("days", days, "double"), 86_400),
            apply("*", apply("+", hour, apply("if", has("pm"), 12, 0)), 3600),
            apply("*", part["minute"], 60),
            apply("*", zone, apply("if", has(r"\+"), -60, 60)),
            part["second"],
        )
        return apply("if", is_date, seconds)


_TYPES = {
    "double": {"optype": "continuous", "dataType": "double"},
    "string": {"optype": "categorical", "dataType": "string"},
}


def _fits(text: str) -> bool:
    return not NOT_XML.search(text)


def _escaped(text: str) -> str:
    """As a pattern, which XML can hold."""
    return "".join(
        re.escape(it) if it.isprintable() and it not in " >" else f"\\x{{{ord(it):x}}}"
        for it in text
    )


def _any_spelling(folded: str) -> str:
    if is_numeral(folded):
        return _escaped(folded) + ("0*" if "." in folded else r"(?:\.0*)?")
    return "".join(
        f"[{cases}]" if len(cases := letter_cases(it)) > 1 else _escaped(it) for it in folded
    )


def _replaced(text: Element, pattern: str, by: str) -> Element:
    """By this very text."""
    return apply("replace", text, pattern, re.sub(r"[\\$]", r"\\\g<0>", by))


def _is_no_marker(number: Element, markers: Iterable[float]) -> Element:
    is_missing = apply("isMissing", number)
    return apply("if", is_missing, is_missing, apply("isNotIn", number, *markers))


def _whole(dividend: Element, divisor: int) -> Element:
    return apply("floor", apply("/", dividend, divisor))


def _sum(*terms: Element) -> Element:
    return reduce(lambda total, term: apply("+", total, term), terms)
