import sys
from dataclasses import replace

import numpy as np
import pytest

from diskcarm.errors import InputError
from diskcarm.export import report_data as contents
from diskcarm.export.report import to_html
from diskcarm.export.report_data import report_data
from diskcarm.model import Classifier, Column, Condition, Rules
from diskcarm.model.by_class import ByClass
from diskcarm.model.evaluation import Evaluation, Fold
from tests.export import models
from tests.export.browser import run_in_page

MARKUP = "<b>x</b>&amp;%{y}$title"
SCRIPT = "</script><!--<img src=x onerror=faults.push(1)>"


pytest.importorskip("plotly")


def many_rules(count):
    """A classifier of the first 50 of many mined rules."""
    rng = np.random.default_rng(0)
    items = np.column_stack([rng.integers(0, 10, count + 1), rng.integers(10, 20, count + 1)])
    items[-1] = -1
    cases = rng.integers(10, 10_000, count + 1)
    mined = Rules(items, rng.integers(0, 2, count + 1), cases, rng.integers(5, cases))
    decided = np.ones((51, 2), np.int64)
    classifier = Classifier(np.append(np.arange(50), count), *[ByClass.of(decided)] * 2)
    model = models.build(models.thresholds(10), [[]], [0], ["no", "yes"])
    return replace(model, mined=mined, classifier=classifier, class_cases=(10_000, 10_000))


def test_growth_down_the_list():
    model = models.build(models.thresholds(1), [[0], [1], []], [0, 1, 0], ["a", "b"])
    decided = ByClass.of(np.array([[4, 1], [0, 3], [2, 0]]))
    model = replace(
        model, class_cases=(6, 4), classifier=replace(model.classifier, decided=decided)
    )
    assert report_data(model, None)["growth"] == {
        "position": [1, 2],
        "coverage": [0.5, 0.8],
        "precision": [0.8, 0.875],
        "accuracy": [0.7, 0.9],
    }


def test_the_size_is_bounded(monkeypatch):
    monkeypatch.setattr(contents, "MOST_RULES", 10_000)
    data = report_data(many_rules(20_000), None)
    assert (len(data["rules"]["id"]), data["unlisted"]) == (10_051, 9_950)
    assert data["marks"]["chosen"] == list(range(50))
    assert 1000 < len(data["marks"]["others"]) <= contents.MOST_MARKS


def test_without_plotly(monkeypatch):
    monkeypatch.setitem(sys.modules, "plotly.offline", None)
    with pytest.raises(InputError, match=r"diskcarm\[report\]"):
        to_html(many_rules(50))


def test_a_table_of_100_000_rules(tmp_path):
    model = many_rules(100_000)
    script = """
        const set = (id, value) =>
          Object.assign(byId(id), { value }).dispatchEvent(new Event("input"));
        const state = () => [byId("shown").textContent, byId("rules").rows[1].cells[1].textContent];
        const seen = [state()];
        byId("next").click(); seen.push(state());
        set("scope", "all");
        [...document.querySelectorAll("th button")].find((b) => b.textContent === "Cases").click();
        seen.push(state());
        set("search", "X3 YES"); seen.push(state());
        byId("scatter").emit("plotly_click", { points: [{ customdata: 60 }] }); seen.push(state());
        return [seen, document.querySelectorAll("*").length];
    """
    seen, elements = run_in_page(to_html(model), script, tmp_path)
    cases = model.mined.cases
    found = np.flatnonzero(np.isin(model.mined.items[:, 0], [6, 7]) & (model.mined.label == 1))
    assert seen == [
        ["1–15 of 51", "#1"],
        ["16–30 of 51", "#16"],
        ["1–15 of 100,001", f"#{cases.argmax() + 1}"],
        [f"1–15 of {len(found):,}", f"#{found[cases[found].argmax()] + 1}"],
        ["1–1 of 1", "#60"],
    ]
    assert elements < 5000


def test_values_stay_text(tmp_path):
    classes = (MARKUP, SCRIPT)
    conditions = [Condition(MARKUP, "text", "=", (SCRIPT,))]
    model = replace(
        models.random_model(0, "scorecard", conditions, 3, classes, (1, 1)),
        name=SCRIPT,
        warnings=(SCRIPT,),
        settings={SCRIPT: SCRIPT},
        columns=(Column(SCRIPT, "date", cuts=(0.0,), bins=((1, 2), (3, 4))),),
    )
    evaluation = Evaluation(
        "test", classes, ((3, 1), (2, 4)), (0.5, None), (Fold(10, 7, 6, 3, None),)
    )
    script = """
        const texts = (query) => [...document.querySelectorAll(query)].map((e) => e.textContent);
        Plotly.Fx.hover("scatter", [{ curveNumber: 0, pointNumber: 0 }]);
        await new Promise((done) => setTimeout(done, 200));
        return {
          names: [document.title, ...texts("h1, h3, #warnings li")],
          chip: texts(".condition")[0],
          headings: texts("#rules th"),
          hover: texts("#scatter .hovertext")[0],
          tick: texts("#confusion .xtick text")[0],
          matrix: texts("#confusion .heatmap-label").sort(),
          cuts: texts("#cuts .xtick text"),
          tags: texts("img, main b, main a").length,
        };
    """
    seen = run_in_page(to_html(model, evaluation), script, tmp_path)
    assert seen["names"] == [f"{SCRIPT} · diskcarm", SCRIPT, SCRIPT, SCRIPT]
    assert seen["chip"] == f"{MARKUP} = {SCRIPT}"
    assert seen["hover"].startswith(seen["chip"])
    assert "Points" in seen["headings"]
    assert (seen["tick"], seen["matrix"], seen["tags"]) == (MARKUP, ["1", "2", "3", "4"], 0)
    assert seen["cuts"] == ["1970-01-01"]


def test_no_rules_and_no_classifier(tmp_path):
    model = many_rules(50)
    model = replace(model, algorithm="rules", classifier=None, mined=model.mined.take(np.arange(0)))
    script = 'return [byId("shown").textContent, byId("growth-section").hidden];'
    assert run_in_page(to_html(model), script, tmp_path) == ["No rule matches", True]


def test_a_scorecard_is_not_judged_by_first_matches():
    growth = report_data(replace(many_rules(60), algorithm="scorecard"), None)["growth"]
    assert "coverage" in growth
    assert "precision" not in growth
