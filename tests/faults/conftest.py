from contextlib import closing

import pytest

from scripts.forks import Forks


@pytest.fixture(scope="session")
def forks():
    with closing(Forks()) as started:
        yield started
