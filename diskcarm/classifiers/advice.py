"""The warnings that training adds to a model."""

from collections.abc import Iterator

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.classifiers.assembly import Builder, Built
from diskcarm.discretise.items import Items
from diskcarm.errors import listed
from diskcarm.mining.budget import SMALL_CLASS
from diskcarm.mining.cba_rg import Mined
from diskcarm.values import Array


def about_mining(
    builder: Builder, items: Items, mined: Mined, labels: Array, for_classifier: bool
) -> Iterator[str]:
    """`labels` has the class of each rule that the model holds."""
    cases, settings = builder.cases, builder.settings
    yield from _leaks(items)
    if mined.small_classes:
        small = listed(cases.classes[label] for label in mined.small_classes)
        yield f"classes of fewer than {SMALL_CLASS} cases got only a short search: {small}"
    if mined.longer_exist:
        yield f"--max-length {settings.max_length} ended the search before longer rules"
    without_rule = np.setdiff1d(np.arange(len(cases.classes)), labels)
    if not len(items.singles):
        yield (
            "minimum support removed every candidate, or no column tells the classes apart; "
            "lower --min-support, or look at the columns left out"
        )
    elif not len(labels):
        yield (
            "no rule reached the thresholds; "
            "lower --min-confidence or --min-support, or set --min-lift"
        )
    elif len(without_rule) and not settings.classes:
        way = "--class-weight balanced" if for_classifier else "--min-lift 2"
        way = "--support-of class" if settings.support_of == "all" else way
        names = listed(cases.classes[label] for label in without_rule)
        yield f"no rule was found for the class {names}; try {way}"


def about_scorecard(items: Items, built: Built) -> Iterator[str]:
    yield from _leaks(items)
    if len(built.classifier.rules) == 1:
        yield "no rule helped on held-out cases, so every case gets the same class"


def _leaks(items: Items) -> Iterator[str]:
    if items.leaks:
        yield (
            f"the target is given away by {listed(items.leaks)} alone; "
            "if that is not known at prediction time, leave it out with --ignore"
        )


def never_predicted(cases: Cases, confusion: Array, weighted: bool) -> Iterator[str]:
    if never := [cases.classes[label] for label in np.flatnonzero(~confusion.any(axis=0))]:
        way = "" if weighted else "; try --class-weight balanced"
        yield f"never predicted for a training case: the class {listed(never)}{way}"
