"""Times the Python package: batches beside the crate, and one row beside scikit-learn.

    benches/peers/build
    benches/peers/.peers/venv/bin/pip install ./crates/knn-python
    benches/peers/.peers/venv/bin/python benches/peers/python.py [batches] [rows] [jobs]

`jobs` times whole jobs on one thread, beside FAISS and scikit-learn. It is not in the default run. Give
it the environment that the harness gives those peers, which is in harness/contenders.py.

It prints Markdown tables. Runs alternate, each figure is their median, and the answers are compared.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import knn_rs
import numpy as np
import pandas as pd
from sklearn import neighbors

from harness.contenders import ours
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


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        kept = work()
    elapsed = time.perf_counter() - start
    del kept
    return elapsed / repeats


def batches(folder: Path) -> None:
    print("| Points | Queries | k | The crate | `kneighbors` | Ratio |\n|---|---|---|---|---|---|")
    crate = Worker(ours("auto"), len(os.sched_getaffinity(0)), folder)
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
        runs = [(crate.run("batch", k, queries).seconds, seconds(search)) for _ in range(RUNS)]
        rust, python = map(statistics.median, zip(*runs, strict=True))
        cells = f"{1e3 * rust:.3g} ms | {1e3 * python:.3g} ms | {python / rust:.2f}"
        print(f"| {rows:,} x {width} `{name}` | {count:,} | {k} | {cells} |", flush=True)
    crate.close()


def one_row() -> None:
    print("| Points | Query | Call | Ours | scikit-learn | Ratio |\n|---|---|---|---|---|---|")
    for rows, width in ROWS:
        rng = np.random.default_rng([rows, width])
        X, y = rng.standard_normal((rows + 1, width)), rng.integers(4, size=rows)
        forms = {"array": (X[1:], X[:1])}
        if (rows, width) == ROWS[0]:
            frame = pd.DataFrame(X, columns=list("abcd"))
            forms |= {"list": (X[1:], X[:1].tolist()), "frame": (frame[1:], frame[:1])}
        for form, (points, query) in forms.items():
            algorithms = ["kd_tree", "brute"] if width <= 16 else ["brute"]
            peers = [neighbors.KNeighborsClassifier(algorithm=name) for name in algorithms]
            models = [model.fit(points, y) for model in (knn_rs.KNeighborsClassifier(), *peers)]
            for method in ("kneighbors", "predict"):
                calls = [partial(getattr(model, method), query) for model in models]
                assert np.allclose(calls[0](), calls[1]())
                repeats = [max(3, int(0.01 / seconds(call, 3))) for call in calls]
                runs = [list(map(seconds, calls, repeats)) for _ in range(RUNS)]
                mine, *others = map(statistics.median, zip(*runs, strict=True))
                peer = min(others)
                cells = f"{1e6 * mine:,.1f} µs | {1e6 * peer:,.0f} µs | {peer / mine:.0f}"
                print(f"| {rows:,} x {width} | {form} | `{method}` | {cells} |", flush=True)


def whole_jobs() -> None:
    import faiss
    from threadpoolctl import threadpool_limits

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
        return model.radius_neighbors(queries[:500, :width], return_distance=False)

    rng = np.random.default_rng(0)
    X, Y, queries = rng.random((20_000, 30)), rng.random((20_000, 500)), rng.random((5_000, 30))
    jobs: dict[str, list[Callable[[], object]]] = {}
    for rows, width in (40_000, 384), (100_000, 128):
        points = rng.standard_normal((rows, width), "f4")
        for count in 1, 10, 30:
            data = points, rng.standard_normal((count, width), "f4")
            calls = [partial(call, *data) for call in (nearest, flat)]
            jobs[f"{rows:,} x {width}, and {count} queries"] = [*calls]
    jobs["500 outputs"] = [partial(regress, library) for library in (knn_rs, neighbors)]
    for width in 3, 30:
        calls = [partial(everything, library, width) for library in (knn_rs, neighbors)]
        jobs[f"Every row within a radius, in {width} columns"] = [*calls]

    print("| Job | Ours | Peer | Ratio |\n|---|---|---|---|")
    with threadpool_limits(1):
        for name, both in jobs.items():
            runs = [[seconds(call) for call in both] for _ in range(5)]
            mine, peer = map(statistics.median, zip(*runs, strict=True))
            print(f"| {name} | {1e3 * mine:.3g} ms | {1e3 * peer:.3g} ms | {peer / mine:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["batches", "rows"])
    parts = parser.parse_args().parts
    if "batches" in parts:
        with tempfile.TemporaryDirectory() as scratch:
            batches(Path(scratch))
        print()
    if "rows" in parts:
        one_row()
    if "jobs" in parts:
        whole_jobs()
