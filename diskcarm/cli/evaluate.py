"""`evaluate`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import diskcarm
from diskcarm.cli import options
from diskcarm.cli.command import command, option
from diskcarm.cli.output import labelled, percent, several, show, show_json, table
from diskcarm.errors import counted

if TYPE_CHECKING:
    from diskcarm.model.evaluation import Evaluation

MOST_CONFUSED = 12
"""With more classes, a confusion matrix is too wide to read."""
MOST_DECAYED = 20


@command(first=["--target", "--table", "--folds", "--holdout", "--algorithm", "--name"])
@options.source
@option("--target", metavar="COLUMN", help="Cross-validate: learn this column in each fold.")
@option("--folds", metavar="N", help="Stratified folds. Default: 10.")
@option("--holdout", metavar="SHARE", help="Test on one share of the rows instead, as 20%.")
@option("--seed", metavar="N", default="0", help="Deals the folds or holdout. Default: 0.")
@options.columns_option("--key", help="With --target: what identifies a row, as for fit.")
@option("--name", metavar="MODEL", help="Without --target: the stored model to test.")
@options.version
@option("--save", is_flag=True, help="Store the result, for SQL and the report.")
@options.rows
@options.classifier
@options.mining
@options.columns
@options.reading
@options.resources
def evaluate(source: Any, as_json: bool, **given: Any) -> None:
    """Cross-validate fit's options, or test a stored model.

    SOURCE is as for fit. Cuts and rules are learnt inside each fold. A stored model should be
    tested on rows that it has not seen; the result then shows which of its rules have decayed.

    \b
      diskcarm evaluate shop.db --table orders --target returned --folds 5
    """
    result = diskcarm.evaluate(source, **given)
    if as_json:
        show_json({"source": result.source} | result.to_dict())
    else:
        show(lines(result))


def lines(result: "Evaluation") -> Iterator[str]:
    yield from _overall(result)
    yield ""
    yield from _per_class(result)
    yield ""
    yield from _confusion(result)
    if result.method in ("test", "in-sample"):
        yield ""
        yield from _decayed(result)


def _overall(result: "Evaluation") -> Iterator[str]:
    method = {
        "cross-validation": f"{len(result.folds)}-fold cross-validation",
        "holdout": "A holdout test",
        "test": "A test of the stored model",
        "in-sample": "In-sample figures of the stored model",
    }
    yield f"{method[result.method]} on {counted(result.cases, 'case')}"
    yield from labelled("Rows", str(result.source))
    accuracy, rules = percent(result.accuracy), f"{result.rules:,.0f}"
    if result.accuracy_sd is not None:
        accuracy += f", with a standard deviation of {result.accuracy_sd:.1%} between folds"
        rules += f" on average ({several([str(fold.rules) for fold in result.folds], 20)})"
    yield from labelled("Accuracy", accuracy)
    yield from labelled("Baseline", f"{percent(result.baseline)}, always the commonest class")
    yield from labelled("Balanced", f"{percent(result.balanced_accuracy)}, the mean recall")
    yield from labelled("AUC", _auc(result.auc))
    yield from labelled("Rules", rules)


def _auc(area: float | None) -> str:
    return "-" if area is None else f"{area:.3f}"


def _per_class(result: "Evaluation") -> Iterator[str]:
    rows = (
        [
            row["class"],
            *(f"{row[count]:,}" for count in ("cases", "predicted")),
            *(percent(row[share]) for share in ("precision", "recall")),
            _auc(row["auc"]),
        ]
        for row in result.per_class
    )
    return table(["class", "cases", "predicted", "precision", "recall", "AUC"], rows, "<>>>>>")


def _confusion(result: "Evaluation") -> Iterator[str]:
    labels = list(map(str, result.classes))
    rows = list(zip(labels, result.confusion, strict=True))
    if len(labels) <= MOST_CONFUSED:
        cells = ([label, *(f"{cases:,}" for cases in row)] for label, row in rows)
        yield from table(["actual \\ predicted", *labels], cells, "<" + ">" * len(labels))
        return
    mistakes = [
        (cases, actual, predicted)
        for actual, row in rows
        for predicted, cases in zip(labels, row, strict=True)
        if cases and predicted != actual
    ]
    yield "The commonest mistakes (--json has the whole confusion matrix):"
    commonest = sorted(mistakes, key=lambda mistake: -mistake[0])[:MOST_CONFUSED]
    yield from table(["cases", "actual", "predicted"], commonest, "><<")


def _decayed(result: "Evaluation") -> Iterator[str]:
    stopped = [check for check in result.rule_checks if check.stopped]
    fell = [check for check in result.rule_checks if check.decayed and not check.stopped]
    if not stopped and not fell:
        yield "No rule stopped firing, and no rule's confidence fell by more than chance explains."
    if stopped:
        yield f"{counted(len(stopped), 'rule')} stopped firing; diskcarm check may show why:"
        stopped.sort(key=lambda check: -(check.expected_cases or 0))
        rows = [
            [it.rule_id, f"{it.expected_cases:,.0f}", f"{it.cases:,}", it.rule] for it in stopped
        ]
        yield from _first_few(["id", "expected", "cases", "rule"], rows)
    if fell:
        yield from [""] * bool(stopped)
        yield f"The confidence of {counted(len(fell), 'rule')} fell by more than chance explains:"
        fell.sort(key=lambda check: check.correct - check.trained_confidence * check.cases)
        shares = (map(percent, (it.trained_confidence, it.correct / it.cases)) for it in fell)
        rows = [
            [check.rule_id, f"{check.cases:,}", *both, check.rule]
            for check, both in zip(fell, shares, strict=True)
        ]
        yield from _first_few(["id", "cases", "was", "now", "rule"], rows)


def _first_few(header: list[str], rows: list[list[Any]]) -> Iterator[str]:
    yield from table(header, rows[:MOST_DECAYED], ">" * (len(header) - 1) + "<")
    if len(rows) > MOST_DECAYED:
        yield f"and {len(rows) - MOST_DECAYED:,} more, which --json lists"
