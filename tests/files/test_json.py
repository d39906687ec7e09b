import json

import pandas as pd
import pytest

from diskcarm.errors import InputError

RECORDS = [{"size": 1, "label": "yes"}, {"size": 2, "label": "no"}]
GRID = [["size", "label"], [1, "yes"], [2, "no"]]
SHAPES = {
    "array": RECORDS,
    "envelope": {"count": 2, "next": None, "people": RECORDS},
    "usual key": {"data": RECORDS, "links": [{"rel": "self"}], "errors": []},
    "nested": {"response": {"found": 2, "docs": RECORDS}, "meta": {"page": 1}},
    "after a summary": [{"page": 1}, RECORDS],
    "grid": GRID,
    "grid in an envelope": {"range": "A1:B3", "values": GRID},
    "described columns": {"columns": [{"name": n} for n in GRID[0]], "rows": GRID[1:]},
    "lists": {"size": [1, 2], "label": ["yes", "no"]},
    **{
        f"pandas {orient}": json.loads(pd.DataFrame(RECORDS).to_json(orient=orient))
        for orient in ("columns", "index", "split")
    },
    "pandas table": json.loads(pd.DataFrame(RECORDS).to_json(orient="table", index=False)),
}


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_table(load, shape, indent):
    table = load(json.dumps(SHAPES[shape], indent=indent), "a.json")
    assert table.columns == {"size": [1, 2], "label": ["yes", "no"]}


@pytest.mark.parametrize(
    ("values", "indent"), [(RECORDS, 1), (GRID, None), ([RECORDS[:1], RECORDS[1:]], None)]
)
def test_values_one_after_another(load, values, indent):
    text = "\n".join(json.dumps(value, indent=indent) for value in values)
    assert load(text, "a.json").rows == [(1, "yes"), (2, "no")]


def test_records_chooses_among_tables_and_joins_pages(load):
    page = json.dumps({"old": RECORDS, "new": {"people": RECORDS[:1]}})
    with pytest.raises(InputError, match=r"'old', 'new\.people'.* --records"):
        load(page, "a.json")
    assert load(f"{page}\n{page}", "a.jsonl", records="new.people").rows == [(1, "yes")] * 2
    with pytest.raises(InputError, match="did you mean 'old'"):
        load(page, "a.json", records="olds")


def test_records_by_their_keys(load):
    text = json.dumps({"users": {"ann": RECORDS[0], "bob": RECORDS[1]}})
    assert load(text, "a.json").rows == [("ann", 1, "yes"), ("bob", 2, "no")]
    by_id = json.dumps({"7": RECORDS[0], "9": RECORDS[1]})
    assert load(by_id, "a.json").columns["_key"] == [7, 9]
    lists = json.dumps({"items": [1, 2], "tags": [["a"], []]})
    assert load(lists, "a.json").rows == [(1, '["a"]'), (2, "[]")]
    either_way = json.dumps({"a": {"x": 1, "y": 2}, "b": {"x": 3, "y": 4}})
    with pytest.raises(InputError, match="--records"):
        load(either_way, "a.json")
    assert load(either_way, "a.json", records=".").columns == {"a": [1, 2], "b": [3, 4]}
    assert load(either_way, "a.json", records="*").rows == [("a", 1, 2), ("b", 3, 4)]


def test_one_record(load):
    text = json.dumps({"size": 1, "tags": ["a"], "home": {"city": "Rome"}, "items": []})
    assert load(text, "a.json", records=".").rows == [(1, '["a"]', "Rome", "[]")]
    assert load(text.replace("items", "pets"), "a.json").rows == [(1, '["a"]', "Rome", "[]")]
    order = json.dumps({"id": 1, "lines": RECORDS})
    assert "'lines'; --records" in load(order, "a.json").notes
    assert (
        load(order, "a.jsonl").names == load(order, "a.json", records=".").names == ["id", "lines"]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a.b": 1, "a": {"b": 2}}', "both make the column 'a.b'"),
        ('[\n{"a": 1},\n{"a": }\n]', "line 3 "),
        ('[{"a": 1}, 2]', "not an object"),
        ("[]", "empty"),
    ],
)
def test_faults_are_named(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text, "a.json")


def test_comments_are_counted(load):
    assert load('# a\n{"a": 1}\n// b\n{"a": 2}\n', "a.jsonl").notes == "skipped 2 comment lines"


def test_a_grid_may_omit_its_last_cells(load):
    table = load(json.dumps({"values": [*GRID, [3]]}), "a.json")
    assert table.rows == [(1, "yes"), (2, "no"), (3, None)]
    assert "1 short row" in table.notes


def test_lines_that_look_like_pages_are_pointed_out(load):
    page = json.dumps({"next": None, "results": RECORDS}) + "\n"
    assert "--records results" in load(page * 2, "a.jsonl").notes


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"count": 0, "results": []}, r"is empty at 'results'.*--records \. if"),
        ({"results": [], "errors": [{"code": 1}]}, "choose one with --records"),
        ({"results": [*RECORDS, None]}, "null is not an object"),
    ],
)
def test_an_envelope_is_not_taken_for_a_row(load, document, message):
    with pytest.raises(InputError, match=message):
        load(json.dumps(document), "a.json")
