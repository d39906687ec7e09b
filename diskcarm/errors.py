"""The exceptions that diskcarm raises, each with the exit status of the command."""

import difflib
from collections.abc import Iterable
from typing import Any

from diskcarm.passwords import scrubbed


class DiskcarmError(Exception):
    """The job failed. The message names the cause and the way out, and never a password."""

    exit_status = 1

    def __init__(self, message: str = "") -> None:
        super().__init__(scrubbed(message))


class InputError(DiskcarmError, ValueError):
    """The call is wrong or its input is unusable. Nothing was written."""

    exit_status = 2


class BrokenInputError(InputError):
    """A column of the new rows has changed its meaning since training. Nothing was written."""

    exit_status = 3


class GateError(DiskcarmError):
    """A new version was stored, but missed its quality gate and is not current."""

    exit_status = 3

    def __init__(self, message: str, model: Any = None) -> None:
        super().__init__(message)
        self.model = model


class BusyError(DiskcarmError):
    """Another program held the database for longer than we were told to wait."""

    exit_status = 75


class DiskcarmWarning(UserWarning):
    """The job is done, but its result may mislead."""

    def __init__(self, message: str = "", shown: bool = False) -> None:
        super().__init__(scrubbed(message))
        self.shown = shown
        """Whether the command shows it anyway, in its log or its summary."""


def refuse_password(what: str, name: object) -> None:
    """A file, table or model under such a name would keep the password for all to read."""
    if scrubbed(str(name)) != str(name):
        raise InputError(
            f"{what} is {str(name)!r}, which holds a password; a database is given only as the "
            "source, in the form postgresql://user@host/name with nothing around it"
        )


def fold_name(name: str) -> str:
    """Names are the same if they differ only in letter case and outer spaces."""
    return name.strip().casefold()


def fold_names(names: Iterable[str]) -> set[str]:
    return set(map(fold_name, names))


def absent_names(wanted: Iterable[str], present: Iterable[str]) -> list[str]:
    folded = fold_names(present)
    return [name for name in wanted if fold_name(name) not in folded]


def find_name(wanted: str, names: Iterable[str], noun: str, place: str) -> str:
    """The name that the user means, regardless of letter case and outer spaces."""
    known, wanted = list(names), str(wanted)  # a frame's columns may be numbered
    if wanted in known:
        return wanted
    folded = fold_name(wanted)
    alike = [name for name in known if fold_name(name) == folded]
    if len(alike) == 1:
        return alike[0]
    by_fold = {fold_name(name): name for name in known}
    near = alike or [by_fold[name] for name in difflib.get_close_matches(folded, by_fold, n=1)]
    if near:
        way_out = f"did you mean {' or '.join(map(repr, near))}?"
    else:
        way_out = f"it has {listed(known)}" if known else "it has none"
    raise InputError(f"no {noun} {wanted!r} in {place}; {way_out}")


def find_names(wanted: Iterable[str], columns: Iterable[str], place: str) -> dict[str, str]:
    """The spelling of each column that a model needs. If several are absent, all are named."""
    known, spelling, absent = dict.fromkeys(columns), {}, {}
    for name in wanted:
        try:
            spelling[name] = name if name in known else find_name(name, known, "column", place)
        except InputError as error:
            absent[name] = error
    for error_of_first in absent.values():
        raise InputError(f"the model needs {listed(absent)}: {error_of_first}")
    return spelling


def listed(names: Iterable[object], most: int = 12) -> str:
    """Quote the first few names for a message."""
    shown = [repr(name) for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
