"""What a suite is made of."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from .data import Shape


@dataclass(frozen=True)
class Contender:
    """One library at one setting, which runs as one process."""

    name: str
    command: tuple[str, ...]
    environment: tuple[tuple[str, str], ...] = ()
    # Fewer threads than the run's, for a comparison with itself.
    threads: int | None = None
    # Points to hold in place of the row's, for a comparison between shapes.
    control: Shape | None = None
    peer: bool = True


@dataclass(frozen=True)
class Work:
    # "build", "batch", "single", "radius" or "rows"; or "memory", "peak" or "scratch", in bytes.
    operation: str
    # For a radius, the mean number of rows that it is to hold.
    k: int = 0
    metric: str = "euclidean"
    # The pool of `Data` that the queries come from: "inside", "outside" or "in_order".
    pool: str = "inside"
    with_build: bool = False
    # The number of queries is set by a time budget, between these.
    least: int = 16
    most: int = 1 << 20


@dataclass(frozen=True)
class Row:
    """One comparison on one shape: the best rival's cost, or `limit` bytes, over ours."""

    name: str
    work: Work
    ours: Contender
    rivals: Sequence[Contender] = ()
    limit: float = 0


@dataclass(frozen=True)
class Suite:
    index: str
    # How long the best rival's run should take.
    seconds: float
    shapes: Sequence[Shape]
    held_out: Sequence[Shape]
    rows: Callable[[Shape, str], Iterator[Row]]
