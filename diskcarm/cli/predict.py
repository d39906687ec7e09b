"""`diskcarm predict`."""

import sys
from typing import Any

from diskcarm.cli import options
from diskcarm.cli.command import command, option
from diskcarm.cli.output import percent, show_json, table, tell
from diskcarm.errors import counted

MOST_CLASSES_SHOWN = 12


@command()
@options.source
@options.model
@option("--into", metavar="TABLE", help="Write a table: in the SQLite source, else in the store.")
@option("--new", is_flag=True, help="Score only the rows that this table lacks, and add them.")
@option(
    "--replace",
    is_flag=True,
    typed_only=True,
    help="Overwrite that table even if it is yours, or you have changed it.",
)
@option(
    "--out",
    metavar="FILE",
    help="Write a file: .csv, .tsv, .json, .jsonl or .parquet. Default: standard output.",
)
@option("--where", metavar="SQL", help="Score only the rows that meet this condition.")
@options.columns_option(
    "--key", typed_only=True, help="What case_id holds. Default: the primary key, else the rowid."
)
@option("--probabilities", is_flag=True, help="Add a column for each class's probability.")
@option("--no-check", is_flag=True, help="Score the rows even if a column looks broken.")
@options.rows
@options.reading
@options.local_resources
def predict(source: Any, out: str | None, as_json: bool | None, **given: Any) -> None:
    """Give each row its class, as CSV or in a table.

    \b
      diskcarm predict shop.db --into predictions
      diskcarm predict shop.db --into predictions --new
      diskcarm predict new_orders.csv --store shop.db > predictions.csv

    The columns are case_id, predicted, probability, rule_id, model and version, and rows keep their
    order. --table defaults to the table that the model was fitted on. --store may also be a model
    exported as JSON.
    """
    from diskcarm.api.predict import predict

    to_stdout = out == "-" or (out is None and given["into"] is None)
    stream = sys.stdout.buffer if to_stdout else out
    done = predict(source, out=stream, as_json=bool(as_json), **given)
    if to_stdout:
        return
    if as_json:
        place = {"database": done.database, "table": done.table} if done.table else {"out": out}
        about = {"model": done.model, "version": done.version, "rows": done.rows}
        about["case_id"] = done.case_id
        show_json(about | place | {"counts": done.counts})
        return
    where = f"table {done.table!r} in {str(done.database)!r}" if done.table else repr(out)
    commonest = sorted(done.counts.items(), key=lambda pair: -pair[1])[:MOST_CLASSES_SHOWN]
    shares = [(label, f"{rows:,}", percent(rows / (done.rows or 1))) for label, rows in commonest]
    wrote = f"{'Added' if given['new'] else 'Wrote'} {counted(done.rows, 'prediction')} to {where}"
    tell([f"{wrote}, by {done.model!r} version {done.version}."])
    if done.rows:
        tell(f"  {line}" for line in table((), shares, "<>>"))
        tell([f"case_id holds the {done.case_id}."])
