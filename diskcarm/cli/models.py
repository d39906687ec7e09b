"""`models`."""

from collections.abc import Iterator
from textwrap import shorten
from typing import Any

import diskcarm
from diskcarm.cli import options
from diskcarm.cli.command import command, option
from diskcarm.cli.output import percent, show, show_json, table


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
            " ".join(options.settings_as_flags(row["settings"], but="algorithm")),
        ]
        for row in found
    )
    return table([*header, "tested on", "created (UTC)", "settings"], rows, "<><<>>>><<<")


def _tested_on(row: dict[str, Any]) -> str:
    if row["test_method"] is None:
        return ""
    rows = "held out" if row["test_method"] == "holdout" else f"of {row['test_source']}"
    return shorten(f"{row['test_cases']:,} {rows}", 40, placeholder=" ...")
