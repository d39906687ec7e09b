"""Each shared option once: its type in Python, its help, its default and where it applies.

The functions and the estimators take these groups as typed keywords, and the commands as flags.
None always stands for the default.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, get_args

from diskcarm.options import parsers
from diskcarm.paths import user_path

Algorithm = Literal["cba", "cmar", "scorecard"]
ALGORITHMS = get_args(Algorithm)
Format = Literal["csv", "c45", "parquet", "xlsx", "jsonl", "basket", "arff", "num", "ragged"]

Text = str | None
Flag = bool | None
Count = int | str | None
Number = float | str | None
Values = str | float | Sequence[str | float] | None
Columns = str | int | Sequence[str | int] | None
"""By name; for the estimators, also by position."""


class Syntax(NamedTuple):
    metavar: str | None
    """None for a flag that takes no value."""
    parse: Callable[[str, Any], Any] = lambda name, value: str(value)
    repeats: bool = False


@dataclass(frozen=True)
class Option:
    syntax: Syntax
    help: str
    default: Any = None
    """As a user would give it."""
    defaults_with: Mapping[str, Any] = field(default_factory=dict)
    """Other defaults: with an algorithm, a preset, both, or another option. The last wins."""
    algorithms: tuple[str, ...] = ALGORITHMS
    """Those that it applies to."""

    def describe(self) -> str:
        defaults = [] if self.default is None else [str(self.default)]
        for other, default in self.defaults_with.items():
            if other in ALGORITHMS:
                defaults = [*(defaults or ["no limit"]), f"{default} for a {other}"]
            elif other in OPTIONS:
                defaults.append(f"{default} with {parsers.flag(other)}")
        repeatable = " Repeatable." * (self.syntax.repeats and self.syntax is not COLUMNS)
        return self.help + repeatable + (f" Default: {'; '.join(defaults)}." if defaults else "")


def _count(least: int, most: int) -> Syntax:
    return Syntax("N", partial(parsers.whole_number, least=least, most=most))


CHOICE = Syntax("CHOICE")
"""Stands for the choices that the option's `Literal` type lists."""
FLAG = Syntax(None, lambda name, value: bool(value))
SHARE = Syntax("SHARE", parsers.share)
COLUMNS = Syntax("COLUMNS", parsers.texts, repeats=True)

_for_mining = partial(Option, algorithms=("cba", "cmar"))
_for_cba, _for_cmar = partial(Option, algorithms=("cba",)), partial(Option, algorithms=("cmar",))


class CellOptions(TypedDict, total=False):
    na: Annotated[
        Values, Option(Syntax("TEXT", parsers.texts, True), "A cell that means no value.")
    ]
    decimal: Annotated[Literal[".", ","] | None, Option(CHOICE, "The decimal mark.")]
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, Option(CHOICE, "How to read 01/02/03.")
    ]


class FileOptions(TypedDict, total=False):
    format: Annotated[Format | None, Option(CHOICE, "Default: by the suffix.")]
    delimiter: Annotated[
        Text, Option(Syntax("MARK", parsers.delimiter), "Such as ';', or tab or space.")
    ]
    quote: Annotated[
        Text, Option(Syntax("|".join(parsers.QUOTES), parsers.quote), "The mark around cells.")
    ]
    no_header: Annotated[Flag, Option(FLAG, "The first row is data; columns are c1, c2, ...")]
    skip_rows: Annotated[Count, Option(_count(0, 10**6), "Lines above the header.")]
    header_rows: Annotated[Count, Option(_count(1, 100), "Rows that together make the names.")]
    row_names: Annotated[Flag, Option(FLAG, "The header lacks the first field, as in R.")]
    skip_footer: Annotated[Count, Option(_count(0, 10**6), "Lines below the table.")]
    encoding: Annotated[
        Text, Option(Syntax("NAME", parsers.encoding), "Such as cp1252 or utf-16.", "utf-8")
    ]
    sheet: Annotated[Count, Option(Syntax("SHEET"), "A workbook's sheet, by name or number.")]
    records: Annotated[Text, Option(Syntax("KEY"), "Where a JSON document has its records.")]
    class_item: Annotated[
        Text, Option(Syntax("ITEM"), "The basket item that becomes a yes/no column.")
    ]


class CategoryOption(TypedDict, total=False):
    categorical: Annotated[Columns, Option(COLUMNS, "Take each value, as typed, as a category.")]


class ColumnOptions(CategoryOption, total=False):
    numeric: Annotated[Columns, Option(COLUMNS, "Cut these into intervals.")]
    items: Annotated[Columns, Option(COLUMNS, "These hold JSON arrays of items, such as tags.")]
    max_bins: Annotated[
        Count,
        Option(
            Syntax("N", parsers.bins),
            "Intervals per numeric column; 0 for no limit.",
            16,
            {"scorecard": 64, "paper": 0},
        ),
    ]
    missing: Annotated[
        Literal["item", "skip"] | None,
        Option(CHOICE, "Whether rules may say 'x is missing'.", "item", {"paper": "skip"}),
    ]


class SelectionOptions(TypedDict, total=False):
    columns: Annotated[Columns, Option(COLUMNS, "Use only these columns.")]
    ignore: Annotated[Columns, Option(COLUMNS, "Leave these columns out.")]


class RuleOptions(TypedDict, total=False):
    min_support: Annotated[
        Number, Option(SHARE, "Cases a rule must get right.", "1%", {"scorecard": "0.1%"})
    ]
    support_of: Annotated[
        Literal["class", "all"] | None,
        Option(
            CHOICE,
            "Support is a share of the rule's class, or of all cases.",
            "class",
            {"paper": "all"},
        ),
    ]
    max_length: Annotated[
        Count, Option(_count(1, 1_000), "Most conditions in a rule.", None, {"scorecard": 4})
    ]
    class_weight: Annotated[
        str | Mapping[Any, float] | None,
        Option(
            Syntax("COSTS", parsers.class_weight),
            "Favour rare classes: 'balanced', or costs such as 'yes=5,no=1'.",
        ),
    ]


class MiningOptions(TypedDict, total=False):
    min_confidence: Annotated[
        Number,
        _for_mining(
            Syntax("SHARE", partial(parsers.share, zero=True)),
            "How often a rule must be right.",
            "50%",
            # Where a few rules must serve many classes, the best is right under half the time.
            {"min_lift": 0, "max_rules": 0},
        ),
    ]
    min_lift: Annotated[
        Number,
        _for_mining(
            Syntax("X", parsers.positive), "Least confidence over the share of the rule's class."
        ),
    ]
    max_candidates: Annotated[
        Count,
        _for_mining(
            _count(0, 2**31 - 1),
            "The budget of the search; 0 for none.",
            200_000,
            {"paper cba": 80_000},
        ),
    ]
    prune: Annotated[
        Literal["redundant", "pessimistic", "none"] | None,
        _for_mining(CHOICE, "Which rules to drop.", "redundant", {"paper cba": "pessimistic"}),
    ]
    keep_infrequent: Annotated[
        Flag, _for_mining(FLAG, "Keep confident candidates below the support.")
    ]
    preset: Annotated[
        Literal["paper"] | None, _for_mining(CHOICE, "The algorithm's published settings.")
    ]


class GoalOptions(TypedDict, total=False):
    """What `mine` looks for. A classifier needs all rules."""

    classes: Annotated[Values, Option(Syntax("VALUE", parsers.as_tuple, True), "Only this class.")]
    require: Annotated[Columns, Option(COLUMNS, "Only rules that use all of these.")]
    top: Annotated[
        Count, Option(_count(1, 10**7), "The best N rules, with no need to guess a support.")
    ]


class AlgorithmOption(TypedDict, total=False):
    algorithm: Annotated[
        Algorithm | None,
        Option(CHOICE, "First match decides, rules vote, or rules add points.", "cba"),
    ]


class SizeOption(TypedDict, total=False):
    max_rules: Annotated[
        Count,
        Option(_count(1, 100_000), "Find the best classifier this short.", None, {"scorecard": 25}),
    ]


class CbaOptions(TypedDict, total=False):
    builder: Annotated[
        Literal["m1", "m2"] | None, _for_cba(CHOICE, "CBA: same result, m2 in fewer passes.", "m2")
    ]


class SignificanceOption(TypedDict, total=False):
    significance: Annotated[Number, _for_cmar(SHARE, "CMAR: chi-squared level.", "5%")]


class CmarOptions(SignificanceOption, total=False):
    min_cover: Annotated[
        Count, _for_cmar(_count(0, 63), "CMAR: a case leaves once more rules cover it.", 3)
    ]
    cover_by: Annotated[
        Literal["correct", "any"] | None,
        _for_cmar(
            CHOICE, "CMAR: keep a rule that is right on a case, or that matches one.", "correct"
        ),
    ]


class WaitOption(TypedDict, total=False):
    wait: Annotated[
        Number, Option(Syntax("SECONDS", parsers.seconds), "Patience with a busy database.", 60)
    ]


class DiskOptions(WaitOption, total=False):
    scratch: Annotated[
        str | os.PathLike[str] | None,
        Option(
            Syntax("DIR", lambda name, value: user_path(value, "--scratch")),
            "Folder for working files. Default: beside the store.",
        ),
    ]


class MemoryOption(TypedDict, total=False):
    memory: Annotated[
        Count, Option(Syntax("SIZE", parsers.memory), "For the whole process.", "512MB")
    ]


class MachineOptions(MemoryOption, DiskOptions, total=False):
    threads: Annotated[Count, Option(_count(1, 1_024), "Default: one per core.")]
    block_rows: Annotated[Count, Option(_count(1, 65_536), "")]
    """The most rows in a block. It is for tests, so it has no help and no flag."""


class ClusterOptions(MachineOptions, total=False):
    scheduler: Annotated[Text, Option(Syntax("ADDRESS"), "Run the passes on this Dask cluster.")]


class ImportOptions(CellOptions, FileOptions, CategoryOption, DiskOptions): ...


class ScanOptions(ImportOptions, MachineOptions):
    """Of a function that applies a model to rows."""


class StoredTestOptions(ScanOptions, ClusterOptions):
    """Of a test of a stored model."""


class LearningOptions(
    StoredTestOptions, SelectionOptions, ColumnOptions, RuleOptions, MiningOptions
): ...


class MineOptions(LearningOptions, GoalOptions, AlgorithmOption, SignificanceOption): ...


class FitOptions(LearningOptions, AlgorithmOption, SizeOption, CbaOptions, CmarOptions): ...


def options_in(group: type) -> dict[str, Option]:
    return {name: _option(*get_args(hint)) for name, hint in group.__annotations__.items()}


def _option(hint: Any, option: Option) -> Option:
    if option.syntax is not CHOICE:
        return option
    choices = get_args(get_args(hint)[0])
    return replace(
        option, syntax=Syntax("|".join(choices), partial(parsers.choice, choices=choices))
    )


OPTIONS = options_in(FitOptions) | options_in(MineOptions)
