"""The answers are scikit-learn's wherever its own are right."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn import config_context, get_config, neighbors
from sklearn.pipeline import make_pipeline

import knn_rs

COVARIANCE = np.eye(4) + 0.5
METRICS = [
    *({"metric": name} for name in ["l1", "chebyshev", "cosine", "canberra"]),
    *({"metric": name} for name in ["correlation", "sqeuclidean", "nan_euclidean"]),
    *({"p": p} for p in [2, 3.5, np.inf, 0.5]),
    {"p": 3, "metric_params": {"w": np.array([1, 0, 2, 0.5])}},
    {"metric": "seuclidean", "metric_params": {"V": np.array([1, 4, 2, 0.5])}},
    {"metric": "mahalanobis", "metric_params": {"VI": COVARIANCE}},
    {"metric": "mahalanobis", "metric_params": {"VI": np.diag([1.0, 1, 1, 0])}},
    {"metric": lambda a, b, power: np.abs(a - b).sum() ** power, "metric_params": {"power": 2}},
]


def assert_alike(ours, theirs, **tolerances):
    """`assert_allclose` with `strict=True`, which NumPy 1.26 lacks."""
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    assert_allclose(ours, theirs, **tolerances)


def both(name, X, y=None, **params):
    ours = getattr(knn_rs, name)(**params)
    return ours.fit(X, y), getattr(neighbors, name)(algorithm="brute", **params).fit(X, y)


@pytest.mark.filterwarnings("ignore:Mind that")
@pytest.mark.parametrize("params", METRICS, ids=lambda params: str(params)[:40])
def test_neighbours_agree_under_each_metric(data, params):
    X, _, queries = data
    ours, theirs = both("NearestNeighbors", X[:60], **params)
    assert ours.effective_metric_ == theirs.effective_metric_
    for asked in (queries, None):
        (distances, rows), expected = ours.kneighbors(asked), theirs.kneighbors(asked)
        assert_allclose(distances, expected[0], atol=1e-12)
        assert_array_equal(rows, expected[1], strict=True)
        radius = 0.999 * np.median(distances)
        found = ours.radius_neighbors(asked, radius, return_distance=False)
        expected = theirs.radius_neighbors(asked, radius, sort_results=True)[1]
        assert [*map(list, found)] == [*map(list, expected)]


@pytest.mark.parametrize("width", [2, 40])
def test_unsorted_neighbours_are_the_same_ones(rng, width):
    X, radius = rng.random((3000, width)), 0.42 * width**0.5
    ours, theirs = both("NearestNeighbors", X)
    found = ours.radius_neighbors(X[:60], radius, sort_results=False)
    expected = theirs.radius_neighbors(X[:60], radius)
    for distances, rows, their_distances, their_rows in zip(*found, *expected, strict=True):
        assert_array_equal(np.sort(rows), np.sort(their_rows))
        assert_allclose(distances[rows.argsort()], their_distances[their_rows.argsort()], atol=1e-6)
    assert all((np.diff(distances) >= 0).all() for distances in ours.radius_neighbors(X[:60], 9)[0])


@pytest.mark.parametrize("metric", ["braycurtis", "hamming", "jaccard"])
def test_distances_between_counts_agree(rng, metric):
    models = both("NearestNeighbors", rng.integers(0, 4, (60, 9)), metric=metric)
    assert_allclose(*(model.kneighbors()[0] for model in models))


def test_haversine_takes_and_gives_radians():
    model = knn_rs.NearestNeighbors(metric="haversine").fit(np.radians([[80, 10], [77, 0]]))
    assert_allclose(model.kneighbors(np.radians([[80, 0]]), 2)[0], [[0.030270, 0.052360]], 1e-4)


@pytest.mark.parametrize("weights", ["uniform", "distance", None, lambda d: 1 / (1 + d)])
@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize(("kind", "reach"), [("K", {"n_neighbors": 4}), ("Radius", {"radius": 3})])
def test_predictions_agree(data, kind, reach, columns, weights):
    X, y, queries = data
    y = y if columns == 1 else np.c_[y, 2 * (X[:, 1] > 0)]
    labels = np.array(["yak", "ant", "gnu"])[y]
    for asked in (np.r_[queries, X[:3]], None):
        ours, theirs = both(f"{kind}NeighborsClassifier", X, labels, weights=weights, **reach)
        assert_array_equal(ours.predict(asked), theirs.predict(asked), strict=True)
        assert_allclose(*(np.hstack(m.predict_proba(asked)) for m in (ours, theirs)), atol=1e-6)
        ours, theirs = both(f"{kind}NeighborsRegressor", X, y * 1.5, weights=weights, **reach)
        assert_alike(ours.predict(asked), theirs.predict(asked), atol=1e-6)


@pytest.mark.parametrize("mode", ["connectivity", "distance"])
def test_graphs_agree(data, mode):
    X, _, queries = data
    for graph in (
        lambda module: module.NearestNeighbors().fit(X).kneighbors_graph(mode=mode),
        lambda module: module.NearestNeighbors().fit(X).radius_neighbors_graph(queries, mode=mode),
        lambda module: module.KNeighborsTransformer(mode=mode).fit_transform(X),
    ):
        ours, theirs = graph(knn_rs), graph(neighbors)
        assert (type(ours), ours.nnz) == (type(theirs), theirs.nnz)
        assert_alike(ours.toarray(), theirs.toarray())
        if "sparse_interface" in get_config():
            with config_context(sparse_interface="sparray"):
                assert isinstance(graph(knn_rs), csr_array)


def test_precomputed_distances_and_graphs_give_the_direct_answer(data):
    X, y, queries = data
    direct = knn_rs.KNeighborsRegressor(weights="gaussian").fit(X, y)
    given = knn_rs.KNeighborsRegressor(weights="gaussian", metric="precomputed")
    given.fit(cdist(X, X), y)
    assert_allclose(given.predict(cdist(queries, X)), direct.predict(queries))
    assert_allclose(given.predict(None), direct.predict(None))
    pipeline = make_pipeline(knn_rs.KNeighborsTransformer(n_neighbors=6), given).fit(X, y)
    assert_allclose(pipeline.predict(queries), direct.predict(queries))
    assert_allclose(given.predict(None), direct.predict(None))
    with pytest.raises(ValueError, match="some samples have only 7"):
        pipeline.set_params(kneighborsregressor__n_neighbors=7).predict(queries)


def test_too_few_rows_fit_and_then_refuse_to_predict():
    model = knn_rs.KNeighborsClassifier().fit([[0], [1]], [0, 1])
    with pytest.raises(ValueError, match="n_neighbors = 5, n_samples_fit = 2, n_samples = 1"):
        model.predict([[0]])
    with pytest.raises(ValueError, match="n_neighbors < n_samples_fit"):
        model.kneighbors(n_neighbors=2)
    assert model.kneighbors([[1]], 2, return_distance=False).tolist() == [[1, 0]]


def test_an_empty_neighbourhood_is_nan_an_error_or_the_outlier_label():
    X, queries = [[0], [1], [1]], [[0], [50]]
    with pytest.warns(UserWarning, match="predicting NaN"):
        numbers = knn_rs.RadiusNeighborsRegressor().fit(X, [10, 20, 30]).predict(queries)
    assert_array_equal(numbers, [20, np.nan])

    def fitted(label):
        return knn_rs.RadiusNeighborsClassifier(0.5, outlier_label=label).fit(X, [3, 4, 4])

    with pytest.raises(ValueError, match=r"No neighbors found for test samples array\(\[1\]\)"):
        fitted(None).predict(queries)
    assert fitted("most_frequent").predict_proba(queries).tolist() == [[1, 0], [0, 1]]
    with pytest.warns(UserWarning, match="Outlier label -1 is not in training classes"):
        assert fitted(-1).predict(queries).tolist() == [3, -1]
    with pytest.warns(UserWarning, match="Outlier label -1 is not in training classes"):
        assert fitted(-1).predict_proba(queries).tolist() == [[1, 0], [0, 0]]
