"""Times whole jobs of the kinds that are seldom timed, through the crate, the command and Python.

A job builds an index and searches it, or fits and predicts. The command also starts, reads `.npy`
files and writes CSV. Every peer's answers are compared with the package's.
"""

import argparse
import os
import re
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import faiss
import knn_rs
import numpy as np
from numpy.random import Generator
from scipy.spatial import cKDTree
from sklearn import neighbors, pipeline, preprocessing

from harness.contenders import ROOT, ours
from harness.data import Array, clustered, embedding, gaussian, islands, surface, uniform
from harness.report import duration, header, line, ratio
from harness.script import Timer, Work, alternate, seconds
from harness.worker import Worker

THREADS = len(os.sched_getaffinity(0))


def bits(rng: Generator, rows: int, dimension: int) -> Array:
    return np.asarray(uniform(rng, rows, dimension) < 0.3)


def counts(rng: Generator, rows: int, dimension: int) -> Array:
    return np.asarray(rng.poisson(np.exp(clustered(rng, rows, dimension))))


@dataclass(frozen=True)
class Job:
    kind: Callable[[Generator, int, int], Array]
    rows: int
    width: int
    float_type: str
    queries: int
    metric: str = "euclidean"
    k: int = 10
    #: Searches the radius that holds about k rows.
    within: bool = False
    #: Predicts one of this many classes, after this scaling.
    classes: int = 0
    scale: str = "none"

    def __str__(self) -> str:
        reach = f"radius of {self.k:,} rows" if self.within else f"k = {self.k:,}"
        model = f", {self.classes:,} classes, scale {self.scale}" * bool(self.classes)
        data = f"{self.kind.__name__} {self.rows:,} x {self.width} {self.float_type}"
        return f"{data} | {self.queries:,} | {self.metric}, {reach}{model}"


JOBS = [
    Job(uniform, 700, 5, "f64", 300),
    Job(clustered, 250_000, 3, "f64", 4000, k=1000),
    Job(gaussian, 80_000, 7, "f32", 2000, k=1000),
    Job(gaussian, 40_000, 90, "f32", 1000, k=1000),
    Job(embedding, 6000, 320, "f64", 1000, k=1000),
    Job(uniform, 300_000, 2, "f64", 500, k=10_000, within=True),
    Job(surface, 120_000, 5, "f32", 4000, k=1000, within=True),
    Job(embedding, 50_000, 72, "f32", 1000, k=2000, within=True),
    Job(gaussian, 3000, 20, "f64", 3000),
    Job(clustered, 25_000, 260, "f64", 1500),
    Job(islands, 30_000, 180, "f32", 1500),
    Job(gaussian, 200_000, 160, "f32", 20),
    Job(embedding, 70_000, 256, "f32", 1000, "cosine"),
    Job(embedding, 150_000, 100, "f32", 30, "cosine"),
    Job(uniform, 200_000, 2, "f64", 20_000, "haversine"),
    Job(embedding, 30_000, 40, "f64", 100, "mahalanobis"),
    Job(gaussian, 30_000, 70, "f64", 400, "manhattan"),
    Job(uniform, 30_000, 70, "f32", 400, "chebyshev"),
    Job(uniform, 100_000, 3, "f64", 30_000, "minkowski:3"),
    Job(gaussian, 40_000, 8, "f64", 1000, "minkowski:1.5"),
    Job(gaussian, 15_000, 48, "f32", 100, "minkowski:3"),
    Job(bits, 20_000, 96, "f32", 300, "hamming"),
    Job(bits, 20_000, 160, "f64", 200, "jaccard"),
    Job(counts, 20_000, 36, "f64", 400, "canberra"),
    Job(counts, 20_000, 110, "f32", 300, "bray-curtis"),
    Job(gaussian, 60_000, 12, "f64", 6000, classes=5000),
    Job(gaussian, 400_000, 5, "f64", 40_000, classes=3, scale="robust"),
    Job(gaussian, 50_000, 140, "f32", 1000, classes=10, scale="standard"),
    Job(gaussian, 1200, 30, "f64", 400, classes=2, scale="minmax"),
]
SCALERS = {
    "none": preprocessing.FunctionTransformer,
    "minmax": preprocessing.MinMaxScaler,
    "standard": preprocessing.StandardScaler,
    "robust": preprocessing.RobustScaler,
}
#: FAISS's metrics. On unit vectors Euclidean distance ranks as cosine does.
FAISS = {
    "euclidean": faiss.METRIC_L2,
    "cosine": faiss.METRIC_L2,
    "manhattan": faiss.METRIC_L1,
    "chebyshev": faiss.METRIC_Linf,
    "minkowski": faiss.METRIC_Lp,
    "canberra": faiss.METRIC_Canberra,
    "braycurtis": faiss.METRIC_BrayCurtis,
}


class Race:
    """A job's data, and the libraries that take it. Each gives rows, or predictions."""

    def __init__(self, job: Job, folder: Path) -> None:
        rng = np.random.default_rng([job.rows, job.width])
        values = job.kind(rng, job.rows + job.queries, job.width).astype(
            f"float{job.float_type[1:]}"
        )
        self.job, self.folder = job, folder
        self.points, self.queries = values[: job.rows], values[job.rows :]
        self.labels = rng.integers(max(job.classes, 1), size=job.rows)
        self.metric, _, p = job.metric.replace("-", "").partition(":")
        self.p = float(p or {"manhattan": 1, "chebyshev": np.inf}.get(self.metric, 2))
        self.radius = 0.0
        if job.within:
            found = knn_rs.NearestNeighbors().fit(self.points).kneighbors(self.queries[:64], job.k)
            self.radius = float(np.median(found[0][:, -1]))
        self.name = "haversine:1:radians" if job.metric == "haversine" else job.metric

    def estimator(self, package: Any, **settings: Any) -> Any:
        job, points, queries = self.job, self.points, self.queries
        settings |= {"n_neighbors": job.k, "metric": self.metric, "p": self.p, "n_jobs": THREADS}
        if self.metric == "mahalanobis" and package is neighbors:
            settings["metric_params"] = {"VI": np.linalg.inv(np.cov(points.T))}
        if self.metric == "jaccard" and package is neighbors:
            points, queries = points > 0, queries > 0
        if job.classes:
            ties = {} if package is neighbors else {"ties": "lowest"}
            steps = SCALERS[job.scale](), package.KNeighborsClassifier(**settings, **ties)
            return pipeline.make_pipeline(*steps).fit(points, self.labels).predict(queries)
        model = package.NearestNeighbors(**settings).fit(points)
        if job.within:
            return model.radius_neighbors(queries, self.radius)[1]
        return model.kneighbors(queries)[1]

    def scipy(self) -> Any:
        tree = cKDTree(self.points, balanced_tree=False, compact_nodes=False)
        if self.job.within:
            return tree.query_ball_point(self.queries, self.radius, self.p, workers=THREADS)
        return tree.query(self.queries, self.job.k, p=self.p, workers=THREADS)[1]

    def faiss(self) -> Any:
        sides = self.points, self.queries
        if self.metric == "hamming":
            points, queries = (np.packbits(side > 0, axis=1) for side in sides)
            return faiss.knn_hamming(queries, points, self.job.k)[1]
        points, queries = (side.astype("f4", copy=self.metric == "cosine") for side in sides)
        if self.metric == "cosine":
            faiss.normalize_L2(points)
            faiss.normalize_L2(queries)
        faiss.cvar.distance_compute_blas_threshold = 0
        if not self.job.within:
            return faiss.knn(queries, points, self.job.k, FAISS[self.metric], self.p)[1]
        index = faiss.IndexFlatL2(self.job.width)
        index.add(points)
        starts, _, rows = index.range_search(queries, self.radius**2)
        return np.split(rows, starts[1:-1].astype(int))

    def peers(self) -> dict[str, Work]:
        job, few = self.job, self.job.width <= 12
        tree = "ball_tree" if self.metric == "haversine" else "kd_tree"
        peers: dict[str, Work] = {}
        if few:
            peers["scikit-learn's tree"] = partial(self.estimator, neighbors, algorithm=tree)
        if job.width > 5 or job.rows < 5000:
            peers["scikit-learn's scan"] = partial(self.estimator, neighbors, algorithm="brute")
        if few and self.metric in FAISS and not job.classes:
            peers["SciPy"] = self.scipy
        if job.width > 5 and self.metric in (*FAISS, "hamming") and not job.classes:
            peers["FAISS"] = self.faiss
        return peers

    def crate(self, worker: Worker) -> Timer:
        job = self.job
        operation, value = ("radius", self.radius) if job.within else ("batch", job.k)
        self.points.tofile(self.folder / "points")
        worker.ask("load", job.float_type, job.width, self.name, self.folder / "points")
        return lambda: worker.run(operation, value, self.queries, build=True).seconds

    def command(self, knn: Path) -> Work:
        job = self.job
        for name in ("points", "queries", "labels"):
            np.save(self.folder / name, getattr(self, name))
        reach = f"--radius {self.radius}" if job.within else f"--k {job.k}"
        lines = [f"search points.npy queries.npy {reach} --metric {self.name}"]
        if job.classes:
            fit = f"fit points.npy --labels labels.npy --task classify --scale {job.scale} {reach}"
            lines = [f"{fit} --out model.knn", "predict model.knn queries.npy"]
        quiet = subprocess.DEVNULL
        run = partial(subprocess.run, cwd=self.folder, stdout=quiet, stderr=quiet, check=True)
        return lambda: [run([knn, *words.split()]) for words in lines]


def warm(timer: Timer, rest: float = 0) -> float:
    """The last of as many runs as start within 30 ms, since a short job would find the cores asleep."""
    spent = last = timer()
    while spent < 0.03:
        last = timer()
        spent += last
    time.sleep(rest)
    return last


def shared(ours: Any, theirs: Any) -> float:
    """The share of the first answers' rows that both sides found. Ties may make it less than 1."""
    pairs = [(set(np.ravel(a)), set(np.ravel(b))) for a, b in zip(ours[:64], theirs, strict=False)]
    return sum(len(a & b) for a, b in pairs) / sum(max(len(a), len(b)) for a, b in pairs)


def measure(race: Race, worker: Worker, knn: Path) -> list[str]:
    package, peers = partial(race.estimator, knn_rs), race.peers()
    expected, probes = package(), {}
    for name, work in peers.items():
        found: list[Any] = []
        probes[name] = seconds(work, keep=found.append)
        assert shared(expected, found[0]) > 0.7, f"{name} differs"
    best = min(probes, key=probes.__getitem__)
    timers: list[Timer] = [partial(seconds, work) for work in (race.command(knn), package)]
    timers += [] if race.job.classes else [race.crate(worker)]
    # The peer's idle threads spin for a while, so a rest follows its turn.
    theirs = partial(warm, partial(seconds, peers[best]), rest=0.1)
    peer, command, python, *crate = alternate([theirs, *(partial(warm, it) for it in timers)])
    ratios = ratio(peer / crate[0]) if crate else "", ratio(peer / command), ratio(peer / python)
    return [best, duration(peer), *ratios]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="?", default="", help="keeps the jobs that match")
    parser.add_argument("--knn", type=Path, default=ROOT / "../../target/release/knn")
    parser.add_argument("--times", type=int, default=1, help="multiplies the rows")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(header(["Data", "Queries", "Job", "Best peer", "Its time", "Crate", "Command", "Python"]))
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(Worker(ours("auto"), THREADS, Path(scratch))) as worker,
    ):
        for job in (job for job in JOBS if re.search(options.jobs, str(job))):
            race = Race(replace(job, rows=job.rows * options.times), Path(scratch))
            print(line([str(race.job), *measure(race, worker, options.knn.resolve())]), flush=True)


if __name__ == "__main__":
    main()
