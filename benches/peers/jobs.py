"""Runs the two Rust workers of `spatial.py` and `dynamic.py`."""

import statistics
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from harness.script import RUNS

TARGET = Path(__file__).parent / "target"
OURS, PEERS = TARGET / "release/spatial-ours", TARGET / "peer/spatial-peers"


def run_workers(
    workers: Iterable[Path],
    work: str,
    points: np.ndarray,
    queries: np.ndarray,
    number: float,
    runs: int = RUNS,
) -> dict[str, float]:
    """The median seconds of each contender in these workers, which take turns."""
    times, checksums = defaultdict(list), {}
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{folder}/points", f"{folder}/queries"]
        for path, rows in zip(files, (points, queries), strict=True):
            rows.astype(np.float32).tofile(path)
        for worker in [*workers] * runs:
            command = [str(worker), work, str(points.shape[1]), *files, str(number)]
            for line in subprocess.check_output(command, text=True).splitlines():
                name, seconds, checksum = line.split("\t")
                times[name].append(float(seconds))
                checksums[name] = float(checksum)
    # From 6 dimensions on, sprk also lists some rows that are just beyond the radius.
    assert np.allclose([*checksums.values()], checksums["ours"], rtol=0.02), checksums
    return {name: statistics.median(values) for name, values in times.items()}


def best(times: dict[str, float], prefix: str | tuple[str, ...]) -> tuple[str, float]:
    """The name and the time of the fastest contender whose name starts so."""
    name = min((name for name in times if name.startswith(prefix)), key=times.__getitem__)
    return name, times[name]
