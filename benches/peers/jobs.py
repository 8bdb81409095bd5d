"""What `spatial.py` and `dynamic.py` share: running the two Rust workers, and timing Python calls."""

import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

TARGET = Path(__file__).parent / "target"
OURS, PEERS = TARGET / "release/spatial-ours", TARGET / "peer/spatial-peers"
ROUNDS = 3


def run_workers(
    workers: Iterable[Path], work: str, points: np.ndarray, queries: np.ndarray, number: float
) -> dict[str, float]:
    """The median seconds of each contender in these workers, which take turns."""
    times, checksums = defaultdict(list), {}
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{folder}/points", f"{folder}/queries"]
        for path, rows in zip(files, (points, queries), strict=True):
            rows.astype(np.float32).tofile(path)
        for worker in [*workers] * ROUNDS:
            command = [str(worker), work, str(points.shape[1]), *files, str(number)]
            for line in subprocess.check_output(command, text=True).splitlines():
                name, seconds, checksum = line.split("\t")
                times[name].append(float(seconds))
                checksums[name] = float(checksum)
    # From 6 dimensions on, sprk also lists some rows that are just beyond the radius.
    assert np.allclose([*checksums.values()], checksums["ours"], rtol=0.02), checksums
    return {name: statistics.median(values) for name, values in times.items()}


def best(times: dict[str, float], prefix: str | tuple[str, ...]) -> float:
    return min(seconds for name, seconds in times.items() if name.startswith(prefix))


def race(*calls: Callable[[], object]) -> list[float]:
    """The median seconds of each call. They take turns, and freeing a result is not timed."""

    def seconds(call: Callable[[], object]) -> float:
        start = time.perf_counter()
        kept = call()
        elapsed = time.perf_counter() - start
        del kept
        return elapsed

    rounds = [[seconds(call) for call in calls] for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def row(work: str, ours: float, peer: str, theirs: float) -> None:
    cells = f"{1e3 * ours:.3g} ms | {peer} | {1e3 * theirs:.4g} ms | {theirs / ours:.2f}"
    print(f"| {work} | {cells} |", flush=True)


HEADER = "| Work | Ours | Peer | Its time | Ratio |\n|---|---|---|---|---|"
