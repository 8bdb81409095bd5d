"""Sparse rows stay sparse, and give the answers of the same rows in dense form."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import neighbors
from sklearn.base import clone

import knn_rs

METRICS = ["cosine", "euclidean", "sqeuclidean", "manhattan", "jaccard"]
X = sparse.csr_array(sparse.random(300, 40, density=0.2, random_state=0))
X.data -= 0.3
Y = np.arange(300) % 3


def widened(rows, columns=2**31):
    """The same rows, spread over more columns than any dense row could have."""
    indices = rows.indices.astype(np.int64) * (columns // rows.shape[1])
    return sparse.csr_array((rows.data, indices, rows.indptr), shape=(rows.shape[0], columns))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("algorithm", ["auto", "kd_tree", "linear"])
def test_distances_are_those_of_dense_rows_whichever_side_is_sparse(metric, algorithm):
    model = knn_rs.NearestNeighbors(metric=metric, algorithm=algorithm)
    dense = clone(model).fit(X[50:].toarray())
    expected = dense.kneighbors(X[:50].toarray())[0]
    model.fit(X[50:])
    assert model.algorithm_ == ("sparse-scan" if algorithm == "linear" else "inverted")
    for fitted, queries in [(model, X[:50]), (model, X[:50].toarray()), (dense, X[:50])]:
        assert_allclose(fitted.kneighbors(queries)[0], expected, rtol=1e-13)
    assert_allclose(model.kneighbors()[0], dense.kneighbors()[0], rtol=1e-13)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "bsr"])
@pytest.mark.parametrize("dtype", [np.float32, np.int64, bool])
def test_every_format_and_type_agrees_with_scikit_learn(form, dtype):
    rows = sparse.csr_matrix((X * 9).astype(dtype)).asformat(form)
    found = knn_rs.NearestNeighbors(metric="manhattan").fit(rows).kneighbors(rows)[0]
    exact = rows.toarray().astype(float)
    expected = neighbors.NearestNeighbors(metric="manhattan").fit(exact).kneighbors(exact)[0]
    assert_allclose(found, expected, rtol=1e-6)


@pytest.mark.parametrize(
    "model",
    [
        knn_rs.KNeighborsClassifier(metric="cosine"),
        knn_rs.KNeighborsRegressor(weights="distance"),
        knn_rs.KNeighborsRegressor(weights=np.reciprocal),
        knn_rs.RadiusNeighborsClassifier(radius=2.0),
        knn_rs.RadiusNeighborsRegressor(radius=2.0),
        knn_rs.KNeighborsClassifierCV(metric=["cosine", "jaccard"]),
        knn_rs.KNeighborsRegressorCV(),
        knn_rs.AutoKNNClassifier(),
        knn_rs.AutoKNNRegressor(),
    ],
)
def test_estimators_take_two_billion_columns_and_pickle(model):
    wide = pickle.loads(pickle.dumps(clone(model).fit(widened(X[40:]), Y[40:])))
    assert_allclose(wide.predict(widened(X[:40])), model.fit(X[40:], Y[40:]).predict(X[:40]))


def test_unsorted_and_repeated_columns_and_stored_zeros_mean_what_they_do_in_scipy():
    messy = sparse.csr_array(([2.0, 1.0, 3.0, 0.0, 4.0], [3, 0, 3, 1, 2], [0, 4, 4, 5]), (3, 4))
    before = messy.indices.copy()
    for metric in METRICS:
        model = knn_rs.NearestNeighbors(n_neighbors=3, metric=metric)
        found = model.fit(messy).kneighbors(messy)
        assert_allclose(found, model.fit(messy.toarray()).kneighbors(messy.toarray()))
    assert_array_equal(messy.indices, before)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_double_queries_of_a_single_index_keep_their_range(metric):
    rows = X.astype(np.float32)
    model = knn_rs.NearestNeighbors(metric=metric)
    queries = X[:9] * (1e100 if metric == "cosine" else 1)
    expected = model.fit(rows.toarray()).kneighbors(queries.toarray())
    assert_allclose(model.fit(rows).kneighbors(queries), expected, rtol=1e-5, atol=1e-12)


def test_a_bad_entry_is_named():
    rows = X.copy()
    rows.data[rows.indptr[7]] = np.nan
    with pytest.raises(ValueError, match=r"NaN: row 7, column \d+"):
        knn_rs.NearestNeighbors().fit(rows)
    rows = X.copy()
    rows.indices[rows.indptr[7]] = -1
    with pytest.raises(ValueError, match="row 7: there is no column -1"):
        knn_rs.NearestNeighbors().fit(X).kneighbors(rows)


def test_other_metrics_take_sparse_rows_while_they_are_small():
    model = knn_rs.NearestNeighbors(metric="chebyshev")
    assert_array_equal(model.fit(X).kneighbors(), clone(model).fit(X.toarray()).kneighbors())
    with pytest.raises(ValueError, match="Rows stay sparse under the metrics cosine"):
        model.fit(widened(X))


def test_a_pickle_is_no_larger_than_the_rows_need():
    size = X.data.nbytes + 4 * (X.nnz + X.shape[0])
    assert len(pickle.dumps(knn_rs.NearestNeighbors(metric="cosine").fit(X))) < 1.2 * size
