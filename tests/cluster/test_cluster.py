"""On real worker processes, which listen on loopback only."""

import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

import diskcarm
from diskcarm import DiskcarmError, InputError
from diskcarm.engine.scratch import PREFIX
from diskcarm.limits import MAX_CLASSES
from tests.cluster.comparing import learnt

distributed = pytest.importorskip("distributed")
from diskcarm.engine.dask import client as cluster  # noqa: E402

pytestmark = pytest.mark.xdist_group("cluster")


def local_cluster(workers, **more):
    quiet = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    return distributed.LocalCluster(
        n_workers=workers, threads_per_worker=2, host="127.0.0.1", **quiet, **more
    )


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        local_cluster(2, local_directory=tmp_path_factory.mktemp("workers")) as workers,
        distributed.Client(workers, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def address(client):
    client.wait_for_workers(2, timeout=60)
    yield client.scheduler.address
    assert eventually(lambda: not open_scratch(client))


def eventually(test):
    for _ in range(600):
        if test():
            return True
        time.sleep(0.05)
    return False


def open_scratch(client):
    """The workers' scratch files, which have no name but in /proc."""
    files = []
    for pid in client.run(os.getpid, on_error="ignore").values():
        with suppress(OSError):
            files += [str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir()]
    return [file for file in files if PREFIX in file]


@pytest.fixture
def kill_during(client, monkeypatch):
    """Arrange that a worker dies just as it has been sent the first pass of some kind."""

    def arrange(kind, and_then=lambda: None):
        pids, killed, submit = client.run(os.getpid), [], cluster.Cluster._submit

        def deadly(self, pickled, shards):
            sent = submit(self, pickled, shards)
            if kind.encode() in pickled and not killed:
                killed.append(shards[0].worker.address)
                os.kill(pids[killed[0]], signal.SIGKILL)
                and_then()
            return sent

        monkeypatch.setattr(cluster.Cluster, "_submit", deadly)
        return killed

    return arrange


@pytest.mark.parametrize(
    ("pattern", "options"),
    [
        ("shards/*.db", {}),
        ("shards/*.parquet", {"builder": "m1", "max_length": 2}),
        ("shards/*.parquet", {"algorithm": "cmar"}),
        ("shards/*.db", {"algorithm": "scorecard", "max_rules": 4}),
        ("shards/*.parquet", {"max_rules": 5}),
    ],
    ids=["m2", "m1", "cmar", "scorecard", "short"],
)
def test_the_model_is_that_of_one_machine(folder, address, pattern, options):
    assert learnt(pattern, scheduler=address, **options) == learnt("whole.db", **options)


@pytest.mark.parametrize("source", ["shards/orders-02.parquet", "shards/*.parquet"])
def test_the_same_rows_are_held_out(folder, address, source):
    assert learnt(source, scheduler=address, holdout=0.3) == learnt(source, holdout=0.3)


def test_folds_survive_a_killed_worker(folder, address, kill_during, caplog):
    options = {"target": "outcome", "folds": 3, "algorithm": "cmar", "block_rows": 200}
    killed = kill_during("_Test")
    found = diskcarm.evaluate("shards/*.parquet", scheduler=address, **options)
    assert f"lost the worker {killed[0]}" in caplog.text
    assert found.to_dict() == diskcarm.evaluate("whole.db", **options).to_dict()


@pytest.mark.parametrize(("kind", "options"), [("Scan", {}), ("_LookAhead", {"builder": "m1"})])
def test_a_model_survives_a_killed_worker(folder, address, kill_during, kind, options):
    killed = kill_during(kind)
    assert learnt("shards/*.db", scheduler=address, **options) == learnt("whole.db", **options)
    assert killed


def test_rows_that_changed_are_not_replayed(folder, address, kill_during):
    def change():
        with closing(sqlite3.connect("whole.db")) as db, db:
            db.execute("UPDATE orders SET price = -1 WHERE id = 7")

    kill_during("_Encode", change)
    with pytest.raises(DiskcarmError, match="has changed since it was first read"):
        learnt("whole.db", scheduler=address)


def test_a_workers_error_arrives_as_itself(folder, address):
    with pytest.raises(InputError, match=f"over {MAX_CLASSES:,} different values"):
        diskcarm.fit("whole.db", target="price", scheduler=address)
    with pytest.raises(DiskcarmError, match="cannot keep scratch data in '/no/such/folder'"):
        learnt("whole.db", scheduler=address, scratch="/no/such/folder")


@pytest.mark.skipif(sys.platform != "linux", reason="looks in /proc")
def test_scratch_is_on_the_workers_and_goes_when_the_client_dies(folder, client, address):
    program = (
        "import sys, diskcarm, diskcarm.api.learning_job as api\n"
        "api.check_learnable = lambda *_: input('scanned\\n')\n"
        "diskcarm.fit('shards/*.db', target='outcome', scheduler=sys.argv[1])"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, address], **pipes) as process:
        try:
            assert process.stdout.readline() == b"scanned\n"
            files = open_scratch(client)
        finally:
            process.kill()
    assert 2 <= len(files) <= 2 * cluster.SHARDS_PER_WORKER
    assert len({Path(file).parent for file in files}) == 2
    assert eventually(lambda: not open_scratch(client))


def test_a_frame_is_refused():
    with pytest.raises(InputError, match="cannot read the data frame"):
        diskcarm.fit({"a": [1, 2], "b": [1, 2]}, target="b", scheduler="tcp://127.0.0.1:1")


def test_no_scheduler(folder, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(DiskcarmError, match="no Dask scheduler answers"):
            learnt("whole.db", scheduler=f"tcp://127.0.0.1:{unheard.getsockname()[1]}")
    with pytest.raises(InputError, match="no Dask scheduler answers"):
        learnt("whole.db", scheduler="nonsense://")


def test_no_workers(folder):
    with local_cluster(0) as empty, pytest.raises(DiskcarmError, match="has had no worker"):
        learnt("whole.db", scheduler=empty.scheduler_address, wait=0.1)


def test_no_dask(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "diskcarm.engine.dask.client")
    with pytest.raises(InputError, match=r"pip install 'diskcarm\[dask\]'"):
        learnt("whole.db", scheduler="tcp://127.0.0.1:1")
