import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from diskcarm.model import by_class
from diskcarm.model.by_class import ByClass


@given(st.integers(0, 2**32), st.integers(1, 30), st.integers(1, 6))
def test_sparse_figures_agree_with_dense_ones(monkeypatch, seed, rules, classes):
    monkeypatch.setattr(by_class, "DENSE_CELLS", 10)
    random = np.random.default_rng(seed)
    dense = random.integers(-2, 3, (rules, classes)) * random.integers(0, 2, (rules, 1))
    some, labels = random.integers(0, rules, 8), random.integers(0, classes, 8)
    cut = int(random.integers(0, rules + 1))
    sparse = ByClass.stacked([ByClass.of(dense[:cut]), ByClass.of(dense[cut:])])
    assert np.array_equal(sparse.dense(), dense)
    assert np.array_equal(sparse.dense(some), dense[some])
    assert np.array_equal(sparse.at(some, labels), dense[some, labels])
    assert np.array_equal(sparse.totals(some), dense[some].sum(axis=0))
    assert np.array_equal(sparse.head(cut).dense(), dense[:cut])
    assert np.array_equal(np.vstack(list(sparse.running_totals())), dense.cumsum(axis=0))
    assert sparse.row(0) == {at: figure for at, figure in enumerate(dense[0]) if figure}
