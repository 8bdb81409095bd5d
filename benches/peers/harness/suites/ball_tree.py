"""Data of few intrinsic dimensions: our two metric trees against scikit-learn's and linfa-nn's."""

from collections.abc import Iterator

from ..contenders import BALL_TREES, ours
from ..data import Shape, clustered, generated, plane, surface
from ..plan import Row, Suite, Work

SHAPES = (
    generated(clustered, 2_000, 8, "f64"),
    generated(surface, 100_000, 3, "f64"),
    generated(clustered, 50_000, 16),
    generated(plane, 50_000, 32, "f64"),
)
HELD_OUT = (
    generated(surface, 3_000, 12),
    generated(clustered, 200_000, 6, "f64"),
    generated(clustered, 20_000, 24, "f64"),
    generated(plane, 30_000, 64),
)
WORK = {
    "build": Work("build"),
    "batch k=1": Work("batch", 1),
    "batch k=10": Work("batch", 10),
    "radius": Work("radius", 30),
    "single k=10": Work("single", 10),
    "manhattan k=10": Work("batch", 10, metric="manhattan"),
}


def rows(shape: Shape, index: str) -> Iterator[Row]:
    for name, work in WORK.items():
        yield Row(name, work, ours(index), BALL_TREES)


SUITE = Suite("ball-tree", 0.04, SHAPES, HELD_OUT, rows)
