"""From cases to a model: the stages of `fit` and `mine`, in order."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.cases.encode import encode
from diskcarm.cases.snapshot import Snapshot
from diskcarm.classifiers import advice
from diskcarm.classifiers.assembly import Builder
from diskcarm.classifiers.cba.builder import CbaBuilder
from diskcarm.classifiers.cmar import CmarBuilder
from diskcarm.classifiers.kinds import KINDS, MINED_RULES
from diskcarm.classifiers.scoring import with_used_conditions
from diskcarm.discretise.items import Items, learn_items
from diskcarm.discretise.profiles import near_twins
from diskcarm.mining.cba_rg import Mined, cba_rg
from diskcarm.mining.thresholds import Thresholds
from diskcarm.model import Column, Condition, Model, Rules
from diskcarm.model.provenance import Provenance
from diskcarm.options.settings import Settings

BUILDERS: dict[str, type[Builder]] = {"cba": CbaBuilder, "cmar": CmarBuilder}
FIRST_TOP_SUPPORT = Fraction(1, 4)
"""The minimum support at which `mine --top` starts."""

FixedColumns = Mapping[str, Column]
"""An earlier model's columns, whose cuts are kept."""


def fit_classifier(snapshot: Snapshot, cases: Cases, fixed: FixedColumns, last_use: bool) -> Model:
    """On the `last_use` of a snapshot, its columns in scratch are deleted to save disk."""
    settings, thresholds = snapshot.settings, Thresholds.of(cases, snapshot.settings)
    if KINDS[settings.algorithm].is_mined:
        builder = BUILDERS[settings.algorithm](cases, settings, thresholds)
        items, mined = _mine(builder, fixed, builder.one_class, last_use and not settings.max_rules)
        columns, complete_to, found = items.columns, mined.complete_to, mined.found
        if settings.max_rules:
            from diskcarm.classifiers.short.shorten import build_short

            built = build_short(builder, items.conditions, found, settings.max_rules, last_use)
        else:
            built = builder.finish(items.conditions, found, builder.choose_rules(found.rules))
        labels = built.mined.label[:-1]
        warnings = [*advice.about_mining(builder, items, mined, labels, for_classifier=True)]
    else:
        from diskcarm.classifiers.scorecard.build import build_scorecard, with_cuts_in_use

        with cases.stage("discretise"):
            items = learn_items(cases, settings, thresholds.min_counts, fixed, fine=True)
        built = build_scorecard(cases, settings, items, thresholds.weights, last_use)
        columns = [with_cuts_in_use(column, built.conditions) for column in items.columns]
        complete_to = (None,) * len(cases.classes)
        warnings = [*advice.about_scorecard(items, built)]
    warnings += advice.never_predicted(cases, built.confusion, thresholds.weighted)
    weights = thresholds.weights / thresholds.weights.min()
    return _model(
        *(snapshot, cases, settings, columns, built.conditions, built.mined, warnings),
        algorithm=settings.algorithm,
        classifier=built.classifier,
        class_weights=tuple(weights.tolist()) if thresholds.weighted else None,
        training_errors=cases.total - int(built.confusion.trace()),
        scores=tuple(built.scores.tolist()),
        complete_to=complete_to,
    )


def mine_rules(snapshot: Snapshot, fixed: FixedColumns, support_given: bool) -> Model:
    """Rules with no classifier. With `--top`, mine again at lower support until enough are in."""
    settings, cases = snapshot.settings, snapshot.cases()
    floor = settings.min_support if support_given else Fraction(1, cases.total)
    if settings.top:
        settings = replace(settings, min_support=max(FIRST_TOP_SUPPORT, floor))
    while True:
        builder = BUILDERS[settings.algorithm](cases, settings, Thresholds.of(cases, settings))
        # Below 50%, keeping only a condset's most confident class would lose the rare classes.
        one_class = builder.one_class and settings.min_confidence >= Fraction(1, 2)
        items, mined = _mine(builder, fixed, one_class, last_use=not settings.top)
        rules = mined.found.rules
        if not settings.top or len(rules) >= settings.top or settings.min_support <= floor:
            break
        settings = replace(settings, min_support=max(settings.min_support / 4, floor))
    if settings.top:
        whole = cases.total if settings.support_of == "all" else cases.class_cases[rules.label]
        best = np.argsort(-rules.correct / whole, kind="stable")[: settings.top]
        rules = rules.take(np.sort(best))
    warnings = advice.about_mining(builder, items, mined, rules.label, for_classifier=False)
    return _model(
        *(snapshot, cases, settings, items.columns, items.conditions, rules, warnings),
        algorithm=MINED_RULES,
        classifier=None,
        complete_to=mined.complete_to,
    )


def _mine(
    builder: Builder, fixed: FixedColumns, one_class: bool, last_use: bool
) -> tuple[Items, Mined]:
    cases, settings, thresholds = builder.cases, builder.settings, builder.thresholds
    with cases.stage("discretise"):
        items = learn_items(cases, settings, thresholds.min_counts, fixed)
    encode(cases, items.conditions, consume=last_use)
    with cases.stage("mine"):
        mined = cba_rg(cases, items, thresholds, settings, one_class)
        return items, replace(mined, found=builder.prune(mined.found))


def _model(
    snapshot: Snapshot,
    cases: Cases,
    settings: Settings,
    learnt: Sequence[Column],
    conditions: Sequence[Condition],
    rules: Rules,
    warnings: Iterable[str],
    **results: Any,
) -> Model:
    """Put a model together. `learnt` has the discretised columns, `results` its other fields."""
    columns = {it.name: it for it in (*snapshot.unread, *snapshot.columns.roles, *learnt)}
    for column in learnt:
        if column.left_out or not results["classifier"]:  # no prediction will need these
            format = replace(column.format, categories=())
            columns[column.name] = replace(column, format=format, profile=None)
    in_use, target = [column for column in learnt if not column.left_out], cases.target.column
    reading_warnings = [
        warning for column in in_use for warning in snapshot.reading_warnings[column.name]
    ]
    text_classes = tuple(label for label in cases.classes if isinstance(label, str))
    labels = replace(target, format=replace(target.format, categories=text_classes))
    source = snapshot.source
    rules, conditions = with_used_conditions(rules, conditions)
    return Model(
        name=source.name,
        provenance=Provenance(
            source.table,
            source.query,
            source.key,
            source.lacks_rowid,
            source.is_boolean(target.name),
        ),
        target=target.name,
        target_kind=target.kind,
        target_format=target.format,
        classes=cases.classes,
        class_cases=tuple(cases.class_cases.tolist()),
        columns=tuple(columns[name] for name in sorted(columns)),
        conditions=tuple(conditions),
        mined=rules,
        settings=settings.to_dict(),
        skipped=snapshot.rows - sum(cases.target.cases.values()),
        warnings=(*reading_warnings, *near_twins([*in_use, labels]), *warnings),
        **results,
    )
