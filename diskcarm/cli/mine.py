"""`mine`."""

from typing import Any

import diskcarm
from diskcarm.cli import options
from diskcarm.cli.command import command, option
from diskcarm.options.table import GoalOptions


@command(first=["--target", "--table", "--class", "--min-lift", "--top", "--ignore"])
@options.source
@options.target
@option("--name", metavar="MODEL", help="What to call the rules. Default: TABLE_rules.")
@options.flags(GoalOptions)
@options.keep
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
    from diskcarm.cli import summary

    summary.check_store(source, given["store"])
    summary.present(diskcarm.mine(source, **given), source, given, as_json)
