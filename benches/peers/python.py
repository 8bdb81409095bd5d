"""Times the Python package: batches beside the crate, and small and whole jobs beside its peers."""

import atexit
import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import faiss
import knn_rs
import numpy as np
import pandas as pd
import quitefastmst
from sklearn import neighbors
from threadpoolctl import threadpool_limits

from harness.contenders import ours
from harness.data import clustered, gaussian, surface, uniform
from harness.script import Row, Script, alternate, race, seconds
from harness.worker import Worker

RUNS = 9
#: Rows, columns, type, queries and k.
BATCHES = [
    (15_000, 3, "f8", 15_000, 5),
    (1_000_000, 3, "f4", 1_000_000, 1),
    (1_000_000, 3, "f4", 1_000_000, 10),
    (1_000_000, 3, "f8", 200_000, 10),
    (250_000, 8, "f4", 50_000, 10),
    (200_000, 32, "f4", 2_000, 10),
    (50_000, 768, "f4", 2_000, 10),
]
ROWS = [(150, 4), (100_000, 3), (20_000, 16), (1_797, 64), (100_000, 128)]


def batches(folder: Path) -> Iterator[Row]:
    """`kneighbors` beside the crate, on points that are uniform up to 8 columns and Gaussian past
    that. The package also widens its results to scikit-learn's `int64` and `float64`."""
    crate = Worker(ours("auto"), len(os.sched_getaffinity(0)), folder)
    atexit.register(crate.close)

    def in_rust(k: int, queries: np.ndarray) -> float:
        return crate.run("batch", k, queries).seconds

    for rows, width, dtype, count, k in BATCHES:
        rng = np.random.default_rng([rows, width])
        draw: Callable[..., np.ndarray] = rng.random if width <= 8 else rng.standard_normal
        points, queries = draw((rows, width), dtype), draw((count, width), dtype)
        points.tofile(folder / "points")
        name = {"f4": "f32", "f8": "f64"}[dtype]
        crate.ask("load", name, width, "euclidean", folder / "points")
        crate.run("build", 0, queries[:0], build=True)
        search = partial(knn_rs.NearestNeighbors().fit(points).kneighbors, queries, k)
        expected = crate.run("batch", k, queries, sample=64).answers
        distances, found = search()
        assert np.array_equal(np.dstack([found, distances])[:64], expected)
        del distances, found
        rust, python = alternate([partial(in_rust, k, queries), partial(seconds, search)], RUNS)
        work = f"{count:,} queries of {rows:,} x {width} {name}, k = {k}"
        yield Row(work, python, "the crate", rust)


def one_row(_: object) -> Iterator[Row]:
    """One Gaussian row with k = 5. scikit-learn has the better of `kd_tree` and `brute` up to 16
    columns, and `brute` past that."""
    for rows, width in ROWS:
        rng = np.random.default_rng([rows, width])
        X, y = rng.standard_normal((rows + 1, width)), rng.integers(4, size=rows)
        forms = {"an array": (X[1:], X[:1])}
        if (rows, width) == ROWS[0]:
            frame = pd.DataFrame(X, columns=list("abcd"))
            forms |= {"a list": (X[1:], X[:1].tolist()), "a data frame": (frame[1:], frame[:1])}
        for form, (points, query) in forms.items():
            algorithms = ["kd_tree", "brute"] if width <= 16 else ["brute"]
            peers = [neighbors.KNeighborsClassifier(algorithm=name) for name in algorithms]
            models = [model.fit(points, y) for model in (knn_rs.KNeighborsClassifier(), *peers)]
            for method in ("kneighbors", "predict"):
                calls = [partial(getattr(model, method), query) for model in models]
                assert np.allclose(calls[0](), calls[1]())
                repeats = [max(3, int(0.01 / seconds(call, 3))) for call in calls]
                timers = [partial(seconds, *pair) for pair in zip(calls, repeats, strict=True)]
                mine, *others = alternate(timers, RUNS)
                work = f"`{method}` among {rows:,} x {width}, as {form}"
                yield Row(work, mine, "scikit-learn", min(others))


def every_row(_: object) -> Iterator[Row]:
    """Every row's 10 nearest in few dimensions of `float64`, with the build."""

    def by_us(points: np.ndarray) -> Any:
        return knn_rs.NearestNeighbors(n_neighbors=10).fit(points).kneighbors()

    def theirs(points: np.ndarray) -> Any:
        return quitefastmst.knn_euclid(points, 10)

    shapes = (
        (uniform, 10**6, 2),
        (surface, 200_000, 3),
        (clustered, 50_000, 4),
        (gaussian, 10**5, 5),
    )
    for kind, rows, width in shapes:
        points = kind(np.random.default_rng([rows, width]), rows, width)
        assert np.allclose(by_us(points)[0], theirs(points)[0])
        mine, peer = race(partial(by_us, points), partial(theirs, points), runs=5)
        yield Row(f"{kind.__name__} {rows:,} x {width}", mine, "quitefastmst", peer)


def whole_jobs(_: object) -> Iterator[Row]:
    """Fitting and searching together, on one thread. Much of the time goes to fresh pages of
    memory, so these vary more than the other figures."""

    def flat(points: np.ndarray, queries: np.ndarray) -> object:
        index = faiss.IndexFlatL2(points.shape[1])
        index.add(points)
        return index, index.search(queries, 10)

    def nearest(points: np.ndarray, queries: np.ndarray) -> object:
        model = knn_rs.NearestNeighbors(n_neighbors=10, n_jobs=1).fit(points)
        return model, model.kneighbors(queries)

    def regress(library: Any) -> object:
        return library.KNeighborsRegressor(n_jobs=1).fit(X[:, :8], Y).predict(queries[:, :8])

    def everything(library: Any, width: int) -> object:
        model = library.NearestNeighbors(radius=100, n_jobs=1).fit(X[:, :width])
        return model.radius_neighbors(queries[:500, :width], None, False, sort_results=False)

    rng = np.random.default_rng(0)
    X, Y, queries = rng.random((20_000, 30)), rng.random((20_000, 500)), rng.random((5_000, 30))
    with threadpool_limits(1):
        for rows, width in (40_000, 384), (100_000, 128):
            points = rng.standard_normal((rows, width), "f4")
            for count in 1, 10, 30:
                data = points, rng.standard_normal((count, width), "f4")
                mine, peer = race(partial(nearest, *data), partial(flat, *data), runs=5)
                yield Row(f"{rows:,} x {width}, and a batch of {count}", mine, "FAISS", peer)
        jobs: dict[str, Callable[[Any], object]] = {
            "A regressor with 500 outputs on 20,000 x 8, and 5,000 queries": regress,
            "An unsorted radius of all of 20,000 x 3": partial(everything, width=3),
            "An unsorted radius of all of 20,000 x 30": partial(everything, width=30),
        }
        for work, job in jobs.items():
            mine, peer = race(partial(job, knn_rs), partial(job, neighbors))
            yield Row(work, mine, "scikit-learn", peer)


if __name__ == "__main__":
    script = Script(__doc__, batches, one_row, every_row, whole_jobs)
    script.options()
    with tempfile.TemporaryDirectory() as scratch:
        script.run(Path(scratch))
