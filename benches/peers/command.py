"""Times the knn command as a whole process, beside scikit-learn and pandas.

    pip install numpy pandas scikit-learn
    cargo build --release
    python benches/peers/command.py target/release/knn SCRATCH [small] [read] [stream] [write]

It makes its files in the folder SCRATCH (about 1.2 GB), unless they are there already, and prints a
Markdown table. Each figure is the median of its runs. It needs GNU time, to measure memory.
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris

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

Line = tuple[str, str, str, str]


@dataclass
class Cost:
    seconds: float
    megabytes: float


@dataclass
class Bench:
    knn: Path
    scratch: Path
    runs: int

    def file(self, name: str, make: Callable[[Path], object]) -> Path:
        path = self.scratch / name
        if not path.exists():
            partial = path.with_stem("partial")
            make(partial)
            partial.rename(path)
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

    def median(self, work: Callable[[], object], runs: int = 0) -> float:
        def once() -> float:
            start = time.perf_counter()
            work()
            return time.perf_counter() - start

        return statistics.median(once() for _ in range(runs or self.runs))

    def process(self, *command: object) -> Cost:
        """A child of this process would start out with its memory, so GNU time stands between."""
        peak = self.scratch / "peak"
        seconds = self.median(lambda: self.run("time", "-f", "%M", "-o", peak, *command))
        return Cost(seconds, int(peak.read_text()) * 1024 / 1e6)

    def run(self, *command: object) -> None:
        # Emptying the last run's output would count against this one.
        with (self.scratch / f"out-{time.time_ns()}").open("w") as out:
            subprocess.run(list(map(str, command)), stdout=out, stderr=subprocess.PIPE, check=True)

    def tidy(self) -> None:
        for path in self.scratch.glob("out-*"):
            path.unlink()


def small(bench: Bench) -> Iterator[Line]:
    def make(path: Path) -> None:
        iris = load_iris()
        frame = pd.DataFrame(iris.data).assign(name=iris.target_names[iris.target])
        frame.to_csv(path, header=False, index=False)

    iris = bench.file("iris.data", make)
    ours = bench.median(lambda: bench.run(bench.knn, "eval", iris), 21)
    peer = bench.median(lambda: bench.run(sys.executable, "-c", EVALUATE, iris))
    yield "`eval` on iris", f"{ours * 1e3:.1f} ms", f"{peer * 1e3:.0f} ms", f"{peer / ours:.0f}"


def read(bench: Bench) -> Iterator[Line]:
    for rows, columns, form in [(2_500_000, 20, "%.6f"), (1_700_000, 100, "%d")]:
        path = bench.table(rows, columns, form)
        ours = bench.process(bench.knn, "info", path)
        peer = bench.median(lambda: pd.read_csv(path))  # noqa: B023
        work = f"`info` on {path.stat().st_size / 1e6:.0f} MB: {rows:,} x {columns} as `{form}`"
        memory = f"{ours.megabytes * 1e6 / (rows * columns * 8):.2f} x the table's memory"
        yield work, f"{ours.seconds:.2f} s, {memory}", f"{peer:.2f} s", f"{peer / ours.seconds:.1f}"


def stream(bench: Bench) -> Iterator[Line]:
    data, model = bench.table(100_000, 4, "%.6f"), bench.scratch / "model.knn"
    bench.run(bench.knn, "fit", data, "--out", model)
    for command in [("predict", model), ("search", "--k", 5, data)]:
        files = [bench.table(rows, 4, "%.6f", seed=1) for rows in (500_000, 5_000_000)]
        few, many = (bench.process(bench.knn, *command, queries) for queries in files)
        costs = ", then ".join(f"{c.seconds:.2f} s in {c.megabytes:.0f} MB" for c in (few, many))
        yield f"`{command[0]}` for 500,000 queries, then 5,000,000", costs, "", ""


def write(bench: Bench) -> Iterator[Line]:
    points = np.random.default_rng(0).random((300_000, 3))
    search = (
        bench.knn,
        "search",
        bench.file("points.npy", lambda p: np.save(p, points)),
        "--k",
        10,
    )
    bench.run(*search)
    results = pd.read_csv(max(bench.scratch.glob("out-*")))
    ours = bench.process(*search).seconds
    peer = bench.median(lambda: results.to_csv(bench.scratch / "out-pandas", index=False))
    work = f"`search` writing {len(results):,} lines, against `to_csv` alone"
    yield work, f"{ours:.2f} s", f"{peer:.2f} s", f"{peer / ours:.0f}"


def main() -> None:
    suites = {suite.__name__: suite for suite in (small, read, stream, write)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("knn", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("suites", nargs="*", help=", ".join(suites))
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    arguments.scratch.mkdir(parents=True, exist_ok=True)
    bench = Bench(arguments.knn.resolve(), arguments.scratch, arguments.runs)
    print("| Work | knn | Peer | Times as fast |\n|---|---|---|---|")
    for name in arguments.suites or suites:
        for line in suites[name](bench):
            print("|", " | ".join(line), "|", flush=True)
        bench.tidy()


if __name__ == "__main__":
    main()
