"""Long-lived worker processes, and the protocol that they speak.

A request is a line of fields between tabs, and its reply is a line of JSON. Files hold bare values,
row after row.

    load FLOAT DIMENSION METRIC POINTS
        Replies with whether the library takes such data.
    run OPERATION VALUE BUILD REPEATS COUNT SAMPLE QUERIES
        REPEATS times, builds if BUILD is 1, and then searches for the COUNT queries in the file.
        VALUE is k or the radius. Replies with {"seconds": the mean, "answers": a list of
        [row, distance] for each of the first SAMPLE queries}; ours adds "index" and "memory".
"""

import json
import os
import signal
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .data import Array, Data
from .plan import Contender

Answers = list[list[list[float]]]
# Settings that a machine may have made for other purposes.
CLEARED = ("OPENBLAS_", "OMP_", "GOMP_", "FAISS_", "KNN_", "RAYON_", "GLIBC_TUNABLES")
# These hold us to AVX2, and every peer that chooses its instructions when it runs.
AVX2 = {
    "KNN_SIMD": "avx2",
    "FAISS_SIMD_LEVEL": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


def clean_environment() -> dict[str, str]:
    return {key: text for key, text in os.environ.items() if not key.startswith(CLEARED)}


def held_to_avx2() -> bool:
    """Whether this process is held to AVX2, in which case its workers are too."""
    return os.environ.get("KNN_SIMD") == AVX2["KNN_SIMD"]


class WorkerError(Exception):
    """A worker ended without a reply."""


@dataclass
class Reply:
    seconds: float
    answers: Answers = field(default_factory=list)
    index: str = ""
    memory: int = 0


class Worker:
    def __init__(self, contender: Contender, threads: int, folder: Path) -> None:
        self.contender = contender
        environment = clean_environment()
        for pool in ("RAYON", "OMP", "OPENBLAS"):
            environment[f"{pool}_NUM_THREADS"] = str(contender.threads or threads)
        environment.update(contender.environment)
        if held_to_avx2():
            environment |= AVX2
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            contender.command, stdin=pipe, stdout=pipe, env=environment, text=True
        )
        self.queries = folder / "queries"
        self.loaded: tuple[str, str] | None = None
        self.supported = False
        # The time of the last build, which is None until these points have an index.
        self.build_seconds: float | None = None

    def ask(self, *fields: object) -> Any:
        assert self.process.stdin and self.process.stdout
        self.process.send_signal(signal.SIGCONT)
        print(*fields, sep="\t", file=self.process.stdin, flush=True)
        reply = self.process.stdout.readline()
        if not reply:
            raise WorkerError(f"{self.contender.name} ended with status {self.process.wait()}")
        # Idle OpenMP and BLAS threads spin, which would take a core from the next contender.
        self.process.send_signal(signal.SIGSTOP)
        return json.loads(reply)

    def load(self, data: Data, metric: str) -> bool:
        """Has the worker hold these points, and tells whether it can."""
        shape = data.shape
        if self.loaded != (str(shape), metric):
            self.supported = self.ask("load", shape.float_type, shape.dimension, metric, data.path)
            self.loaded, self.build_seconds = (str(shape), metric), None
        return self.supported

    def run(
        self,
        operation: str,
        value: float,
        queries: Array,
        *,
        build: bool = False,
        repeats: int = 1,
        sample: int = 0,
    ) -> Reply:
        queries.tofile(self.queries)
        request = operation, value, int(build), repeats, len(queries), sample, self.queries
        return Reply(**self.ask("run", *request))

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
