"""Options that several commands share. Most come from the library's table of options.

Each arrives under the name that the Python functions give it, as typed or as None. The library
checks the values, so a command passes them on as they are.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import click

from diskcarm.cli.command import OWN, Decorator, option, together
from diskcarm.options import table
from diskcarm.options.parsers import flag
from diskcarm.options.settings import Settings

VERSION = click.IntRange(1, 2**31)


def columns_option(*names: str, **attributes: Any) -> Decorator[Any]:
    """A list of columns: repeat the option or use commas."""
    return option(*names, metavar="COLUMNS", multiple=True, commas=True, **attributes)


def flags(*groups: type, heading: str = OWN) -> Decorator[Any]:
    """The options of some groups of the table."""
    return together(
        *(
            option(
                flag(name),
                name,
                heading=heading,
                help=each.describe(),
                metavar=each.syntax.metavar,
                multiple=each.syntax.repeats,
                commas=each.syntax is table.COLUMNS,
                is_flag=each.syntax is table.FLAG or None,
            )
            for group in groups
            for name, each in table.options_in(group).items()
            if each.help
        )
    )


def settings_as_flags(settings: Mapping[str, Any], but: str = "") -> Iterator[str]:
    """The flags that repeat a model's settings."""
    algorithm = settings.get("algorithm") or table.OPTIONS["algorithm"].default
    plain = Settings.of(algorithm=algorithm).to_dict() | {"algorithm": Settings.of().algorithm}
    moving = plain.keys() & {"preset", "min_lift", "max_rules"}  # these change other defaults
    implied = Settings.of(algorithm=algorithm, **{it: settings.get(it) for it in moving}).to_dict()
    for name, default in implied.items():
        default = plain[name] if name in (*moving, "algorithm") else default
        value = settings.get(name, default)
        if value == default or name == but:
            continue
        if name == "na":  # repeated, since a comma may be part of a cell
            yield from (f"--na={cell}" for cell in value)
            continue
        yield flag(name)
        if isinstance(value, list):
            yield ",".join(str(part).replace(",", "\\,") for part in value)
        elif isinstance(value, dict):
            yield ",".join(f"{label}={cost:g}" for label, cost in value.items())
        elif value is not True:
            yield str(value)


def _one_or_list(context: click.Context, parameter: click.Parameter, names: tuple[str, ...]) -> Any:
    return names[0] if len(names) == 1 else list(names)


source = click.argument("source", nargs=-1, required=True, callback=_one_or_list)
db = click.argument("db")
target = option("--target", metavar="COLUMN", required=True, help="The column of classes.")
keep = option("--keep", metavar="N", help="Delete all but the newest N versions and the current.")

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
    type=VERSION,
    metavar="N",
    typed_only=True,
    help="Its version. Default: the current one.",
)
model = together(name, version)

cells = flags(table.CellOptions, heading="Cells")
reading = together(flags(table.FileOptions, heading="Data files"), cells)

_COLUMNS = "Columns (list them as a,b or repeat the option; \\, is a comma in a name)"
columns = together(
    flags(table.SelectionOptions, table.ColumnOptions, heading=_COLUMNS),
    option(
        "--cuts-from",
        metavar="MODEL",
        heading=_COLUMNS,
        help="Keep a stored model's cuts and column roles.",
    ),
)
mining = flags(table.RuleOptions, table.MiningOptions, heading="Mining")
classifier = flags(
    table.AlgorithmOption,
    table.SizeOption,
    table.CbaOptions,
    table.CmarOptions,
    heading="Classifier",
)

wait = flags(table.WaitOption, heading="Resources")
disk = flags(table.DiskOptions, heading="Resources")
local_resources = flags(table.MachineOptions, heading="Resources")
resources = flags(table.ClusterOptions, heading="Resources")
