"""`diskcarm diff`."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from diskcarm.cli import options
from diskcarm.cli.command import command, option
from diskcarm.cli.output import percent, show, show_json_members, table
from diskcarm.errors import counted

if TYPE_CHECKING:
    from diskcarm.evaluation.diff import Difference
    from diskcarm.model import Rule


@command()
@options.db
@click.argument("old", required=False, type=options.VERSION)
@click.argument("new", required=False, type=options.VERSION)
@options.name
@option(
    "--limit",
    type=click.IntRange(0),
    metavar="N",
    help="Lines in each list; 0 for all. Default: 10. JSON has all.",
)
@option("--table", metavar="NAME", heading="Rows", help="Count this table's changed predictions.")
@option("--query", metavar="SQL", heading="Rows", help="Or those of a SELECT.")
@option("--source", metavar="SOURCE", heading="Rows", help="Where the rows are, if not in DB.")
@options.reading
@options.local_resources
def diff(db: str, limit: int | None, as_json: bool | None, **given: Any) -> None:
    """Compare two versions of a model.

    \b
      diskcarm diff shop.db
      diskcarm diff shop.db 3 7 --table orders

    NEW defaults to the current version, and OLD to the one before it. A rule has changed if it has
    the same conditions, but another class, or other counts or points.
    """
    from diskcarm.api.diff import diff

    difference = diff(db, **given)
    if as_json:
        show_json_members(difference.members())
    else:
        show(_lines(difference, 10 if limit is None else limit or None))


def _lines(found: "Difference", limit: int | None) -> Iterator[str]:
    from diskcarm.evaluation.diff import PAGE

    def section(title: str, items: Sequence[Any], cells: Any, align: str) -> Iterator[str]:
        if items:
            yield from ("", title)
        rows = map(cells, items[:limit])
        while page := list(islice(rows, PAGE)):
            yield from (f"  {line}" for line in table((), page, align))
        if limit and len(items) > limit:
            yield f"  and {len(items) - limit:,} more"

    yield f"Model {found.headline}."
    if found.rows is not None:
        share = f"{found.rows_changed:,} of {counted(found.rows, 'row')}"
        yield f"The prediction changes for {share} ({percent(found.share_changed)})."
    moves = [(old, "to", new, f"{rows:,}") for old, new, rows in found.moves]
    yield from section("Rows that change class", moves, tuple, "<<<>")
    yield from section("Added", found.added, lambda rule: (rule.rule_id, _say(rule), rule), "><<")
    yield from section("Gone", found.gone, lambda rule: (rule.rule_id, _say(rule), rule), "><<")
    yield from section("Changed", found.changed, lambda pair: _change(*pair), "><<<<")


def _say(rule: "Rule") -> str:
    points = "".join(f", {label} {points:+.4g}" for label, points in list(rule.points.items())[:3])
    return f"{percent(rule.confidence)} of {rule.cases:,}{points}"


def _change(old: "Rule", new: "Rule") -> tuple[Any, ...]:
    was = "" if old.label == new.label else f" (was {old.label})"
    return new.rule_id, _say(old), "to", _say(new), f"{new}{was}"
