"""Column formats for models of release 0.1 (JSON format 1, store schema 0001), which had none."""

from dataclasses import replace

from diskcarm.model import Column, Model
from diskcarm.values import Kind, as_category, as_date, as_number
from diskcarm.values.formats import TRUTH_WORDS, ColumnFormat


def with_formats(model: Model) -> Model:
    """Give such a model formats that read cells as that release did.

    It read a database's cells literally, and a data file's with the options in its settings.
    """
    options = model.settings.get("reading") or {}
    declared = () if options else model.settings.get("categorical", ())
    named: dict[str, list[str]] = {model.target: list(map(str, model.classes))}
    for condition in model.conditions:
        if condition.kind == "text":
            named.setdefault(condition.column, []).extend(map(str, condition.values))

    def with_format(column: Column) -> Column:
        # A listed category also matches its other spellings. Those may have been distinct values
        # in training, so list only true, false and the numbers of a column declared categorical.
        categories = {
            name
            for name in named.get(column.name, ())
            if name.lower() in (*TRUTH_WORDS, *TRUTH_WORDS.values())
            or (column.name in declared and as_category(as_number(name)) == name)
        }
        format = ColumnFormat(
            missing=tuple(options.get("na", ())),
            decimal=options.get("decimal"),
            mixed_marks=bool(options.get("decimal")),
            date_order=options.get("date_order"),
            categories=tuple(sorted(categories)),
            # That release trimmed a file's text on import, and a literal format would not.
            literal=not (options and column.kind == "text"),
        )
        return replace(column, format=format)

    target = Column(model.target, _kind_of_classes(model, from_file=bool(options)))
    columns = tuple(map(with_format, model.columns))
    return replace(
        model, columns=columns, target_kind=target.kind, target_format=with_format(target).format
    )


def _kind_of_classes(model: Model, from_file: bool) -> Kind:
    if not any(isinstance(label, str) for label in model.classes):
        return "number"
    return "date" if from_file and None not in map(as_date, model.classes) else "text"
