"""The models suite: whole jobs of classification, in place of searches.

Its workers take one request, with fields between tabs:

    JOB K DIMENSION REPEATS FOLDER

FOLDER holds `points` and `queries` as bare `f64`, and `labels` as `u32`. The job `predict` fits on
the points and classifies the queries. The job `grid` finds the mean accuracy of each k up to K over
10 stratified, unshuffled folds. The reply is {"seconds": the mean, "answers": labels or scores}.
"""

import argparse
import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from . import report
from .bench import Bench
from .contenders import HUGE_PAGES, ROOT, python
from .data import gaussian
from .memory import resident
from .plan import Contender
from .result import Result, Side
from .worker import WorkerError

OURS = Contender("ours", (str(ROOT / "target/release/ours-models-worker"),), peer=False)
TABLES = (150, 4), (2_000, 8), (5_000, 64), (20_000, 16), (100_000, 6), (1_000_000, 3)
HELD_OUT = (300, 13), (1_000, 2), (8_000, 30), (30_000, 10), (300_000, 4)
# A scan of more pairs than this is far behind a tree in the tables' few dimensions.
MOST_SCANNED = 10**8
# A short job is repeated until a run takes this many seconds. One longer than LONG is run once.
SHORT, LONG = 0.02, 3.0


@dataclass(frozen=True)
class Job:
    name: str
    operation: str
    k: int
    rows: int
    dimension: int
    rivals: tuple[Contender, ...] = ()

    @property
    def shape(self) -> str:
        return f"{self.rows:,} x {self.dimension}"

    @property
    def queries(self) -> int:
        return self.rows // 10 if self.operation == "predict" else 0

    def write(self, folder: Path) -> None:
        """Gaussian rows in four classes, which follow two columns through some noise."""
        rng = np.random.default_rng([self.rows, self.dimension])
        values = gaussian(rng, self.rows + self.queries, self.dimension).astype(float)
        noisy = values[: self.rows, :2] + rng.normal(0, 0.5, (self.rows, 2))
        ((noisy > 0) @ [1, 2]).astype(np.uint32).tofile(folder / "labels")
        values[: self.rows].tofile(folder / "points")
        values[self.rows :].tofile(folder / "queries")

    def run(self, bench: Bench, contender: Contender, repeats: int = 1) -> Any:
        request = self.operation, self.k, self.dimension, repeats, bench.folder
        return bench.worker(contender).ask(*request)

    def result(self, unit: str, ours: Side, rival: Side) -> Result:
        return Result(self.shape, self.name, unit, self.queries, ours, rival)


def sklearn(algorithm: str, jobs: int) -> Contender:
    command = sys.executable, str(ROOT / "workers/sklearn_models.py"), algorithm, str(jobs)
    return Contender(f"scikit-learn {algorithm}, n_jobs={jobs}", command, python("").environment)


def smartcore(search: str) -> Contender:
    command = str(ROOT / "target/peer/smartcore-worker"), search
    return Contender(f"smartcore {search}", command, (HUGE_PAGES,))


def jobs(held_out: bool, threads: int) -> Iterator[Job]:
    rows, dimension = (12_000, 24) if held_out else (20_000, 16)
    yield Job("grid", "grid", 30, rows, dimension, (sklearn("brute", threads),))
    for rows, dimension in HELD_OUT if held_out else TABLES:
        scan = rows * rows // 10 <= MOST_SCANNED
        algorithms = ["kd_tree"] * (dimension <= 16) + ["brute"] * scan
        rivals = tuple(sklearn(name, count) for name in algorithms for count in {1, threads})
        yield Job("fit and predict, scikit-learn", "predict", 5, rows, dimension, rivals)
        rivals = tuple(map(smartcore, ["cover-tree"] + ["linear"] * scan))
        yield Job("fit and predict, smartcore", "predict", 5, rows, dimension, rivals)
    for rows, k in (50_000, 30), (500_000, 30), (50_000, 300):
        yield Job(f"memory of a grid to k = {k}", "grid", k, rows, 4)


def race(bench: Bench, job: Job, runs: int) -> Result:
    """After a first run of each, those that are not far behind alternate."""
    first = {contender: job.run(bench, contender) for contender in (OURS, *job.rivals)}
    seconds = {contender: reply["seconds"] for contender, reply in first.items()}
    behind = max(2.5 * min(seconds[rival] for rival in job.rivals), 0.25)
    sides = {each: Side(each.name) for each in first if each == OURS or seconds[each] <= behind}
    for turn in range(runs):
        for contender, side in list(sides.items())[:: -1 if turn % 2 else 1]:
            if seconds[contender] > LONG:
                side.costs = [seconds[contender]]
                continue
            repeats = max(1, round(SHORT / seconds[contender]))
            seconds[contender] = job.run(bench, contender, repeats)["seconds"]
            side.costs.append(seconds[contender])
    ours = sides.pop(OURS)
    result = job.result("run", ours, min(sides.values(), key=lambda side: median(side.costs)))
    for rival in job.rivals:
        gaps = np.subtract(first[OURS]["answers"], first[rival]["answers"])
        if differing := np.count_nonzero(abs(gaps) > 1e-12):
            result.errors.append(f"{differing} of {len(gaps)} answers differ from {rival.name}")
    ours.answers = first[OURS]["answers"]
    return result


def weigh(bench: Bench, job: Job) -> Result:
    """A new process's peak, against the bytes of one list of k neighbours for each row."""
    bench.retire(OURS)
    job.run(bench, OURS)
    peak = resident(Path(f"/proc/{bench.worker(OURS).process.pid}"), "VmHWM")
    return job.result("bytes", Side("ours", [peak]), Side("limit", [16 * job.rows * job.k]))


def main() -> int:
    parser = argparse.ArgumentParser("run models", description="Times our models beside others.")
    add = parser.add_argument
    add("--no-build", action="store_true", help="use the workers as they are")
    add("--held-out", action="store_true", help="use the shapes that are kept from tuning")
    add("--shapes", type=re.compile, default="", metavar="REGEX", help="keep these shapes")
    add("--work", type=re.compile, default="", metavar="REGEX", help="keep these kinds of work")
    add("--runs", type=int, choices=range(1, 100), default=5, metavar="N", help="timed runs")
    args, threads, results = parser.parse_args(), len(os.sched_getaffinity(0)), []
    # Idle workers are stopped, so they cannot notice that the driver has gone.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    with TemporaryDirectory() as folder, closing(Bench(threads, Path(folder))) as bench:
        for job in jobs(args.held_out, threads):
            if args.work.search(job.name) and args.shapes.search(job.shape.replace(",", "")):
                job.write(bench.folder)
                results.append(race(bench, job, args.runs) if job.rivals else weigh(bench, job))
                print(" | ".join(report.cells(results[-1])), file=sys.stderr)
    if not results:
        sys.exit("No row matches.")
    print(report.render(f"Threads: {threads}.", results, []))
    return any(result.errors for result in results)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (WorkerError, OSError) as failure:
        sys.exit(str(failure))
