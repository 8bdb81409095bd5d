"""A user's program, which `mypy` checks and nothing runs.

Each `type: ignore` marks a wrong use. If the hints allow it, strict mode reports the comment.
"""

from typing import assert_type

import numpy as np
from numpy.typing import NDArray

import knn_rs
from knn_rs import spatial

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
Ragged = NDArray[np.object_]


def searches(X: NDArray[np.float32], flag: bool) -> None:
    model = knn_rs.NearestNeighbors(algorithm="vp-tree", metric="cosine").fit(X)
    assert_type(model.kneighbors([[1, 2.5]]), tuple[Floats, Rows])
    assert_type(model.kneighbors(X, 3, False), Rows)
    assert_type(model.kneighbors(return_distance=flag), tuple[Floats, Rows] | Rows)
    assert_type(model.radius_neighbors(X, [1.0, 2.0]), tuple[Ragged, Ragged])
    assert_type(model.radius_neighbors(return_distance=False), Ragged)
    assert_type(model.n_samples_fit_, int)
    knn_rs.kneighbors_graph(model, 3, mode="distance")
    knn_rs.NearestNeighbors(metric=lambda a, b: abs(a - b).sum())

    knn_rs.NearestNeighbors(algorithm="kdtree")  # type: ignore[arg-type]
    knn_rs.NearestNeighbors(metric="euclidian")  # type: ignore[arg-type]
    model.fit("rows.csv")  # type: ignore[arg-type]
    model.fit([1.0, 2.0])  # type: ignore[list-item]
    model.kneighbors_graph(mode="distances")  # type: ignore[arg-type]
    knn_rs.kneighbors_graph(X, 3, include_self="yes")  # type: ignore[arg-type]


def models(X: Floats, labels: list[str], numbers: list[float]) -> None:
    tuned = knn_rs.KNeighborsClassifierCV(range(1, 9), weights=["uniform", "distance"], cv=3)
    best = knn_rs.KNeighborsClassifier(**tuned.fit(X, labels).best_params_).fit(X, labels)
    assert_type(best, knn_rs.KNeighborsClassifier)
    assert_type(best.n_neighbors, int)
    assert_type(tuned.best_score_, float)
    regressor = knn_rs.KNeighborsRegressor(weights=lambda d: 1 / (1 + d)).fit(X, numbers)
    assert_type(regressor.predict(None), Floats)
    auto = knn_rs.AutoKNNClassifier(scoring="f1_macro").fit(X, labels, groups=labels)
    assert_type(auto.predict_proba([["fur", None]]), Floats)
    assert_type(auto.best_params_["n_neighbors"], int)
    assert_type(knn_rs.LocalOutlierFactor().fit_predict(X), NDArray[np.int_])
    knn_rs.KNNImputer().fit([[1, None], [2, 3]])

    knn_rs.KNeighborsClassifier(weights="inverse")  # type: ignore[arg-type]
    knn_rs.KNeighborsClassifier(ties="first")  # type: ignore[arg-type]
    knn_rs.KNeighborsRegressor(2.5)  # type: ignore[arg-type]
    knn_rs.KNeighborsRegressorCV(scoring="accuracy")  # type: ignore[arg-type]
    knn_rs.KNeighborsRegressorCV(metric="precomputed")  # type: ignore[arg-type]
    knn_rs.AutoKNNRegressor(cv=0.2)  # type: ignore[arg-type]
    knn_rs.KNNImputer(weights="gaussian")  # type: ignore[arg-type]
    knn_rs.LocalOutlierFactor().score_samples("rows")  # type: ignore[arg-type]
    auto.best_params_["k"]  # type: ignore[typeddict-item]
    best.predict_proba(X).append(0)  # type: ignore[union-attr]


def trees(X: Floats) -> None:
    tree = knn_rs.BallTree(X, metric="haversine")
    assert_type(tree.query(X, 2), tuple[Floats, Rows])
    assert_type(tree.query(X, return_distance=False), Rows)
    assert_type(tree.query_radius(X, 1.0), Ragged)
    assert_type(tree.query_radius(X, 1.0, True), tuple[Ragged, Ragged])
    assert_type(tree.query_radius(X, 1.0, count_only=True), Rows)
    assert_type(knn_rs.DynamicIndex(2).search(X, 1), tuple[Floats, NDArray[np.uint64]])

    knn_rs.KDTree(X, metric="haversine")  # type: ignore[arg-type]


def scipys_tree(X: Floats) -> None:
    tree = spatial.KDTree(X)
    assert_type(tree.query([0.5, 1.0]), tuple[float, np.intp])
    assert_type(tree.query_ball_point([0.5, 1.0], 2.0), list[int])
    assert_type(tree.query_pairs(1.0), set[tuple[int, int]])
    assert_type(tree.query_pairs(1.0, output_type="ndarray"), Rows)
    assert_type(tree.count_neighbors(tree, 1.0), int)
    assert_type(tree.count_neighbors(tree, 1.0, weights=(X[:, 0], None)), float)
    assert_type(tree.count_neighbors(tree, [1.0, 2.0]), Rows)
    distances = tree.sparse_distance_matrix(tree, 1.0, output_type="dict")
    assert_type(distances, dict[tuple[int, int], float])

    tree.query_pairs(1.0, output_type="list")  # type: ignore[call-overload]
    tree.query_ball_tree(X, 1.0)  # type: ignore[arg-type]
