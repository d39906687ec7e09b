"""Checked options: `Settings` decide what is learnt, `Resources` only how it is computed."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

from diskcarm.errors import InputError
from diskcarm.options.parsers import flag
from diskcarm.options.table import FLAG, OPTIONS


def is_given(value: Any) -> bool:
    """A command passes a flag that was not typed as False."""
    is_empty = isinstance(value, tuple | list) and not value
    return value is not None and value is not False and not is_empty


def checked_value(name: str, value: Any) -> Any:
    """An option's checked value. Where it has none, a flag is off and a list is empty."""
    syntax = OPTIONS[name].syntax
    if value is None:
        return False if syntax is FLAG else () if syntax.repeats else None
    return syntax.parse(name, value)


@dataclass(frozen=True)
class _Checked:
    """Each field is the option of that name."""

    @classmethod
    def of(cls, **options: Any) -> Self:
        """Takes its own from any options, as users give them."""
        names = [field.name for field in fields(cls)]
        given = {
            name: checked_value(name, options[name])
            for name in names
            if is_given(options.get(name))
        }
        defaults = {name: checked_value(name, cls._default(name, given)) for name in names}
        checked = cls(**defaults | given)
        checked._check(given)
        return checked

    @classmethod
    def _default(cls, name: str, given: Mapping[str, Any]) -> Any:
        return OPTIONS[name].default

    def _check(self, given: Mapping[str, Any]) -> None:
        """Refuse options that do not go together."""


@dataclass(frozen=True)
class CellSettings(_Checked):
    na: tuple[str, ...]
    decimal: str | None
    date_order: str | None


@dataclass(frozen=True)
class FileSettings(CellSettings):
    """None leaves the matter to the file."""

    format: str | None
    delimiter: str | None
    quote: str | None
    no_header: bool
    skip_rows: int | None
    header_rows: int | None
    row_names: bool
    skip_footer: int | None
    encoding: str
    sheet: str | None
    records: str | None
    class_item: str | None
    categorical: tuple[str, ...]

    def _check(self, given: Mapping[str, Any]) -> None:
        if self.no_header and (self.header_rows or self.row_names):
            raise InputError("--no-header rules out --header-rows and --row-names; give one")
        if self.class_item is not None and self.format not in (None, "basket"):
            raise InputError(f"--class-item is for baskets, but --format is {self.format!r}")


@dataclass(frozen=True)
class Settings(CellSettings):
    algorithm: str
    builder: str
    min_support: Fraction
    min_confidence: Fraction
    min_lift: Fraction | None
    support_of: str
    max_length: int | None
    max_candidates: int
    max_bins: int
    prune: str
    keep_infrequent: bool
    missing: str
    significance: Fraction
    min_cover: int
    cover_by: str
    max_rules: int | None
    class_weight: str | Mapping[str, float] | None
    preset: str | None
    columns: tuple[str, ...]
    ignore: tuple[str, ...]
    numeric: tuple[str, ...]
    categorical: tuple[str, ...]
    items: tuple[str, ...]
    classes: tuple[Any, ...]
    require: tuple[str, ...]
    top: int | None

    @classmethod
    def _default(cls, name: str, given: Mapping[str, Any]) -> Any:
        algorithm, preset = (
            given.get("algorithm", OPTIONS["algorithm"].default),
            given.get("preset"),
        )
        present, option = {algorithm, preset, f"{preset} {algorithm}", *given}, OPTIONS[name]
        others = (value for other, value in option.defaults_with.items() if other in present)
        return [option.default, *others][-1]

    def _check(self, given: Mapping[str, Any]) -> None:
        for name in given:
            if self.algorithm not in (algorithms := OPTIONS[name].algorithms):
                raise InputError(
                    f"{flag(name)} is for --algorithm {' or '.join(algorithms)}, and does nothing"
                    f" for {self.algorithm}; leave it out"
                )

    def to_dict(self) -> dict[str, Any]:
        """Those that apply to the algorithm, as JSON values that `of` reads back."""
        plain: dict[type, Any] = {Fraction: float, tuple: list}
        return {
            name: plain.get(type(value), lambda same: same)(value)
            for name, value in vars(self).items()
            if self.algorithm in OPTIONS[name].algorithms
        }


@dataclass(frozen=True)
class Resources(_Checked):
    """None of these changes a model."""

    memory: int
    threads: int
    scratch: Path | None
    wait: float
    scheduler: str | None
    block_rows: int | None

    @classmethod
    def _default(cls, name: str, given: Mapping[str, Any]) -> Any:
        return _cores() if name == "threads" else OPTIONS[name].default

    def _check(self, given: Mapping[str, Any]) -> None:
        # On a cluster, the folder is the workers' own.
        if self.scratch and not self.scheduler and not self.scratch.is_dir():
            raise InputError(f"--scratch {str(self.scratch)!r} is not a folder; create it")

    @property
    def spare(self) -> int:
        """Bytes left for data once Python, Arrow and the compiler have taken theirs."""
        return max(self.memory - 272 * 2**20, 48 * 2**20)

    @property
    def workers(self) -> int:
        """As many of the threads as the memory can feed."""
        return max(1, min(self.threads, self.spare // (30 * 2**20)))


def _cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 1_024)
