"""`lucs`: the LUCS-KDD CMAR programs, on their own files."""

from contextlib import ExitStack
from typing import Any

from diskcarm.api.job import PathLike
from diskcarm.cases.classes import check_learnable
from diskcarm.cases.snapshot import Snapshot, scan
from diskcarm.engine.scratch import default_folder
from diskcarm.errors import InputError, listed
from diskcarm.lucs_kdd.classifier import PRESET
from diskcarm.lucs_kdd.protocol import LucsEvaluation, evaluate_lucs
from diskcarm.options.settings import MAX_CLASSES, Resources, Settings, share
from diskcarm.progress import Meter
from diskcarm.sources.files.baskets import CLASS, ITEMS
from diskcarm.sources.files.names import ReadOptions
from diskcarm.sources.locate import open_source


def lucs(
    file: PathLike,
    classes: int | None = None,
    *,
    support: float | str = 20,
    confidence: float | str = 80,
    test: PathLike | None = None,
    ten_fold: bool = False,
    **resources: Any,
) -> LucsEvaluation:
    """Learn and test CMAR on a .num file as the LUCS-KDD program does. Nothing is stored.

    It tests on the file's second half, on the file `test`, or in ten folds. As in that program,
    `support` and `confidence` are percentages, and `classes` is how many the file has.
    `resources` are `memory`, `threads` and `scratch`.
    """
    if test is not None and ten_fold:
        raise InputError("give -T or --ten-fold, not both")
    settings = Settings.of(
        **PRESET,
        items=ITEMS,
        min_support=_percentage("-S", support, zero=False),
        min_confidence=_percentage("-C", confidence, zero=True),
    )
    arguments = CLASS, settings, Resources.of(**resources), Meter()
    reading = ReadOptions(format="num")
    scratch = arguments[2].scratch or default_folder(None)
    paths = [file] if test is None else [file, test]
    sources = [open_source(path, reading=reading, scratch=scratch) for path in paths]
    with ExitStack() as stack:
        tables = [stack.enter_context(scan(source, *arguments)) for source in sources]
        numbers = _class_numbers(tables, classes)
        return evaluate_lucs(tables[0], None if test is None else tables[1], ten_fold, numbers)


def _percentage(flag: str, value: float | str, zero: bool) -> str:
    text = f"{str(value).removesuffix('%')}%"
    try:
        share(flag, text, zero)
    except InputError:
        raise InputError(
            f"{flag} is {value}; give a percentage {'from 0' if zero else 'above 0 and up'} to 100"
        ) from None
    return text


def _class_numbers(tables: list[Snapshot], stated: int | None) -> list[int]:
    """The numbers that end the lines, and unused ones between them if `stated` counts those."""
    found = sorted({int(name) for table in tables for name in table.classes})
    check_learnable([*found], CLASS, tables[0].settings)
    if stated in (None, len(found)):
        return found
    if stated == found[-1] - found[0] + 1 <= MAX_CLASSES:
        return list(range(found[0], found[-1] + 1))
    files = " and ".join(table.source.description for table in tables)
    raise InputError(
        f"-N is {stated}, but the lines of {files} end in {len(found):,} classes "
        f"({listed(found)}); give -N{len(found)}"
    )
