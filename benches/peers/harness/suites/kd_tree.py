"""Few dimensions: our kd-tree against kiddo, nanoflann, SciPy and pykdtree."""

from collections.abc import Iterator
from dataclasses import replace

from ..contenders import KD_TREES, ours
from ..data import (
    Shape,
    clustered,
    duplicates,
    gaussian,
    generated,
    identical,
    line,
    surface,
    uniform,
)
from ..plan import Row, Suite, Work
from . import auto

# These shapes also get the rows that vary one thing: the queries, the threads, the metric.
VARIED = (
    generated(surface, 50_000, 3),
    generated(clustered, 500_000, 2, "f64"),
    generated(uniform, 1_000_000, 3),
    generated(gaussian, 100_000, 8),
)
SHAPES = (
    generated(uniform, 1_000, 3),
    generated(gaussian, 1_000, 2, "f64"),
    generated(clustered, 1_000, 8),
    generated(gaussian, 15_000, 4, "f64"),
    generated(uniform, 100_000, 2),
    generated(duplicates, 200_000, 3),
    generated(surface, 300_000, 3, "f64"),
    generated(clustered, 300_000, 4),
    generated(uniform, 30_000, 8, "f64"),
    generated(clustered, 50_000, 16),
    generated(uniform, 10_000, 16),
    *VARIED,
    generated(uniform, 10_000_000, 3),
    generated(identical, 1_000_000, 3),
    generated(line, 1_000_000, 3),
)
VARIED_HELD_OUT = (generated(gaussian, 700_000, 3, "f64"), generated(uniform, 70_000, 6))
HELD_OUT = (
    generated(surface, 1_000, 4),
    generated(clustered, 6_000, 3, "f64"),
    generated(duplicates, 80_000, 2, "f64"),
    generated(duplicates, 40_000, 8),
    generated(surface, 150_000, 16),
    generated(gaussian, 400_000, 4),
    *VARIED_HELD_OUT,
    generated(clustered, 3_000_000, 2),
)
SEARCHES = (
    ("batch k=1", Work("batch", 1)),
    ("batch k=10", Work("batch", 10)),
    ("batch k=100", Work("batch", 100)),
    ("radius", Work("radius", 30)),
    ("single k=1", Work("single", 1)),
    ("single k=10", Work("single", 10)),
)
BATCH, BUILD = Work("batch", 10), Work("build")


def rows(shape: Shape, index: str) -> Iterator[Row]:
    if shape.kind in ("identical", "line"):
        yield from degenerate(shape, index)
        return
    us = ours(index)
    yield Row("build", BUILD, us, KD_TREES)
    for name, work in SEARCHES:
        rivals = [peer for peer in KD_TREES if (name, peer.name) != ("radius", "pykdtree")]
        yield Row(name, work, us, rivals)
    if shape.kind == "lidar":
        for name, work in SEARCHES[:2] + SEARCHES[4:]:
            yield Row(f"{name}, in scan order", replace(work, pool="in_order"), us, KD_TREES)
    if shape.rows <= 1_000_000:
        yield Row("all rows k=10, with build", Work("rows", 10), us, KD_TREES)
    if shape in VARIED + VARIED_HELD_OUT:
        yield from varied(shape, index)
    if shape.rows <= 1_000_000:
        yield from auto.rows(min(shape.rows, 100_000 if shape.dimension <= 4 else 5_000))
    size = shape.rows * shape.dimension * int(shape.float_type[1:]) // 8
    limit = 1.5 * (size + 4 * shape.rows)
    yield Row("memory", Work("memory"), us, limit=limit)
    # Below this, the code and the threads' stacks outweigh the points.
    if size >= 4_000_000:
        yield Row("peak memory of the build", Work("peak"), us, limit=limit + size)


def varied(shape: Shape, index: str) -> Iterator[Row]:
    us = ours(index)
    for name, work in SEARCHES[:2]:
        yield Row(f"{name}, outside", replace(work, pool="outside"), us, KD_TREES)
    alone = [ours(index, threads=1)]
    yield Row("two threads, batch k=10", BATCH, ours(index, threads=2), alone)
    if shape.rows >= 500_000:
        yield Row("two threads, build", BUILD, ours(index, threads=2), alone)
    if (shape.dimension, shape.float_type) == (3, "f32"):
        for metric in ("manhattan", "chebyshev"):
            rivals = [peer for peer in KD_TREES if peer.name != "pykdtree"]
            rivals = [peer for peer in rivals if (metric, peer.name) != ("chebyshev", "nanoflann")]
            yield Row(f"{metric} k=10", replace(BATCH, metric=metric), us, rivals)


def degenerate(shape: Shape, index: str) -> Iterator[Row]:
    control = [ours(index, control=RANDOM)]
    for name, work in (
        ("build", BUILD),
        ("k=10", BATCH),
        ("outside", replace(BATCH, pool="outside")),
    ):
        # Slow searches are what these rows look for, so they take few queries.
        work = replace(work, most=1 << 14)
        yield Row(f"degenerate {name}", work, ours(index), control)


RANDOM = generated(uniform, 1_000_000, 3)
SUITE = Suite("kd-tree", 0.04, SHAPES, HELD_OUT, rows)
