"""Where a table starts and ends: a firm sign skips and counts, and a doubt stops."""

import re
import shlex

import pytest

from diskcarm.errors import InputError
from diskcarm.sources.files import header

HEADER = "name,size,weight,label\n"
ROWS = [(f"P{n}", 3 + n % 5, 1.5 * n, ["yes", "no"][n % 2]) for n in range(12)]
BODY = "".join(",".join(map(str, row)) + "\n" for row in ROWS)
WORDS = "red,round,yes\nblue,flat,no\nred,flat,no\n" * 4

SKIPPED = {
    "Staff,,,\nPrinted:,today,,\n" + HEADER + BODY: "2 title or comment lines above line 3",
    ",Staff,,\n" + HEADER + BODY: "1 title or comment line",
    "by,Ann\nyear,2024\n\n" + HEADER + BODY: "2 title or comment lines above line 4",
    "a,b,c,d\n\n" + HEADER + BODY: "1 title or comment line",
    "# a, b, c, d\n" + HEADER + BODY: "1 title or comment line",
    HEADER + ",cm,[kg],\n" + BODY: "1 row of units",
    HEADER + "----,---,---,---\n" + BODY + "\n(12 rows affected)\n": "1 footnote",
    HEADER + "s,c,c,yes no\nmeta,,,class\n" + BODY: "2 type or role lines",
    HEADER + "\n,,,\n" + BODY: "2 empty rows",
    HEADER + BODY.replace("P5", "\ufeff" + HEADER + "P5"): "1 repeated header",
    HEADER + BODY.replace("P5", "# a remark\nP5"): "1 comment line",
    HEADER + BODY + "(12 rows)\n": "1 footnote",
    HEADER + BODY + "12 rows selected.\n": "1 footnote",
    HEADER + BODY + "Total,57,99,\nSource: us,,,\n": "1 total row",
}


@pytest.mark.parametrize("text", SKIPPED, ids=SKIPPED.values())
def test_a_firm_sign_skips_and_counts(load, chunking, text):
    table = load(text)
    assert (table.names, table.rows) == (HEADER.strip().split(","), ROWS)
    assert f"skipped {SKIPPED[text]}" in table.notes


def test_a_clean_table_has_no_note(load):
    assert load(HEADER + BODY + "\n\n").notes == ""


def options_of(flags):
    words = re.findall(r"--([a-z-]+)(?: ([^-]\S*))?", flags)
    return {
        name.replace("-", "_"): shlex.split(value)[0] if value else True for name, value in words
    }


DOUBTS = {
    "words over numbers": ("a,b\nunknown,refused\n1,2\n3,4\n5,6\n", "--header-rows 1", "a|b", 4),
    "unknown units": (HEADER + ",ells,stone,\n" + BODY, "--header-rows 2", "size ells", 12),
    "types": (HEADER + "text,int,real,text\n" + BODY, "--header-rows 2", "name text", 12),
    "two languages": ("a,b,c\nFarbe,Form,Art\n" + WORDS, "--header-rows 2", "a Farbe", 12),
    "titled": (f"T,,,\n{HEADER},x,y,\n{BODY}", "--skip-rows 1 --header-rows 2", "size x", 12),
    "spans": ("id,Body,,kind\n,size,weight,\n" + BODY, "--header-rows 2", "Body weight|kind", 12),
    "years": ("id,Sales,,kind\n,2023,2024,\n" + BODY, "--header-rows 2", "Sales 2024", 12),
    "notes": ("kept,,,draft\nby,2,,\n" + HEADER + BODY, "--skip-rows 2", "name|size", 12),
    "padded title, no header": ("Staff,,,\n" + BODY, "--skip-rows 1", "P0", 11),
    "categories": (WORDS, "--no-header", "c1|c2|c3", 12),
    "two categories": ("a,x\nb,y\n" * 4, "--no-header", "c1|c2", 8),
    "a rare category": ("pink,flat,no\n" + WORDS, "--no-header", "c1", 13),
    "rising numbers": ("1,25,300\n2,31,250\n3,44,100\n", "--no-header", "c1", 3),
    "a date": ("2024-01-02,Ann\n2024-01-03,Bob\n", "--no-header", "c1", 2),
    "years of birth": ("Ann,1990,2020\nBob,1985,2021\n", "--no-header", "c1", 2),
    "names as values": ("tea,jam\ntea,\n,jam\ntea,jam\n", "--header-rows 1", "tea|jam", 3),
    "few baskets": ("tea,jam,egg\njam,,\negg,tea,\n", "--format basket", "items", 3),
    "row names": ("size,weight,label\n" + BODY, "--row-names", "c1|size|weight|label", 12),
    "a longer header": ("x," + HEADER + BODY, "--skip-rows 1", "P0", 11),
    "carets": ((HEADER + BODY).replace(",", "^"), "--delimiter '^'", "name|size", 12),
    "two colons": ((HEADER + BODY).replace(",", "::"), "--delimiter '::'", "name|size", 12),
    "broken bars": ((HEADER + BODY).replace(",", "¦"), "--delimiter '¦'", "name|size", 12),
    "quoted lines": (re.sub("(.+)", r'"\1"', HEADER + BODY), "--delimiter 'comma'", "e|size", 12),
    "one column": ("full name\nAnn de Lee\nJo van der Ng\n", "--delimiter none", "full name", 2),
    "numbers of items": ("1 2 3\n4 5\n1 3 4 5\n2 3 4 5 6\n", "--format basket", "items", 4),
    "three rows": ("a,b,c\nx,y,z\nu,v,w\n" + WORDS, "--header-rows 3", "a x u", 12),
    "a full title": ("Staff,of,the,year\n" + HEADER + BODY, "--skip-rows 1", "name|size", 12),
    "two tables": (f"{HEADER}{BODY}\nw,x,y,z\n{BODY}", "--skip-rows 14", "w|x|y|z", 12),
    "two marks": ("a|b,label\nx|y,yes\nx|z,no\n", "--delimiter", None, None),
    "a remark below": (HEADER + BODY + "Made by the office,,,\n", "--skip-footer", None, None),
    "a mean below": (HEADER + BODY + "Average,5,8,\n", "--skip-footer 0", "name", 13),
}  # fmt: skip


@pytest.mark.parametrize("doubt", DOUBTS)
def test_a_doubt_stops_and_the_option_that_it_names_settles_it(load, doubt):
    text, flags, names, rows = DOUBTS[doubt]
    with pytest.raises(InputError, match=re.escape(flags)):
        load(text)
    if names:
        table = load(text, **options_of(flags))
        assert names in "|".join(table.names)
        assert len(table.rows) == rows


def test_a_stop_shows_the_first_lines(load):
    with pytest.raises(InputError, match=r"line 1 as \['a', 'b'\], line 2 as \['x', 'y'\]"):
        load("a,b\nx,y\n1,2\n3,4\n")


@pytest.mark.parametrize(
    "names",
    [
        "# of items,size,weight,label",
        "#,size,weight,label",
        "% done,size,weight,label",
        "name,2023,2024,label",
        "name,2024-01-01,2024-01-02,label",
    ],
)
def test_true_headers_are_kept(load, names):
    for gap in "\n", "\n\n":
        table = load(names + gap + BODY)
        assert (table.names, table.rows) == (names.split(","), ROWS)


@pytest.mark.parametrize(
    "first", ["P,unknown,refused,yes", "P,unknown,2,maybe", "P,,,", "P,?,n/a,"]
)
def test_an_odd_first_row_is_kept(load, first):
    assert len(load(f"{HEADER}{first}\n{BODY}").rows) == 13


def test_a_name_that_is_repeated_over_its_columns_joins_theirs(load):
    table = load("name,Body,Body,label\n,size,weight,\n" + BODY)
    assert (table.names, table.rows) == (["name", "Body size", "Body weight", "label"], ROWS)


def test_a_repeated_header_of_categories_is_no_class(load, chunking):
    table = load(("colour,shape,label\n" + WORDS) * 2)
    assert set(table.columns["label"]) == {"yes", "no"}


@pytest.mark.parametrize("end", ["", "\n", "\n,,,\n\n"])
def test_skip_footer_drops_exactly_so_many_lines(load, chunking, end):
    text = HEADER + BODY + 'Made "by,\n\nus' + end
    with pytest.raises(InputError, match="--skip-footer"):
        load(text)
    assert load(text, skip_footer=3).rows == ROWS
    assert load(text, skip_footer=4).rows == ROWS[:-1]


def test_padded_baskets(load):
    items = ["tea", "jam", "egg", "rice", "milk"] * 2
    baskets = [items[n % 5 :][: 4 - n % 4] for n in range(24)]
    table = load("".join(",".join([*basket, "", "", ""][:4]) + "\n" for basket in baskets))
    assert (len(table.rows), table.rows[1]) == (24, ('["jam","egg","rice"]',))


@pytest.mark.parametrize("mark", ",\t")
@pytest.mark.parametrize("between", [0, 1, 9])
def test_stray_quotes_join_no_rows(load, chunking, monkeypatch, mark, between):
    monkeypatch.setattr(header, "HEAD_ROWS", 5)
    lines = ["id,title,label", *["1,x,no"] * between, '2,"Big night,yes', *["3,y,no"] * between]
    text = "\n".join([*lines, '4,Record 12",no', "5,z,no"]).replace(",", mark)
    with pytest.raises(InputError, match=f"line {between + 2} of .* --quote none"):
        load(text)
    assert len(load(text, quote="none").rows) == 3 + 2 * between
    assert len(load(text, quote="double").rows) == 2 + between


@pytest.mark.parametrize("between", [0, 9])
def test_a_true_line_break_excuses_no_stray_quote(load, chunking, monkeypatch, between):
    monkeypatch.setattr(header, "HEAD_ROWS", 5)
    good = 'id,title,label\n1,"two\nlines",no\n' + "1,x,no\n" * between
    with pytest.raises(InputError, match=f"line {between + 4} of .* --quote none"):
        load(good + '2,"Big night,yes\n3,y,no\n4,Record 12",no\n5,z,no\n')
    assert len(load(good + '2,"two\nmore",yes\n').rows) == between + 2


@pytest.mark.parametrize(
    "lines",
    [
        ["full name", "Ann Lee"],
        ["full name", *["Ann Lee", "Jo Ng", "Ann Ng"] * 9],
        ["name of guest", "Ann de Lee", "Jo van Ng"],
        ["order time", "2024-01-02 10:30:00", "2024-01-03 11:00:00"],
    ],
)
def test_one_column_is_not_split_at_its_spaces_unasked(load, lines):
    text = "\n".join(lines)
    with pytest.raises(InputError, match=r"--delimiter 'space' .* --delimiter none"):
        load(text)
    assert load(text, delimiter="none").columns == {lines[0]: lines[1:]}


@pytest.mark.parametrize(
    "text", ["size label\n1 yes\n2 no\n", "a    b\nred  yes\n", "a b c\n" + WORDS.replace(",", " ")]
)
def test_figures_alignment_or_categories_show_that_spaces_separate(load, text):
    assert load(text).names == text.partition("\n")[0].split()


def test_cells_may_span_lines(load, chunking):
    table = load('id,text,label\n1,"Hi, Bob\nthanks, Al",yes\n2,"a\n\nb",no\n')
    assert (table.columns["text"], table.notes) == (["Hi, Bob\nthanks, Al", "a\n\nb"], "")


def test_single_quotes(load):
    text = "colour,label\n'dark red',yes\n'blue, it''s pale',no\n'it\\'s',no\n"
    assert load(text).columns["colour"] == ["dark red", "blue, it's pale", "it's"]
    assert load("a,b\n'90s,x\n'y',z\n").columns["a"] == ["'90s", "'y'"]
    assert load("a,b\n'x',z\n", quote="none").columns["a"] == ["'x'"]


def test_a_stray_quote_leaves_the_other_cells_of_its_line_alone(load):
    assert load('a,b\n"Big" Joe,"x, y"\n').rows == [('"Big" Joe', "x, y")]


def test_columns_that_are_aligned_with_spaces(load):
    text = "home city    size\nNew York     1\nRio de Sol   2\nRome         3\n"
    with pytest.raises(InputError, match="--delimiter"):
        load(text)
    assert load(text, delimiter="  ").rows == [("New York", 1), ("Rio de Sol", 2), ("Rome", 3)]


def test_what_psql_prints(load):
    assert load(" a | b \n---+---\n 1 | x\n 2 | y\n(2 rows)\n\n").columns == {
        "a": [1, 2],
        "b": ["x", "y"],
    }


def test_a_repeated_name_takes_no_row_of_words_into_the_header(load):
    text = "colour,tag,tag\npink,oval,maybe\n" + WORDS
    with pytest.raises(InputError, match="--header-rows 1 if it is data"):
        load(text)
    assert len(load(text, header_rows=1).rows) == 13
    assert "joined 2 header rows" in load("name,Body,Body,label\n,size,weight,\n" + BODY).notes


def test_ordinary_files_of_text_raise_no_doubt(load):
    unlabelled = "text,label\n" + "".join(f"it was number {n},\n" for n in range(20))
    assert load(unlabelled).columns["label"] == [None] * 20
    prose = 'text,label\n"Hi, Bob\nbye",yes\nno news,no\n'
    assert load(prose).rows == [("Hi, Bob\nbye", "yes"), ("no news", "no")]


def test_a_ragged_row_names_the_quote_that_made_it(load):
    with pytest.raises(InputError, match=r"line 14 .* a quote joins to line 15, has 1 field"):
        load(HEADER + BODY + '"Big,1,2,no\nP,1,2,no"\n', quote="double")


def test_whole_lines_under_a_split_header_are_a_doubt(load):
    text = HEADER + re.sub("(.+)", r'"\1",,,', BODY)
    with pytest.raises(InputError, match="--delimiter 'comma'"):
        load(text)
    assert load(text, delimiter=",").rows == ROWS


def test_a_first_row_that_is_too_long_is_no_header(load):
    with pytest.raises(InputError, match=r"line 2 .* has 3 fields, but the header has 2"):
        load("a,b\nx,y,1\nz,2\nw,3\n")


def test_rows_above_a_copy_of_the_header_are_no_titles(load):
    table = load("n,k,note\n1,x,\n2,y,\n\nn,k,note\n3,x,hi\n4,y,\n")
    assert table.columns["n"] == [1, 2, 3, 4]
