"""`fit`."""

from typing import Any

import diskcarm
from diskcarm.cli import options
from diskcarm.cli.command import command, option
from diskcarm.errors import GateError

GATE = "Quality gate (a miss stores the version, but not as current, and exits 3)"


@command(first=["--target", "--table", "--ignore", "--algorithm", "--max-rules", "--holdout"])
@options.source
@options.target
@option("--name", metavar="MODEL", help="What to call the model. Default: the table's name.")
@options.keep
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
    from diskcarm.cli import summary

    summary.check_store(source, given["store"])
    try:
        model = diskcarm.fit(source, **given)
    except GateError as missed:
        summary.present(missed.model, source, given, as_json, current=False)
        raise
    summary.present(model, source, given, as_json)
