"""Rows with missing values are searched and filled as scikit-learn does it."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import impute
from sklearn.metrics.pairwise import nan_euclidean_distances

import knn_rs
from knn_rs import KNNImputer


def with_gaps(shares, rows=300, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, len(shares)))
    X[rng.random(X.shape) < shares] = np.nan
    return X


@pytest.mark.parametrize("weights", ["uniform", "distance", lambda d: np.exp(-d)])
@pytest.mark.parametrize("shares", [[0.05] * 6, [0.6] * 20, [0, 0.1, 0.9, 0.99, 1], [0.7] * 2])
def test_gaps_are_filled_as_in_scikit_learn(shares, weights):
    X, new = with_gaps(shares), with_gaps(np.minimum(shares, 0.8), seed=1)
    options = {"weights": weights, "add_indicator": True}
    ours, theirs = KNNImputer(**options).fit(X), impute.KNNImputer(**options).fit(X)
    ours = ours if callable(weights) else pickle.loads(pickle.dumps(ours))
    for rows in X, new:
        # scikit-learn's matrix product loses digits of the small distances that these weigh most.
        assert_allclose(ours.transform(rows), theirs.transform(rows), atol=1e-5)
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())


def test_the_parameters_are_scikit_learns():
    ours, theirs = (inspect.signature(it).parameters for it in (KNNImputer, impute.KNNImputer))
    assert [*ours] == [*theirs, "n_jobs"]
    assert all(
        ours[name].default is it.default or ours[name].default == it.default
        for name, it in theirs.items()
    )


@pytest.mark.parametrize("weights", ["uniform", lambda d: np.ones_like(d)])
def test_another_value_can_mark_the_gaps(weights):
    X = np.array([[1, -1, 10], [2, -1, -1], [4, -1, 20], [9, -1, 90]], np.float32)
    model = KNNImputer(missing_values=-1, n_neighbors=2, weights=weights, keep_empty_features=True)
    filled = model.fit_transform(X)
    assert filled.dtype == np.float32 and filled[1].tolist() == [2, 0, 15] and X[1, 2] == -1
    with pytest.raises(ValueError, match="NaN"):
        model.transform(X * np.nan)


def test_frames_keep_their_names_and_parameters_are_read_late():
    X = pd.DataFrame({"a": [1, 2, 4], "none": np.nan, "b": pd.array([10, None, 20], "Int64")})
    model = KNNImputer(n_neighbors=1, add_indicator=True).set_output(transform="pandas").fit(X)
    expected = {"a": 2, "b": 10, "missingindicator_none": 1, "missingindicator_b": 1}
    assert model.transform(X).iloc[1].to_dict() == expected
    assert model.set_params(n_neighbors=2).transform(X)["b"][1] == 15


def test_without_a_copy_the_rows_are_filled_in_place():
    X = np.array([[1, 10], [2, np.nan]])
    assert KNNImputer(copy=False).fit_transform(X) is X and X[1, 1] == 10


def test_the_first_of_equally_far_rows_are_taken_far_from_the_origin():
    X = np.array([[3, 5], [1, 7], [-1, 9], [0, np.nan]]) + [1e9, 0]
    assert KNNImputer(n_neighbors=1).fit_transform(X)[3, 1] == 7


def test_neighbours_under_nan_euclidean_come_from_our_tree():
    X, queries = with_gaps([0.4] * 4), with_gaps([0.4] * 4, 50, seed=1)
    model = pickle.loads(pickle.dumps(knn_rs.NearestNeighbors(metric="nan_euclidean").fit(X)))
    assert model.algorithm_ == "incomplete-tree"
    every = np.nan_to_num(nan_euclidean_distances(queries, X), nan=np.inf)
    distances, rows = model.kneighbors(queries)
    assert_array_equal(rows, every.argsort(kind="stable")[:, :5])
    assert_allclose(distances, np.sort(every)[:, :5], atol=1e-7)
    counts = [len(found) for found in model.radius_neighbors(queries, 0.5)[1]]
    assert_array_equal(counts, (every <= 0.5).sum(axis=1))


def test_tied_rows_share_a_prediction_under_nan_euclidean():
    X, y = [[1, np.nan], [1, 5], [1, 7], [4, 0]], [10, 20, 60, 0]
    model = knn_rs.KNeighborsRegressor(1, metric="nan_euclidean").fit(X, y)
    assert model.predict([[0, np.nan]]) == [30]
    assert model.predict(None)[0] == 40
