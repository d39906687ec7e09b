"""`lucs`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import diskcarm
from diskcarm.cli import options
from diskcarm.cli.command import command, option
from diskcarm.cli.output import labelled, show, show_json, table
from diskcarm.errors import counted

if TYPE_CHECKING:
    from diskcarm.lucs_kdd.protocol import LucsEvaluation


@command()
@option("-F", "--file", metavar="FILE", required=True, help="A case a line, with its class last.")
@option("-N", "--classes", metavar="N", type=int, required=True, help="How many classes it has.")
@option("-S", "--support", metavar="PERCENT", default="20", help="Of all cases. Default: 20.")
@option("-C", "--confidence", metavar="PERCENT", default="80", help="Default: 80.")
@option("-T", "--test", metavar="FILE", help="Learn from all of -F, and test on this file.")
@option("--ten-fold", is_flag=True, help="Test on each tenth of the file in turn.")
@options.local_resources
def lucs(as_json: bool, **given: Any) -> None:
    """Run CMAR as the LUCS-KDD programs do, on a .num file.

    By default it learns from the first half of the file and tests on the second. It stores
    nothing. A flag and its value may be joined or apart.

    \b
      diskcarm lucs -FpimaIndians.num -N2 -S1 -C50
    """
    result = diskcarm.lucs(**given)
    if as_json:
        show_json(result.to_dict())
    else:
        show(_lines(result, given))


def _lines(result: "LucsEvaluation", given: dict[str, Any]) -> Iterator[str]:
    ten_fold = result.method == "cross-validation"
    test = "each tenth in turn" if ten_fold else given["test"] or "the second half"
    yield from labelled("File", given["file"])
    support, confidence = (given[name].removesuffix("%") for name in ("support", "confidence"))
    yield from labelled("Minimum", f"support {support}%, confidence {confidence}%")
    yield from labelled("Tested on", f"{test}, {counted(result.cases, 'case')}")
    if result.limits:
        yield from labelled("Limit", f"mining stopped at {' or '.join(result.limits)}")
    yield from labelled("Rules", f"{result.rules:.{int(ten_fold)}f}")
    spread = "" if result.accuracy_sd is None else f" (SD {100 * result.accuracy_sd:.2f})"
    yield from labelled("Accuracy", f"{result.accuracy:.2%}{spread}")
    yield from labelled("AUC", f"{result.auc:.4f}")
    if unmatched := result.unclassified:
        yield from labelled("No rule", f"{counted(unmatched, 'case')}, counted as wrong")
    if ten_fold or result.rules:
        yield ""
        yield from _folds(result) if ten_fold else _rules(result)


def _folds(result: "LucsEvaluation") -> Iterator[str]:
    rows = (
        [number, fold.cases, fold.rules, f"{fold.accuracy:.2%}", f"{fold.auc:.4f}"]
        for number, fold in enumerate(result.folds, 1)
    )
    return table(["fold", "cases", "rules", "accuracy", "AUC"], rows, ">>>>>")


def _rules(result: "LucsEvaluation") -> Iterator[str]:
    rows = (
        [number, rule, f"{rule.confidence:.2%}", rule.correct, rule.cases, rule.class_cases]
        for number, rule in enumerate(result.classifiers[0], 1)
    )
    return table(["#", "rule", "confidence", "correct", "cases", "class cases"], rows, "><>>>>")
