import pytest

import diskcarm
from diskcarm.cli import run
from tests.cluster.comparing import learnt


@pytest.mark.parametrize("pattern", ["shards/*.db", "shards/*.parquet"])
def test_files_give_the_model_of_the_one_table(folder, pattern):
    assert learnt(pattern) == learnt("whole.db")


@pytest.mark.parametrize("pattern", ["shards/*.db", "shards/*.parquet"])
def test_the_model_is_stored_under_the_shared_name(folder, pattern):
    before = {path: path.read_bytes() for path in folder.glob("shards/*")}
    model = diskcarm.fit(pattern, target="outcome")
    assert (model.name, model.store.name) == ("orders", "orders.db")
    assert diskcarm.evaluate(pattern).cases == model.cases
    assert diskcarm.predict(pattern).rows == model.cases
    assert {path: path.read_bytes() for path in folder.glob("shards/*")} == before


def test_the_store_does_not_become_a_shard(folder, monkeypatch):
    monkeypatch.chdir("shards")
    assert run(["fit", "*.db", "--target", "outcome", "--quiet"]) == 0
    second = diskcarm.fit("*.db", target="outcome")
    assert (second.store.name, second.version, second.cases) == ("orders.sqlite", 2, 3000)
