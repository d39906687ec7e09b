import shutil

import pytest


@pytest.fixture(scope="session")
def pypmml():
    if not shutil.which("java"):
        pytest.skip("needs Java")
    return pytest.importorskip("pypmml")
