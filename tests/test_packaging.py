"""The wheel is complete: it runs with nothing from the checkout."""

import json
import os
import subprocess
import sys
import zipfile
from importlib.metadata import distributions
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

import diskcarm
from tests.shop import ROWS

ROOT = Path(__file__).parents[1]


def test_a_wheel_fits_and_reports_outside_the_checkout(shop):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(shop), versions=["standard"])
    site = shop / "site"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    (installed,) = distributions(path=[str(site)])
    (script,) = installed.entry_points
    assert (script.name, installed.version) == ("diskcarm", diskcarm.__version__)
    assert [path.name for path in site.iterdir() if "-" not in path.name] == ["diskcarm"]
    assert (site / "diskcarm" / "py.typed").exists()
    program = (
        f"import {script.module} as cli; assert cli.__file__.startswith({str(site)!r}); "
        f"cli.{script.attr}()"
    )

    def run(*arguments):
        command = [sys.executable, "-c", program, *arguments]
        environment = os.environ | {"PYTHONPATH": str(site)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    fitted = run("fit", "shop.db", "--target", "returned", "--store", "new.db", "--json")
    assert json.loads(fitted.stdout)["cases"] == ROWS
    assert fitted.stderr.count("compiling") == 1
    run("report", "new.db", "--out", "page.html")
    assert "delivery_days" in (shop / "page.html").read_text(encoding="utf-8")
