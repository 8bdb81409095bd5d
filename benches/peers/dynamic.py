"""Times the index that takes inserts and removals, beside rstar, kiddo and FAISS."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import faiss
import numpy as np
from knn_rs import DynamicIndex

from harness.script import Row, Script, race
from jobs import OURS, PEERS, best, run_workers

rng = np.random.default_rng(0)
#: As in the workers' protocol.
WINDOW, FRAME, FRAMES, QUERIES = 400_000, 2_000, 100, 10_000
TREES, STATIC = ("rstar", "kiddo"), "our static index"


def street(along: np.ndarray) -> np.ndarray:
    """What a lidar sees from these places along a street: the ground and two walls, with noise."""
    side, surface = rng.uniform(-10, 10, len(along)), rng.integers(4, size=len(along))
    across = np.choose(surface, [side, side, -10, 10])
    height = np.choose(surface, [0, 0, abs(side), abs(side)])
    points = np.column_stack([along + rng.normal(0, 15, len(along)), across, height])
    return np.asarray(points + rng.normal(0, 0.02, points.shape))


def frames() -> Iterator[Row]:
    """In a frame, a map of 400,000 points gains 2,000, loses its oldest 2,000, and answers 10,000
    queries. Times are the mean of 100 frames. The street is a generated lidar scene that the sensor
    moves through, and the cube is uniform."""
    # The sensor moves on by half a metre a frame. Its queries are a new scan from where it is.
    rows = WINDOW + FRAMES * FRAME
    places = (WINDOW // FRAME + np.arange(FRAMES * QUERIES) // QUERIES) / 2
    maps = {
        "a street": (street(np.arange(rows) // FRAME / 2), street(places)),
        "a cube": (rng.random((rows, 3)), rng.random((len(places), 3))),
    }
    for name, (points, queries) in maps.items():
        for k in (1, 5):
            times = run_workers([OURS, PEERS], "frames", points, queries, k)
            yield Row(f"A frame of {name}, k = {k}", times["ours"], *best(times, TREES))
            yield Row("Its queries alone", times["used batch"], STATIC, times["static batch"])
        yield Row("Its longest edit", times["pause"])
        yield Row("Its most memory", times["memory ratio"], STATIC, 1, "{:.2f} times".format)


def in_turn() -> Iterator[Row]:
    """One insert and one query take turns, on uniform points in three dimensions."""
    points, queries = rng.random((2, 10**6, 3))
    times = run_workers([OURS, PEERS], "in-turn", points, queries, 1)
    yield Row("A million inserts and queries", times["ours"], *best(times, TREES))


def hard_cases() -> Iterator[Row]:
    """200,000 points are inserted one at a time, and then 99% of them are removed."""
    points = rng.random((200_000, 3))
    cases = {"Sorted points": np.sort(points, axis=0), "Points in 8 places": np.floor(2 * points)}
    usual = run_workers([OURS], "edits", points, points[:1], 0)["ours"]
    for name, case in cases.items():
        seconds = run_workers([OURS], "edits", case, points[:1], 0)["ours"]
        yield Row(name, seconds, "ours, on random points", usual)


def embeddings() -> Iterator[Row]:
    """Generated embeddings, through Python, beside FAISS's `IndexIDMap`."""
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
    work = "100,000 x 384 gain and lose 100, then 100 queries"
    yield Row(work, seconds[0] / steps, "FAISS", seconds[1] / steps)


if __name__ == "__main__":
    script = Script(__doc__, frames, in_turn, hard_cases, embeddings)
    script.options()
    script.run()
