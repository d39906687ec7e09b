"""Real `diskcarm` processes that start at once, forked from one that has loaded everything."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
PATIENCE = 120.0


class Forks:
    def __init__(self) -> None:
        self._logs, self._started = tempfile.TemporaryDirectory(), 0
        self._server = subprocess.Popen(
            [sys.executable, "-m", "scripts.forks"],
            cwd=ROOT,
            env={key: value for key, value in os.environ.items() if "DISKCARM" not in key},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def start(self, command: str, folder: Path = Path(), setup: str = "") -> "Process":
        """`setup` is Python that the new process runs first."""
        self._started += 1
        log = f"{self._logs.name}/{self._started}"
        place = str(folder.absolute())
        return Process(self, self.ask(command=command, folder=place, setup=setup, log=log), log)

    def run(self, command: str, folder: Path = Path(), setup: str = "") -> "Process":
        process = self.start(command, folder, setup)
        process.wait()
        return process

    def ask(self, **request: Any) -> Any:
        assert self._server.stdout
        print(json.dumps(request), file=self._server.stdin, flush=True)
        return json.loads(self._server.stdout.readline())

    def close(self) -> None:
        self._server.communicate()
        self._logs.cleanup()


@dataclass
class Process:
    forks: Forks
    pid: int
    log: str
    status: int | None = None

    def is_running(self) -> bool:
        if self.status is None:
            self.status = self.forks.ask(poll=self.pid)
        return self.status is None

    def send(self, signal: int) -> None:
        if self.status is None:  # until it is reaped, no other process can have its id
            os.kill(self.pid, signal)

    def wait(self) -> int | None:
        deadline = time.monotonic() + PATIENCE
        while self.is_running():
            if time.monotonic() > deadline:
                raise TimeoutError(self.errors)
            time.sleep(0.003)
        return self.status

    @property
    def errors(self) -> str:
        path = Path(self.log)
        return path.read_text() if path.exists() else ""


def _warm_up() -> None:
    import diskcarm
    import diskcarm.cli.fit
    from scripts.orders import write_csv

    with tempfile.TemporaryDirectory() as folder:
        file, db = Path(folder, "orders.csv"), Path(folder, "orders.db")
        write_csv(file, 1_000)
        diskcarm.fit(file, target="returned", store=db, max_length=3)
        diskcarm.predict(db, into="scores")


def _serve() -> None:
    children = set()
    for request in map(json.loads, sys.stdin):
        if "poll" in request:
            pid, status = os.waitpid(request["poll"], os.WNOHANG)
            children.discard(pid)
            answer = os.waitstatus_to_exitcode(status) if pid else None
        elif answer := os.fork():
            children.add(answer)
        else:
            _become(**request)
        print(json.dumps(answer), flush=True)
    for pid in children:
        os.kill(pid, 9)


def _become(command: str, folder: str, setup: str, log: str) -> None:
    from diskcarm.cli import main

    for stream, path in enumerate([os.devnull, os.devnull, log]):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), stream)
    os.chdir(folder)
    sys.argv = ["diskcarm", *command.split()]
    exec(setup, {})
    main()


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    _warm_up()
    _serve()
