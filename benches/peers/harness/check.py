"""Checks answers by distances worked out here in f64, so that ties may fall either way."""

from dataclasses import dataclass

import numpy as np

from .data import Array
from .plan import Work
from .result import Result, Side

ORDERS = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}


@dataclass
class Checker:
    points: Array
    queries: Array
    work: Work
    # k, or the radius.
    value: float

    @property
    def tolerance(self) -> float:
        """The relative error of a sum over the columns, in the points' own precision."""
        return float(np.finfo(self.points.dtype).eps * (self.points.shape[1] + 8))

    def judge(self, result: Result, rivals: list[Side]) -> None:
        """Ours must give true distances in order, and no rival may find a nearer row."""
        wrong = sum(not self.is_sound(*answer) for answer in enumerate(result.ours.answers))
        if wrong:
            result.errors.append(f"ours gave {wrong} malformed answers")
        for rival in rivals:
            pairs = enumerate(zip(result.ours.answers, rival.answers, strict=True))
            verdicts = [self.compare(query, ours, theirs) for query, (ours, theirs) in pairs]
            if lost := verdicts.count(-1):
                result.errors.append(f"{rival.name} found nearer rows for {lost} queries")
            if won := verdicts.count(1):
                result.notes.append(f"{rival.name} missed rows in {won} of {len(verdicts)} answers")

    def distances(self, query: int, answer: list[list[float]]) -> Array:
        rows = [int(row) for row, _ in answer]
        gaps = self.points[rows].astype(float) - self.queries[query]
        return np.asarray(np.linalg.norm(gaps, ORDERS[self.work.metric], axis=1))

    def is_sound(self, query: int, answer: list[list[float]]) -> bool:
        rows, given = {row for row, _ in answer}, [distance for _, distance in answer]
        if self.work.operation == "radius":
            sized = max(given, default=0) <= self.value * (1 + self.tolerance)
        else:
            sized = len(answer) == self.value
        return (
            sized
            and len(rows) == len(answer)
            and not (self.work.operation == "rows" and query in rows)
            and given == sorted(given)
            and np.allclose(given, self.distances(query, answer), rtol=self.tolerance, atol=0)
        )

    def compare(self, query: int, ours: list[list[float]], theirs: list[list[float]]) -> int:
        """-1 if ours missed a row, 1 if only the rival did, and 0 if they agree."""
        mine, other = (np.sort(self.distances(query, answer)) for answer in (ours, theirs))
        if self.work.operation == "rows" and len(other) > self.value:
            # Peers find each row with itself.
            other = other[1:]
        # Past the end of a list, the next row lies at the radius or beyond.
        beyond = self.value if self.work.operation == "radius" else np.inf
        length = max(len(mine), len(other))
        mine, other = (np.append(one, [beyond] * (length - len(one))) for one in (mine, other))
        if (mine > other * (1 + self.tolerance)).any():
            return -1
        return int((other > mine * (1 + self.tolerance)).any())
