"""The answers are right where scikit-learn's are not, or are left open."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from knn_rs import (
    KNeighborsClassifier,
    KNeighborsRegressor,
    KNeighborsRegressorCV,
    NearestNeighbors,
)

ALGORITHMS = ["auto", "brute", "kd_tree", "ball_tree", "linear", "classic-kd-tree", "vp-tree"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_rows_far_from_the_origin_keep_their_order(algorithm):
    X = np.float32([[16387], [16385], [16386]]).repeat(64, axis=1)
    model = NearestNeighbors(n_neighbors=3, algorithm=algorithm).fit(X)
    distances, rows = model.kneighbors(np.full((500, 64), 16384, np.float32))
    assert (distances == [8, 16, 24]).all() and (rows == [1, 2, 0]).all()


@pytest.mark.parametrize("algorithm", [*ALGORITHMS, "precomputed"])
def test_the_lower_row_wins_a_tie_and_a_row_is_left_out_by_its_number(algorithm):
    X = np.array([[7], [7], [7], [7], [9]])
    if algorithm == "precomputed":
        model = NearestNeighbors(metric=algorithm).fit(cdist(X, X))
    else:
        model = NearestNeighbors(algorithm=algorithm).fit(X)
    assert model.kneighbors(None, 2)[1].tolist() == [[1, 2], [0, 2], [0, 1], [0, 1], [0, 1]]


def test_a_wider_query_is_not_rounded_to_the_training_rows():
    model = NearestNeighbors(n_neighbors=1).fit(np.float32([[0], [1]]))
    assert_array_equal(model.kneighbors([[0.5 + 2**-40]]), ([[0.5 - 2**-40]], [[1]]))
    model = NearestNeighbors(n_neighbors=1, metric="cosine").fit(np.float32([[1, 0], [0, 1]]))
    assert_array_equal(model.kneighbors([[0, 1e-200], [0, 1e200]]), ([[0], [0]], [[1], [1]]))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_each_softmax_row_is_its_own_nearest(softmax, metric):
    model = NearestNeighbors(metric=metric).fit(softmax)
    for queries in (softmax, softmax.astype(float)):
        assert_array_equal(model.kneighbors(queries, 1)[1].ravel(), np.arange(5000))


def test_the_grid_tells_softmax_rows_apart(softmax):
    X, y = np.r_[softmax, softmax], np.tile(np.arange(5000.0), 2)
    halves = [(np.arange(5000), np.arange(5000, 10_000))]
    model = KNeighborsRegressorCV([1], metric=["euclidean", "manhattan"], cv=halves).fit(X, y)
    assert model.cv_results_["mean_test_score"].tolist() == [1, 1]
    assert_array_equal(model.predict(X), y)


@pytest.mark.parametrize("metric", ["cityblock", "sqeuclidean", "nan_euclidean"])
def test_each_query_may_have_its_own_radius(rng, metric):
    X, queries = rng.integers(0, 30, (3000, 2)), rng.integers(0, 30, (900, 2))
    model, radii = NearestNeighbors(metric=metric).fit(np.float32(X)), rng.integers(0, 5, 900)
    graph = model.radius_neighbors_graph(np.float32(queries), radii)
    assert_array_equal(
        graph.toarray(), cdist(queries, X, metric.removeprefix("nan_")) <= radii[:, None]
    )
    with pytest.raises(ValueError, match="radius must be zero or more"):
        model.radius_neighbors(queries[:2], [1, -1])


@pytest.mark.parametrize("n_jobs", [None, 1, -2, 1000])
def test_a_batch_of_many_blocks_is_the_brute_force_answer(rng, n_jobs):
    for metric, width, count in (("euclidean", 3, 600), ("hamming", 120, 20)):
        X, queries = rng.integers(0, 9, (9000, width)), rng.integers(0, 9, (count, width))
        rows = NearestNeighbors(metric=metric, n_jobs=n_jobs).fit(X).kneighbors(queries)[1]
        assert_array_equal(rows, cdist(queries, X, metric).argsort(kind="stable")[:, :5])


@pytest.mark.parametrize(("ties", "winner"), [("lowest", "ant"), ("nearest", "yak")])
def test_the_tie_rule_picks_the_class(ties, winner):
    model = KNeighborsClassifier(2, ties=ties).fit([[1], [9]], ["yak", "ant"])
    assert model.predict([[0]]).tolist() == [winner]


def test_predict_is_the_first_largest_probability(rng):
    model = KNeighborsClassifier(4).fit(rng.integers(0, 5, (200, 2)), rng.integers(0, 4, 200))
    assert_array_equal(model.predict(None), model.predict_proba(None).argmax(axis=1))


def test_class_weights_go_by_label_in_every_column():
    X, y = [[0], [1], [2]], np.array([["b", "c"], ["b", "a"], ["c", "a"]])
    shares = KNeighborsClassifier(3, class_weights={"c": 6}).fit(X, y).predict_proba([[0]])
    assert_allclose(shares, [[[0.25, 0.75]], [[0.25, 0.75]]])
    shares = KNeighborsClassifier(3, class_weights="balanced").fit(X, y).predict_proba([[0]])
    assert_allclose(shares, 0.5)
    with pytest.raises(ValueError, match=r"\['z'\], which are not classes"):
        KNeighborsClassifier(class_weights={"z": 1}).fit(X, y)


def test_kernels_and_quantiles():
    X, y = [[1], [3], [4]], [10, 50, 900]
    # The width is 4, so the weights are 3/4 and 1/4.
    assert KNeighborsRegressor(2, weights="triangular").fit(X, y).predict([[0]]) == 20
    assert KNeighborsRegressor(3, quantile=0.5).fit(X, y).predict([[0]]) == 50
    with pytest.raises(ValueError, match="neighbor k \\+ 1"):
        KNeighborsRegressor(2, weights="triangular").fit(X, y).predict(None)
