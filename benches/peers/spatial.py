"""Times the queries of robotics and simulation, and the drop-in for SciPy's tree, on AVX2.

    benches/peers/build
    benches/peers/.peers/venv/bin/pip install ./crates/knn-python
    KNN_SIMD=avx2 benches/peers/.peers/venv/bin/python benches/peers/spatial.py [--cloud FILE.npy] [PART...]

It prints a Markdown table. Runs alternate, each figure is their median, and the answers are compared.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from knn_rs.spatial import KDTree
from scipy.spatial import cKDTree
from vesin import NeighborList

from jobs import HEADER, OURS, PEERS, best, race, row, run_workers

rng = np.random.default_rng(0)


def registration(cloud: np.ndarray) -> None:
    """A moved copy of the cloud looks for partners within a hundredth of the cloud's size."""
    size = np.linalg.norm(np.ptp(cloud, axis=0))
    for overlap, shift in [("much", 0.003), ("little", 0.15)]:
        moved = cloud + shift * size * np.array([0.6, 0.0, 0.8])
        times = run_workers([OURS, PEERS], "nearest-within", cloud, moved, 0.01 * size)
        row(
            f"The nearest within a distance, {overlap} overlap",
            times["ours"],
            "kiddo",
            best(times, "kiddo"),
        )


def radius() -> None:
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
            row(
                f"About 20 within a radius, {rows:,} x {width}",
                times["ours"],
                peer,
                best(times, peer),
            )


def filters() -> None:
    for width, rows, count in [(3, 10**6, 10**4), (64, 10**5, 200)]:
        points, queries = rng.random((rows, width)), rng.random((count, width))
        for share in (0.0001, 0.001, 0.01, 0.1, 0.5, 0.9, 1):
            times = run_workers([OURS], "filter", points, queries, share)
            peer = min(times.keys() - {"ours", "ours, set kept"}, key=times.__getitem__)
            for name, which in [("ours", "a new"), ("ours, set kept", "a kept")]:
                row(
                    f"Among {share:.2%} of {rows:,} x {width}, {which} set",
                    times[name],
                    peer,
                    times[peer],
                )


def pairs() -> None:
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
        partial(by_tree, KDTree), by_cells, partial(by_tree, cKDTree, balanced_tree=False)
    )
    for peer, seconds in [("vesin", cells), ("SciPy", scipy)]:
        row("3 million periodic pairs, with the build", ours, peer, seconds)


def drop_in() -> None:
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
    assert np.array_equal(*(other.count_neighbors(tree, radii / 2) for tree, other in sides))
    for work, call in calls.items():
        ours, theirs = race(*(partial(call, *side) for side in sides))
        row(work, ours, "SciPy", theirs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cloud", help="points in three dimensions; the default is a sphere")
    parser.add_argument("parts", nargs="*", help="registration, radius, filters, pairs or drop-in")
    options = parser.parse_args()
    sphere = rng.standard_normal((36_000, 3))
    sphere /= np.linalg.norm(sphere, axis=1, keepdims=True)
    parts: dict[str, Callable[[], None]] = {
        "registration": partial(registration, np.load(options.cloud) if options.cloud else sphere),
        "radius": radius,
        "filters": filters,
        "pairs": pairs,
        "drop-in": drop_in,
    }
    print(HEADER)
    for part in options.parts or parts:
        parts[part]()
