"""`lucs`: the LUCS-KDD CMAR programs, on their own files."""

from contextlib import ExitStack
from typing import Unpack

from diskcarm.cases.classes import check_learnable
from diskcarm.cases.snapshot import Snapshot, scan
from diskcarm.engine.scratch import default_folder
from diskcarm.errors import InputError, listed
from diskcarm.limits import MAX_CLASSES
from diskcarm.lucs_kdd.classifier import PRESET
from diskcarm.lucs_kdd.protocol import LucsEvaluation, evaluate_lucs
from diskcarm.options.keywords import keywords
from diskcarm.options.parsers import share
from diskcarm.options.settings import FileSettings, Resources, Settings
from diskcarm.options.table import MachineOptions
from diskcarm.paths import PathLike
from diskcarm.progress import Meter
from diskcarm.sources.files.baskets import CLASS, ITEMS
from diskcarm.sources.locate import open_source


@keywords
def lucs(
    file: PathLike,
    classes: int | None = None,
    *,
    support: float | str = 20,
    confidence: float | str = 80,
    test: PathLike | None = None,
    ten_fold: bool = False,
    **options: Unpack[MachineOptions],
) -> LucsEvaluation:
    """Learn and test CMAR on a .num file as the LUCS-KDD program does. Nothing is stored.

    It tests on the file's second half, on the file `test`, or in ten folds. As in that program,
    `support` and `confidence` are percentages, and `classes` is how many the file has.
    """
    if test is not None and ten_fold:
        raise InputError("give -T or --ten-fold, not both")
    settings = Settings.of(
        **PRESET,
        items=ITEMS,
        min_support=_percentage("-S", support, zero=False),
        min_confidence=_percentage("-C", confidence, zero=True),
    )
    arguments = CLASS, settings, Resources.of(**options), Meter()
    reading = FileSettings.of(format="num")
    scratch = arguments[2].scratch or default_folder(None)
    paths = [file] if test is None else [file, test]
    sources = [open_source(path, reading=reading, scratch=scratch) for path in paths]
    with ExitStack() as stack:
        snapshots = [stack.enter_context(scan(source, *arguments)) for source in sources]
        numbers = _class_numbers(snapshots, classes)
        return evaluate_lucs(
            snapshots[0], None if test is None else snapshots[1], ten_fold, numbers
        )


def _percentage(flag: str, value: float | str, zero: bool) -> str:
    text = f"{str(value).removesuffix('%')}%"
    try:
        share(flag, text, zero)
    except InputError:
        raise InputError(
            f"{flag} is {value}; give a percentage {'from 0' if zero else 'above 0 and up'} to 100"
        ) from None
    return text


def _class_numbers(snapshots: list[Snapshot], stated: int | None) -> list[int]:
    """The numbers that end the lines, and unused ones between them if `stated` counts those."""
    found = sorted({int(name) for snapshot in snapshots for name in snapshot.target.labels})
    check_learnable([*found], CLASS, snapshots[0].settings)
    if stated in (None, len(found)):
        return found
    if stated == found[-1] - found[0] + 1 <= MAX_CLASSES:
        return list(range(found[0], found[-1] + 1))
    files = " and ".join(snapshot.source.description for snapshot in snapshots)
    raise InputError(
        f"-N is {stated}, but the lines of {files} end in {len(found):,} classes "
        f"({listed(found)}); give -N{len(found)}"
    )
