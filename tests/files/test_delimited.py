import bz2
import csv
import gzip
import io
import lzma
import os
import sys
import threading
import zipfile

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diskcarm.errors import InputError
from diskcarm.options.settings import FileSettings
from diskcarm.sources.files import survey
from diskcarm.sources.files.names import file_stem, is_data_file
from diskcarm.writing.imported import import_files

CLEAN = "city,price,label\nKöln,1.5,yes\nParis,20.25,no\nKöln,,no\nRome,3,yes\n"
HEADER, BODY = CLEAN.split("\n", 1)
ROWS = [("Köln", 1.5, "yes"), ("Paris", 20.25, "no"), ("Köln", None, "no"), ("Rome", 3.0, "yes")]


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in members.items():
            archive.writestr(f"{name}.csv", text)
    return content.getvalue()


FORMS = {
    "clean": CLEAN,
    "byte order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line feed": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "quoted tabs": CLEAN.replace(",", "\t").replace("Rome", '"Rome"'),
    "bars": CLEAN.replace(",", "|"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces": CLEAN.replace(",,", ",?,").replace(",", "   "),
    "spaces and decimal commas": CLEAN.replace(",,", ",?,").replace(",", " ").replace(".", ","),
    "spaces around cells": CLEAN.replace(",", " , "),
    "spaces around quotes": CLEAN.replace("yes", ' "yes" '),
    "title": "Sales\n" + CLEAN,
    "title with a comma": "Sales, 2024\n\n" + CLEAN,
    "wide title": "Sales, by city, all shops, 2024\n\n" + CLEAN,
    "padded titles": "Sales,,\nPrinted,2024-01-01,\n,,\n" + CLEAN,
    "comments": '# made by "us, today\n# a, b, c\n' + CLEAN + "# the end\n",
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator in the header": HEADER + ",\n" + BODY,
    "left margin": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "repeated header": CLEAN.replace("Rome", HEADER + "\nRome"),
    "units": f"{HEADER}\n,EUR,\n{BODY}",
    "n/a": CLEAN.replace(",,", ",n/a,"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_table(load, chunking, form):
    table = load(FORMS[form])
    assert (table.names, table.rows) == (["city", "price", "label"], ROWS)


def test_skipped_rows_are_reported(load):
    table = load("Sales\n\n" + CLEAN + "Total,24.75,\n")
    assert table.rows == ROWS
    assert "above line 3" in table.notes
    assert "1 total row" in table.notes


def test_skip_rows_overrules_recognition(load, chunking):
    assert load('a,"b,c\nd,e,f\n' + CLEAN, skip_rows=2).rows == ROWS


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": lambda data: zipped(data=data),
}


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_files(load, suffix):
    packed = PACKERS[suffix](CLEAN.encode())
    assert load(packed, f"data.csv.{suffix}").rows == ROWS
    with pytest.raises(InputError, match="damaged"):
        load(packed[:-12], f"data.csv.{suffix}")


def test_an_archive_of_several_files_is_refused(load):
    with pytest.raises(InputError, match=r"'a\.csv', 'b\.csv'"):
        load(zipped(a=CLEAN, b=CLEAN), "data.zip")


def test_standard_input(load, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert load(type(tmp_path)("-")).rows == ROWS


def test_a_named_pipe(load, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[CLEAN.encode()], daemon=True).start()
    assert load(pipe).rows == ROWS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_must_be_named(load, encoding):
    with pytest.raises(InputError, match="--encoding"):
        load(CLEAN.encode(encoding))
    assert load(CLEAN.encode(encoding), encoding=encoding).rows == ROWS


def test_odd_names_and_values_are_unchanged(load):
    table = load(
        'load [MW],order,"say ""hi"""\nit\'s,"a=b, c",5" disk\n"Big" Joe,x,y\nx,y,"a \\"b\\""\n'
    )
    assert table.names == ["load [MW]", "order", 'say "hi"']
    assert table.rows == [
        ("it's", "a=b, c", '5" disk'),
        ('"Big" Joe', "x", "y"),
        ("x", "y", 'a "b"'),
    ]


def test_blank_and_repeated_names(load):
    assert load(",a,A,a_2,c1\n1,2,3,4,5\n").names == ["c1_2", "a", "A_3", "a_2", "c1"]


@pytest.mark.parametrize(("line", "fields"), [("z,no,extra", "3 fields"), ("z", "1 field")])
def test_a_ragged_row_names_its_line_and_leaves_nothing(load, tmp_path, chunking, line, fields):
    with pytest.raises(InputError, match=f"line 3 of .* has {fields}, but the header has 2"):
        load(f"a,label\nx,yes\n{line}\n")
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


def test_lines_are_counted_through_quoted_line_breaks(load, chunking):
    with pytest.raises(InputError, match="line 203 "):
        load("a,b\n" + '"x\ny",1\n' * 100 + "\nz\n")


@pytest.mark.parametrize("rest", ["3,c,no\n", '3,"c",no\n'])
def test_an_open_quote_swallows_no_row(load, chunking, rest):
    with pytest.raises(InputError, match=r"line 3 of .* quote"):
        load('id,a,label\n1,a,yes\n2,"b,yes\n' + rest)


def test_a_file_without_a_header(load):
    assert load(BODY, no_header=True).rows == ROWS
    recognised = load(BODY * 2 + "Köln,2,yes\n")
    assert (recognised.names, len(recognised.rows)) == (["c1", "c2", "c3"], 9)
    with pytest.raises(InputError, match=r"--no-header .* --header-rows 1"):
        load("1.5,2\n3.5,4\n")
    assert load("1.5,2\n3.5,4\n", skip_rows=0).names == ["1.5", "2"]


def test_a_category_called_total_is_data(load):
    assert load("kind,n\npartial,3\ntotal,4\n").rows == [("partial", 3), ("total", 4)]


@pytest.mark.parametrize("header", ["0,1,label", "2023,2024,label"])
def test_numbers_can_be_names(load, header):
    assert load(f"{header}\n5,3,x\n1,2,x\n").names == header.split(",")


def test_one_column(load):
    assert load("name\nAnn Lee\nJo Ng\n").rows == [("Ann Lee",), ("Jo Ng",)]
    assert load("x\n1,5\n2,5\n", decimal=",").rows == [(1.5,), (2.5,)]


words = st.text('ab ,;"\n|é', min_size=1, max_size=6).map(lambda text: f"x{text}y")


@given(st.lists(st.tuples(words, words), min_size=1, max_size=8), st.sampled_from(",;\t|"))
def test_what_python_writes_is_read_back(load, chunking, rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("one", "two"), *rows])
    settled = {"delimiter": delimiter, "quote": "double", "header_rows": 1}
    assert load(text.getvalue(), **settled).rows == rows


def test_limits(load, monkeypatch):
    names = [f"n{number}" for number in range(2_001)]
    with pytest.raises(InputError, match="2,001 columns"):
        load(",".join(names) + "\n")
    assert load(",".join(names[1:]) + "\n" + "1," * 1_999 + "1\n").rows == [(1,) * 2_000]
    monkeypatch.setattr(survey, "MAX_CELL_BYTES", 100)
    with pytest.raises(InputError, match=r"column 'b' .* limit"):
        load("a,b\n1," + "x" * 101)


@pytest.mark.parametrize(
    "option",
    [
        {"format": "pdf"},
        {"delimiter": '"'},
        {"quote": "`"},
        {"header_rows": 0},
        {"encoding": "hex"},
        {"skip_rows": -1},
        {"decimal": ";"},
    ],
)
def test_bad_options_name_their_flag(option):
    with pytest.raises(InputError, match="--" + next(iter(option)).replace("_", "-")):
        FileSettings.of(**option)


def test_names_of_data_files():
    assert all(map(is_data_file, ["a.CSV", "a.csv.gz", "a.num", "-"]))
    assert not any(map(is_data_file, ["a.db", "a", "sqlite:///a.csv"]))
    assert file_stem("x/orders.csv.gz") == "orders"


@pytest.mark.parametrize(
    "footer",
    ["Source: ONS, 2024\n", "\nNotes:\nIn euros.\n", "Total,24.75,\n,,\nSource: ONS,,\nNote: x,,"],
)
def test_footnotes_are_skipped_and_reported(load, footer):
    table = load(CLEAN + footer)
    assert table.rows == ROWS
    assert "footnote" in table.notes


def test_a_note_within_the_table_is_a_ragged_row(load):
    with pytest.raises(InputError, match=r"line 6 of .* has 1 field"):
        load(CLEAN + "Note: see below\n" + BODY)


@pytest.mark.parametrize("footer", ["Source: ONS, 2024", "Source: ONS, London, 2024"])
def test_a_footnote_may_have_commas(load, footer):
    assert load(f"x,y\n1,a\n2,b\n{footer}\n").rows == [(1, "a"), (2, "b")]


def test_a_name_that_is_not_utf_8(write, tmp_path):
    path = write(CLEAN, os.fsdecode(b"caf\xe9.csv"))
    assert import_files(tmp_path / "a.db", [path])[0].table == "café"


@pytest.mark.parametrize("full", [0, 1, 30])
def test_rows_that_omit_their_last_fields(load, chunking, full):
    text = "a,b,c\n" + "1,x,y\n" * full + "2,x\n" * 20 + "# a remark\n3\n"
    with pytest.raises(InputError, match="--format ragged"):
        load(text)
    rows = [(1, "x", "y")] * full + [(2, "x", None)] * 20 + [(3, None, None)]
    assert load(text, format="ragged").rows == rows


@pytest.mark.parametrize("mark", ",\t|")
def test_backslash_escapes(load, chunking, mark):
    text = 'n,text\n1,x\\,y\n2,\\N\n3,"c:\\\\\n4,a\\\n\\\nb\\nc\n5,z\n'.replace(",", mark)
    cells = [f"x{mark}y", None, '"c:\\', "a\n\nb\nc", "z"]
    assert load(text, quote="backslash").columns == {"n": [1, 2, 3, 4, 5], "text": cells}
