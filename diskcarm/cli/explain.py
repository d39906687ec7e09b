"""`diskcarm explain`."""

import re
from typing import Any

import click

from diskcarm.cli import options
from diskcarm.cli.command import command, option
from diskcarm.cli.output import show, show_json
from diskcarm.errors import InputError


@command()
@click.argument("source")
@click.argument("pairs", nargs=-1, metavar="[COLUMN=VALUE]...")
@option(
    "--key",
    metavar="VALUE",
    multiple=True,
    typed_only=True,
    help="The row, by its case_id in predict. Repeat it for a key of several columns.",
)
@options.columns_option(
    "--key-column", help="Where to look for it. Default: the primary key, else the rowid."
)
@options.model
@options.rows
@options.reading
@options.wait
def explain(source: str, pairs: tuple[str, ...], as_json: bool | None, **given: Any) -> None:
    """Show why one row gets its class.

    \b
      diskcarm explain shop.db --key 17
      diskcarm explain shop.db --key 17 discount=0 channel=store

    The row is a stored one, or the values given, or a stored one with some values changed.
    COLUMN= stands for no value, and \\= is an = in a column's name.
    """
    from diskcarm.api.explain import explain

    explanation = explain(source, row=dict(map(_cell, pairs)), **given)
    if as_json:
        show_json(explanation.to_dict())
    else:
        show(explanation.lines())


def _cell(pair: str) -> tuple[str, str | None]:
    column, *value = re.split(r"(?<!\\)=", pair, maxsplit=1)
    if not value:
        raise InputError(f"{pair!r} is not COLUMN=VALUE; to name a row by its key, give --key")
    return column.replace("\\=", "="), value[0] or None
