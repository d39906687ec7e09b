"""`report`."""

from typing import Any

import diskcarm
from diskcarm.cli import options
from diskcarm.cli.command import command, option
from diskcarm.cli.output import show_json, tell


@command()
@options.db
@options.model
@option("--out", metavar="FILE", required=True, help="The HTML file to write.")
@options.wait
def report(db: str, as_json: bool, **given: Any) -> None:
    """Write a model as one HTML page that needs no network.

    \b
      diskcarm report shop.db --name orders --out orders.html
    """
    done, out = diskcarm.report(db, **given), given["out"]
    if as_json:
        show_json({"model": done.model, "version": done.version, "out": out})
    else:
        tell([f"Wrote the report of version {done.version} of {done.model!r} to {out}."])
