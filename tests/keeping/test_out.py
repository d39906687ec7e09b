"""`--out` spares what is precious, writes what its name says, and is safe on a terminal."""

import json
import os
import pty
import re
import sys
import tty
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import diskcarm
from tests.keeping.conftest import ROWS, sql, write


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        ("predict moved.csv --store m.json --out m.json", "an input"),
        ("export m.json --format sql --out m.json", "an input"),
        ("export t.db --store m.json --out link.json", "an input"),
        ("report m.json --out m.json", "an input"),
        ("predict t.db --out t.csv", "a model's data"),
        ("export t.db --format sql --out t.csv", "a model's data"),
        ("predict t.db --store m.json --out moved.csv", "a model's data"),
        ("predict t.db --config c.toml --out ./c.toml", "--config"),
        ("report t.db --config c.toml --out c.toml", "--config"),
        ("predict t.db --out locked.txt", "read-only"),
        ("export t.db --out locked.txt", "read-only"),
        ("predict t.db --out p.xlsx", "cannot write a .xlsx"),
        ("export t.db --out m.parquet", "another kind of file"),
        ("predict t.db --out password=secret", "holds a password"),
        ("predict t.db --into postgresql://me:secret@host/db", "holds a password"),
        ("export t.db --create-view postgresql://me:secret@host/db", "holds a password"),
        ("predict t.db --out ~nobody-here/p.csv", "folder exists"),
        ("report t.db --out r.json", "another kind of file"),
    ],
)
def test_a_refused_file_stays_as_it_was(run, folder, call, complaint):
    run("export", "t.db", "--out", "m.json")
    Path("link.json").hardlink_to("m.json")
    write("moved.csv")
    write("t.csv", ROWS, "abcd")  # only the store knows this one
    Path("c.toml").write_text("wait = 1")
    Path("locked.txt").touch(0o444)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert complaint in run(*call.split(), status=2)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    "suffix", ["parquet", "json", "jsonl", "tsv", "csv.gz", "csv.bz2", "jsonl.xz", "psv.zst"]
)
def test_a_file_is_what_its_name_says(run, suffix):
    run("predict", "t.db", "--into", "expected", "--probabilities")
    for _ in range(2):
        run("predict", "t.db", "--out", f"p.{suffix}", "--probabilities")
    run("import", "t.db", f"p.{suffix}")
    assert sql("SELECT * FROM p") == sql("SELECT * FROM expected")
    starts = {"parquet": b"PAR1", "json": b"[", "jsonl": b"{", "tsv": b"case_id\t"}
    starts |= {"gz": b"\x1f\x8b", "bz2": b"BZh", "xz": b"\xfd7z", "zst": b"\x28\xb5"}
    assert Path(f"p.{suffix}").read_bytes().startswith(starts[suffix.split(".")[-1]])


def test_standard_output_is_added_to(capfd):
    os.write(1, b"before\n")
    diskcarm.export_model("t.db", out="/dev/stdout")
    assert capfd.readouterr().out.startswith("before\nSELECT")


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("nullif(id, 13)", [10, None]),
        ("id / 4.0", [2.5, 3.25]),
        ("iif(id = 10, id, '=é')", ["10", "=é"]),
        ("nullif('1.' || id, '1.13')", ["1.10", None]),
    ],
)
def test_parquet_keeps_keys(key, expected):
    for rows in 2, 0:
        query = f"SELECT {key} AS k, * FROM t LIMIT {rows}"
        diskcarm.predict("t.db", query=query, key="k", out="p.parquet")
        assert repr(pq.read_table("p.parquet")["case_id"].to_pylist()) == repr(expected[:rows])


@pytest.mark.parametrize(
    "call",
    ["predict --probabilities", "predict --json", "rules --csv", "export", "export --out {}"],
)
def test_a_terminal_gets_no_escape_code(run, monkeypatch, call):
    odd = "\x1b[2J\x9b1m\u202e"
    sql("CREATE TABLE odd (k TEXT PRIMARY KEY, colour, sold)")
    sql("INSERT INTO odd SELECT id || ?1, colour || ?1, colour || ?1 FROM t LIMIT 9", odd)
    diskcarm.fit("t.db", table="odd", target="sold")
    assert json.loads(run("predict", "t.db", "--name=odd", "--json"))[0]["case_id"] == f"10{odd}"
    assert odd in run("predict", "t.db", "--name=odd")
    screen, terminal = pty.openpty()
    tty.setraw(terminal)
    with os.fdopen(screen, "rb") as screen, os.fdopen(terminal, "w") as terminal:
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", terminal)
            run(*call.format(os.ttyname(terminal.fileno())).split(), "t.db", "--name=odd")
        print("END", file=terminal, flush=True)
        shown = b"".join(iter(screen.readline, b"END\n")).decode()
    assert "[2J" in shown
    assert not re.search("[\x1b\x9b\u202e]", shown)


def test_predictions_spare_the_file_that_their_model_was_loaded_from():
    diskcarm.export_model("t.db", out="m.json")
    with pytest.raises(diskcarm.InputError, match="would overwrite a model"):
        diskcarm.predict("t.csv", name=diskcarm.load("m.json"), out="m.json")
    assert diskcarm.load("m.json").name == "t"
