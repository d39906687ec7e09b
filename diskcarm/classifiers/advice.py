"""The warnings of a model: what a careful user would want pointed out."""

from collections.abc import Iterator

import numpy as np

from diskcarm.discretise.items import Items
from diskcarm.errors import listed
from diskcarm.mining.budget import SMALL_CLASS
from diskcarm.mining.cba_rg import Mined
from diskcarm.model import Array, Model


def about(model: Model, items: Items, mined: Mined) -> tuple[str, ...]:
    return (*giveaways(items.giveaways), *_limits(model, mined), *_gaps(model, items))


def about_scorecard(model: Model, items: Items) -> Iterator[str]:
    yield from giveaways(items.giveaways)
    if not model.rules_mined:
        yield "no rule helped on held-out cases, so every case gets the same class"


def giveaways(columns: list[str]) -> Iterator[str]:
    if columns:
        yield (
            f"the target is given away by {listed(columns)} alone; "
            "if that is not known at prediction time, leave it out with --ignore"
        )


def _limits(model: Model, mined: Mined) -> Iterator[str]:
    if mined.small_classes:
        small = listed(model.classes[label] for label in mined.small_classes)
        yield f"classes of fewer than {SMALL_CLASS} cases got only a short search: {small}"
    if mined.longer_exist:
        yield f"--max-length {model.settings['max_length']} ended the search before longer rules"


def _gaps(model: Model, items: Items) -> Iterator[str]:
    if not len(items.singles):
        yield (
            "minimum support removed every candidate, or no column tells the classes apart; "
            "lower --min-support, or look at the columns left out"
        )
        return
    if not model.rules_mined:
        yield (
            "no rule reached the thresholds; "
            "lower --min-confidence or --min-support, or set --min-lift"
        )
        return
    with_rule = np.unique(model.mined.label[: model.rules_mined]).tolist()
    without = [label for at, label in enumerate(model.classes) if at not in with_rule]
    if without and not model.settings["classes"]:
        way = "--support-of class" if model.settings["support_of"] == "all" else "--min-lift 2"
        way = "--class-weight balanced" if model.classifier and "lift" in way else way
        yield f"no rule was found for the class {listed(without)}; try {way}"


def never_predicted(model: Model, confusion: Array) -> Iterator[str]:
    if never := [model.classes[label] for label in np.flatnonzero(~confusion.any(axis=0))]:
        way = "" if model.class_weights else "; try --class-weight balanced"
        yield f"never predicted for a training case: the class {listed(never)}{way}"
