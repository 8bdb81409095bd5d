"""Runs SciPy's own kd-tree tests, from its installed package, on our tree.

    python tests/upstream_scipy.py [PYTEST OPTIONS]

It succeeds if exactly the tests below fail. docs/python.md gives the reasons.
"""

import scipy.spatial

from knn_rs.spatial import KDTree
from upstream import run

DIFFERENT = {}


class cKDTree(KDTree):
    """The tests name their cases after the class, so the two names need two classes."""


if __name__ == "__main__":
    scipy.spatial.KDTree = KDTree
    scipy.spatial.cKDTree = cKDTree
    run(["scipy.spatial.tests.test_kdtree"], DIFFERENT, "scipy.conftest")
