"""`diskcarm check`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import diskcarm
from diskcarm.cli import options
from diskcarm.cli.command import command, option
from diskcarm.cli.output import labelled, percent, several, show, show_json, table
from diskcarm.errors import BrokenInputError, counted, listed

if TYPE_CHECKING:
    from diskcarm.model.check import Check, ColumnCheck

MOST_COLUMNS, MOST_RULES = 30, 10


@command()
@options.source
@options.model
@option("--save", is_flag=True, help="Store the result, so that SQL can follow it over time.")
@options.rows
@options.reading
@options.local_resources
def check(source: Any, as_json: bool, **given: Any) -> None:
    """Compare new rows with those that a model learnt from.

    It needs no labels. It exits with 3 if a column is broken, so that predict would refuse the
    rows; drift alone exits with 0.

    \b
      diskcarm check orders.csv --store shop.db --save
    """
    result = diskcarm.check(source, **given)
    if as_json:
        show_json(result.to_dict())
    else:
        show(_lines(result))
    if result.broken:
        names = listed(column.column for column in result.columns if column.broken)
        raise BrokenInputError(f"the input is broken in {names}; mend it, or fit the model again")


def _lines(result: "Check") -> Iterator[str]:
    from diskcarm.evaluation.drift import LARGE_PSI

    about = f"model {result.model!r}, version {result.version}"
    yield f"{counted(result.rows, 'row')} of {result.source} against the training cases of {about}"
    yield from labelled("Broken", *(str(each.fault) for each in result.columns if each.broken))
    faults = (each.fault for each in result.columns if not each.broken)
    yield from labelled("Warning", *filter(None, faults))
    moved = [each.column for each in result.columns if each.moved and not each.broken]
    none = "in no other column" if result.broken else "in no column"
    yield from labelled("Drift", f"in {several(moved, 12)}" if moved else none)
    steady = "is within chance for so few rows" if result.score_psi > LARGE_PSI else "is steady"
    shift = "has shifted" if result.score_moved else steady
    yield from labelled("Score", f"{shift}, with PSI {result.score_psi:.3f}")
    yield ""
    header = ["column", "PSI", "missing", "was", "unseen", ""]
    yield from table(header, map(_column, result.columns[:MOST_COLUMNS]), "<>>>><")
    yield from _more(len(result.columns) - MOST_COLUMNS)
    yield ""
    yield from _rules(result)


def _column(column: "ColumnCheck") -> list[str]:
    shares = map(percent, (column.missing, column.trained_missing, column.unseen))
    state = "broken" if column.broken else "drifted" if column.moved else ""
    return [column.column, f"{column.psi:.3f}", *shares, state]


def _rules(result: "Check") -> Iterator[str]:
    if not (moved := result.moved_rules):
        yield "No rule's firing rate moved by half, beyond chance."
        return
    yield f"The firing rate of {len(moved):,} of {counted(len(result.rules), 'rule')} moved:"
    rows = (
        [rule.rule_id, percent(rule.trained_rate), percent(rule.rate), rule.rule]
        for rule in moved[:MOST_RULES]
    )
    yield from table(["id", "was", "now", "rule"], rows, ">>><")
    yield from _more(len(moved) - MOST_RULES)


def _more(count: int) -> Iterator[str]:
    if count > 0:
        yield f"and {count:,} more, which --json lists"
