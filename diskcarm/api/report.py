"""`report`."""

from diskcarm.api.load import load
from diskcarm.api.stored import Database
from diskcarm.export.exported import Exported, as_one_part, named_format
from diskcarm.export.output_file import write_text
from diskcarm.export.overwriting import check_not_an_input
from diskcarm.paths import PathLike


def report(
    db: Database,
    name: str | None = None,
    *,
    version: int | None = None,
    out: PathLike | None = None,
    wait: float | None = None,
) -> Exported:
    """A stored model and its latest evaluation as one HTML page, written to `out` if given."""
    model = load(db, name, version, wait=wait)
    if out is not None:
        check_not_an_input(out, model, db)
        named_format(out, ["html"], "end it in .html")
    page = model.to_html()
    if out is not None:
        write_text(out, [page])
    return Exported(model.name, model.version, "html", as_one_part(page))
