"""Runs SciPy's own kd-tree tests, from its installed package, on our tree.

    python tests/upstream_scipy.py [PYTEST OPTIONS]

It succeeds if exactly the tests below fail. docs/spatial.md gives the reasons.
"""

import scipy.spatial

from knn_rs.spatial import KDTree
from upstream import run

DIFFERENT = {
    "test_ckdtree_parallel": "wants an error once os.cpu_count is broken",
    "test_ckdtree_view": "reads the nodes",
    "test_kdtree_comparisons": "reads the nodes",
    "test_kdtree_duplicated_inputs": "reads the nodes",
    "test_kdtree_tree_access": "reads the nodes",
    "test_kdtree_weights": "reads the nodes' weights",
    "test_query_pairs_eps": "wants the extra pairs of an approximate answer",
    "test_single_query": "wants an int from cKDTree, where KDTree gives a NumPy integer",
}


class cKDTree(KDTree):
    """The tests name their cases after the class, so the two names need two classes."""


if __name__ == "__main__":
    scipy.spatial.KDTree = KDTree
    scipy.spatial.cKDTree = cKDTree
    run(["scipy.spatial.tests.test_kdtree"], DIFFERENT, "scipy.conftest")
