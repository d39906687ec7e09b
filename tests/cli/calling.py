"""Calling the command, in this process or as its own."""

import json
import shlex
import sys
from typing import NamedTuple

import pytest

from diskcarm import cli

PROGRAM = [sys.executable, "-m", "diskcarm"]


class Answer(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def call(shop, capsys):
    """Run a command line in the shop's folder, and check its exit status."""

    def run(line, status=0):
        capsys.readouterr()
        answer = Answer(cli.run(shlex.split(line)), *capsys.readouterr())
        assert answer.status == status, answer.err
        return answer

    return run
