"""Reading a column in PMML: its input field, and the derived fields that apply its format.

PMML scorers disagree on functions of a missing value, and some fail. So a missing cell is first
turned into the text `?`, and only the last derived field may be missing.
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
"""Days to 1970-01-01, counting 1 March of the year 0 as day 1."""

NESTING = 8
"""The most function calls in one derived field. A longer expression is split into steps."""

USUAL_MISSING = "", "?", "-", ".", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None"
"""Texts that a field of numbers takes for missing rather than invalid."""

JAVA_NUMBER = re.compile(rf"{values.NUMBER}[dDfF]|[+-]?(?i:inf|infinity|0x.*p.*)")
"""Texts that a scorer written in Java would parse as numbers, though we do not."""


class Fields:
    """The PMML fields of one column. `sub`, `swap` and `lower` serve `rewriting`."""

    def __init__(self, column: Input) -> None:
        self.column, self.format = column, column.format
        self.derived: list[Element] = []
        self.sure: str | None = None
        """The name of a derived field that is 0 for an ambiguous cell, if there can be one."""
        if column.kind == "items":
            raise self._refusal("PMML cannot search the item lists")
        self.is_double = column.kind == "number" and (
            self.format.literal or self._scorer_can_parse()
        )
        is_read = column.kind == "date" or not (self.is_double or self.format.literal)
        self.value = self._named("value") if is_read else column.name
        """The field that rules test."""
        if is_read:
            read = {"text": self._category, "number": self._number, "date": self._seconds}
            data_type = "string" if column.kind == "text" else "double"
            self._derive("value", read[column.kind](self._text()), data_type)

    def data_field(self) -> Element:
        """The input field. It lists no valid values, or an unseen one would void the prediction."""
        missing: Iterable[str] = ()
        if not self.format.literal and self.is_double:
            missing = dict.fromkeys((*USUAL_MISSING, *self.format.missing))
        elif self.format.literal and not self.is_double:
            missing = "", " ", "  "
        listed = (
            element("Value", value=it, property="missing") for it in missing if _xml_can_hold(it)
        )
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

    def _scorer_can_parse(self) -> bool:
        """Whether a scorer's own number parser would read every training cell correctly."""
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
            number = self._derive(
                "number", self._plain_number(text, self.column.as_markers), "double"
            )
            is_present = apply("and", is_present, _is_no_marker(number, self.column.markers))
        spellings: dict[str, list[str]] = {}
        for spelling, category in self.column.aliases.items():
            spellings.setdefault(category, []).append(_any_spelling(spelling))
        for category, patterns in spellings.items():
            if "]]>" in category or "\r" in category or not _xml_can_hold(category):
                raise self._refusal(f"XML cannot hold a character of {category!r}")
            text = _replaced(self._shallow(text), f"^(?:{'|'.join(patterns)})\\z", category)
        return apply("if", is_present, text)

    def _plain_number(self, text: Element, column: Input) -> Element:
        bare = self._derive("bare number", rewriting.bare_number(self, text))
        plain = self._derive("plain number", rewriting.plain_number(self, bare, column.format))
        is_number = apply("matches", plain, f"^{values.NUMBER}$")
        if column.foreign_units:
            is_own = apply("matches", text, f"^[^{column.foreign_units}]*$")
            is_number = apply("and", is_number, is_own)
        if column.ambiguity_error:
            self._flag_ambiguous(apply("matches", bare, rewriting.SHOWS_COMMA))
        elif column is self.column and self.format.plain and self.format.decimal == ",":
            # Training saw only plain numbers, so 1.234 may well be a fraction, not thousands.
            self._flag_ambiguous(apply("matches", text, f"^{NUMBER_PATTERNS[Shape.POINT_EITHER]}$"))
        return apply("if", is_number, plain)

    def _number(self, text: Element) -> Element:
        number = self._plain_number(text, self.column)
        if not self.column.markers:
            return number
        number = self._derive("number", number, "double")
        return apply("if", _is_no_marker(number, self.column.markers), number)

    def _flag_ambiguous(self, is_open: Element) -> None:
        self._derive("sure", apply("if", is_open, 0, 1), "double")
        self.sure = self._named("sure")

    def _seconds(self, text: Element) -> Element:
        """The date as seconds since 1970. Scorers disagree on PMML's date types, so use sums."""
        if self.format.literal:
            plain = self.sub(text, f"^(?!{values.DATE}\\z)", "x")
            plain = self.sub(self.sub(plain, "[ ]", "T"), r"\.[0-9]+|Z", "")
        else:
            plain = rewriting.plain_date(self, text, self.format)
        plain = self._derive("plain date", plain)
        is_date = apply("matches", plain, rewriting.PLAIN_DATE)
        if self.column.ambiguity_error:
            self._flag_ambiguous(
                apply("and", is_date, apply("matches", text, rewriting.AMBIGUOUS_DATE))
            )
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
        year = self._derive("march year", apply("-", part["year"], _quotient(month, 10)), "double")
        days = _sum(
            *(apply("*", year, 365), _quotient(year, 4), _quotient(year, 400), part["day"]),
            _quotient(apply("+", apply("*", month, 153), 2), 5),
        )
        days = apply("-", days, apply("+", _quotient(year, 100), DAYS_TO_1970))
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


def _xml_can_hold(text: str) -> bool:
    return not NOT_XML.search(text)


def _escaped(text: str) -> str:
    """A regular expression for exactly this text, using only characters that XML can hold."""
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
    """Replace each match with `by`, taken literally."""
    return apply("replace", text, pattern, re.sub(r"[\\$]", r"\\\g<0>", by))


def _is_no_marker(number: Element, markers: Iterable[float]) -> Element:
    is_missing = apply("isMissing", number)
    return apply("if", is_missing, is_missing, apply("isNotIn", number, *markers))


def _quotient(dividend: Element, divisor: int) -> Element:
    return apply("floor", apply("/", dividend, divisor))


def _sum(*terms: Element) -> Element:
    return reduce(lambda total, term: apply("+", total, term), terms)
