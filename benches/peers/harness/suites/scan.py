"""Many dimensions: our quantized scan against FAISS and scikit-learn."""

import os
import platform
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..contenders import ours, python
from ..data import (
    Shape,
    clustered,
    embedding,
    fading,
    fashion_mnist,
    gaussian,
    generated,
    islands,
    outliers,
    patches,
    plane,
    scales,
)
from ..plan import Row, Suite, Work
from . import auto

# Where Debian's dataset-fashion-mnist puts it.
FASHION = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
HOSTILE = ("islands", "outliers", "scales")
SYNTHETIC = ("gaussian", "clustered", "embedding", "fading")
IMAGES = (fashion_mnist(FASHION), patches(FASHION)) if FASHION.is_dir() else ()
# These shapes also get the rows that vary one thing: the metric, the scratch.
VARIED = (generated(gaussian, 200_000, 32), generated(clustered, 100_000, 128))
SHAPES = (
    generated(gaussian, 100_000, 16),
    generated(clustered, 10_000, 64),
    generated(gaussian, 50_000, 128, "f64"),
    generated(gaussian, 1_000_000, 64),
    generated(gaussian, 20_000, 768),
    generated(embedding, 10_000, 1536),
    generated(fading, 20_000, 1536),
    *VARIED,
    generated(plane, 100_000, 50),
    *(generated(kind, 50_000, 64) for kind in (islands, outliers, scales)),
    *IMAGES,
)
VARIED_HELD_OUT = (generated(embedding, 60_000, 384), generated(gaussian, 150_000, 45))
HELD_OUT = (
    generated(clustered, 300_000, 24),
    generated(clustered, 30_000, 200, "f64"),
    generated(embedding, 400_000, 96),
    generated(clustered, 15_000, 1000),
    generated(fading, 30_000, 1024),
    *VARIED_HELD_OUT,
    *(generated(kind, 20_000, 300) for kind in (islands, outliers, scales)),
    *IMAGES,
)
FLAT = python("FAISS flat")
BATCH_PEERS = ["FAISS flat", "scikit-learn"]
if platform.machine() == "x86_64":
    BATCH_PEERS.append("scikit-learn-intelex")
# A matrix product needs many queries to reach its speed.
BATCH, SINGLE = Work("batch", 10, least=1000), Work("single", 10, least=8, most=256)
# Every row's neighbours are timed up to this many products, which take the peers a few seconds.
PRODUCTS = 1e11


def rows(shape: Shape, index: str) -> Iterator[Row]:
    us, peers = ours(index), [python(name) for name in BATCH_PEERS]
    real = shape.kind not in (*HOSTILE, *SYNTHETIC, "plane")
    for k in (10, 100) if real else ():
        work = Work("batch", k, with_build=True, least=2000, most=2000)
        yield Row(f"build and batch k={k}", work, us, peers)
    if real and shape.rows**2 * shape.dimension <= PRODUCTS:
        yield Row("all rows k=10, with build", Work("rows", 10, least=4096), us, peers)
    if shape.kind in HOSTILE:
        yield Row("hostile batch k=10", BATCH, us, peers)
        yield Row("hostile single k=10", SINGLE, us, [FLAT])
    elif shape.kind != "plane":
        yield from euclidean(shape, index)
    if shape in VARIED + VARIED_HELD_OUT:
        yield Row("manhattan k=10", replace(BATCH, metric="manhattan", least=128), us, peers)
        scratch = Work("scratch", 10, most=4096)
        yield Row("scratch of a batch", scratch, us, limit=8e6 * len(os.sched_getaffinity(0)))
    if shape.rows * shape.dimension <= 50_000_000:
        yield from auto.rows(1000)
    size = shape.rows * shape.dimension * int(shape.float_type[1:]) // 8
    yield Row("memory", Work("memory"), us, limit=1.35 * size + 32 * shape.rows)


def euclidean(shape: Shape, index: str) -> Iterator[Row]:
    us, peers = ours(index), [python(name) for name in BATCH_PEERS]
    for k in (1, 10, 100):
        yield Row(f"batch k={k}", replace(BATCH, k=k), us, peers)
    # Panorama is for data whose variance lies in few directions, as real data's does.
    panorama = [] if shape.kind in ("gaussian", "clustered") else [python("FAISS Panorama")]
    yield Row("single k=10", SINGLE, us, [FLAT, *panorama])


SUITE = Suite("quantized", 0.12, SHAPES, HELD_OUT, rows)
