"""Times one row: a probe picks the rivals and the number of queries, and then runs alternate."""

import math
from dataclasses import dataclass

import numpy as np

from .bench import Bench
from .check import Checker
from .data import Array, Data, Shape
from .plan import Contender, Row
from .result import Result, Side
from .worker import Reply, Worker, WorkerError

SAMPLE = 64
# A rival leaves the row when it is this far behind the best: after the probe, and then by its
# fastest run after each round. The margin narrows as the evidence grows.
PROBE_MARGIN = 2.5
ROUND_MARGINS = (1.5, 1.25, 1.15)
# Runs longer than this many seconds are warmed by the probe alone, and are made three times.
LONG_RUN = 0.25


@dataclass
class Entrant:
    worker: Worker
    data: Data
    pool: Array
    side: Side
    # The probe's estimate, in seconds.
    per_query: float = 0
    build: float = 0
    repeats: int = 1

    def estimate(self, queries: int) -> float:
        return self.build + self.per_query * queries


class Race:
    def __init__(self, bench: Bench, shape: Shape, row: Row, seconds: float, runs: int) -> None:
        self.bench, self.shape, self.row, self.work = bench, shape, row, row.work
        self.seconds, self.runs = seconds, runs
        self.builds = self.work.with_build or self.work.operation in ("build", "rows")
        self.value: float = self.work.k
        self.notes: list[str] = []

    def run(self, saved: Result | None) -> Result | str:
        """The result, or why there is none. The rival of `saved` stands in for this row's."""
        ours = self.enter(self.row.ours)
        if ours is None:
            return f"ours has no index named {self.row.ours.name}"
        if self.work.operation == "radius":
            self.value = self.radius(ours)
        self.probe(ours)
        rivals = [] if saved else self.rivals()
        if not saved and not rivals:
            return "no rival takes this data"
        count = saved.queries if saved else self.count(rivals)
        rivals = self.rounds(ours, rivals, count)
        sides = [saved.rival] if saved else [rival.side for rival in rivals]
        best = min(sides, key=lambda side: float(np.median(side.costs)))
        row, unit = self.row, "run" if self.builds else "query"
        result = Result(str(self.shape), row.name, unit, count, ours.side, best)
        result.notes = self.notes
        same_points = not any(rival.control for rival in row.rivals)
        queries = ours.data.points if self.work.operation == "rows" else ours.pool
        checker = Checker(ours.data.points, queries, self.work, self.value)
        checker.judge(result, sides if same_points else [])
        return result

    def enter(self, contender: Contender) -> Entrant | None:
        data, worker = (
            self.bench.data(contender.control or self.shape),
            self.bench.worker(contender),
        )
        if not worker.load(data, self.work.metric):
            return None
        pool = getattr(data, self.work.pool)
        if worker.build_seconds is None:
            worker.build_seconds = worker.run("build", 0, pool[:0], build=True).seconds
        build = worker.build_seconds if self.builds else 0
        return Entrant(worker, data, pool, Side(contender.name), build=build)

    def rivals(self) -> list[Entrant]:
        entrants = []
        for contender in self.row.rivals:
            try:
                if entrant := self.enter(contender):
                    self.probe(entrant)
                    entrants.append(entrant)
                else:
                    self.notes.append(f"{contender.name} does not take this data")
            except WorkerError as error:
                if not contender.peer:
                    raise
                self.bench.retire(contender)
                self.notes.append(str(error))
        return entrants

    def radius(self, ours: Entrant) -> float:
        """A radius that holds k rows on average, and falls between two distances."""
        queries, k = ours.pool[:128], self.work.k
        answers = ours.worker.run("batch", 16 * k, queries, sample=len(queries)).answers
        distances = np.sort(np.concatenate(answers)[:, 1])
        inner = distances[k * len(queries)]
        return float(inner + np.min(distances[distances > inner], initial=inner * 1.1 + 1e-9)) / 2

    def probe(self, entrant: Entrant) -> None:
        """Estimates the time of a query, from ever larger batches."""
        if self.work.operation == "build":
            return
        operation = "batch" if self.work.operation == "rows" else self.work.operation
        most = min(self.work.most, len(entrant.pool))
        count, retried = min(max(self.work.least // 16, 4), most), False
        while True:
            seconds = entrant.worker.run(operation, self.value, entrant.pool[-count:]).seconds
            if seconds < self.seconds / 12 and count < most:
                count = min(most, count * 4)
            elif not retried and count <= self.work.least and seconds < self.seconds:
                # So short a probe may have timed the start of a thread pool, or cold code.
                retried = True
            else:
                entrant.per_query = seconds / count
                return

    def count(self, rivals: list[Entrant]) -> int:
        """The number of queries: a power of two, so that it seldom differs between runs."""
        if self.work.operation in ("build", "rows"):
            return self.shape.rows if self.work.operation == "rows" else 0
        fitting = self.seconds / min(rival.per_query for rival in rivals)
        count = max(self.work.least, 1 << max(0, round(math.log2(fitting))))
        return min(count, self.work.most, len(rivals[0].pool))

    def rounds(self, ours: Entrant, rivals: list[Entrant], count: int) -> list[Entrant]:
        """Runs all in turn, and gives back the rivals that stayed to the end."""
        best = min(entrant.estimate(count) for entrant in rivals or [ours])
        long = best > LONG_RUN
        margin = ROUND_MARGINS[0] if best > 2 * LONG_RUN and self.builds else PROBE_MARGIN
        rivals = [rival for rival in rivals if rival.estimate(count) <= margin * best]
        runs = min(3, self.runs) if long else self.runs
        for turn in range(runs + (not long)):
            for entrant in [ours, *rivals][:: -1 if turn % 2 else 1]:
                reply = self.once(entrant, count, turn)
                entrant.side.costs.append(reply.seconds / (1 if self.builds else count))
                entrant.repeats = max(1, round(self.seconds / 4 / reply.seconds))
            lead = min((min(rival.side.costs) for rival in rivals), default=0)
            margin = ROUND_MARGINS[min(turn, len(ROUND_MARGINS) - 1)]
            # A first run of microseconds says more about cold caches than about the library.
            if turn > 0 or all(rival.repeats < 8 for rival in rivals):
                rivals = [rival for rival in rivals if min(rival.side.costs) <= margin * lead]
        for entrant in [ours, *rivals]:
            entrant.side.costs = entrant.side.costs[-runs:]
        return rivals

    def once(self, entrant: Entrant, count: int, turn: int) -> Reply:
        """One run. Each turn takes other queries from the pool; the first keeps some answers."""
        taken = 0 if self.work.operation == "rows" else count
        start = turn * taken % (len(entrant.pool) - taken + 1)
        reply = entrant.worker.run(
            self.work.operation,
            self.value,
            entrant.pool[start : start + taken],
            build=self.builds,
            repeats=entrant.repeats,
            sample=0 if turn else min(SAMPLE, count),
        )
        if turn == 0:
            entrant.side.answers = reply.answers
            if entrant.side.name == "auto":
                entrant.side.name = f"auto: {reply.index}"
        # Our index was built for these queries alone, so the next row builds its own.
        if self.work.with_build and not entrant.worker.contender.peer:
            entrant.worker.build_seconds = None
        return reply
