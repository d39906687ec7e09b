"""`export`."""

import sys
from typing import Any

import click

import diskcarm
from diskcarm.cli import options
from diskcarm.cli.command import command, option
from diskcarm.cli.output import show, show_json, tell

SQL = "SQL"


@command()
@click.argument("source")
@options.model
@option("--format", metavar="sql|pmml|json", help="Default: the suffix of --out, else sql.")
@option("--out", metavar="FILE", help="Write to this file. Default: standard output.")
@option("--store", metavar="DB", help="The SQLite file of the models. Default: the source.")
@option("--dialect", metavar="sqlite|postgresql", heading=SQL, help="Default: the source's.")
@option("--table", metavar="NAME", heading=SQL, help="What to score. Default: the training table.")
@options.columns_option(
    "--key", heading=SQL, help="What case_id is. Default: the primary key, else the rowid."
)
@option("--create-view", metavar="NAME", heading=SQL, help="Install the query in the source.")
@option("--replace", is_flag=True, heading=SQL, help="Replace an existing view of that name.")
@options.cells
@options.wait
def export(source: str, as_json: bool, **given: Any) -> None:
    """Write a model as SQL, PMML or JSON.

    The SQL is one query that scores rows. SOURCE is a SQLite file, or a database URL with --store.

    \b
      diskcarm export shop.db --name orders --format sql --create-view orders_scored
    """
    done = diskcarm.export_model(source, **given)
    out, view = given["out"], given["create_view"]
    what = f"version {done.version} of {done.model!r}"
    if as_json and (out or done.format != "json"):
        about: dict[str, Any] = {"model": done.model, "version": done.version}
        about |= {"format": done.format, "text": None if out else done.text}
        show_json(about | {"follows": done.follows, "out": out, "view": view})
    elif out or view:
        later = "It follows the current version." if done.follows else "It keeps to that version."
        tell([f"The view {view!r} now scores rows with {what}. {later}"] if view else [])
        tell([f"Wrote {what} to {out}."] if out else [])
    elif sys.stdout.isatty():
        show(done.text.split("\n"))
    else:
        from diskcarm.export.output_file import ending_a_line

        sys.stdout.buffer.writelines(map(str.encode, ending_a_line(done.parts())))
