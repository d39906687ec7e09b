"""Options that several commands share.

Each arrives under the name that the Python functions give it, as typed or as None. The library
checks the values, so a command passes them on as they are.
"""

from functools import partial
from typing import Any

import click

from diskcarm.cli.command import Decorator, option, together
from diskcarm.options.settings import CHOICES, Settings
from diskcarm.sources.files.names import FORMATS, QUOTE_NAMES

_DEFAULT = Settings()


def columns_option(*names: str, **attributes: Any) -> Decorator[Any]:
    """A list of columns: repeat the option or use commas."""
    return option(*names, metavar="COLUMNS", multiple=True, commas=True, **attributes)


def choice_option(flag: str, **attributes: Any) -> Decorator[Any]:
    return option(flag, metavar="|".join(CHOICES[flag[2:].replace("-", "_")]), **attributes)


def _one_or_list(context: click.Context, parameter: click.Parameter, names: tuple[str, ...]) -> Any:
    return names[0] if len(names) == 1 else list(names)


source = click.argument("source", nargs=-1, required=True, callback=_one_or_list)
db = click.argument("db")

_source = partial(option, heading="Source")
rows = together(
    _source("--table", metavar="NAME", help="The table or view, if there are several."),
    _source("--query", metavar="SQL", help="A SELECT to read instead of a table."),
    _source(
        "--store",
        metavar="DB",
        help="The SQLite file of the models. Default: the source, or the files' name with .db.",
    ),
)

name = option("--name", metavar="MODEL", help="The model, if there are several.")
version = option(
    "--version",
    type=click.IntRange(1, 2**31),
    metavar="N",
    typed_only=True,
    help="Its version. Default: the current one.",
)
model = together(name, version)

_cells = partial(option, heading="Cells")
cells = together(
    _cells("--na", metavar="TEXT", multiple=True, help="A cell that means no value. Repeatable."),
    choice_option("--decimal", heading="Cells", help="The decimal mark."),
    choice_option("--date-order", heading="Cells", help="How to read 01/02/03."),
)

_reading = partial(option, heading="Data files")
reading = together(
    _reading("--format", metavar="FORMAT", help=f"{', '.join(FORMATS)}. Default: by the suffix."),
    _reading("--delimiter", metavar="MARK", help="Such as ';', or tab or space."),
    _reading("--quote", metavar="|".join(QUOTE_NAMES), help="The mark around cells."),
    _reading("--no-header", is_flag=True, help="The first row is data; columns are c1, c2, ..."),
    _reading("--skip-rows", metavar="N", help="Lines above the header."),
    _reading("--header-rows", metavar="N", help="Rows that together make the names."),
    _reading("--row-names", is_flag=True, help="The header lacks the first field, as in R."),
    _reading("--skip-footer", metavar="N", help="Lines below the table."),
    _reading("--encoding", metavar="NAME", help="Such as cp1252 or utf-16. Default: utf-8."),
    _reading("--sheet", metavar="SHEET", help="A workbook's sheet, by name or number."),
    _reading("--records", metavar="KEY", help="Where a JSON document has its records."),
    _reading("--class-item", metavar="ITEM", help="The basket item that becomes a yes/no column."),
    cells,
)

_COLUMNS = "Columns (list them as a,b or repeat the option; \\, is a comma in a name)"
_column = partial(columns_option, heading=_COLUMNS)
columns = together(
    _column("--columns", help="Use only these."),
    _column("--ignore", help="Leave these out."),
    _column("--numeric", help="Cut these into intervals."),
    _column("--categorical", help="Take each value of these as a category."),
    _column("--items", help="These hold JSON arrays of items, such as tags."),
    option(
        "--max-bins",
        metavar="N",
        heading=_COLUMNS,
        help=f"Intervals per numeric column; 0 for no limit. Default: {_DEFAULT.max_bins}.",
    ),
    choice_option(
        "--missing", heading=_COLUMNS, help="Whether rules may say 'x is missing'. Default: item."
    ),
    option(
        "--cuts-from",
        metavar="MODEL",
        heading=_COLUMNS,
        help="Keep a stored model's cuts and column roles.",
    ),
)

_mining = partial(option, heading="Mining")
mining = together(
    _mining(
        "--min-support",
        metavar="SHARE",
        help="Cases a rule must get right, as 1% or 0.01. Default: 1%.",
    ),
    choice_option(
        "--support-of",
        heading="Mining",
        help="Support is a share of the rule's class, or of all cases. Default: class.",
    ),
    _mining(
        "--min-confidence",
        metavar="SHARE",
        help="How often a rule must be right. Default: 50%, or 0 with --min-lift.",
    ),
    _mining("--min-lift", metavar="X", help="Least confidence over the share of the rule's class."),
    _mining("--max-length", metavar="N", help="Most conditions in a rule."),
    _mining(
        "--max-candidates",
        metavar="N",
        help=f"The budget of the search; 0 for none. Default: {_DEFAULT.max_candidates}.",
    ),
    choice_option("--prune", heading="Mining", help="Which rules to drop. Default: redundant."),
    _mining("--keep-infrequent", is_flag=True, help="Keep confident candidates below the support."),
    _mining(
        "--class-weight",
        metavar="COSTS",
        help="Favour rare classes: 'balanced', or costs such as 'yes=5,no=1'.",
    ),
    choice_option("--preset", heading="Mining", help="The algorithm's published settings."),
)

_classifier = partial(option, heading="Classifier")
classifier = together(
    choice_option(
        "--algorithm",
        heading="Classifier",
        help="The first matching rule decides, rules vote, or a few rules add points. "
        "Default: cba.",
    ),
    _classifier(
        "--max-rules",
        metavar="N",
        help="Find the best classifier this short. Default: no limit; 25 for a scorecard.",
    ),
    choice_option(
        "--builder", heading="Classifier", help="CBA: same result, m2 in fewer passes. Default: m2."
    ),
    _classifier("--significance", metavar="SHARE", help="CMAR: chi-squared level. Default: 5%."),
    _classifier(
        "--min-cover",
        metavar="N",
        help=f"CMAR: a case leaves once more rules cover it. Default: {_DEFAULT.min_cover}.",
    ),
    choice_option(
        "--cover-by",
        heading="Classifier",
        help="CMAR: keep a rule that is right on a case, or that matches one. Default: correct.",
    ),
)

_resource = partial(option, heading="Resources")
wait = _resource("--wait", metavar="SECONDS", help="Patience with a busy database. Default: 60.")
scratch = _resource(
    "--scratch", metavar="DIR", help="Folder for working files. Default: beside the store."
)
local_resources = together(
    _resource("--memory", metavar="SIZE", help="For the whole process. Default: 512MB."),
    _resource("--threads", metavar="N", help="Default: one per core."),
    scratch,
    wait,
)
resources = together(
    local_resources,
    _resource("--scheduler", metavar="ADDRESS", help="Run the passes on this Dask cluster."),
)
