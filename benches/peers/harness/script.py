"""What the scripts beside the harness share: one way to time calls, and one table to print."""

import argparse
import inspect
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from .report import duration, header, line, ratio

RUNS = 3
HEADER = header(["Work", "Ours", "Peer", "Its cost", "Ratio"])
Work = Callable[[], Any]
#: Does some work, and returns the seconds that it took.
Timer = Callable[[], float]


def seconds(work: Work, repeats: int = 1, keep: Callable[[Any], object] = id) -> float:
    """The mean time of a call. Its last result goes to `keep`, and freeing it is not timed."""
    start = time.perf_counter()
    for _ in range(repeats):
        result = work()
    elapsed = time.perf_counter() - start
    keep(result)
    return elapsed / repeats


def alternate(timers: Sequence[Timer], runs: int = RUNS) -> list[float]:
    """The median of each timer's runs. The timers take turns."""
    rounds = [[timer() for timer in timers] for _ in range(runs)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def race(*calls: Work, runs: int = RUNS) -> list[float]:
    """The median seconds of each call. The calls take turns."""
    return alternate([partial(seconds, call) for call in calls], runs)


def quietly(*command: object) -> None:
    """Runs a program, and discards what it prints."""
    nowhere = subprocess.DEVNULL
    subprocess.run([*map(str, command)], check=True, stdout=nowhere, stderr=nowhere)


@dataclass
class Row:
    """What some work cost us and, if there is one, a peer. `show` writes a cost with its unit."""

    work: str
    ours: float
    peer: str = ""
    theirs: float = 0
    show: Callable[[float], str] = duration

    def __str__(self) -> str:
        theirs = [self.show(self.theirs), ratio(self.theirs / self.ours)] if self.peer else ["", ""]
        return line([self.work, self.show(self.ours), self.peer, *theirs])


#: One table of a script. Its docstring is printed above the table.
Part = Callable[..., Iterable[Row]]


class Script(argparse.ArgumentParser):
    """A command line whose last arguments name the parts to run. The default is all of them."""

    def __init__(self, description: str | None, *parts: Part) -> None:
        super().__init__(
            description=description, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        self.parts = {part.__name__.replace("_", "-"): part for part in parts}

    def options(self) -> argparse.Namespace:
        self.add_argument("parts", nargs="*", metavar="PART", help=", ".join(self.parts))
        options = self.parse_intermixed_args()
        if unknown := set(options.parts) - self.parts.keys():
            self.error(f"there is no part {min(unknown)}; choose from {', '.join(self.parts)}")
        self.parts = {name: self.parts[name] for name in options.parts or self.parts}
        return options

    def run(self, *arguments: object) -> None:
        """Gives each chosen part these arguments, and prints its rows as they come."""
        for part in self.parts.values():
            print(inspect.getdoc(part), end="\n\n")
            print(HEADER)
            for row in part(*arguments):
                print(row, flush=True)
            print()
