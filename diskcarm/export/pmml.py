"""A CBA classifier as a PMML 4.4 RuleSetModel."""

import math
import re
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, indent, tostring

import numpy as np

from diskcarm import values
from diskcarm.classifiers.probabilities import Answers
from diskcarm.errors import InputError
from diskcarm.export.calendar import CALENDAR_DAY
from diskcarm.export.sql import classifier_of
from diskcarm.model import Array, Condition, Model, Rule
from diskcarm.values import Label

NAMESPACE = "http://www.dmg.org/PMML-4_4"
NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
STRING_CONSTANT = re.compile('(<Constant dataType="string">)([^<]*)')
DATE_PARTS = ("year", "month", "day", "hour", "minute", "second", "zone hour", "zone minute")
DATE_GROUPS = r"^ *(....)-(..)-(..)(?:.(..):(..)(?::(..)[.0-9]*)?(?:Z|.(..):(..))?)? *$"
DAYS_TO_1970 = 719_469
"""From the day before 1 March of the year 0."""


def to_pmml(model: Model) -> str:
    classifier = classifier_of(model)
    if classifier.points is not None:
        raise InputError(
            f"PMML cannot express the vote of {model.algorithm} model {model.name!r};"
            " export it as sql or json, or fit a cba model"
        )
    rules = model.describe(classifier.rules)
    kinds = dict(sorted({c.column: c.kind for rule in rules for c in rule.conditions}.items()))
    for column, kind in kinds.items():
        if kind == "items":
            raise InputError(
                f"PMML cannot search the item lists in column {column!r}; export sql or json"
            )
    inputs = [_data_field(column, kind) for column, kind in kinds.items()]
    dates = [field for column in kinds if kinds[column] == "date" for field in _date_fields(column)]
    probabilities = Answers.of(model).by_rule(np.arange(len(rules)))
    rule_set = _element(
        "RuleSet",
        _element("RuleSelectionMethod", criterion="firstHit"),
        *(
            _rule(rule, _distribution(model.classes, decided, shares))
            for rule, decided, shares in zip(
                rules, classifier.decided.dense(), probabilities, strict=True
            )
        ),
        recordCount=model.cases,
        defaultScore=rules[-1].label,
        defaultConfidence=float(probabilities[-1].max()),
    )
    schema = _element(
        "MiningSchema",
        *(_mining_field(column, kind) for column, kind in kinds.items()),
        _element("MiningField", name=model.target, usageType="target"),
    )
    root = _element(
        "PMML",
        _element("Header", _element("Application", name="diskcarm")),
        _element("DataDictionary", *inputs, _target_field(model.target, model.classes)),
        _element(
            "RuleSetModel",
            schema,
            *([_element("LocalTransformations", *dates)] if dates else []),
            rule_set,
            modelName=model.name,
            functionName="classification",
            algorithmName="CBA",
        ),
        xmlns=NAMESPACE,
        version="4.4",
    )
    indent(root)
    # Our patterns are the only string constants. Outside CDATA, pypmml cuts them at a bracket.
    document = STRING_CONSTANT.sub(r"\1<![CDATA[\2]]>", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n'


def _text(value: Label) -> str:
    if isinstance(value, float):
        return values.number_text(value).upper() if math.isinf(value) else repr(value)
    if NOT_XML.search(text := str(value)):
        raise InputError(f"XML cannot hold a character of {text!r}; export sql or json")
    return text


def _element(tag: str, /, *children: Element, **attributes: Label) -> Element:
    element = Element(tag, {name: _text(value) for name, value in attributes.items()})
    element.extend(children)
    return element


def _data_field(column: str, kind: str) -> Element:
    if kind == "number":
        return _element("DataField", name=column, optype="continuous", dataType="double")
    # Valid values go unlisted, since an unseen one would then void the prediction.
    blanks = (_element("Value", value=" " * spaces, property="missing") for spaces in range(3))
    return _element("DataField", *blanks, name=column, optype="categorical", dataType="string")


def _mining_field(column: str, kind: str) -> Element:
    treatment = "asMissing" if kind == "number" else "asIs"
    return _element("MiningField", name=column, invalidValueTreatment=treatment)


def _target_field(target: str, classes: Sequence[Label]) -> Element:
    types = set(map(type, classes))
    data_type = "string" if str in types else "double" if float in types else "integer"
    listed = (_element("Value", value=label) for label in classes)
    return _element("DataField", *listed, name=target, optype="categorical", dataType=data_type)


def _distribution(classes: Sequence[Label], decided: Array, shares: Array) -> Iterator[Element]:
    for label, cases, share in zip(classes, decided.tolist(), shares.tolist(), strict=True):
        yield _element("ScoreDistribution", value=label, recordCount=cases, probability=share)


def _rule(rule: Rule, distribution: Iterator[Element]) -> Element:
    tests = [test for condition in rule.conditions for test in _predicates(condition)]
    return _element(
        "SimpleRule",
        _joined("and", tests) if tests else _element("True"),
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
    return _element("CompoundPredicate", *tests, booleanOperator=operator)


def _predicates(condition: Condition) -> Iterator[Element]:
    field = _part(condition.column, "seconds") if condition.kind == "date" else condition.column

    def test(operator: str, **value: Label) -> Element:
        return _element("SimplePredicate", field=field, operator=operator, **value)

    if condition.operator == "missing":
        yield test("isMissing")
    elif condition.values:
        operator = "notEqual" if condition.operator == "!=" else "equal"
        yield _joined("or", [test(operator, value=value) for value in condition.values])
    elif condition.low is None and condition.high is None:
        yield test("isNotMissing")
    if condition.low is not None:
        yield test("greaterThan", value=condition.low)
    if condition.high is not None:
        yield test("lessOrEqual", value=condition.high)


def _part(column: str, part: str) -> str:
    return f"{part} of [{column}]"


def _apply(function: str, *arguments: Element | Label) -> Element:
    return _element("Apply", *map(_expression, arguments), function=function)


def _expression(argument: Element | Label) -> Element:
    if isinstance(argument, Element):
        return argument
    constant = _element("Constant", dataType="string" if isinstance(argument, str) else "double")
    constant.text = _text(argument)
    return constant


def _date_fields(column: str) -> Iterator[Element]:
    """Seconds since 1970 from ISO text, by arithmetic: scorers differ on PMML's own date types."""

    def derived(part: str, expression: Element) -> Element:
        name = _part(column, part)
        return _element(
            "DerivedField", expression, name=name, optype="continuous", dataType="double"
        )

    def ref(part: str) -> Element:
        return _element("FieldRef", field=_part(column, part))

    def times(part: str, factor: float) -> Element:
        return _apply("*", ref(part), factor)

    def whole(dividend: Element, divisor: int) -> Element:
        return _apply("floor", _apply("/", dividend, divisor))

    text = _element("FieldRef", field=column)
    is_date = _apply("matches", text, rf"^ *(?={CALENDAR_DAY})(?:{values.DATE}) *\z")
    for group, part in enumerate(DATE_PARTS, 1):
        yield derived(
            part, _apply("if", is_date, _apply("replace", text, DATE_GROUPS, f"0${group}"))
        )
    # Counting from March puts the leap day last.
    month = _apply("modulo", _apply("+", ref("month"), 9), 12)
    yield derived("march year", _apply("-", ref("year"), whole(month, 10)))
    days = [times("march year", 365), whole(ref("march year"), 4), whole(ref("march year"), 400)]
    days += [whole(_apply("+", _apply("*", month, 153), 2), 5), ref("day")]
    lost = _apply("+", whole(ref("march year"), 100), DAYS_TO_1970)
    yield derived("days", _apply("-", _sum(days), lost))
    zone = _apply("+", times("zone hour", 3600), times("zone minute", 60))
    sign = _apply("if", _apply("matches", text, r"^.*\+.*$"), -1, 1)
    clock = [times("hour", 3600), times("minute", 60), ref("second"), _apply("*", zone, sign)]
    yield derived("seconds", _sum([times("days", 86_400), *clock]))


def _sum(terms: Sequence[Element]) -> Element:
    """PMML's own `sum` skips missing terms."""
    return terms[0] if len(terms) == 1 else _apply("+", terms[0], _sum(terms[1:]))
