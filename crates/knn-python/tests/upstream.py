"""Runs scikit-learn's own neighbour tests, from its installed package, on our classes.

    python tests/upstream.py [PYTEST OPTIONS]

It succeeds if exactly the tests below fail. docs/python.md gives the reasons.
"""

import os
import sys

import pytest
import sklearn.manifold  # Its estimators keep scikit-learn's classes, whose insides they use.
from sklearn import neighbors

import knn_rs
from knn_rs._base import KNeighborsBase

MODULES = ["test_neighbors", "test_graph", "test_neighbors_pipeline"]
DIFFERENT = {
    "test_auto_algorithm": "reads _fit_method",
    "test_k_and_radius_neighbors_duplicates": "wants unsorted radius results, and its own ties",
    "test_k_and_radius_neighbors_train_is_not_query": "wants unsorted radius results",
    "test_neighbors_metrics": "wants weighted minkowski refused with kd_tree",
    "test_neighbors_minkowski_semimetric_algo_error": "wants p < 1 refused with a tree",
    "test_neighbors_minkowski_semimetric_algo_warn": "wants a warning for p < 1",
    "test_neighbors_validate_parameters": "wants sparse rows refused with haversine",
    "test_precomputed_sparse_invalid": "wants k + 1 entries in a graph that has no diagonal",
    "test_predict_sparse_ball_kd_tree": "wants sparse queries refused with a tree",
    "test_unsupervised_inputs": "fits on an estimator or a tree",
}


class Failures(set):
    def pytest_runtest_logreport(self, report):
        if report.failed:
            self.add(report.nodeid.split("::")[-1].split("[")[0])


def run(modules, different, conftest):
    """Runs the tests of these modules, and exits unless exactly the `different` ones fail."""
    failures = Failures()
    options = ["-q", "--tb=no", "-p", "no:cacheprovider", "-p", conftest, "--noconftest"]
    options += ["-c", os.devnull]
    pytest.main([*options, *sys.argv[1:], "--pyargs", *modules], plugins=[failures])
    if unexpected := failures ^ set(different):
        sys.exit(f"These did not pass or fail as expected: {sorted(unexpected)}")


if __name__ == "__main__":
    os.environ["SKLEARN_RUN_FLOAT32_TESTS"] = "1"
    sklearn.neighbors._base.KNeighborsMixin = KNeighborsBase
    for name in set(knn_rs.__all__) & set(neighbors.__all__):
        setattr(neighbors, name, getattr(knn_rs, name))
    run([f"sklearn.neighbors.tests.{name}" for name in MODULES], DIFFERENT, "sklearn.conftest")
