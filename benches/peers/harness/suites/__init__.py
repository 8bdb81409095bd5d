"""Each suite is a list of shapes, and the rows to time on a shape."""

from . import kd_tree, scan

SUITES = {"kd-tree": kd_tree.SUITE, "scan": scan.SUITE}
