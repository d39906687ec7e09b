"""Comparing a key that the user typed with the cells of a source."""

import re

from diskcarm.values import Cell, as_category


def key_spellings(cell: Cell) -> tuple[Cell, Cell]:
    """The key as given, and its other spelling: 7 for '7', and '7' for 7."""
    if not isinstance(cell, str):
        return cell, as_category(cell)
    if re.fullmatch(r"0|-?[1-9][0-9]{0,18}", cell) and -(2**63) <= int(cell) < 2**63:
        return cell, int(cell)
    # '1.10' must not find 1.1, which may be the key of another row.
    is_real = re.fullmatch(r"-?[0-9]+\.[0-9]+", cell) and repr(float(cell)) == cell
    return cell, float(cell) if is_real else cell
