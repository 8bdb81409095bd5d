"""The drop-in trees give what SciPy's and scikit-learn's do."""

import gc
import pickle
import subprocess
import sys

import numpy as np
import pytest
import scipy.spatial
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import neighbors
from sklearn.metrics import DistanceMetric

import knn_rs
from knn_rs.spatial import KDTree

BOXES = [None, 1.0, [1.0, 0.0, 2.0]]


def trees(boxsize=None, rows=1500, seed=0):
    points = np.random.default_rng(seed).random((rows, 3))
    return KDTree(points, boxsize=boxsize), scipy.spatial.KDTree(points, boxsize=boxsize)


@pytest.mark.parametrize("boxsize", BOXES)
@pytest.mark.parametrize("p", [1, 2, 3, np.inf])
def test_every_query_agrees_with_scipy(boxsize, p):
    (ours, theirs), (ours_2, theirs_2) = trees(boxsize), trees(boxsize, 300, seed=1)
    queries = np.random.default_rng(2).uniform(-1, 2, (4, 25, 3))
    for k, bound in [(1, np.inf), (5, 0.08), ([3, 1], 0.3), (2000, np.inf)]:
        found, expected = (
            t.query(queries, k, p=p, distance_upper_bound=bound) for t in (ours, theirs)
        )
        assert_allclose(found[0], expected[0], rtol=1e-12)
        assert_array_equal(found[1], expected[1], strict=True)
    radii = np.linspace(0, 0.5, 25)
    for options in [{}, {"return_length": True}]:
        found, expected = (t.query_ball_point(queries, radii, p, **options) for t in (ours, theirs))
        assert found.tolist() == expected.tolist()
    assert ours.query_pairs(0.1, p) == theirs.query_pairs(0.1, p)
    pairs = ours.query_pairs(0.1, p, output_type="ndarray")
    assert sorted(map(tuple, pairs.tolist())) == sorted(theirs.query_pairs(0.1, p))
    assert ours.query_ball_tree(ours_2, 0.1, p) == theirs.query_ball_tree(theirs_2, 0.1, p)
    assert_array_equal(
        ours.count_neighbors(ours_2, radii, p), theirs.count_neighbors(theirs_2, radii, p)
    )
    weighted = {"weights": (ours.data[:, 0], ours_2.data[:, 1]), "cumulative": False}
    assert_allclose(
        ours.count_neighbors(ours_2, radii, p, **weighted),
        theirs.count_neighbors(theirs_2, radii, p, **weighted),
    )
    found = ours.sparse_distance_matrix(ours_2, 0.1, p).toarray()
    assert_allclose(found, theirs.sparse_distance_matrix(theirs_2, 0.1, p).toarray(), rtol=1e-12)


@pytest.mark.parametrize("bound", [0.0, 1.0, 1.5])
def test_a_point_at_exactly_the_upper_bound_is_left_out(bound):
    points = [[0.0], [1.0], [2.0]]
    expected = scipy.spatial.KDTree(points).query([0.0], 2, distance_upper_bound=bound)
    assert_array_equal(KDTree(points).query([0.0], 2, distance_upper_bound=bound), expected)


@pytest.mark.parametrize("boxsize", [None, 7, [7, 0]])
@pytest.mark.parametrize("p", [1, 2, np.inf])
def test_the_upper_bound_cuts_a_grid_where_scipys_does(boxsize, p):
    grid = np.indices((7, 7)).reshape(2, -1).T
    ours, theirs = KDTree(grid, boxsize=boxsize), scipy.spatial.KDTree(grid, boxsize=boxsize)
    for bound in [*np.sqrt(np.arange(40)), np.nan]:
        found, expected = (
            t.query(grid - 2, 49, p=p, distance_upper_bound=bound) for t in (ours, theirs)
        )
        assert_array_equal(found[0], expected[0])
        assert_array_equal(np.sort(found[1]), np.sort(expected[1]))


@pytest.mark.parametrize(
    "call",
    [
        lambda t: t.query(t.data[:2], k=3.0)[1].tolist(),
        lambda t: t.query(t.data[0], k=np.float32(1), workers=None),
        lambda t: t.query_ball_point(t.data[0], np.nan, workers=None),
        lambda t: t.query_ball_point(t.data[:2], [np.nan, 0]).tolist(),
        lambda t: t.query_ball_point(t.data[:2], [0, np.nan], return_length=True).tolist(),
        lambda t: sorted(t.query_ball_point(t.data[0], np.array([0.3]))),
        lambda t: t.query_ball_point(t.data[:2], np.array([[0.3]])).tolist(),
        lambda t: t.query_ball_tree(t, np.nan),
        lambda t: t.query_pairs(np.nan),
        lambda t: t.query_pairs(np.nan, output_type="ndarray").shape,
        lambda t: t.sparse_distance_matrix(t, np.nan).toarray().tolist(),
        lambda t: t.sparse_distance_matrix(t, np.nan, output_type="dict"),
    ],
)
def test_the_loose_arguments_that_scipy_takes_mean_the_same(call):
    ours, theirs = trees(rows=50)
    assert call(ours) == call(theirs)


def test_no_pair_is_counted_within_a_radius_of_nan():
    tree = KDTree([[0], [1]])
    assert tree.count_neighbors(tree, [np.nan, 1]).tolist() == [0, 4]


def test_a_fractional_k_is_refused():
    with pytest.raises(TypeError, match="integer"):
        KDTree([[0], [1]]).query([0], k=1.5)


def test_a_kd_tree_refuses_the_distance_metrics_that_scikit_learns_does():
    for module in (knn_rs, neighbors):
        with pytest.raises(ValueError, match="not valid for KDTree"):
            module.KDTree([[0, 0]], metric=DistanceMetric.get_metric("haversine"))


def test_the_box_of_the_first_tree_counts():
    (ours, theirs), (plain, theirs_plain) = trees(1.0), trees(None, 200, seed=1)
    assert ours.count_neighbors(plain, 0.2) == theirs.count_neighbors(theirs_plain, 0.2)
    assert plain.count_neighbors(ours, 0.2) == theirs_plain.count_neighbors(theirs, 0.2)


def test_a_point_outside_the_box_is_named():
    with pytest.raises(ValueError, match=r"data\[1, 0\] is 1.5"):
        KDTree([[0.5, 0.5], [1.5, 0.5]], boxsize=1)


def test_a_pickle_keeps_the_box():
    tree = pickle.loads(pickle.dumps(KDTree([[0.5], [9.5]], boxsize=10)))
    assert tree.query_pairs(1.0) == {(0, 1)}


@pytest.mark.parametrize("enabled", [True, False])
def test_the_garbage_collector_is_left_as_it_was(enabled):
    tree = trees()[0]
    (gc.enable if enabled else gc.disable)()
    try:
        tree.query_ball_tree(tree, 0.1)
        assert gc.isenabled() == enabled
    finally:
        gc.enable()


def test_importing_needs_only_numpy():
    code = "import sys, knn_rs.spatial; sys.exit(bool({'scipy', 'sklearn'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("KDTree", {}),
        ("KDTree", {"p": 3}),
        ("KDTree", {"metric": "chebyshev"}),
        ("KDTree", {"metric": DistanceMetric.get_metric("euclidean")}),
        ("KDTree", {"metric": DistanceMetric.get_metric("manhattan")}),
        ("KDTree", {"metric": DistanceMetric.get_metric("chebyshev")}),
        ("KDTree", {"metric": DistanceMetric.get_metric("minkowski", p=3)}),
        ("KDTree", {"metric": DistanceMetric.get_metric("minkowski", p=2, w=[1.0, 3.0])}),
        ("BallTree", {"metric": DistanceMetric.get_metric("manhattan")}),
        ("BallTree", {"metric": DistanceMetric.get_metric("haversine")}),
        ("BallTree", {"metric": "haversine"}),
        ("BallTree", {"metric": "seuclidean", "V": np.array([1.0, 3.0])}),
        ("BallTree", {"metric": lambda a, b: np.abs(a - b).sum()}),
    ],
)
def test_the_trees_agree_with_scikit_learn(name, settings):
    rng = np.random.default_rng(0)
    points, queries, radii = rng.random((200, 2)), rng.random((20, 2)), rng.random(20) / 3
    ours, theirs = (getattr(module, name)(points, **settings) for module in (knn_rs, neighbors))
    ours = ours if callable(settings.get("metric")) else pickle.loads(pickle.dumps(ours))
    assert_allclose(ours.query(queries, 4), theirs.query(queries, 4))
    for r in (0.2, radii):
        found, expected = (
            t.query_radius(queries, r, True, sort_results=True) for t in (ours, theirs)
        )
        assert_array_equal(np.concatenate(found[0]), np.concatenate(expected[0]))
        assert_allclose(np.concatenate(found[1]), np.concatenate(expected[1]))
        assert_array_equal(*(t.query_radius(queries, r, count_only=True) for t in (ours, theirs)))
    # scikit-learn returns the counts in the order of the sorted radii.
    expected = theirs.two_point_correlation(queries, radii)[radii.argsort().argsort()]
    assert_array_equal(ours.two_point_correlation(queries, radii), expected)


@pytest.mark.parametrize("include_self", [True, False, "auto"])
@pytest.mark.parametrize("mode", ["connectivity", "distance"])
def test_the_graphs_agree_with_scikit_learn(mode, include_self):
    points = np.random.default_rng(0).random((100, 3))
    for name, reach in [("kneighbors_graph", 4), ("radius_neighbors_graph", 0.3)]:
        functions = getattr(knn_rs, name), getattr(neighbors, name)
        assert_allclose(
            *(f(points, reach, mode=mode, include_self=include_self).toarray() for f in functions)
        )
