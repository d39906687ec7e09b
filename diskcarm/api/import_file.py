"""`import_file`."""

from typing import Unpack

from diskcarm.api.stored import Database
from diskcarm.engine.scratch import default_folder
from diskcarm.errors import InputError
from diskcarm.options.keywords import keywords
from diskcarm.options.settings import FileSettings, Resources
from diskcarm.options.table import ImportOptions
from diskcarm.paths import PathLike
from diskcarm.progress import Meter
from diskcarm.sources.files.names import is_data_file
from diskcarm.sources.locate import database_path, expand, is_database
from diskcarm.store.recording import record_run
from diskcarm.store.runs import Run
from diskcarm.store.store import Store
from diskcarm.writing.imported import Imported, import_files


@keywords
def import_file(
    db: Database,
    *files: PathLike,
    table: str | None = None,
    append: bool = False,
    replace: bool = False,
    **options: Unpack[ImportOptions],
) -> list[Imported]:
    """Copy data files into a SQLite database, all or nothing, and describe the tables written.

    Each file, or match of a pattern, becomes a table named after it; with `table`, all go into
    that one. An existing table needs `append` or `replace`. `options` are the command's,
    such as `delimiter=";"` or `sheet="2024"`.
    """
    if append and replace:
        raise InputError("give --append or --replace, not both")
    path = database_path(db)
    if path is None:
        raise InputError("files can be imported into SQLite only; name a file such as shop.db")
    reading, resources = FileSettings.of(**options), Resources.of(**options)
    store, run, meter = Store(path, resources.wait), Run("import"), Meter()
    if is_data_file(path) and not is_database(path):
        raise InputError(f"{str(path)!r} is named like a data file; give the database first")
    store.check_writable()
    with record_run(store, run, meter, create=True):
        imported = import_files(
            path,
            [found for name in files for found in expand(name)],
            table=table,
            if_exists="append" if append else "replace" if replace else "fail",
            reading=reading,
            wait=resources.wait,
            scratch=resources.scratch or default_folder(path.resolve().parent),
            meter=meter,
        )
        run.rows = sum(each.rows for each in imported)
    return imported
