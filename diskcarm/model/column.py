"""What training decided about a column."""

from dataclasses import dataclass
from enum import StrEnum

from diskcarm.model.profile import ColumnProfile
from diskcarm.values import Kind
from diskcarm.values.formats import LITERAL, ColumnFormat


class LeftOut(StrEnum):
    """Why no rule can use a column. The values are stored and shown."""

    IGNORED = "ignored"
    PRIMARY_KEY = "primary key"
    ROW_NUMBER = "row number"
    EMPTY = "empty"
    CONSTANT = "constant"
    NO_CUT = "no cut separates the classes"
    INFREQUENT = "no value is frequent"


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind | None
    """How its cells are read; None if it was not read."""
    categorical: bool = False
    """Whether conditions name its values, rather than intervals of them."""
    cuts: tuple[float, ...] = ()
    left_out: LeftOut | None = None
    bins: tuple[tuple[int, ...], ...] = ()
    """Training cases per class in each interval between the cuts, lowest first."""
    format: ColumnFormat = LITERAL
    profile: ColumnProfile | None = None
    """None unless a classifier could use the column."""
