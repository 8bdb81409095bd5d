"""Times the knn command as a whole process, beside scikit-learn and pandas.

It makes its files in the folder SCRATCH (about 1.2 GB), unless they are there already. It needs GNU
time, to measure memory.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris

from harness.report import size
from harness.script import Row, Script, race, seconds

EVALUATE = """
import sys, numpy as np
from sklearn.metrics import accuracy_score, confusion_matrix
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
cells = np.loadtxt(sys.argv[1], dtype=str, delimiter=",")
x, y = cells[:, :-1].astype(float), cells[:, -1]
model = make_pipeline(MinMaxScaler(), KNeighborsClassifier())
said = cross_val_predict(model, x, y, cv=StratifiedKFold(10, shuffle=True, random_state=0))
print(accuracy_score(y, said), confusion_matrix(y, said))
"""


@dataclass
class Bench:
    knn: Path
    scratch: Path

    def file(self, name: str, make: Callable[[Path], object]) -> Path:
        path = self.scratch / name
        if not path.exists():
            unfinished = path.with_stem("partial")
            make(unfinished)
            unfinished.rename(path)
        return path

    def table(self, rows: int, columns: int, form: str, seed: int = 0) -> Path:
        """Uniform numbers below 100. A long file repeats its first 100,000 rows."""

        def make(path: Path) -> None:
            block = 100 * np.random.default_rng(seed).random((min(rows, 100_000), columns))
            text = "".join(",".join(form % cell for cell in row) + "\n" for row in block)
            with path.open("w") as out:
                out.write(",".join(f"c{column}" for column in range(columns)) + "\n")
                out.writelines([text] * (rows // len(block)))

        return self.file(f"{rows}x{columns}{form[1:]}-{seed}.csv", make)

    def weighed(self, *arguments: object) -> None:
        """Runs knn for `peak`. A child of this process would start out with its memory, so GNU time
        stands between."""
        self.run("time", "-f", "%M", "-o", self.scratch / "peak", self.knn, *arguments)

    def peak(self) -> int:
        return 1024 * int((self.scratch / "peak").read_text())

    def run(self, *command: object) -> None:
        # Emptying the last run's output would count against this one.
        with (self.scratch / f"out-{time.time_ns()}").open("w") as out:
            subprocess.run(list(map(str, command)), stdout=out, stderr=subprocess.PIPE, check=True)

    def tidy(self) -> None:
        for path in self.scratch.glob("out-*"):
            path.unlink()


def small(bench: Bench) -> Iterator[Row]:
    """A small job, from the start of each process to its end."""

    def make(path: Path) -> None:
        iris = load_iris()
        frame = pd.DataFrame(iris.data).assign(name=iris.target_names[iris.target])
        frame.to_csv(path, header=False, index=False)

    iris = bench.file("iris.data", make)
    evaluate = partial(bench.run, bench.knn, "eval", iris)
    ours, peer = race(evaluate, partial(bench.run, sys.executable, "-c", EVALUATE, iris))
    yield Row("`eval` on iris", ours, "a scikit-learn script", peer)


def read(bench: Bench) -> Iterator[Row]:
    """`knn info` on a large CSV file, where it also finds every column's type and range."""
    for rows, columns, form in [(2_500_000, 20, "%.6f"), (1_700_000, 100, "%d")]:
        path = bench.table(rows, columns, form)
        ours, peer = race(partial(bench.weighed, "info", path), partial(pd.read_csv, path))
        work = f"{size(path.stat().st_size)}: {rows:,} x {columns} as `{form}`"
        yield Row(work, ours, "`read_csv`", peer)
        yield Row("Its peak memory", bench.peak(), "the parsed table", rows * columns * 8, size)


def stream(bench: Bench) -> Iterator[Row]:
    """One run of ever more queries against 100,000 x 4, with k = 5."""
    data, model = bench.table(100_000, 4, "%.6f"), bench.scratch / "model.knn"
    bench.run(bench.knn, "fit", data, "--out", model)
    for command in [("predict", model), ("search", "--k", 5, data)]:
        for rows in 500_000, 5_000_000:
            work = partial(bench.weighed, *command, bench.table(rows, 4, "%.6f", seed=1))
            yield Row(f"`{command[0]}` for {rows:,} queries", seconds(work))
            yield Row("Its peak memory", bench.peak(), show=size)
    bench.tidy()


def write(bench: Bench) -> Iterator[Row]:
    """`knn search` with its search included, beside pandas' writing alone."""
    points = np.random.default_rng(0).random((300_000, 3))
    path = bench.file("points.npy", lambda path: np.save(path, points))
    search = partial(bench.run, bench.knn, "search", path, "--k", 10)
    search()
    results = pd.read_csv(max(bench.scratch.glob("out-*")))
    ours, peer = race(search, partial(results.to_csv, bench.scratch / "out-pandas", index=False))
    yield Row(f"Writing {len(results):,} lines", ours, "`to_csv`", peer)


if __name__ == "__main__":
    script = Script(__doc__, small, read, stream, write)
    script.add_argument("knn", type=Path)
    script.add_argument("scratch", type=Path)
    options = script.options()
    options.scratch.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.knn.resolve(), options.scratch)
    try:
        script.run(bench)
    finally:
        bench.tidy()
