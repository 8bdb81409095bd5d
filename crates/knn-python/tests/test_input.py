"""Rows come in any form, and what cannot be searched gets a clear error."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import coo_matrix, csr_array

from knn_rs import (
    AutoKNNClassifier,
    KNeighborsClassifier,
    KNeighborsClassifierCV,
    KNeighborsRegressor,
    NearestNeighbors,
    RadiusNeighborsClassifier,
)


def unaligned(X):
    return np.frombuffer(b"\0" + X.astype(float).tobytes(), offset=1).reshape(X.shape)


FORMS = {
    "fortran": lambda X: np.asfortranarray(X, float),
    "fortran32": lambda X: np.asfortranarray(X, np.float32),
    "strided": lambda X: X.astype(float).repeat(2, axis=1)[:, ::2],
    "reversed": lambda X: X[::-1, ::-1].astype(float)[::-1, ::-1],
    "unaligned": unaligned,
    "list": np.ndarray.tolist,
    "tuples": lambda X: tuple(map(tuple, X)),
    "frame": lambda X: pd.DataFrame(X),
    "nullable": lambda X: pd.DataFrame(X).astype("Int64"),
    "csr": csr_array,
    "coo": coo_matrix,
} | {
    dtype: lambda X, dtype=dtype: X.astype(dtype)
    for dtype in ["u1", "i2", "u8", "f2", ">f4", ">f8", "longdouble", "object"]
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_rows_gives_the_same_answer(rng, form):
    X, queries = rng.integers(0, 99, (50, 3)), rng.integers(0, 99, (9, 3))
    expected = NearestNeighbors(p=1).fit(X.astype(float)).kneighbors(queries.astype(float))
    for training in (form(X), X.astype(np.float32)):
        assert_array_equal(NearestNeighbors(p=1).fit(training).kneighbors(form(queries)), expected)


def test_column_names_are_kept_and_checked():
    frame = pd.DataFrame({"width": [0.0, 9.0], "tall": [True, False], "height": [9, 0]})
    model = KNeighborsClassifier(1).fit(frame, pd.Series(["pole", "plank"], dtype="category"))
    assert model.feature_names_in_.tolist() == ["width", "tall", "height"]
    assert model.predict(frame).tolist() == ["pole", "plank"]
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[["height", "tall", "width"]].astype(float))
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        model.predict([[0, 1, 9]])


def test_changing_the_arrays_after_fitting_changes_nothing():
    X, y = np.array([[0.0], [1.0]]), np.array([10.0, 20.0])
    models = [KNeighborsRegressor(1, metric=metric).fit(X, y) for metric in ("l2", "nan_euclidean")]
    X[:], y[:] = X[::-1].copy(), 0
    assert [model.predict([[0]])[0] for model in models] == [10, 10]


@pytest.mark.parametrize(
    ("value", "message"),
    [(np.nan, "contains NaN: "), (-np.inf, "contains infinity: "), (1e308, "")],
)
def test_a_value_out_of_range_is_named_by_row_and_column(value, message):
    X = np.ones((900, 40)).cumsum(axis=0)
    model = NearestNeighbors(p=3).fit(X)
    X[700, 1] = value
    for call in (model.kneighbors, NearestNeighbors().fit):
        with pytest.raises(ValueError, match=f"{message}row 700, column 1"):
            call(X)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_jobs": 0}, "n_jobs"),
        ({"algorithm": "fast"}, "'algorithm' parameter"),
        ({"algorithm": "kd-tree", "metric": "jaccard"}, "cannot serve the metric jaccard"),
        ({"metric": "haversine"}, "2 columns"),
        ({"metric": "precomputed"}, "must be square"),
        ({"metric_params": {"w": [1, 2]}}, "2 columns"),
        ({"metric": lambda a, b: -1.0}, "row 0: a distance must be zero or more"),
        ({"weights": lambda d: -d}, "weight must be zero or more"),
        ({"weights": lambda d: d[:, :2]}, "a weight for each distance"),
        ({"weights": lambda d: 0 * d}, "zero weights"),
        ({"n_neighbors": 10**30}, "n_neighbors <= n_samples_fit"),
    ],
)
def test_bad_parameters_are_value_errors(data, params, message):
    X, y, queries = data
    with pytest.raises(ValueError, match=message):
        KNeighborsClassifier(**params).fit(X, y).predict(queries)


@pytest.mark.parametrize("radius", [-1, np.nan, [1, 2]])
@pytest.mark.parametrize("metric", ["l2", "nan_euclidean"])
def test_a_bad_radius_is_refused(metric, radius):
    with pytest.raises(ValueError, match="radius must be"):
        NearestNeighbors(metric=metric).fit([[0]]).radius_neighbors([[0]], radius)


def test_what_cannot_fit_in_memory_is_refused_at_once():
    with pytest.raises(ValueError, match="would be made dense"):
        NearestNeighbors(metric="chebyshev").fit(csr_array((100_000, 100_000)))
    X = np.arange(70_000.0)[:, None]
    with pytest.raises(MemoryError, match="too large"):
        NearestNeighbors().fit(X).kneighbors(X, 70_000)


@pytest.mark.parametrize("kind", [object, str])
def test_text_labels_give_the_sorted_classes_and_their_own_predictions(kind):
    labels = np.array(["pear", "Apple", "fig", "pear", "fig", "", "pear", "fig"] * 2, kind)
    X = np.arange(16.0)[:, None]
    model = KNeighborsClassifier(1).fit(X, labels)
    assert model.classes_.tolist() == ["", "Apple", "fig", "pear"]
    assert model.classes_.dtype == labels.dtype
    assert model.predict(X).tolist() == labels.tolist()


@pytest.mark.parametrize(
    "estimator",
    [KNeighborsClassifier, KNeighborsClassifierCV, RadiusNeighborsClassifier, AutoKNNClassifier],
)
@pytest.mark.parametrize(
    ("dtype", "classes"),
    [
        ("Int64", [2**60, 2**60 + 1]),
        ("int64[pyarrow]", [2**60, 2**60 + 1]),
        ("UInt8", [3, 200]),
        ("boolean", [False, True]),
    ],
)
def test_nullable_labels_keep_their_values_and_their_type(estimator, dtype, classes):
    X = np.repeat([[0.0], [10.0]], 40, axis=0) + np.linspace(0, 1, 80)[:, None]
    y = pd.Series(np.repeat(classes, 40), dtype=dtype)
    for labels in (y, y.astype("category")):
        found = estimator().fit(X, labels).predict([[0.2], [10.8]])
        assert found.tolist() == classes and found.dtype == y.dtype.numpy_dtype


def test_several_columns_of_nullable_labels_keep_their_values():
    y = pd.DataFrame({"a": [2**60, 2**60 + 1], "b": [5, 6]}, dtype="Int64")
    found = KNeighborsClassifier(1).fit([[0], [1]], y).predict([[0], [1]])
    assert found.tolist() == [[2**60, 5], [2**60 + 1, 6]]
