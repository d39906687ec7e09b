"""Options: `Settings` decide what is learnt, `Resources` only how it is computed."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from fractions import Fraction
from pathlib import Path
from typing import Any

from diskcarm.errors import InputError, find_name, listed
from diskcarm.paths import user_path

MAX_COLUMNS = 2_000
MAX_CLASSES = 1_000
MAX_CELL_BYTES = 16 * 2**20

CHOICES = {
    "algorithm": ("cba", "cmar", "scorecard"),
    "builder": ("m1", "m2"),
    "support_of": ("class", "all"),
    "prune": ("redundant", "pessimistic", "none"),
    "missing": ("item", "skip"),
    "cover_by": ("correct", "any"),
    "preset": ("paper",),
    "decimal": (".", ","),
    "date_order": ("dmy", "mdy", "ymd"),
}
RANGES = {
    "max_length": (1, 1_000),
    "max_candidates": (0, 2**31 - 1),
    "max_bins": (0, 65_536),
    "max_rules": (1, 100_000),
    "min_cover": (0, 63),
    "top": (1, 10_000_000),
}
FOR_READING = ("categorical", "na", "decimal", "date_order")
"""Settings that say how to read rows, and so apply to new rows as well."""
PAPER = {"support_of": "all", "missing": "skip", "max_bins": 0}
SCORECARD = {"max_rules": 25, "max_length": 4, "max_bins": 64, "min_support": Fraction(1, 1000)}
PAPER_CBA = {"max_candidates": 80_000, "prune": "pessimistic"}


def flag(name: str) -> str:
    return "--class" if name == "classes" else "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Settings:
    """Shares are exact fractions, so that 7% of 100 cases is 7. Build one with `of`."""

    algorithm: str = "cba"
    builder: str = "m2"
    min_support: Fraction = Fraction(1, 100)
    min_confidence: Fraction = Fraction(1, 2)
    min_lift: Fraction | None = None
    support_of: str = "class"
    max_length: int | None = None
    max_candidates: int = 200_000
    max_bins: int = 16
    prune: str = "redundant"
    keep_infrequent: bool = False
    missing: str = "item"
    significance: Fraction = Fraction(1, 20)
    min_cover: int = 3
    cover_by: str = "correct"
    max_rules: int | None = None
    class_weight: str | Mapping[str, float] | None = None
    preset: str | None = None
    columns: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    items: tuple[str, ...] = ()
    na: tuple[str, ...] = ()
    decimal: str | None = None
    date_order: str | None = None
    classes: tuple[Any, ...] = ()
    """Mine rules for these classes only."""
    require: tuple[str, ...] = ()
    """Mine only rules that use all of these columns."""
    top: int | None = None

    @classmethod
    def of(cls, **options: Any) -> "Settings":
        """Check options as users give them. None stands for the default."""
        known = [setting.name for setting in fields(cls)]
        given = {
            find_name(name, known, "option", "diskcarm"): value
            for name, value in options.items()
            if value is not None
        }
        given = {name: _checked(name, value) for name, value in given.items()}
        # Where a few rules must serve many classes, the best may be right less than half the time.
        any_confidence = "min_lift" in given or "max_rules" in given
        implied: dict[str, Any] = {"min_confidence": Fraction(0)} if any_confidence else {}
        if given.get("algorithm") == "scorecard":
            implied |= SCORECARD
        if given.get("preset") == "paper":
            implied |= PAPER | (PAPER_CBA if given.get("algorithm", "cba") == "cba" else {})
        return cls(**implied | given)

    def to_dict(self) -> dict[str, Any]:
        """JSON values that `of` reads back."""
        plain: dict[type, Any] = {Fraction: float, tuple: list}
        return {
            name: plain.get(type(value), lambda same: same)(value)
            for name, value in vars(self).items()
        }


def _checked(name: str, value: Any) -> Any:
    if name in CHOICES:
        if str(value).lower() not in CHOICES[name]:
            raise InputError(f"{flag(name)} is {value!r}; choose from {listed(CHOICES[name])}")
        return str(value).lower()
    if name in RANGES:
        number = whole_number(name, value, *RANGES[name])
        if name == "max_bins" and number == 1:
            raise InputError("--max-bins is 1; give 2 or more, or 0 for no limit")
        return number
    if name in ("min_support", "min_confidence", "significance"):
        return share(name, value, zero=name == "min_confidence")
    if name == "min_lift":
        return _positive(name, value)
    if name == "class_weight":
        return _class_weight(value)
    if name == "keep_infrequent":
        return bool(value)
    several = (value,) if isinstance(value, str | int | float) else tuple(value)
    return several if name == "classes" else tuple(map(str, several))


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    if not re.fullmatch(r"-?[0-9]{1,20}", str(value)) or not least <= int(value) <= most:
        raise InputError(f"{flag(name)} is {value}; give a whole number from {least} to {most:,}")
    return int(value)


def _fraction(text: str) -> Fraction | None:
    plain = re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,2})?", text.strip())
    return Fraction(text) if plain else None


def share(name: str, value: Any, zero: bool = False) -> Fraction:
    """Read `1%` or `0.01`."""
    text = str(float(value) if isinstance(value, Fraction) else value).strip()
    number = _fraction(text.removesuffix("%"))
    valid = f"give a share {'from 0' if zero else 'above 0 and up'} to 1, such as 0.01 or 1%"
    if number is not None and text.endswith("%"):
        number /= 100
    elif number is not None and 1 < number <= 100:
        valid = f"that is ambiguous: write {text}% for a percentage, or {valid}"
    if number is None or not 0 <= number <= 1 or (number == 0 and not zero):
        raise InputError(f"{flag(name)} is {text}; {valid}")
    return number


def _positive(name: str, value: Any) -> Fraction:
    number = _fraction(str(value))
    if number is None or number <= 0:
        raise InputError(f"{flag(name)} has {value!r}; give a number above 0")
    return number


def _class_weight(value: Any) -> str | dict[str, float]:
    if value == "balanced":
        return "balanced"
    if not isinstance(value, Mapping):
        # A label may itself hold "=" or ",", as "<=50K" does.
        pair = r"(.+?)=\s*([-+.0-9eE]+)\s*(?:,\s*|$)"
        if not isinstance(value, str) or not re.fullmatch(f"(?:{pair})", value):
            raise InputError(
                f"--class-weight is {value!r}; give 'balanced', or costs such as 'yes=5,no=1'"
            )
        value = dict(re.findall(pair, value))
    costs = {int(it) if isinstance(it, bool) else it: cost for it, cost in value.items()}
    return {str(label): float(_positive("class_weight", cost)) for label, cost in costs.items()}


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Resources:
    """None of these changes a model. Build one with `of`."""

    memory: int = 512 * 2**20
    """Bytes for the whole process."""
    threads: int = field(default_factory=_cores)
    scratch: Path | None = None
    wait: float = 60.0
    """Seconds to wait for a busy database."""
    scheduler: str | None = None
    block_rows: int | None = None
    """The most rows in a block, where the memory budget should not decide."""

    @property
    def spare(self) -> int:
        """Bytes left for data once Python, Arrow and the compiler have taken theirs."""
        return max(self.memory - 272 * 2**20, 48 * 2**20)

    @property
    def workers(self) -> int:
        """As many of the threads as the memory can feed."""
        return max(1, min(self.threads, self.spare // (30 * 2**20)))

    @classmethod
    def of(cls, **options: Any) -> "Resources":
        """Check options as users give them. None stands for the default."""
        given = {name: value for name, value in options.items() if value is not None}
        if "memory" in given:
            given["memory"] = _memory(given["memory"])
        for name, most in ("threads", 1_024), ("block_rows", 65_536):
            if name in given:
                given[name] = whole_number(name, given[name], 1, most)
        if "wait" in given:
            seconds = _fraction(str(given["wait"]))
            if seconds is None or not 0 <= seconds <= 10**6:
                raise InputError(f"--wait is {given['wait']}; give seconds from 0 to 1,000,000")
            given["wait"] = float(seconds)
        if "scratch" in given:
            given["scratch"] = user_path(given["scratch"], "--scratch")
            if not given["scratch"].is_dir() and "scheduler" not in given:  # the workers' own
                raise InputError(f"--scratch {str(given['scratch'])!r} is not a folder; create it")
        return cls(**given)


MIN_MEMORY = 256 * 2**20
FILE_MEMORY = 384 * 2**20
"""The least with which Arrow's buffers for a large data file fit as well."""


def _memory(value: Any) -> int:
    found = re.fullmatch(r"([0-9]+\.?[0-9]*)\s*(?:([kmgt])i?)?b?", str(value).strip().lower())
    size = int(float(found[1]) * 1024 ** " kmgt".index(found[2] or " ")) if found else 0
    if size < MIN_MEMORY:
        raise InputError(f"--memory is {value}; give a size from 256MB up, such as 512MB or 4GB")
    return size


def split_options(options: Mapping[str, Any]) -> tuple[Settings, Resources]:
    """Sort the keyword arguments of a public function into the two kinds."""
    names = {resource.name for resource in fields(Resources)}
    return (
        Settings.of(**{name: value for name, value in options.items() if name not in names}),
        Resources.of(**{name: value for name, value in options.items() if name in names}),
    )
