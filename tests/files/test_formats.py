import json
import pickle
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from diskcarm.errors import InputError
from diskcarm.options.settings import FileSettings
from diskcarm.sources.base import ROW_ID
from diskcarm.sources.files.file_source import FileSource

ARFF = r"""% A comment
@RELATION test
@attribute 'the size' REAL % another
@attribute grade {1, 2,
   '3, plus'}
@attribute note string
@attribute seen date "dd/MM/yyyy 'at' HH:mm"
@data
1.5, 2, 'it\'s 5 %, "ok"', '01/02/2024 at 10:30' % the first
?,'3, plus',007,?,{2}
{0 3, 2 'a, b'}
"""


def scanned(source, columns, block_rows=2):
    with source.scan(columns, block_rows, 2) as parts:
        blocks = [block for part in parts for block in part]
    for cells in (cells for block in blocks for cells in block):
        assert len(cells.codes) <= block_rows
        assert set(cells.codes.tolist()) == set(range(len(cells.tags)))
    return [row for block in blocks for row in zip(*(c.to_list() for c in block), strict=True)]


@pytest.fixture
def parquet(tmp_path):
    columns = {
        "id": [2**62, 2, None],
        "x": [1.5, float("nan"), 2.0],
        "code": ["12", " ", "n/a"],
        "day": [date(2024, 1, 2), None, None],
        "cost": [Decimal("1.25"), Decimal("2.00"), None],
        "tags": [["a", "b"], [], None],
        "raw": [b"\xff", b"", None],
    }
    pq.write_table(pa.table(columns), path := tmp_path / "data.parquet", row_group_size=2)
    return path


def test_parquet_keeps_its_types(load, parquet):
    table = load(parquet)
    assert table.types[:4] == ["INTEGER", "REAL", "TEXT", "TEXT"]
    assert table.rows == [
        (2**62, 1.5, "12", "2024-01-02", 1.25, '["a","b"]', b"\xff"),
        (2, None, None, None, 2, "[]", b""),
        (None, 2.0, None, None, None, None, None),
    ]
    assert load(parquet, categorical=["x"]).columns["x"] == ["1.5", None, "2"]


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.jsonl", "a.arff", "a.num"])
@pytest.mark.parametrize("content", ["", "a,b\0\n1,2\n"])
def test_a_file_of_another_format_is_refused(load, name, content):
    with pytest.raises(InputError, match=name):
        load(content, name)


def test_a_workbook(load, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["A cover"])
    sheet = book.create_sheet("Orders")
    for row in [
        ["Orders"],
        [],
        [None, "day", "weight", "code", "paid"],
        [None, datetime(2024, 1, 2), 1.125, "007", True],
        [None, datetime(2024, 1, 2, 3, 4), "2,5", 7, False],
    ]:
        sheet.append(row)
    book.create_sheet("Other").append(["only", "names"])
    book.save(path := tmp_path / "data.xlsx")
    table = load(path)
    assert table.names == ["day", "weight", "code", "paid"]
    assert table.rows == [
        ("2024-01-02", 1.125, "007", "true"),
        ("2024-01-02 03:04:00", 2.5, "7", "false"),
    ]
    assert load(path, skip_rows=2).rows == table.rows
    assert load(path, sheet="other").names == load(path, sheet=3).names == ["only", "names"]
    with pytest.raises(InputError, match="did you mean 'Orders'"):
        load(path, sheet="Order")


def test_json_lines(load):
    records = [{"a": 1, "b": {"c": "x"}}, {}, {"a": "many", "tags": ["p", 2]}, {"a": 2.5}]
    table = load("\n".join(map(json.dumps, records)), "data.jsonl")
    assert table.columns == {
        "a": [1, None, "many", 2.5],
        "b.c": ["x", None, None, None],
        "tags": [None, None, '["p",2]', None],
    }
    assert load(json.dumps(records, indent=1), "data.json").rows == table.rows
    with pytest.raises(InputError, match="line 2 "):
        load('{"a": 1}\n{"a":\n', "data.jsonl")


def test_arff(load):
    table = load(ARFF, "data.arff")
    assert table.columns == {
        "the size": [1.5, None, 3],
        "grade": ["2", "3, plus", "1"],
        "note": ['it\'s 5 %, "ok"', "007", "a, b"],
        "seen": ["2024-02-01 10:30:00", None, None],
    }
    assert table.done.categorical == ("grade",)
    for line in "1,2", "{4 1}":
        with pytest.raises(InputError, match="line 12 "):
            load(ARFF + line, "data.arff")


def test_arff_as_weka_reads_it(load):
    header = (
        "@relation r\n@attribute a numeric\n@attribute b real\n@attribute c {p q 'r s'}\n@data\n"
    )
    table = load(header + "1,2,p%note\n1 02,q\n% {\n1,,?\t'r s' {2}\n{1 5}\n", "a.arff")
    assert table.rows == [(1, 2, "p"), (1, 2, "q"), (1, None, "r s"), (0, 5, "p")]
    assert table.notes == "ignored the weights of 1 row"
    with pytest.raises(InputError, match=r"'c' of .* 'P', which .* does not declare"):
        load(header + "1,2,P\n", "a.arff")
    with pytest.raises(InputError, match="'b' the type 'relational'"):
        load(header.replace("real", "relational"), "a.arff")


def test_a_declared_question_mark_is_a_value(load):
    text = "@relation r\n@attribute a {'?',n/a,x}\n@data\n'?'\n?\nn/a\nx\n"
    assert load(text, "a.arff").columns["a"] == ["'?'", None, "'n/a'", "x"]


def test_arff_values_with_spaces_and_no_quotes(load):
    header = "@relation r\n@attribute a real\n@attribute b {very low, high}\n@data\n"
    assert load(header + "1, very low\n,high\n{0 2}\n", "a.arff").rows == [
        (1, "very low"),
        (None, "high"),
        (2, "very low"),
    ]


def test_keel(load):
    header = "@relation r\n@attribute x integer[0,9]\n@attribute y{a,b}\n@inputs x\n@outputs y\n"
    assert load(header + "@data\n1, a\n<null>, b\n", "r.dat").rows == [(1, "a"), (None, "b")]


def test_c45(load, write):
    text = "|a comment\n1, a, yes.|37\n?, b, no.\n"
    assert load(text, "x.data").columns == {"c1": [1, None], "c2": ["a", "b"], "c3": ["yes", "no"]}
    write("yes, no. | classes\nsize: continuous.\nkind: a, b.\n", "x.names")
    assert load(text, "x.data").names == ["size", "kind", "class"]
    assert load(text, "x.data", no_header=True).names == ["c1", "c2", "c3"]
    assert load("size|kind\n1|a\n", "y.data").columns == {"size": [1], "kind": ["a"]}


def test_baskets(load):
    text = 'whole milk,tea,tea,\n\n"salt, fine"\n007, whole milk\n'
    assert load(text, format="basket").columns == {
        "items": ['["whole milk","tea"]', '["salt, fine"]', '["007","whole milk"]']
    }
    assert load(text, class_item="Whole Milk").columns == {
        "items": ['["tea"]', '["salt, fine"]', '["007"]'],
        "whole milk": ["yes", "no", "yes"],
    }
    with pytest.raises(InputError, match="did you mean 'tea'"):
        load(text, class_item="teas")


def test_lucs_num(load):
    assert load("1 5 1001\r\n\n2  1002 \n1001", "x.num").columns == {
        "items": ["[1,5]", "[2]", "[]"],
        "class": [1001, 1002, 1001],
    }


@pytest.mark.parametrize("categorical", [(), ("x",)])
def test_a_held_source_gives_the_cells_of_an_import(load, write, parquet, categorical):
    text = write("x;day;code\n1,5;13/01/2024;007\n2;;7\nNA;1/2/2024; a \nsome;?;7\n3;?;7\n")
    for path in text, parquet:
        table = load(path, categorical=categorical)
        source = pickle.loads(
            pickle.dumps(FileSource(path, FileSettings.of(categorical=categorical)))
        )
        assert (source.name, list(source.columns)) == ("data", table.names)
        numbered = [(x, row, x) for row, x in enumerate(table.columns["x"], 1)]
        with source.read_whole():
            assert repr(scanned(source, source.columns)) == repr(table.rows)
            assert scanned(source, ["x", ROW_ID, "x"]) == numbered


def test_a_source_gives_its_cells_as_typed(write):
    source = FileSource(write("id;x\n 17;1.10\n007;12E3\n-4;\n"))
    assert scanned(source, source.columns) == [(17, "1.10"), ("007", "12E3"), (-4, None)]


@pytest.mark.parametrize(
    ("name", "rows", "columns", "target", "classes"),
    [
        ("adult.data", 3000, 15, "c15", {"<=50K", ">50K"}),
        ("adult.test", 2999, 15, "c15", {"<=50K", ">50K"}),
        ("bank.csv", 4521, 17, "y", {"yes", "no"}),
        ("sick.data", 2800, 30, "class", {"sick", "negative"}),
        ("horse-colic.data", 300, 28, "c24", {1, 2}),
        ("vote.arff", 435, 17, "Class", {"democrat", "republican"}),
        ("ReutersCorn-test.arff", 604, 2, "class-att", {"0", "1"}),
        ("medical.arff", 978, 1494, "Class-4-753_0", {"0", "1"}),
        ("saheart.dat", 462, 10, "Chd", {"0", "1"}),
        ("titanic.csv", 891, 12, "Survived", {0, 1}),
    ],
)
def test_published_files_need_no_flag(load, data, name, rows, columns, target, classes):
    table = load(data / "wild" / name)
    assert (len(table.rows), len(table.names)) == (rows, columns)
    assert set(table.columns[target]) == classes


def test_published_files_without_a_class(load, data):
    assert load(data / "wild/airline.arff").rows[-1] == (432, "1960-12-01")
    text, book = (load(data / f"wild/AirQualityUCI.{kind}", na=[-200]) for kind in ("csv", "xlsx"))
    assert (len(text.rows), len(text.names), text.columns["CO(GT)"][0]) == (9357, 15, 2.6)
    assert text.names == book.names
    assert text.columns["Date"] == book.columns["Date"]
    assert text.columns["CO(GT)"] == book.columns["CO(GT)"]
    assert min(filter(None, text.columns["CO(GT)"])) > 0
    baskets = load(data / "wild/groceries.csv")
    assert (baskets.names, len(baskets.rows)) == (["items"], 9835)
    assert "--class-item" in baskets.notes
    milk = load(data / "wild/groceries.csv", class_item="whole milk").columns["whole milk"]
    assert (len(milk), milk.count("yes")) == (9835, 2513)


@pytest.mark.parametrize("text", ["1 20 9 \n0 8\n", "# c\n1  20 9\n\n00 8"])
def test_plain_and_untidy_num_lines_are_read_alike(load, text):
    assert load(text, "data.num").rows == [("[1,20]", 9), ("[0]", 8)]


def test_a_faulty_json_line_is_named_among_many(load):
    with pytest.raises(InputError, match="line 3 "):
        load('{"a": 1}\n\n{"a": 2}, {"a": 3}\n{"a": 4}\n', "data.jsonl")


def test_an_arff_row_on_the_line_of_data(load):
    header = "@relation r\n@attribute a real\n@attribute b {x,y}\n@data "
    assert load(header + "1,x\n2,y\n", "a.arff").rows == [(1, "x"), (2, "y")]
    assert load(header + "% rows\n2,y\n", "a.arff").rows == [(2, "y")]
