"""Times the index that takes inserts and removals, on AVX2.

    benches/peers/build
    benches/peers/.peers/venv/bin/pip install ./crates/knn-python
    KNN_SIMD=avx2 FAISS_SIMD_LEVEL=AVX2 OPENBLAS_CORETYPE=Haswell \\
        benches/peers/.peers/venv/bin/python benches/peers/dynamic.py [PART...]

It prints a Markdown table. Runs alternate, each figure is their median, and the answers are compared.
"""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import count

import faiss
import numpy as np
from knn_rs import DynamicIndex

from jobs import HEADER, OURS, PEERS, best, race, row, run_workers

rng = np.random.default_rng(0)
#: As in the workers' protocol.
WINDOW, FRAME, FRAMES, QUERIES = 400_000, 2_000, 100, 10_000


def street(along: np.ndarray) -> np.ndarray:
    """What a lidar sees from these places along a street: the ground and two walls, with noise."""
    side, surface = rng.uniform(-10, 10, len(along)), rng.integers(4, size=len(along))
    across = np.choose(surface, [side, side, -10, 10])
    height = np.choose(surface, [0, 0, abs(side), abs(side)])
    points = np.column_stack([along + rng.normal(0, 15, len(along)), across, height])
    return np.asarray(points + rng.normal(0, 0.02, points.shape))


def frames() -> None:
    """The sensor moves on by half a metre a frame. Its queries are a new scan from where it is."""
    rows = WINDOW + FRAMES * FRAME
    places = (WINDOW // FRAME + np.arange(FRAMES * QUERIES) // QUERIES) / 2
    maps = {
        "a street": (street(np.arange(rows) // FRAME / 2), street(places)),
        "a cube": (rng.random((rows, 3)), rng.random((len(places), 3))),
    }
    for name, (points, queries) in maps.items():
        for k in (1, 5):
            times = run_workers([OURS, PEERS], "frames", points, queries, k)
            peer = min(["rstar", "kiddo"], key=times.__getitem__)
            row(f"A frame of {name}, k = {k}", times["ours"], peer, times[peer])
            row("Its queries alone", times["used batch"], "static", times["static batch"])
        pause, memory = 1e3 * times["pause"], times["memory ratio"]
        print(
            f"| Its longest pause | {pause:.3g} ms | | | |\n| Its most memory | | static | | {1 / memory:.2f} |"
        )


def in_turn() -> None:
    points, queries = rng.random((2, 10**6, 3))
    times = run_workers([OURS, PEERS], "in-turn", points, queries, 1)
    row(
        "A million inserts and queries in turn",
        times["ours"],
        "rstar or kiddo",
        best(times, ("rstar", "kiddo")),
    )


def hard_cases() -> None:
    points = rng.random((200_000, 3))
    cases = {"sorted": np.sort(points, axis=0), "equal": np.floor(2 * points)}
    usual = run_workers([OURS], "edits", points, points[:1], 0)["ours"]
    for name, case in cases.items():
        seconds = run_workers([OURS], "edits", case, points[:1], 0)["ours"]
        row(f"200,000 {name} points inserted, and 99% removed", seconds, "random ones", usual)


def embeddings() -> None:
    rows, width, steps = 100_000, 384, 10
    points = (
        rng.standard_normal((rows + 10_000, width), np.float32) * np.arange(1, width + 1) ** -0.3
    )
    points = points.astype(np.float32)
    ours, theirs = DynamicIndex(width), faiss.IndexIDMap(faiss.IndexFlatL2(width))
    sides = [
        (ours.add, ours.remove, ours.search),
        (theirs.add_with_ids, theirs.remove_ids, theirs.search),
    ]

    def run(side: tuple[Callable[..., object], ...], starts: "count[int]") -> None:
        add, remove, search = side
        for _ in range(steps):
            old = np.arange(100) + next(starts)
            add(points[old + rows], old + rows)
            remove(old)
            search(points[-100:], 10)

    for add, _, _ in sides:
        add(points[:rows], np.arange(rows))
    seconds = race(*(partial(run, side, count(0, 100)) for side in sides))
    assert (ours.search(points[-100:], 10)[1] == theirs.search(points[-100:], 10)[1]).mean() > 0.99
    row(
        "100,000 x 384 gain and lose 100, then 100 queries",
        seconds[0] / steps,
        "FAISS",
        seconds[1] / steps,
    )


if __name__ == "__main__":
    parts = {"frames": frames, "in-turn": in_turn, "hard": hard_cases, "embeddings": embeddings}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    print(HEADER)
    for part in parser.parse_args().parts or parts:
        parts[part]()
