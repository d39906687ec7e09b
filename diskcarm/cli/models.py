"""`models`, `use` and `drop`."""

from collections.abc import Iterator
from textwrap import shorten
from typing import Any

import click

import diskcarm
from diskcarm.cli import options
from diskcarm.cli.command import command, option
from diskcarm.cli.output import percent, several, show, show_json, table, tell
from diskcarm.cli.summary import changed_settings

VERSION = click.IntRange(1, 2**31)


@command()
@options.db
@option("--name", metavar="MODEL", help="Only this model.")
@options.wait
def models(db: str, as_json: bool, **given: Any) -> None:
    """List the stored models and their versions.

    A * marks the current version, which commands use unless given --version.

    \b
      diskcarm models shop.db
    """
    found = diskcarm.models(db, **given)
    if as_json:
        show_json(found)
    else:
        show(_listing(found) if found else [f"No models in {db}; make one with diskcarm fit."])


def _listing(found: list[dict[str, Any]]) -> Iterator[str]:
    header = ["model", "version", "algorithm", "target", "cases", "rules", "training", "test"]
    rows = (
        [
            row["model"],
            f"{'* ' * row['is_current']}{row['version']}",
            row["algorithm"],
            row["target"],
            f"{row['cases']:,}",
            f"{row['rules_mined'] if row['rules'] is None else row['rules']:,}",
            percent(row["training_accuracy"]),
            percent(row["test_accuracy"]),
            _tested_on(row),
            row["created_at"][:16].replace("T", " "),
            " ".join(changed_settings(row["settings"] | {"algorithm": "cba"})),
        ]
        for row in found
    )
    return table([*header, "tested on", "created (UTC)", "settings"], rows, "<><<>>>><<<")


def _tested_on(row: dict[str, Any]) -> str:
    if row["test_method"] is None:
        return ""
    rows = "held out" if row["test_method"] == "holdout" else f"of {row['test_source']}"
    return shorten(f"{row['test_cases']:,} {rows}", 40, placeholder=" ...")


@command()
@options.db
@options.name
@option(
    "--version", type=VERSION, metavar="N", required=True, typed_only=True, help="The one to use."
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


@command()
@options.db
@option("--name", metavar="MODEL", required=True, typed_only=True, help="The model.")
@option("--version", type=VERSION, metavar="N", typed_only=True, help="Default: every version.")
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
