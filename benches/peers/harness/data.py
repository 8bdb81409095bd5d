"""The shapes of data: seeded generators, and users' files."""

import gzip
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[Any]
FLOATS = {"f32": np.float32, "f64": np.float64}
# The pool of queries holds at most this many values.
QUERY_VALUES = 1 << 22


def gaussian(rng: Generator, rows: int, dimension: int) -> Array:
    return rng.standard_normal((rows, dimension), dtype=np.float32 if dimension > 16 else float)


def uniform(rng: Generator, rows: int, dimension: int) -> Array:
    return rng.random((rows, dimension))


def clustered(rng: Generator, rows: int, dimension: int) -> Array:
    """100 Gaussian clusters of unequal width, which lie apart in few dimensions and many."""
    cluster = rng.integers(100, size=rows)
    widths = rng.uniform(0.2, 1, (100, 1)) * (0.1 if dimension <= 16 else 1)
    values = gaussian(rng, rows, dimension)
    values *= widths.astype(values.dtype)[cluster]
    values += gaussian(rng, 100, dimension)[cluster]
    return values


def surface(rng: Generator, rows: int, dimension: int) -> Array:
    """A rippled sheet: two free coordinates, and the others smooth functions of them."""
    sheet = uniform(rng, rows, 2)
    return np.hstack([sheet, 0.2 * np.sin(sheet @ rng.normal(0, 4, (2, dimension - 2)))])


def duplicates(rng: Generator, rows: int, dimension: int) -> Array:
    """Points drawn from a twentieth as many places."""
    return rng.choice(uniform(rng, rows // 20, dimension), rows)


def identical(rng: Generator, rows: int, dimension: int) -> Array:
    return np.full((rows, dimension), 0.5)


def line(rng: Generator, rows: int, dimension: int) -> Array:
    return uniform(rng, rows, 1) * rng.uniform(0.5, 1, dimension)


def plane(rng: Generator, rows: int, dimension: int) -> Array:
    """Points near a tilted plane."""
    flat = uniform(rng, rows, 2) @ gaussian(rng, 2, dimension)
    return np.asarray(flat + 1e-3 * gaussian(rng, rows, dimension))


def embedding(rng: Generator, rows: int, dimension: int) -> Array:
    """Unit vectors whose variance decays as a power law, along tilted axes."""
    axes = np.linalg.qr(gaussian(rng, dimension, dimension))[0]
    decay = np.arange(1, dimension + 1, dtype=np.float32)[:, None] ** -0.6
    values = gaussian(rng, rows, dimension) @ (decay * axes)
    return np.asarray(values / np.linalg.norm(values, axis=1, keepdims=True))


def fading(rng: Generator, rows: int, dimension: int) -> Array:
    """Gaussian columns that narrow slowly: no few of them hold most of the variance."""
    return np.asarray(gaussian(rng, rows, dimension) * np.arange(1, dimension + 1) ** -0.3)


def islands(rng: Generator, rows: int, dimension: int) -> Array:
    """Four tight clusters far apart, which 8 bits around one centre cannot see into."""
    centers = 200 * gaussian(rng, 4, dimension)
    return np.asarray(rng.choice(centers, rows) + gaussian(rng, rows, dimension))


def outliers(rng: Generator, rows: int, dimension: int) -> Array:
    """One value in a thousand is a thousand times too large."""
    values = gaussian(rng, rows, dimension)
    values.flat[rng.integers(values.size, size=values.size // 1000)] *= 1000
    return values


def scales(rng: Generator, rows: int, dimension: int) -> Array:
    """One column 10,000 times as wide as the others."""
    values = gaussian(rng, rows, dimension)
    values[:, 0] *= 10_000
    return values


@dataclass(frozen=True)
class Shape:
    kind: str
    rows: int
    dimension: int
    float_type: str
    # Gives the points and a pool of queries from the same distribution.
    make: Callable[[], tuple[Array, Array]]

    def __str__(self) -> str:
        return f"{self.kind} {self.rows:,} x {self.dimension} {self.float_type}"


def generated(
    kind: Callable[[Generator, int, int], Array], rows: int, dimension: int, float_type: str = "f32"
) -> Shape:
    def make() -> tuple[Array, Array]:
        rng = np.random.default_rng([zlib.crc32(kind.__name__.encode()), rows, dimension])
        queries = min(QUERY_VALUES // dimension, max(rows, 1 << 18 if dimension <= 16 else 4096))
        values = kind(rng, rows + queries, dimension).astype(FLOATS[float_type], copy=False)
        return values[:rows], values[rows:]

    return Shape(kind.__name__, rows, dimension, float_type, make)


def from_file(path: Path) -> Shape:
    """A .npy or .fvecs file, with a random tenth of its rows set aside as queries."""
    if path.suffix == ".fvecs":
        words = np.fromfile(path, dtype="<i4")
        values = words.reshape(-1, words[0] + 1)[:, 1:].view("<f4")
    else:
        values = np.load(path)
    if values.ndim != 2 or len(values) < 200 or not np.isfinite(values).all():
        raise ValueError("expected a table of finite numbers with at least 200 rows")
    float_type = "f64" if values.dtype.itemsize == 8 else "f32"
    values = np.ascontiguousarray(values, dtype=FLOATS[float_type])
    aside = np.random.default_rng(0).permutation(len(values))[: len(values) // 10]
    split = np.delete(values, aside, axis=0), values[aside]
    return Shape(path.stem, len(split[0]), values.shape[1], float_type, lambda: split)


def images(folder: Path, part: str) -> Array:
    """Fashion-MNIST's training or test images, of 28 x 28 bytes each."""
    pixels = gzip.decompress((folder / f"{part}-images-idx3-ubyte.gz").read_bytes())
    return np.frombuffer(pixels, np.uint8, offset=16).reshape(-1, 28, 28)


def fashion_mnist(folder: Path) -> Shape:
    """The training images, with the test images as queries."""

    def rows(part: str) -> Array:
        return images(folder, part).reshape(-1, 784).astype(np.float32)

    return Shape("fashion-mnist", 60_000, 784, "f32", lambda: (rows("train"), rows("t10k")))


def patches(folder: Path) -> Shape:
    """25 overlapping squares of 16 x 16 from each of 40,000 training images. The queries are squares
    of test images."""

    def rows(part: str, count: int) -> Array:
        squares = sliding_window_view(images(folder, part)[:count], (16, 16), axis=(1, 2))
        shuffled = np.random.default_rng(0).permutation(squares[:, ::3, ::3].reshape(-1, 256))
        return shuffled.astype(np.float32)

    return Shape("patches", 10**6, 256, "f32", lambda: (rows("train", 40_000), rows("t10k", 400)))


class Data:
    """A shape's values, with the points in a file for the workers."""

    def __init__(self, shape: Shape, path: Path) -> None:
        self.shape, self.path = shape, path
        self.points, self.inside = shape.make()
        self.points.tofile(path)

    @cached_property
    def outside(self) -> Array:
        """Queries spread evenly over a box twice as wide as the points' own."""
        low, high = self.points.min(axis=0), self.points.max(axis=0)
        offsets = np.random.default_rng(0).uniform(-1, 1, self.inside.shape)
        queries = (low + high) / 2 + offsets * np.where(high > low, high - low, 1)
        return np.asarray(queries, dtype=self.points.dtype)

    @cached_property
    def in_order(self) -> Array:
        """A second scan of the same scene: the points in their own order, each moved by about the
        step from one to the next."""
        step = np.median(np.linalg.norm(np.diff(self.points, axis=0), axis=1))
        noise = np.random.default_rng(0).normal(0, step / 2, self.points.shape)
        return np.asarray(self.points + noise, dtype=self.points.dtype)
