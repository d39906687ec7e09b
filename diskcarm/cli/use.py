"""`use`."""

from typing import Any

import diskcarm
from diskcarm.cli import options
from diskcarm.cli.command import command, option
from diskcarm.cli.output import show_json, tell


@command()
@options.db
@options.name
@option(
    "--version",
    type=options.VERSION,
    metavar="N",
    required=True,
    typed_only=True,
    help="The one to use.",
)
@options.wait
def use(db: str, as_json: bool, **given: Any) -> None:
    """Make a version of a model the current one, as to roll back.

    \b
      diskcarm use shop.db --name orders --version 1
    """
    name, version = diskcarm.use(db, **given), given["version"]
    if as_json:
        show_json({"model": name, "version": version})
    else:
        tell([f"Version {version} of {name!r} is now current."])
