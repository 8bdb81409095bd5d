"""Times outliers and imputing beside scikit-learn, a look-up beside a plain search, and a join
beside GeoPandas."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import geopandas
import knn_rs
import numpy as np
import pandas as pd
from sklearn import impute, neighbors

from harness.script import Row, Script, alternate, quietly, race, seconds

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
#: The rows of the left frame and of the right one.
JOINS = [(1_000_000, 10_000), (1_000_000, 1_000_000)]


def table(rows: int, columns: int, causes: int) -> np.ndarray:
    rng = np.random.default_rng([rows, columns])
    noise = rng.standard_normal((rows, columns))
    if causes == columns:
        return noise
    return rng.standard_normal((rows, causes)) @ rng.standard_normal((causes, columns)) + noise / 10


def outliers(knn: Path, folder: Path) -> Iterator[Row]:
    """`LocalOutlierFactor.fit` on Gaussian rows. scikit-learn gets every core, and the faster of its
    algorithms. The command's time is that of the whole process, from CSV."""
    for rows, columns, causes in OUTLIERS:
        X = table(rows, columns, causes)
        pd.DataFrame(X).add_prefix("x").to_csv(folder / "rows.csv", index=False)
        peers = [
            neighbors.LocalOutlierFactor(algorithm=name, n_jobs=-1) for name in ("kd_tree", "brute")
        ]
        trial = race(*(partial(peer.fit, X) for peer in peers), runs=1)
        ours, theirs = knn_rs.LocalOutlierFactor(), peers[np.argmin(trial)]
        command = partial(quietly, knn, "outliers", folder / "rows.csv")
        mine, peer, whole = race(partial(ours.fit, X), partial(theirs.fit, X), command)
        assert np.allclose(ours.negative_outlier_factor_, theirs.negative_outlier_factor_)
        shape = f"{rows:,} x {columns}" + ", correlated" * (causes < columns)
        yield Row(f"Outliers of {shape}", mine, "scikit-learn", peer)
        yield Row("The same with `knn outliers`", whole)


def gaps(knn: Path, folder: Path) -> Iterator[Row]:
    """`KNNImputer.fit_transform` on Gaussian rows. The command takes twice as many donors, and also
    fills 5,000 to 10,000 hidden cells to measure its error."""
    for rows, columns, causes, share in GAPS:
        X = table(rows, columns, causes)
        X[np.random.default_rng(0).random(X.shape) < share] = np.nan
        pd.DataFrame(X).add_prefix("x").to_csv(folder / "rows.csv", index=False)
        fills = [partial(it.KNNImputer().fit_transform, X) for it in (knn_rs, impute)]
        filled: list[np.ndarray] = []
        timers = [partial(seconds, fill, keep=filled.append) for fill in fills]
        command = partial(quietly, knn, "impute", folder / "rows.csv")
        mine, peer, whole = alternate([*timers, partial(seconds, command)])
        assert np.allclose(filled[0], filled[1])
        shape = f"{rows:,} x {columns}" + ", correlated" * (causes < columns)
        yield Row(f"Gaps of {shape}, {share:.0%} missing", mine, "scikit-learn", peer)
        yield Row("The same with `knn impute`", whole)


def keep(knn: Path, folder: Path) -> Iterator[Row]:
    """`knn search --keep name` in two dimensions, which prints the names from both files."""
    for rows, queries, k in LOOK_UPS:
        for name, count in ("rows", rows), ("queries", queries):
            frame = pd.DataFrame(np.random.default_rng([count, len(name)]).random((count, 2)))
            frame = (
                frame.add_prefix("x").round(6).assign(name=[f"Place {at}" for at in range(count)])
            )
            frame.to_csv(folder / f"{name}.csv", index=False)
        search = partial(
            quietly, knn, "search", folder / "rows.csv", folder / "queries.csv", "--k", k
        )
        plain, kept = race(search, partial(search, "--keep", "name"))
        yield Row(f"{queries:,} queries of {rows:,} rows, k = {k}", kept, "no `--keep`", plain)


def join(_knn: Path, _folder: Path) -> Iterator[Row]:
    """`knn_rs.join` beside `sjoin_nearest`, on pandas frames of uniform points in a plane. The times
    include building the index, but not making GeoPandas' geometries."""
    for counts in JOINS:
        rng = np.random.default_rng(counts)
        frames = [
            pd.DataFrame({"id": np.arange(count), "x": rng.random(count), "y": rng.random(count)})
            for count in counts
        ]
        shapes = [
            geopandas.GeoDataFrame(frame, geometry=geopandas.points_from_xy(frame.x, frame.y))
            for frame in frames
        ]
        joined: list[pd.DataFrame] = []
        ours = partial(knn_rs.join, frames[0], frames[1], on=["x", "y"])
        theirs = partial(geopandas.sjoin_nearest, *shapes, distance_col="distance")
        timers = [partial(seconds, work, keep=joined.append) for work in (ours, theirs)]
        mine, peer = alternate(timers)
        assert np.array_equal(joined[0].id_right, joined[1].id_right)
        yield Row(f"{counts[0]:,} rows joined to {counts[1]:,}", mine, "GeoPandas", peer)


if __name__ == "__main__":
    script = Script(__doc__, outliers, gaps, keep, join)
    script.add_argument("knn", type=Path)
    options = script.options()
    with tempfile.TemporaryDirectory() as scratch:
        script.run(options.knn, Path(scratch))
