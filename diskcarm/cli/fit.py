"""`fit` and `mine`."""

from typing import TYPE_CHECKING, Any

import diskcarm
from diskcarm.cli import options, summary
from diskcarm.cli.command import command, option
from diskcarm.cli.output import show_json, tell
from diskcarm.errors import GateError, InputError

if TYPE_CHECKING:
    from diskcarm.api.fitted import FittedModel

GATE = "Quality gate (a miss stores the version, but not as current, and exits 3)"

target = option("--target", metavar="COLUMN", required=True, help="The column of classes.")
keep = option("--keep", metavar="N", help="Delete all but the newest N versions and the current.")


@command()
@options.source
@target
@option("--name", metavar="MODEL", help="What to call the model. Default: the table's name.")
@keep
@options.rows
@options.classifier
@options.mining
@options.columns
@option("--holdout", metavar="SHARE", heading=GATE, help="Test on this share of rows, as 10%.")
@option("--min-accuracy", metavar="SHARE", heading=GATE, help="Least accuracy on the holdout.")
@option(
    "--gate",
    metavar="TEST",
    multiple=True,
    heading=GATE,
    help="Any figure of evaluate, as 'auc >= 0.7' or 'recall(yes) >= 50%'. Repeatable.",
)
@option(
    "--no-worse",
    is_flag=True,
    heading=GATE,
    help="Trail the current version in accuracy and AUC by no more than chance.",
)
@option("--seed", metavar="N", default="0", heading=GATE, help="Picks the holdout. Default: 0.")
@options.columns_option(
    "--key", heading=GATE, help="What identifies a row of a file, view or query over time."
)
@options.reading
@options.resources
def fit(source: Any, as_json: bool, **given: Any) -> None:
    """Learn a classifier, and store it as a model's next version.

    SOURCE is a SQLite file, a database URL, a data file, or several files or a pattern. A data
    file is imported beside its model.

    \b
      diskcarm fit shop.db --table orders --target returned
    """
    _check_store(source, given["store"])
    try:
        model = diskcarm.fit(source, **given)
    except GateError as missed:
        _present(missed.model, source, given, as_json, current=False)
        raise
    _present(model, source, given, as_json)


@command()
@options.source
@target
@option("--name", metavar="MODEL", help="What to call the rules. Default: TABLE_rules.")
@option("--class", "classes", metavar="VALUE", multiple=True, help="Only this class. Repeatable.")
@options.columns_option("--require", help="Only rules that use all of these.")
@option("--top", metavar="N", help="The best N rules, with no need to guess a support.")
@keep
@options.rows
@options.mining
@options.columns
@options.reading
@options.resources
def mine(source: Any, as_json: bool, **given: Any) -> None:
    """Find and store rules, without building a classifier.

    SOURCE is as for fit.

    \b
      diskcarm mine shop.db --table orders --target returned --class yes --min-lift 2 --top 20
    """
    _check_store(source, given["store"])
    _present(diskcarm.mine(source, **given), source, given, as_json)


def _check_store(source: Any, store: str | None) -> None:
    """A Python caller can hold a model that has nowhere to go, but a command would lose it."""
    from diskcarm.sources.locate import is_url, sqlite_file

    if store is None and is_url(source) and sqlite_file(source) is None:
        raise InputError("only a SQLite file can hold models; name one with --store")


def _present(
    model: "FittedModel", source: Any, given: dict[str, Any], as_json: bool, current: bool = True
) -> None:
    if as_json:
        show_json(summary.fields(model) | {"is_current": current})
    else:
        tell(summary.lines(model, source, given, current))
