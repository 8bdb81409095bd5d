"""Times outliers and imputing beside scikit-learn, and a look-up beside a plain search.

    pip install numpy pandas scikit-learn ./crates/knn-python
    cargo build --release
    KNN_SIMD=avx2 OPENBLAS_CORETYPE=Haswell \\
        python benches/peers/tables.py target/release/knn [outliers] [gaps] [keep]

It prints Markdown tables. Runs alternate, each figure is their median, and the answers are compared.
scikit-learn uses all cores, and whichever of its algorithms is the fastest in a first trial.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import knn_rs
import numpy as np
import pandas as pd
from sklearn import impute, neighbors

#: Rows, columns, and the number of independent causes behind the columns.
OUTLIERS = [(100_000, 6, 6), (2_000, 6, 6), (20_000, 30, 5)]
#: The same, and the share of the cells that are missing.
GAPS = [
    (20_000, 12, 12, 0.05),
    (1_000, 12, 12, 0.05),
    (10_000, 12, 3, 0.3),
    (5_000, 100, 100, 0.05),
]
#: Rows, queries and k.
LOOK_UPS = [(100_000, 100_000, 10), (10_000, 1_000_000, 1), (1_000_000, 1_000_000, 1)]


def race(works: list[Callable[[], Any]], runs: int) -> tuple[list[float], list[Any]]:
    """The median time of each piece of work, and its result."""
    times: list[list[float]] = [[] for _ in works]
    results: list[Any] = [None] * len(works)
    for _ in range(runs):
        for at, work in enumerate(works):
            start = time.perf_counter()
            results[at] = work()
            times[at].append(time.perf_counter() - start)
    return [statistics.median(each) for each in times], results


def table(rows: int, columns: int, causes: int) -> np.ndarray:
    rng = np.random.default_rng([rows, columns])
    noise = rng.standard_normal((rows, columns))
    if causes == columns:
        return noise
    return rng.standard_normal((rows, causes)) @ rng.standard_normal((causes, columns)) + noise / 10


def run(*command: object) -> None:
    words = list(map(str, command))
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def report(name: str, times: list[float]) -> None:
    ours, theirs, command = (f"{1e3 * seconds:,.1f} ms" for seconds in times)
    print(f"| {name} | {theirs} | {ours} | {times[1] / times[0]:.0f} | {command} |", flush=True)


def outliers(knn: Path, folder: Path, runs: int) -> None:
    print("| Rows | scikit-learn | Ours | Ratio | `knn outliers` |\n|---|---|---|---|---|")
    for rows, columns, causes in OUTLIERS:
        X = table(rows, columns, causes)
        pd.DataFrame(X).add_prefix("x").to_csv(folder / "rows.csv", index=False)
        peers = [
            neighbors.LocalOutlierFactor(algorithm=name, n_jobs=-1) for name in ("kd_tree", "brute")
        ]
        trial = race([partial(peer.fit, X) for peer in peers], 1)[0]
        fits = [partial(it.fit, X) for it in (knn_rs.LocalOutlierFactor(), peers[np.argmin(trial)])]
        times, (ours, theirs, _) = race(
            [*fits, partial(run, knn, "outliers", folder / "rows.csv")], runs
        )
        assert np.allclose(ours.negative_outlier_factor_, theirs.negative_outlier_factor_)
        report(f"{rows:,} x {columns}" + ", correlated" * (causes < columns), times)


def gaps(knn: Path, folder: Path, runs: int) -> None:
    print("| Rows | scikit-learn | Ours | Ratio | `knn impute` |\n|---|---|---|---|---|")
    for rows, columns, causes, share in GAPS:
        X = table(rows, columns, causes)
        X[np.random.default_rng(0).random(X.shape) < share] = np.nan
        pd.DataFrame(X).add_prefix("x").to_csv(folder / "rows.csv", index=False)
        fills = [partial(it.KNNImputer().fit_transform, X) for it in (knn_rs, impute)]
        times, (ours, theirs, _) = race(
            [*fills, partial(run, knn, "impute", folder / "rows.csv")], runs
        )
        assert np.allclose(ours, theirs)
        kind = ", correlated" * (causes < columns)
        report(f"{rows:,} x {columns}{kind}, {share:.0%} missing", times)


def keep(knn: Path, folder: Path, runs: int) -> None:
    print("| Rows | Queries | k | Plain | With `--keep` | Ratio |\n|---|---|---|---|---|---|")
    for rows, queries, k in LOOK_UPS:
        for name, count in ("rows", rows), ("queries", queries):
            frame = pd.DataFrame(np.random.default_rng([count, len(name)]).random((count, 2)))
            frame = (
                frame.add_prefix("x").round(6).assign(name=[f"Place {at}" for at in range(count)])
            )
            frame.to_csv(folder / f"{name}.csv", index=False)
        search = partial(run, knn, "search", folder / "rows.csv", folder / "queries.csv", "--k", k)
        plain, kept = race([search, partial(search, "--keep", "name")], max(runs, 5))[0]
        cells = f"{1e3 * plain:.0f} ms | {1e3 * kept:.0f} ms | {kept / plain:.2f}"
        print(f"| {rows:,} | {queries:,} | {k} | {cells} |", flush=True)


if __name__ == "__main__":
    parts = {"outliers": outliers, "gaps": gaps, "keep": keep}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("knn", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.parts:
            parts[part](arguments.knn, Path(scratch), arguments.runs)
            print()
