"""Rows that are exactly as far as the k-th share its place, so their order decides nothing."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.model_selection import LeaveOneOut

import knn_rs
from knn_rs import KNeighborsClassifier, KNeighborsRegressor, _search

#: The ways in which an estimator can come by the same Manhattan distances.
SOURCES = ["index", "function", "matrix", "graph"]


def answer(model: Any, source: str, X: Any, y: Any, queries: Any, method: str = "predict") -> Any:
    def given(rows: Any) -> Any:
        if rows is None or source in ("index", "function"):
            return rows
        matrix = cdist(rows, X, "cityblock")
        # Built from its entries, a graph keeps its distances of zero.
        places = np.indices(matrix.shape).reshape(2, -1)
        return matrix if source == "matrix" else csr_array((matrix.ravel(), places))

    metrics = {"index": "manhattan", "function": lambda a, b: np.abs(a - b).sum()}
    model = clone(model).set_params(metric=metrics.get(source, "precomputed"))
    return getattr(model.fit(given(X), y), method)(given(queries))


def falling(distances: Any) -> Any:
    return 1 / (1 + distances)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    ("params", "expected"),
    [
        # One row is nearer, and four share the other two places: (12 + 120 / 2) / 3.
        ({}, 24),
        ({"tied_rows": "first"}, (12 + 0 + 6) / 3),
        # The weights are 1/2 and 1/3: (12 / 2 + 60 / 3) / (1 / 2 + 2 / 3).
        ({"weights": falling}, 156 / 7),
        ({"weights": falling, "tied_rows": "first"}, 48 / 7),
        ({"weights": "distance"}, (12 + 60 / 2) / 2),
        # The tied rows share the weights 2 and 1 of the places that they hold.
        ({"weights": lambda d: np.tile([3, 2, 1], (len(d), 1))}, (3 * 12 + 3 * 30) / 6),
        ({"quantile": 0.5}, 12),
        ({"quantile": 0.5, "tied_rows": "first"}, 6),
    ],
)
def test_worked_averages(source: str, params: dict[str, Any], expected: float) -> None:
    X, y = [[2], [-2], [1], [2], [-2], [9]], [0, 6, 12, 54, 60, 1000]
    assert_allclose(answer(KNeighborsRegressor(3, **params), source, X, y, [[0]]), [expected])


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("copies", [1, 30])
@pytest.mark.parametrize(("tied_rows", "shares"), [("share", [0.25, 0.75]), ("first", [1, 0])])
def test_a_worked_vote(source: str, copies: int, tied_rows: str, shares: list[float]) -> None:
    X, y = np.ones((4 * copies, 1)), np.repeat(list("abbb"), copies)
    model = KNeighborsClassifier(1, tied_rows=tied_rows)
    assert_allclose(answer(model, source, X, y, [[0]], "predict_proba"), [shares])
    assert answer(model, source, X, y, [[0]]) == "ab"[np.argmax(shares)]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("weights", ["uniform", "distance", "gaussian", falling])
@pytest.mark.parametrize("values", [2, 6])
def test_shuffling_the_training_rows_changes_nothing(
    rng: Any, monkeypatch: Any, source: str, weights: Any, values: int
) -> None:
    monkeypatch.setattr(_search, "_BLOCK", 5000)
    X, y = rng.integers(0, values, (110, 2)), np.sort(rng.integers(0, 3, 110))
    order = rng.permutation(len(X))
    for model, method in (
        (KNeighborsClassifier(4, weights=weights), "predict"),
        (KNeighborsClassifier(4, weights=weights, ties="nearest"), "predict"),
        (KNeighborsClassifier(4, weights=weights, class_weights="balanced"), "predict_proba"),
        (KNeighborsRegressor(4, weights=weights), "predict"),
        (KNeighborsRegressor(4, weights=weights, quantile=0.5), "predict"),
    ):
        for queries in (X[:20] + 0.5, None):
            expected = answer(model, "index", X, y, queries, method)
            found = answer(model, source, X[order], y[order], queries, method)
            assert_allclose(found, expected[order] if queries is None else expected, rtol=1e-12)


@pytest.mark.parametrize("task", ["Classifier", "Regressor"])
def test_the_grid_follows_the_rule(rng: Any, task: str) -> None:
    X, y = rng.integers(0, 3, (300, 2)), np.sort(rng.integers(0, 3, 300))
    order, scores = rng.permutation(len(X)), {}
    for rule in ("share", "first"):
        grid = getattr(knn_rs, f"KNeighbors{task}CV")([3], cv=LeaveOneOut(), tied_rows=rule)
        plain = getattr(knn_rs, f"KNeighbors{task}")(3, tied_rows=rule).fit(X, y)
        assert_allclose(grid.fit(X, y).best_score_, plain.score(None, y))
        assert_array_equal(grid.predict(X), plain.predict(X))
        scores[rule] = grid.best_score_, grid.fit(X[order], y[order]).best_score_
    assert_allclose(*scores["share"])
    assert not np.isclose(*scores["first"])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_pickle_keeps_its_rule() -> None:
    X, y = [[1], [1]], [0, 10]
    old = pickle.loads((Path(__file__).parent / "pickles/0.1.0/regressor-f64.pickle").read_bytes())
    assert clone(old).set_params(n_neighbors=1).fit(X, y).predict([[0]]) == 0
    new = pickle.loads(pickle.dumps(KNeighborsRegressor(1).fit(X, y)))
    assert new.predict([[0]]) == 5


def test_an_unknown_rule_is_refused() -> None:
    with pytest.raises(ValueError, match="'tied_rows' parameter"):
        KNeighborsRegressor(1, tied_rows="last").fit([[0]], [0])
