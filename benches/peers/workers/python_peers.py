"""The peer that the argument names, speaking the protocol that harness/worker.py describes.

Each imports its library late, so that a process holds one BLAS and one OpenMP runtime at work.
"""

import json
import os
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_info

Array = NDArray[Any]
# For each query, its distances and its rows.
Found = tuple[Any, Any]
THREADS = int(os.environ["OMP_NUM_THREADS"])


def confirm_blas_kernel() -> None:
    """Refuses to be timed on another kernel than the one that the driver asked for."""
    wanted = os.environ.get("OPENBLAS_CORETYPE")
    for pool in threadpool_info():
        if wanted and pool["internal_api"] == "openblas" and pool["architecture"] != wanted:
            sys.exit(f"{pool['filepath']} runs {pool['architecture']}, not {wanted}")


class Peer(ABC):
    metrics: tuple[str, ...] = ("euclidean", "manhattan", "chebyshev")
    # The precision that the library works in, where it has only one. Converting is not timed.
    dtype: type | None = None

    def __init__(self, metric: str) -> None:
        self.metric = metric

    @abstractmethod
    def build(self, points: Array) -> Any: ...

    @abstractmethod
    def nearest(self, index: Any, queries: Array, k: int) -> Found: ...

    def within(self, index: Any, queries: Array, radius: float) -> Any:
        raise NotImplementedError


class PyKdTree(Peer):
    metrics = ("euclidean",)

    def __init__(self, metric: str) -> None:
        from pykdtree.kdtree import KDTree

        self.tree = KDTree

    def build(self, points: Array) -> Any:
        return self.tree(points)

    def nearest(self, index: Any, queries: Array, k: int) -> Found:
        found: Found = index.query(queries, k, sqr_dists=True)
        return found


class SciPy(Peer):
    dtype = np.float64
    balanced = True

    def __init__(self, metric: str) -> None:
        from scipy.spatial import cKDTree

        self.tree, self.p = cKDTree, {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}[metric]

    def build(self, points: Array) -> Any:
        return self.tree(points, balanced_tree=self.balanced, compact_nodes=self.balanced)

    def nearest(self, index: Any, queries: Array, k: int) -> Found:
        found: Found = index.query(queries, k, p=self.p, workers=min(THREADS, len(queries)))
        return found

    def within(self, index: Any, queries: Array, radius: float) -> Any:
        """Rows alone and in no order, which is all that SciPy offers."""
        return index.query_ball_point(queries, radius, self.p, workers=THREADS, return_sorted=False)


class UnbalancedSciPy(SciPy):
    balanced = False


class FaissFlat(Peer):
    dtype = np.float32

    def __init__(self, metric: str) -> None:
        import faiss

        confirm_blas_kernel()
        codes = faiss.METRIC_L2, faiss.METRIC_L1, faiss.METRIC_Linf
        self.faiss, self.code = faiss, codes[self.metrics.index(metric)]

    def build(self, points: Array) -> Any:
        index = self.faiss.IndexFlat(points.shape[1], self.code)
        index.add(points)
        return index

    def nearest(self, index: Any, queries: Array, k: int) -> Found:
        # By default, batches of under 128,000 values miss the matrix product.
        self.faiss.cvar.distance_compute_blas_threshold = 0 if len(queries) >= 32 else 1 << 30
        found: Found = index.search(queries, k)
        return found


class FaissPanorama(FaissFlat):
    metrics = ("euclidean",)

    def build(self, points: Array) -> Any:
        dimension = points.shape[1]
        index = self.faiss.index_factory(dimension, f"PCA{dimension},FlatL2Panorama8")
        index.train(points[:: max(1, len(points) // 10_000)])
        index.add(points)
        return index


class ScikitLearn(Peer):
    def __init__(self, metric: str) -> None:
        from sklearn import neighbors, set_config

        confirm_blas_kernel()
        set_config(assume_finite=True, skip_parameter_validation=True)
        self.model, self.metric = neighbors.NearestNeighbors, metric

    def build(self, points: Array) -> Any:
        return self.model(algorithm="brute", metric=self.metric, n_jobs=THREADS).fit(points)

    def nearest(self, index: Any, queries: Array, k: int) -> Found:
        found: Found = index.kneighbors(queries, k)
        return found


class Intelex(ScikitLearn):
    metrics = ("euclidean",)

    def __init__(self, metric: str) -> None:
        from sklearnex.neighbors import NearestNeighbors

        super().__init__(metric)
        self.model = NearestNeighbors


class BallTree(Peer):
    """scikit-learn's tree without its estimator, in the points' own precision."""

    leaf_size = 40

    def __init__(self, metric: str) -> None:
        from sklearn import set_config
        from sklearn.neighbors import _ball_tree

        set_config(assume_finite=True)
        self.trees, self.metric = {4: _ball_tree.BallTree32, 8: _ball_tree.BallTree64}, metric
        self.pool = ThreadPoolExecutor(THREADS, initializer=lambda: set_config(assume_finite=True))

    def build(self, points: Array) -> Any:
        return self.trees[points.itemsize](points, self.leaf_size, self.metric)

    def spread(self, search: Callable[[Array], Any], queries: Array) -> list[Any]:
        """A search releases the interpreter's lock, so threads can share a batch."""
        if len(queries) < 2 * THREADS:
            return [search(queries)]
        return list(self.pool.map(search, np.array_split(queries, THREADS)))

    def nearest(self, index: Any, queries: Array, k: int) -> Found:
        parts = self.spread(lambda part: index.query(part, k)[1], queries)
        return None, parts[0] if len(parts) == 1 else np.concatenate(parts)

    def within(self, index: Any, queries: Array, radius: float) -> Any:
        def search(part: Array) -> Any:
            return index.query_radius(part, radius, return_distance=True, sort_results=True)[0]

        return np.concatenate(self.spread(search, queries))


class SmallLeafBallTree(BallTree):
    leaf_size = 15


PEERS: dict[str, type[Peer]] = {
    "pykdtree": PyKdTree,
    "SciPy": SciPy,
    "SciPy unbalanced": UnbalancedSciPy,
    "FAISS flat": FaissFlat,
    "FAISS Panorama": FaissPanorama,
    "scikit-learn": ScikitLearn,
    "scikit-learn-intelex": Intelex,
    "scikit-learn ball tree 15": SmallLeafBallTree,
    "scikit-learn ball tree 40": BallTree,
}


class Loaded:
    def __init__(self, peer: Peer, float_type: str, dimension: int, path: str) -> None:
        self.peer, self.dimension = peer, dimension
        self.stored = {"f32": np.float32, "f64": np.float64}[float_type]
        self.points, self.index = self.read(path), None

    def read(self, path: str) -> Array:
        values = np.fromfile(path, self.stored).reshape(-1, self.dimension)
        return values.astype(self.peer.dtype or self.stored, copy=False)

    def search(self, operation: str, value: float, queries: Array) -> Found:
        peer, index, k = self.peer, self.index, int(value)
        match operation:
            case "batch":
                return peer.nearest(index, queries, k)
            case "rows":
                return peer.nearest(index, self.points, k + 1)
            case "single":
                return None, [peer.nearest(index, query, k)[1] for query in queries[:, None]]
            case "radius":
                return None, peer.within(index, queries, value)
        return None, []

    def run(self, request: list[str]) -> dict[str, Any]:
        operation, value, build, repeats, _, sample, path = request
        queries, seconds = self.read(path), 0.0
        for _repeat in range(int(repeats)):
            found: Found = None, []
            if build == "1":
                self.index = None
            start = time.perf_counter()
            if build == "1":
                self.index = self.peer.build(self.points)
            found = self.search(operation, float(value), queries)
            seconds += time.perf_counter() - start
        # The driver works out a peer's distances from its rows.
        answers = [[[int(row), 0] for row in np.ravel(rows)] for rows in found[1][: int(sample)]]
        return {"seconds": seconds / int(repeats), "answers": answers}


def main() -> None:
    kind, loaded = PEERS[sys.argv[1]], None
    for line in sys.stdin:
        match line.rstrip("\n").split("\t"):
            case ["load", float_type, dimension, metric, path]:
                loaded = None
                if metric in kind.metrics:
                    loaded = Loaded(kind(metric), float_type, int(dimension), path)
                print(json.dumps(loaded is not None), flush=True)
            case ["run", *request] if loaded:
                print(json.dumps(loaded.run(request)), flush=True)
            case request:
                sys.exit(f"unknown request {request}")


if __name__ == "__main__":
    main()
