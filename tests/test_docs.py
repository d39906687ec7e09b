"""Every sh, python and sql block of the README and the docs runs, in its page's order."""

import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
import textwrap
from contextlib import closing
from pathlib import Path

import pytest

from diskcarm import cli
from scripts import command_reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"
BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
FIGURE = re.compile(r"\d+(?:[,.]\d+)*%?")
SETS_UP = re.compile(r"\bscripts/|\bpipx? install\b|\bgit clone\b")
"""Marks a shell block that installs the project or runs its own scripts, which is skipped."""


def run_sh(code, names):
    if SETS_UP.search(code):
        return
    lines = [line for line in code.replace("\\\n", " ").splitlines() if line.strip()]
    if all(map(is_plain_call, lines)):  # spare each a new process
        for line in lines:
            assert cli.run(shlex.split(line, comments=True)[1:]) == 0, line
    else:
        subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True, timeout=200)


def is_plain_call(line):
    unquoted = re.sub(r"""'[^']*'|"[^"$`]*"| #.*""", "", line)
    return line.startswith("diskcarm ") and not re.search(r"""[|&;<>()$`*?~"']""", unquoted)


def run_python(code, names):
    exec(compile(code, "<example>", "exec"), names)


def run_sql(code, names):
    with closing(sqlite3.connect("shop.db")) as db:
        db.executescript(code)


def print_query(path, query):
    """As the sqlite3 shell does."""
    with closing(sqlite3.connect(path)) as db:
        for row in db.execute(query):
            print(*row, sep="|")


RUNNERS = {"sh": run_sh, "python": run_python, "sql": run_sql}


def examples(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(kind, textwrap.dedent(code)) for _, kind, code in blocks if kind in RUNNERS]


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def on_path(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


ON_THE_SHOP = [page for page in PAGES if examples(page) and page != TUTORIAL]


@pytest.mark.parametrize("page", ON_THE_SHOP, ids=lambda page: page.name)
def test_the_examples_run(page, shop, on_path):
    names = {"__name__": "__main__"}
    for kind, code in examples(page):
        print(code)
        RUNNERS[kind](code, names)


def test_the_tutorial_runs_and_quotes_what_is_printed(data, tmp_path, monkeypatch, on_path, capfd):
    """A text block has lines, in order, of what was printed since the last text block."""
    shutil.copy(data / "wild" / "bank.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    quoted = ""
    for _, kind, code in BLOCK.findall(TUTORIAL.read_text(encoding="utf-8")):
        if kind == "sql":
            print_query("bank.db", code)
        elif kind == "text":
            printed = capfd.readouterr().out
            remaining = iter(printed.splitlines())
            assert [line for line in code.splitlines() if line not in remaining] == [], printed
            quoted += code
        else:
            RUNNERS[kind](code, {})
    without_links = re.sub(r"\]\(.*?\)", "", prose(TUTORIAL))
    assert set(FIGURE.findall(without_links)) <= set(FIGURE.findall(quoted))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_command_reference_is_current():
    written = command_reference.PAGE.read_text(encoding="utf-8")
    assert written == command_reference.page(), "run: python scripts/command_reference.py"
