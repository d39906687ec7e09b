"""From the target's cells to classes."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from diskcarm import values
from diskcarm.cases.column_stats import ColumnStats, preference
from diskcarm.cases.scan import check_class_count
from diskcarm.errors import InputError, find_name
from diskcarm.model import Column
from diskcarm.options.settings import Settings
from diskcarm.values import Label
from diskcarm.values.conventions import Hints
from diskcarm.values.shapes import Shape, token

MOST_FRACTIONAL_CLASSES = 20


@dataclass(frozen=True)
class Classes:
    """The target column, and the classes that its cells name."""

    column: Column
    labels: dict[str, Label]
    """Each class's label, by its text form (its category), in class order."""
    cases: Mapping[str, int]
    spellings: dict[str, str]
    """From the text form of a target cell to that of its class, as from "1.0" to "1"."""

    def find(self, label: Label) -> str:
        """The category of the class that a user means."""
        name = values.as_category(label) or ""
        if name not in self.labels and (number := values.as_number(name)) is not None:
            name = values.as_category(number) or ""
        return find_name(name, self.labels, "class", f"the target {self.column.name!r}")


def find_classes(
    stats: ColumnStats, target: Column, hints: Hints, known: Sequence[Label] = ()
) -> Classes:
    """Cells that the target's format reads alike are one class, spelt as in `known` if there."""
    if not stats.rows:
        raise InputError(f"{hints.description} has no rows; fill it, or name another")
    check_class_count(target.name, len(stats.labels))
    column = target
    names = tuple(str(values.as_category(label)) for label in known)
    if not target.format.literal:
        target = replace(target, format=replace(target.format, categories=names))
    cells = defaultdict(list)
    for category, cell in stats.labels.items():
        if (meaning := _meaning(cell, target)) is not None:
            cells[meaning].append(category)
    label_of = {
        meaning: min((_label(stats.labels[it], target, hints) for it in some), key=preference)
        for meaning, some in cells.items()
    } | {_meaning(label, target): label for label in known}
    # Among numbers or dates, a placeholder such as "?" marks a missing class.
    real = {meaning for meaning, label in label_of.items() if not _is_placeholder(label)}
    are_numbers = all(values.as_number(label_of[meaning]) is not None for meaning in real)
    if len(real) > 1 and (are_numbers or (target.kind != "text" and not target.format.literal)):
        cells = defaultdict(list, {meaning: cells[meaning] for meaning in real & cells.keys()})
    if not cells:
        raise InputError(f"the target {target.name!r} is empty in every row; choose another column")
    labels, cases, spellings = {}, Counter[str](), dict[str, str]()
    for meaning in sorted(cells, key=lambda each: values.class_order(label_of[each])):
        name = str(values.as_category(label_of[meaning]))
        labels[name] = label_of[meaning]
        cases[name] += sum(stats.classes[category] for category in cells[meaning])
        spellings |= dict.fromkeys(cells[meaning], name)
    return Classes(column, labels, cases, spellings)


def _meaning(cell: Label, target: Column) -> Hashable:
    """The number or date that a cell holds, or else its text: a stray word is a class too."""
    text: str | None = target.format.read(cell, "text")
    if text is None or target.kind not in ("number", "date"):
        return text
    value = target.format.read(cell, target.kind)
    is_rounded = value is not None and abs(value) >= 2**53
    return text if value is None or is_rounded else value


def _label(cell: Label, target: Column, hints: Hints) -> Label:
    """The cell as it is stored, but a formatted number or date as an import would store it."""
    if not isinstance(cell, str) or target.format.literal:
        return cell
    text, meaning = cell.strip(), _meaning(cell, target)
    if not isinstance(meaning, float) or token(text).shape in (Shape.TRUTH, Shape.ISO_DATE):
        return text
    if target.kind == "date":
        return values.date_text(meaning)
    if hints.delimiter is None and values.as_number(text) == meaning:
        return text
    return int(meaning) if isinstance(token(text).value, int) and meaning % 1 == 0 else meaning


def _is_placeholder(label: Label) -> bool:
    return isinstance(label, str) and token(label).shape in (Shape.MISSING, Shape.PLACEHOLDER)


def check_learnable(classes: list[Label], target: str, settings: Settings) -> None:
    if len(classes) == 1:
        raise InputError(
            f"the target {target!r} has only one class, {classes[0]!r}; "
            "choose a column, or rows, with two or more"
        )
    fractions = any((values.as_number(label) or 0) % 1 > 0 for label in classes)
    if fractions and len(classes) > MOST_FRACTIONAL_CLASSES and target not in settings.categorical:
        raise InputError(
            f"the target {target!r} looks continuous: {len(classes):,} values, with fractions; "
            "group them with --query, or name it in --categorical to make each a class"
        )
