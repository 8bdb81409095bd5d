"""Weighs our index, as it reports itself and as Linux counts a new process's resident pages."""

import re
from pathlib import Path

from .bench import Bench
from .data import Shape
from .plan import Row
from .result import Result, Side

OPERATIONS = ("memory", "peak", "scratch")


def resident(process: Path, counter: str) -> int:
    return 1024 * int(re.findall(rf"{counter}:\s*(\d+)", (process / "status").read_text())[0])


def weigh(bench: Bench, shape: Shape, row: Row) -> Result | str:
    """The index's bytes, or the peak of a build or a batch beyond what the caller holds."""
    work, data = row.work, bench.data(shape)
    if work.operation != "memory":
        # A used process would hide growth in memory that it has freed and kept.
        bench.retire(row.ours)
    worker = bench.worker(row.ours)
    if not worker.load(data, work.metric):
        return f"ours has no index named {row.ours.name}"
    queries = data.inside[: work.most if work.operation == "scratch" else 0]
    if work.operation != "peak":
        used = worker.run("build", 0, queries, build=True).memory
    if work.operation != "memory":
        process = Path(f"/proc/{worker.process.pid}")
        (process / "clear_refs").write_text("5")
        before = resident(process, "VmRSS")
        if work.operation == "peak":
            worker.run("build", 0, queries, build=True)
            callers = data.points.nbytes
        else:
            worker.run("batch", work.k, queries)
            callers = queries.nbytes + len(queries) * work.k * (4 + queries.itemsize)
        used = max(resident(process, "VmHWM") - before - callers, 4096)
    ours, limit = Side(row.ours.name, [used]), Side("limit", [row.limit])
    return Result(str(shape), row.name, "bytes", len(queries), ours, limit)
