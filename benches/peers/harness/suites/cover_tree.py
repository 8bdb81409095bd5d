"""Our cover tree against smartcore's."""

from collections.abc import Iterator

from ..contenders import COVER_TREES, ours
from ..data import Shape, clustered, gaussian, generated, plane, surface, uniform
from ..plan import Row, Suite
from .ball_tree import WORK

SHAPES = (
    generated(uniform, 50_000, 3),
    generated(clustered, 20_000, 16),
    generated(plane, 20_000, 32),
)
HELD_OUT = (
    generated(surface, 3_000, 12),
    generated(clustered, 100_000, 6),
    generated(gaussian, 10_000, 10),
    generated(plane, 30_000, 64),
)


def rows(shape: Shape, index: str) -> Iterator[Row]:
    for name, work in WORK.items():
        yield Row(name, work, ours(index), COVER_TREES)


SUITE = Suite("cover-tree", 0.04, SHAPES, HELD_OUT, rows)
