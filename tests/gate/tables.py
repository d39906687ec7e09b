"""Tables as lists of rows, with and without repeats."""

import csv
import random


def people(rows, seed=0):
    """All different and noisy, so that a long rule list gains by memorising them."""
    dice = random.Random(seed)
    made = []
    for _ in range(rows):
        row = {name: f"{name}{dice.randrange(8)}" for name in "abcdefgh"}
        made.append(row | {"y": "yes" if (row["a"] < "a4") == (dice.random() < 0.75) else "no"})
    return made


def towns(rows, seed=0):
    """Few columns that all describe one thing, which decides the class."""
    drawn = random.Random(seed).choices(range(60), k=rows)
    return [{"town": f"t{n}", "zip": f"z{n}", "state": f"s{n // 3}", "y": n % 2} for n in drawn]


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path
