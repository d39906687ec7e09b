"""Make up a shop's orders, with patterns in which of them come back.

Usage: python scripts/orders.py FILE.csv [ROWS]
"""

import csv
import math
import random
import sys
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Any

PRICES = {"books": 18, "clothing": 45, "electronics": 220, "home": 60, "shoes": 80, "toys": 28}


def orders(rows: int, seed: int = 1) -> Iterator[dict[str, Any]]:
    dice = random.Random(seed)
    for number in range(rows):
        category = dice.choices(list(PRICES), [12, 26, 16, 18, 18, 10])[0]
        channel = dice.choices(["web", "app", "store"], [50, 35, 15])[0]
        late = dice.choices([0, dice.randint(3, 10)], [85, 15])[0]
        order = {
            "order_id": 1 + number,
            "order_date": date(2024, 1, 1) + timedelta(days=366 * number // rows),
            "category": category,
            "price": round(PRICES[category] * dice.lognormvariate(0, 0.5), 2),
            "discount": dice.choices([0, 10, 20, 30, 50], [45, 20, 15, 12, 8])[0],
            "quantity": dice.choices([1, 2, 3, 4], [60, 20, 12, 8])[0],
            "channel": channel,
            "payment": dice.choices(["card", "wallet", "invoice", None], [50, 25, 23, 2])[0],
            "customer_age": dice.choices([int(dice.triangular(18, 80, 30)), None], [92, 8])[0],
            "delivery_days": None if channel == "store" else dice.randint(1, 4) + late,
            "prior_returns": int(dice.expovariate(0.7)),
        }
        returned = dice.random() < 1 / (1 + math.exp(-_log_odds(order)))
        yield order | {"returned": "yes" if returned else "no"}


def _log_odds(order: dict[str, Any]) -> float:
    """The patterns that a model should find."""
    worn = order["category"] in ("clothing", "shoes")
    posted = order["channel"] != "store"
    return (
        -3.2
        + 4.5 * (worn and posted and order["quantity"] >= 3)  # several sizes, to keep one
        + 4.0 * (posted and order["delivery_days"] > 7)
        + 4.0 * (order["prior_returns"] >= 3 and order["payment"] == "invoice")
        + 3.8 * (order["category"] == "electronics" and order["discount"] >= 30)
        + 0.8 * worn
    )


def write_csv(path: Path, rows: int) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(next(orders(1))))
        writer.writeheader()
        writer.writerows(orders(rows))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    write_csv(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 50_000)
