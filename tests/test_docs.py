"""Every sh, python and sql block of the README and the docs runs, in its page's order."""

import os
import re
import shlex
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
BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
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


RUNNERS = {"sh": run_sh, "python": run_python, "sql": run_sql}


def examples(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(kind, textwrap.dedent(code)) for _, kind, code in blocks if kind in RUNNERS]


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, shop, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {"__name__": "__main__"}
    for kind, code in examples(page):
        print(code)
        RUNNERS[kind](code, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)[^)]*\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_command_reference_is_current():
    written = command_reference.PAGE.read_text(encoding="utf-8")
    assert written == command_reference.page(), "run: python scripts/command_reference.py"
