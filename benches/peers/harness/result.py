"""What a row measured."""

from dataclasses import dataclass, field
from statistics import median

from .worker import Answers


@dataclass
class Side:
    name: str
    # One figure for each run.
    costs: list[float] = field(default_factory=list)
    answers: Answers = field(default_factory=list)


@dataclass
class Result:
    shape: str
    name: str
    # "query" or "run" for seconds that each took, or "bytes".
    unit: str
    queries: int
    ours: Side
    rival: Side
    # Faults of ours, or answers that differ for no known reason. They fail the run.
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def ratio(self) -> float:
        return median(self.rival.costs) / median(self.ours.costs)
