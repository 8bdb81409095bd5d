"""Times the queries of robotics and simulation, and the replacement for SciPy's tree."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from knn_rs.spatial import KDTree
from scipy.spatial import cKDTree
from vesin import NeighborList

from harness.script import Row, Script, race
from jobs import OURS, PEERS, best, run_workers

rng = np.random.default_rng(0)
SIDES = (0.02, 0.05, 0.15)


def registration(cloud: np.ndarray) -> Iterator[Row]:
    """A moved copy of the cloud looks for partners within a hundredth of the cloud's size."""
    size = np.linalg.norm(np.ptp(cloud, axis=0))
    for overlap, shift in [("much", 0.003), ("little", 0.15)]:
        moved = cloud + shift * size * np.array([0.6, 0.0, 0.8])
        times = run_workers([OURS, PEERS], "nearest-within", cloud, moved, 0.01 * size)
        work = f"The nearest within a distance, {overlap} overlap"
        yield Row(work, times["ours"], "kiddo", best(times, "kiddo")[1])


def single(cloud: np.ndarray) -> Iterator[Row]:
    """20,000 single queries on one thread. They lie near the cloud's points, and for `any_within`
    also anywhere in its bounding box. A size is a fraction of that box's diagonal."""
    low, high = cloud.min(axis=0), cloud.max(axis=0)
    size, shape = np.linalg.norm(high - low), (20_000, 3)
    near = rng.choice(cloud, shape[0]) + rng.normal(0, 0.003 * size, shape)
    anywhere = rng.uniform(low, high, shape)
    jobs = [
        *((f"`in_box`, a side of {side}", "in-box", near, side * size / 2) for side in SIDES),
        ("`any_within` 0.005, near", "any-within", near, 0.005 * size),
        ("`any_within` 0.02, anywhere", "any-within", anywhere, 0.02 * size),
        *(
            (f"`nearest_first`, taking {n}", "nearest-first", near, n)
            for n in (1, 10, 20, 100, 300)
        ),
    ]
    for title, work, queries, number in jobs:
        times = run_workers([OURS, PEERS], work, cloud, queries, number)
        ours = times.pop("ours")
        yield from (Row(title, ours, peer, seconds) for peer, seconds in times.items())


def radius(_: object) -> Iterator[Row]:
    """A radius holds about 20 uniform points. Our lists are sorted, and sprk is timed both ways."""
    for width, rows, count in [
        (2, 10**6, 10**5),
        (3, 10**6, 10**5),
        (4, 10**6, 10**5),
        (8, 10**5, 10**4),
        (16, 10**5, 2000),
    ]:
        points, queries = rng.random((rows, width)), rng.random((count, width))
        reach = np.median(KDTree(points).query(queries[:200], 20)[0][:, -1])
        times = run_workers([OURS, PEERS], "radius", points, queries, reach)
        for peer in ("sprk, sorted", "sprk, unsorted"):
            yield Row(f"{count:,} queries of {rows:,} x {width}", times["ours"], *best(times, peer))


def filters(_: object) -> Iterator[Row]:
    """A search among a `RowSet` with k = 10, beside the faster of our own search with no filter and
    our scan of only the allowed rows. A new set is made for the batch, and that is timed too. A kept
    set has answered 50 batches before."""
    for width, rows, count in [(3, 10**6, 10**4), (64, 10**5, 200)]:
        points, queries = rng.random((rows, width)), rng.random((count, width))
        for share in (0.0001, 0.001, 0.01, 0.1, 0.5, 0.9, 1):
            # One worker times every side, and gives the median of five runs.
            times = run_workers([OURS], "filter", points, queries, share, runs=1)
            for name, which in [("ours", "a new"), ("ours, set kept", "a kept")]:
                work = f"{count:,} queries among {share:.2%} of {rows:,} x {width}, {which} set"
                yield Row(work, times[name], *best(times, ("no filter", "scan")))


def pairs(_: object) -> Iterator[Row]:
    """Every close pair of 200,000 uniform points, through Python and with the build."""
    rows = 200_000
    side, reach = rows ** (1 / 3), (30 / (4 / 3 * np.pi)) ** (1 / 3)
    points = rng.random((rows, 3)) * side

    def by_tree(tree: Any, **options: bool) -> Any:
        return tree(points, boxsize=side, **options).query_pairs(reach, output_type="ndarray")

    def by_cells() -> Any:
        cells = NeighborList(cutoff=reach, full_list=False)
        return cells.compute(
            points=points, box=side * np.eye(3), periodic=True, quantities="ij", copy=False
        ), cells

    assert len(by_tree(KDTree)) == len(by_cells()[0][0])
    ours, cells, scipy = race(
        partial(by_tree, KDTree), by_cells, partial(by_tree, cKDTree, balanced_tree=False), runs=9
    )
    for peer, seconds in [("vesin", cells), ("SciPy", scipy)]:
        yield Row("3 million periodic pairs", ours, peer, seconds)


def drop_in(_: object) -> Iterator[Row]:
    """`knn_rs.spatial.KDTree` beside `cKDTree`, on 100,000 x 3, with 50,000 queries or 5,000 single
    ones. A method that takes `workers` has one thread on both sides unless its row says otherwise.
    The others have one in SciPy and every core here."""
    points, others = rng.random((100_000, 3)), rng.random((50_000, 3))
    few, reach, radii = others[:5000], 0.035, np.linspace(0.005, 0.1, 20)
    calls: dict[str, Callable[[Any, Any], object]] = {
        "Building": lambda tree, _: type(tree)(points),
        "`query`, k = 1": lambda tree, _: tree.query(others),
        "`query`, k = 10": lambda tree, _: tree.query(others, 10),
        "`query`, k = 10, all threads": lambda tree, _: tree.query(others, 10, workers=-1),
        "`query`, k = 10, p = 1": lambda tree, _: tree.query(others, 10, p=1),
        "`query`, one at a time": lambda tree, _: [tree.query(x) for x in few],
        "`query_ball_point`": lambda tree, _: tree.query_ball_point(others, reach),
        "`query_ball_point`, one at a time": lambda tree, _: [
            tree.query_ball_point(x, reach) for x in few
        ],
        "Counts of about 20": lambda tree, _: tree.query_ball_point(
            others, reach, return_length=True
        ),
        "Counts of about 2,500": lambda tree, _: tree.query_ball_point(
            few, 0.2, return_length=True
        ),
        "`query_ball_tree`": lambda tree, other: other.query_ball_tree(tree, reach),
        "`query_pairs`, a set": lambda tree, _: tree.query_pairs(reach),
        "`query_pairs`, an array": lambda tree, _: tree.query_pairs(reach, output_type="ndarray"),
        "`count_neighbors`, 20 radii": lambda tree, other: other.count_neighbors(
            tree, radii, cumulative=False
        ),
        "`count_neighbors`, 20 radii, weighted": lambda tree, other: other.count_neighbors(
            tree, radii / 2, weights=(others[:, 0], points[:, 0]), cumulative=False
        ),
        "`sparse_distance_matrix`, COO": lambda tree, other: other.sparse_distance_matrix(
            tree, reach, output_type="coo_matrix"
        ),
        "`sparse_distance_matrix`, DOK": lambda tree, other: other.sparse_distance_matrix(
            tree, reach / 2
        ),
    }
    sides = [(tree(points), tree(others)) for tree in (KDTree, cKDTree)]
    counts = [other.count_neighbors(tree, radii / 2) for tree, other in sides]
    assert np.array_equal(counts[0], counts[1])
    for work, call in calls.items():
        ours, theirs = race(*(partial(call, *side) for side in sides))
        yield Row(work, ours, "cKDTree", theirs)


if __name__ == "__main__":
    script = Script(__doc__, registration, single, radius, filters, pairs, drop_in)
    script.add_argument("--cloud", help="a .npy file of three columns; the default is a sphere")
    path = script.options().cloud
    sphere = rng.standard_normal((36_000, 3))
    script.run(np.load(path) if path else sphere / np.linalg.norm(sphere, axis=1, keepdims=True))
