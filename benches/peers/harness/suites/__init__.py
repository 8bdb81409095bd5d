"""Each suite is a list of shapes, and the rows to time on a shape."""

from . import ball_tree, cover_tree, kd_tree, scan

SUITES = {
    "kd-tree": kd_tree.SUITE,
    "scan": scan.SUITE,
    "ball-tree": ball_tree.SUITE,
    "cover-tree": cover_tree.SUITE,
}
