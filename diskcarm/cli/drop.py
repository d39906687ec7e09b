"""`drop`."""

from typing import Any

import diskcarm
from diskcarm.cli import options
from diskcarm.cli.command import command, option
from diskcarm.cli.output import several, show_json, tell


@command()
@options.db
@option("--name", metavar="MODEL", required=True, typed_only=True, help="The model.")
@option(
    "--version", type=options.VERSION, metavar="N", typed_only=True, help="Default: every version."
)
@options.wait
def drop(db: str, as_json: bool, **given: Any) -> None:
    """Delete a model, or one version that is not current.

    Tables of data are never deleted.

    \b
      diskcarm drop shop.db --name orders --version 2
    """
    name, versions = given["name"], diskcarm.drop(db, **given)
    if as_json:
        show_json({"model": name, "versions": versions})
    else:
        plural = "s" * (len(versions) > 1)
        tell([f"Deleted version{plural} {several(list(map(str, versions)), 12)} of {name!r}."])
