"""From cases to a model: the stages of `fit` and `mine`, in order."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

import numpy as np

from diskcarm.cases.encode import encode
from diskcarm.cases.snapshot import Cases
from diskcarm.classifiers import advice
from diskcarm.classifiers.assembly import Built
from diskcarm.classifiers.cba.builder import build_cba
from diskcarm.classifiers.cmar import build_cmar, significant
from diskcarm.classifiers.scoring import with_used_conditions
from diskcarm.discretise.items import Items, learn_items
from diskcarm.discretise.profiles import near_twins
from diskcarm.mining.cba_rg import Mined, mine
from diskcarm.mining.ruleitems import Ruleitems
from diskcarm.mining.thresholds import Thresholds
from diskcarm.model import Classifier, Column, Condition, Model, Rules
from diskcarm.options.settings import Settings

FIRST_TOP_SUPPORT = Fraction(1, 4)


def fit_classifier(cases: Cases, fixed: Mapping[str, Column], last_use: bool) -> Model:
    """`fixed` columns keep their cuts. On the `last_use` of a table, its columns are let go."""
    settings = cases.table.settings
    thresholds = Thresholds.of(cases, settings)
    if settings.algorithm == "scorecard":
        from diskcarm.classifiers.scorecard.build import build_scorecard

        mined, (items, built) = None, build_scorecard(cases, thresholds, fixed, last_use)
    else:
        one_class, mining_is_last = settings.algorithm == "cba", last_use and not settings.max_rules
        items, mined = _mine(cases, thresholds, settings, fixed, one_class, mining_is_last)
        conditions, built = _build(cases, items.conditions, mined.found, thresholds, last_use)
        items = replace(items, conditions=conditions)
    model = _model(cases, items.columns, items.conditions, built.mined, built.classifier)
    weights = thresholds.weights / thresholds.weights.min()
    model = replace(
        model,
        class_weights=tuple(weights.tolist()) if thresholds.weighted else None,
        training_errors=cases.total - int(built.confusion.trace()),
        scores=tuple(built.scores.tolist()),
        complete_to=mined.complete_to if mined else (None,) * len(cases.classes),
    )
    notes = advice.about(model, items, mined) if mined else advice.about_scorecard(model, items)
    return replace(
        model, warnings=(*model.warnings, *notes, *advice.never_predicted(model, built.confusion))
    )


def _build(
    cases: Cases,
    conditions: list[Condition],
    found: Ruleitems,
    thresholds: Thresholds,
    last_use: bool,
) -> tuple[list[Condition], Built]:
    settings, weights = cases.table.settings, thresholds.weights
    if settings.algorithm == "cmar":
        found = found.take(significant(found, cases, weights, settings.significance))
    if settings.max_rules:
        from diskcarm.classifiers.short.shorten import Shortener

        return Shortener(cases, conditions, found, thresholds).build(settings.max_rules, last_use)
    if settings.algorithm == "cba":
        return conditions, build_cba(cases, found.rules, weights, settings.builder)
    return conditions, build_cmar(cases, found, weights, settings)


def mine_rules(cases: Cases, fixed: Mapping[str, Column], support_given: bool) -> Model:
    """Rules with no classifier. For the `top` rules, support falls until there are enough."""
    settings = cases.table.settings
    floor = settings.min_support if support_given else Fraction(1, cases.total)
    if settings.top:
        settings = replace(settings, min_support=max(FIRST_TOP_SUPPORT, floor))
    # Below 50%, a rare class's rule would hide behind the common class of its condset.
    one_class = settings.min_confidence >= Fraction(1, 2) and settings.algorithm == "cba"
    while True:
        thresholds = Thresholds.of(cases, settings)
        items, mined = _mine(cases, thresholds, settings, fixed, one_class, not settings.top)
        rules = mined.found.rules
        if settings.algorithm == "cmar":
            rules = rules.take(
                significant(mined.found, cases, thresholds.weights, settings.significance)
            )
        if not settings.top or len(rules) >= settings.top or settings.min_support <= floor:
            break
        settings = replace(settings, min_support=max(settings.min_support / 4, floor))
    if settings.top:
        whole = cases.total if settings.support_of == "all" else cases.class_cases[rules.label]
        rules = rules.take(
            np.sort(np.argsort(-rules.correct / whole, kind="stable")[: settings.top])
        )
    model = _model(cases, items.columns, items.conditions, rules, None)
    model = replace(model, settings=settings.to_dict(), complete_to=mined.complete_to)
    return replace(model, warnings=(*model.warnings, *advice.about(model, items, mined)))


def _mine(
    cases: Cases,
    thresholds: Thresholds,
    settings: Settings,
    fixed: Mapping[str, Column],
    one_class: bool,
    last_use: bool,
) -> tuple[Items, Mined]:
    meter = cases.table.meter
    with meter.stage("discretise"):
        items = learn_items(cases, thresholds.min_counts, fixed)
    with meter.stage("encode"):
        encode(cases, items.conditions, consume=last_use)
    with meter.stage("mine"):
        return items, mine(cases, items, thresholds, settings, one_class)


def _model(
    cases: Cases,
    learnt: list[Column],
    conditions: list[Condition],
    rules: Rules,
    classifier: Classifier | None,
) -> Model:
    snapshot = cases.table
    columns = {column.name: column for column in (*snapshot.unread, *snapshot.columns, *learnt)}
    rules, conditions = with_used_conditions(rules, conditions)
    in_use = [column for column in learnt if not column.left_out]
    doubts = [doubt for column in in_use for doubt in snapshot.doubts[column.name]]
    for column in learnt:
        if column.left_out or not classifier:  # no new row will be read or compared
            format = replace(column.format, categories=())
            columns[column.name] = replace(column, format=format, profile=None)
    named = tuple(label for label in cases.classes if isinstance(label, str))
    labels = replace(
        snapshot.target_column, format=replace(snapshot.target_column.format, categories=named)
    )
    return Model(
        name=snapshot.source.name,
        algorithm=snapshot.settings.algorithm if classifier else "rules",
        target=snapshot.target,
        classes=cases.classes,
        class_cases=tuple(cases.class_cases.tolist()),
        columns=tuple(columns[name] for name in sorted(columns)),
        conditions=tuple(conditions),
        mined=rules,
        classifier=classifier,
        settings=snapshot.settings.to_dict(),
        table=getattr(snapshot.source, "table", None),
        query=getattr(snapshot.source, "query", None),
        key=snapshot.source.key,
        skipped=snapshot.stats.rows - sum(snapshot.found.cases.values()),
        target_kind=snapshot.target_column.kind,
        target_format=snapshot.target_column.format,
        warnings=(*doubts, *near_twins([*in_use, labels])),
    )
