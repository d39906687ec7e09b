"""Comparing a key that the user typed with the cells of a source."""

import re

from diskcarm.values import Cell, as_category
from diskcarm.values.objects import to_cell as to_cell


def key_spellings(cell: Cell) -> tuple[Cell, Cell]:
    """A key as given, and as a number if it is text or as text if it is a number."""
    if not isinstance(cell, str):
        return cell, as_category(cell)
    if re.fullmatch(r"0|-?[1-9][0-9]{0,18}", cell) and -(2**63) <= int(cell) < 2**63:
        return cell, int(cell)
    # Not 1.10 as 1.1, which a text column may hold as the key of another row.
    is_real = re.fullmatch(r"-?[0-9]+\.[0-9]+", cell) and repr(float(cell)) == cell
    return cell, float(cell) if is_real else cell
