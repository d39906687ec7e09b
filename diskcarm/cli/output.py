"""Writing for people and for programs: results on standard output, all else on standard error."""

import json
import logging
import math
import shlex
import shutil
import sys
import textwrap
import time
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import repeat
from typing import Any

from diskcarm.errors import DiskcarmWarning
from diskcarm.export.text import printable
from diskcarm.passwords import scrubbed

log = logging.getLogger("diskcarm")

MARGIN = 12
WIDEST = 60
"""A longer cell overflows its column, rather than pushing every row's next cell off the screen."""


class _LogLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        warning = "warning: " if record.levelno >= logging.WARNING else ""
        return stamped(warning + record.getMessage())


def stamped(message: str) -> str:
    """One line, which off a terminal starts with the time."""
    if sys.stderr.isatty():
        return printable(message)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S%z')} {printable(message)}"


@contextmanager
def logging_to_stderr(quiet: bool) -> Iterator[None]:
    handler, level = logging.StreamHandler(), log.level
    handler.setFormatter(_LogLines())
    log.addHandler(handler)
    log.setLevel(logging.ERROR if quiet else logging.INFO)
    try:
        with warnings.catch_warnings(action="default", category=DiskcarmWarning):
            warnings.showwarning = _log_warning
            yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def _log_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    if not getattr(message, "shown", False):
        log.warning(scrubbed(str(message)))


def complain(message: str, status: int) -> int:
    with suppress(OSError):
        sys.stdout.flush()  # so that the error comes last where both streams share a file
    with suppress(OSError):
        print(stamped(f"error: {scrubbed(' '.join(message.splitlines()))}"), file=sys.stderr)
    return status


def show(lines: Iterable[str]) -> None:
    """Print a result. Control characters in it are spelt out."""
    sys.stdout.writelines(printable(line) + "\n" for line in lines)


def tell(lines: Iterable[str]) -> None:
    """Print the summary of work done, unless --quiet."""
    if log.isEnabledFor(logging.INFO):
        show(lines)


def show_json(value: Any) -> None:
    print(json.dumps(_strict(value), indent=2, allow_nan=False))


def show_json_members(members: Mapping[str, Any]) -> None:
    """An object. Those of its members that are iterators are long arrays, and are streamed."""
    for number, (name, value) in enumerate(members.items()):
        sys.stdout.write(f"{',' if number else '{'}\n{json.dumps(name)}: ")
        if isinstance(value, Iterator):
            _write_rows(value)
        else:
            sys.stdout.write(json.dumps(_strict(value), allow_nan=False))
    print("\n}")


def show_json_rows(rows: Iterable[Mapping[str, Any]]) -> None:
    """A long array, streamed with one object a line."""
    _write_rows(rows)
    print()


def _write_rows(rows: Iterable[Mapping[str, Any]]) -> None:
    encode = json.JSONEncoder(allow_nan=False).encode
    sys.stdout.write("[")
    for number, row in enumerate(rows):
        try:
            text = encode(row)
        except (TypeError, ValueError):
            text = encode(_strict(row))
        sys.stdout.write(f"{',' if number else ''}\n{text}")
    sys.stdout.write("\n]")


def _strict(value: Any) -> Any:
    """JSON has no infinity, paths or bytes."""
    if isinstance(value, Mapping):
        return {str(key): _strict(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_strict, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, bytes):
        return value.hex()
    return value if isinstance(value, str | int | float | None) else str(value)


def table(header: Sequence[str], rows: Iterable[Sequence[Any]], align: str) -> Iterator[str]:
    """Lines of aligned cells. `align` has a `<` or `>` for each column; no header, no line."""
    columns = zip(*filter(None, (header, *rows)), strict=True)
    for cells in zip(*map(_aligned, columns, align), strict=True):
        yield "  ".join(cells).rstrip()


def _aligned(column: Iterable[Any], side: str) -> Iterator[str]:
    cells = list(map(str, column))
    pad = str.ljust if side == "<" else str.rjust
    if (whole := "".join(cells)).isascii() and whole.isprintable():
        return map(pad, cells, repeat(min(max(map(len, cells)), WIDEST)))
    cells = list(map(printable, cells))
    width = min(max(map(_width, cells)), WIDEST)
    return (pad(cell, width + len(cell) - _width(cell)) for cell in cells)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    spacing = (letter for letter in text if not unicodedata.combining(letter))
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in spacing)


def labelled(label: str, *texts: str, wrap: bool = True) -> Iterator[str]:
    """A summary's entry: the label in the margin, and each text from a new line."""
    room = max(40, min(shutil.get_terminal_size((100, 0)).columns, 120) - MARGIN - 1)
    wrapper = textwrap.TextWrapper(
        room, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    for text in map(printable, texts):
        for line in wrapper.wrap(text) if wrap else [text]:
            yield f"  {label}".ljust(MARGIN) + line
            label = ""


def several(names: Sequence[str], most: int) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def percent(share: float | None) -> str:
    """Never rounded to 0% or 100%, which say more."""
    if share is None:
        return "-"
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def pasteable(*arguments: Any) -> str:
    """A call of this program, quoted for a shell."""
    return shlex.join(["diskcarm", *map(str, arguments)])
