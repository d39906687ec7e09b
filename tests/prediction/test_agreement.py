"""Every way to predict gives the same answers, on dirty cells and at any block size."""

import csv
import io
import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import diskcarm
from diskcarm.export import rows as formats
from diskcarm.export.text import csv_cell
from diskcarm.sqlite.connect import quote
from diskcarm.values import as_category
from diskcarm.values.cells import Cells
from tests.export import cells, models
from tests.prediction.conftest import COLUMNS, select, shop_rows


def check_agreement(model, path, rows, block_rows):
    expected = [models.predict(model, row) for row in rows]
    assert [model.predict(row) for row in rows] == expected
    assert model.predict(path, block_rows=block_rows).tolist() == expected
    assert model.predict(rows, block_rows=block_rows).tolist() == expected
    assert [label for _, label in select(path, model.to_sql())] == expected

    shares = model.predict_proba(path, block_rows=block_rows)
    own = shares[np.arange(len(rows)), [model.classes.index(label) for label in expected]]
    assert np.allclose(shares.sum(axis=1), 1) and (own == shares.max(axis=1)).all()
    assert np.allclose([model.predict_proba(row) for row in rows], shares, rtol=0, atol=1e-12)

    found = diskcarm.predict(path, name=model, probabilities=True, block_rows=block_rows).columns
    assert found["predicted"].tolist() == expected
    assert np.array_equal(found["probability"], own)
    assert np.array_equal(np.transpose(list(found.values())[6:]), shares)
    assert found["rule_id"].tolist() == [model.explain(row).rule_id for row in rows]
    return expected


@pytest.mark.parametrize("algorithm", models.ALGORITHMS)
@pytest.mark.parametrize(("seed", "block_rows"), [(0, 7), (1, 63), (5, 64), (3, 65), (4, None)])
def test_random_models_on_dirty_cells(make_db, algorithm, seed, block_rows):
    plain = models.random_model(seed, algorithm, models.awkward_conditions(), 60, (3, 7.5, "c"))
    rows = models.awkward_rows(seed, 200)
    path = make_db(", ".join(map(quote, models.COLUMNS)), rows)
    rows = [dict(zip(models.COLUMNS, row, strict=True)) for row in rows]
    assert len(set(check_agreement(diskcarm.FittedModel.of(plain), path, rows, block_rows))) > 1


@pytest.mark.parametrize("algorithm", models.ALGORITHMS)
def test_a_model_of_stored_values_reads_their_other_spellings(make_db, algorithm):
    rows = [(n % 50 * 30.5, f"2024-01-{n % 28 + 1:02}", ["red", "blue"][n % 2]) for n in range(400)]
    rows = [(*row, (row[0] > 1000) + (row[1] > "2024-01-14") + (row[2] == "red")) for row in rows]
    path = make_db("price, day, colour, y", rows)
    model = diskcarm.fit(path, target="y", algorithm=algorithm)
    assert model.inputs == ("colour", "day", "price")
    with closing(sqlite3.connect(path)) as db:
        clean = db.execute(model.to_sql()).fetchall()
        db.execute(
            "UPDATE cases SET price = printf('£%,d.%d', price, price * 10 % 10),"
            " day = substr(day, 9) || ' Jan 2024', colour = upper(colour) || ' '"
        )
        assert db.execute(model.to_sql()).fetchall() == clean
        db.commit()
    assert model.predict(path).tolist() == [label for _, label in clean]


@pytest.mark.parametrize("algorithm", models.ALGORITHMS)
def test_stored_models_repeat_their_training_errors(make_db, algorithm):
    rows = [dict(zip(["id", "size", "colour", "sold"], r, strict=True)) for r in shop_rows(400)]
    path = make_db(COLUMNS, [list(row.values()) for row in rows])
    diskcarm.fit(path, target="sold", algorithm=algorithm)
    model = diskcarm.load(path)
    predicted = check_agreement(model, path, rows, 100)
    errors = sum(label != row["sold"] for label, row in zip(predicted, rows, strict=True))
    assert errors == model.training_errors < 100


def test_threads_keep_source_order(make_db):
    path = make_db("x0, x1", [(n % 3 == 0, n % 7 == 0) for n in range(45_000)])
    model = diskcarm.FittedModel.of(models.build(models.thresholds(2), [[0, 2], []], [1, 0], "ab"))
    found = diskcarm.predict(path, name=model, threads=2, block_rows=1_000).columns
    assert np.array_equal(found["case_id"], np.arange(1, 45_001))
    assert np.array_equal(found["predicted"] == "b", np.arange(45_000) % 21 == 0)
    assert np.array_equal(model.predict(path, threads=2, block_rows=1_000), found["predicted"])


def test_awkward_cells_read_back_from_csv_and_json():
    column = [*cells.CELLS, "=1+1", "@x", "-2+3", " =x", "a;b", 2.0, 1e21]
    blocks = [[Cells.of(part), Cells.of(range(len(part)))] for part in (column[:5], column[5:])]
    plain = [as_category(cell) if isinstance(cell, bytes) else cell for cell in column]

    objects = json.loads(b"".join(formats.as_json(['"', "n"], blocks)))
    assert [(type(row['"']), row['"']) for row in objects] == [(type(it), it) for it in plain]

    text = b"".join(formats.as_csv(["=name", "n"], blocks)).decode()
    header, *lines = csv.reader(io.StringIO(text, newline=""))
    assert header == ["'=name", "n"]
    for (written, _), cell in zip(lines, plain, strict=True):
        if isinstance(cell, int | float):
            assert type(cell)(written) == cell
        else:
            assert written == csv_cell(cell or "")
