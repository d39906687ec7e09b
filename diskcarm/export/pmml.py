"""A CBA classifier as a PMML 4.4 RuleSetModel."""

from collections.abc import Iterator, Mapping, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from diskcarm.classifiers.kinds import FirstMatch, decision_of
from diskcarm.errors import InputError
from diskcarm.export.inputs import inputs_of
from diskcarm.export.pmml_elements import element, to_xml
from diskcarm.export.pmml_fields import Fields
from diskcarm.model import NO_ITEM, Condition, Model, Rule
from diskcarm.model.by_class import slices
from diskcarm.values import Array, Label

NAMESPACE = "http://www.dmg.org/PMML-4_4"

FEW_CLASSES = 20
"""With more classes than this, a rule lists only the classes of the cases that it decided."""


def to_pmml(model: Model) -> str:
    return "".join(pmml_parts(model))


def pmml_parts(model: Model) -> Iterator[str]:
    """The file in pieces, a rule at a time."""
    if not isinstance(decision := decision_of(model), FirstMatch):
        raise InputError(
            f"PMML cannot express the vote of {model.algorithm} model {model.name!r};"
            " export it as sql or json, or fit a cba model"
        )
    items = np.unique(decision.rules.items).tolist()
    conditions = [model.conditions[item] for item in items if item != NO_ITEM]
    inputs = inputs_of(model, sorted(conditions, key=lambda condition: condition.column))
    fields = {column.name: Fields(column) for column in inputs}
    before, _, after = to_xml(_document(model, decision, list(fields.values()))).partition("<_ />")
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n{before.rstrip()}'
    margin = before[before.rindex("\n") :]
    for positions in slices(np.arange(len(decision.classifier.rules)), len(model.classes)):
        rules = model.describe(decision.classifier.rules[positions])
        figures = decision.classifier.decided.dense(positions), decision.by_rule(positions)
        for rule, decided, shares in zip(rules, *figures, strict=True):
            made = _rule(rule, fields, _distribution(model.classes, decided, shares))
            yield margin + to_xml(made, level=len(margin) // 2)
    yield f"{after}\n"


def _document(model: Model, decision: FirstMatch, fields: Sequence[Fields]) -> Element:
    """The whole document, with a placeholder element `_` where the rules go."""
    rules = element("_")
    default: dict[str, Label] = {}
    sure = [_predicate(it.sure, "equal", value=1) for it in fields if it.sure]
    if sure:  # a row with an ambiguous cell fires no rule, so without a default it gets no answer
        rules = element("CompoundRule", _joined("and", sure), rules)
    else:
        default["defaultScore"] = model.classes[decision.rules.label[-1]]
        default["defaultConfidence"] = float(decision.certainty[-1])
    method = element("RuleSelectionMethod", criterion="firstHit")
    schema = element(
        "MiningSchema",
        *(field.mining_field() for field in fields),
        element("MiningField", name=model.target, usageType="target"),
    )
    derived = [each for field in fields for each in field.derived]
    return element(
        "PMML",
        element("Header", element("Application", name="diskcarm")),
        element(
            "DataDictionary",
            *(field.data_field() for field in fields),
            _target_field(model.target, model.classes),
        ),
        element(
            "RuleSetModel",
            schema,
            *([element("LocalTransformations", *derived)] if derived else []),
            element("RuleSet", method, rules, recordCount=model.cases, **default),
            modelName=model.name,
            functionName="classification",
            algorithmName="CBA",
        ),
        xmlns=NAMESPACE,
        version="4.4",
    )


def _target_field(target: str, classes: Sequence[Label]) -> Element:
    types = set(map(type, classes))
    data_type = "string" if str in types else "double" if float in types else "integer"
    listed = (element("Value", value=label) for label in classes)
    return element("DataField", *listed, name=target, optype="categorical", dataType=data_type)


def _distribution(classes: Sequence[Label], decided: Array, shares: Array) -> Iterator[Element]:
    """PMML allows a `probability` only if every class has one."""
    is_whole = len(classes) <= FEW_CLASSES
    for at in range(len(classes)) if is_whole else np.flatnonzero(decided).tolist():
        share = {"probability" if is_whole else "confidence": float(shares[at])}
        yield element("ScoreDistribution", value=classes[at], recordCount=int(decided[at]), **share)


def _rule(rule: Rule, fields: Mapping[str, Fields], distribution: Iterator[Element]) -> Element:
    tests = [test for it in rule.conditions for test in _predicates(it, fields[it.column].value)]
    return element(
        "SimpleRule",
        _joined("and", tests) if tests else element("True"),
        *distribution,
        id=rule.rule_id,
        score=rule.label,
        recordCount=rule.cases,
        nbCorrect=rule.correct,
        confidence=rule.confidence,
    )


def _joined(operator: str, tests: Sequence[Element]) -> Element:
    if len(tests) == 1:
        return tests[0]
    return element("CompoundPredicate", *tests, booleanOperator=operator)


def _predicate(field: str, operator: str, **value: Label) -> Element:
    return element("SimplePredicate", field=field, operator=operator, **value)


def _predicates(condition: Condition, field: str) -> Iterator[Element]:
    if condition.operator == "missing":
        yield _predicate(field, "isMissing")
    elif condition.values:
        operator = "notEqual" if condition.operator == "!=" else "equal"
        yield _joined("or", [_predicate(field, operator, value=it) for it in condition.values])
    elif condition.low is None and condition.high is None:
        yield _predicate(field, "isNotMissing")
    if condition.low is not None:
        yield _predicate(field, "greaterThan", value=condition.low)
    if condition.high is not None:
        yield _predicate(field, "lessOrEqual", value=condition.high)
