"""scikit-learn's classifier and grid, speaking the protocol that harness/models.py describes.

The arguments are its `algorithm` and `n_jobs`.
"""

import json
import sys
import time
from typing import Any

import numpy as np
from joblib.externals.loky import get_reusable_executor
from sklearn import set_config
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier


def answer(request: list[str], algorithm: str, jobs: int) -> dict[str, Any]:
    job, k, dimension, repeats, folder = request
    labels = np.fromfile(f"{folder}/labels", np.uint32)
    points, queries = (
        np.fromfile(f"{folder}/{name}").reshape(-1, int(dimension))
        for name in ("points", "queries")
    )

    def grid(rows: int | None, largest: int) -> Any:
        model, ks = KNeighborsClassifier(algorithm=algorithm), range(1, largest + 1)
        search = GridSearchCV(model, {"n_neighbors": ks}, cv=10, n_jobs=jobs, refit=False)
        return search.fit(points[:rows], labels[:rows]).cv_results_["mean_test_score"]

    def predict() -> Any:
        model = KNeighborsClassifier(int(k), algorithm=algorithm, n_jobs=jobs)
        return model.fit(points, labels).predict(queries)

    if job == "grid":
        # Starts the pool of processes, which is not timed.
        grid(500, 2)
    start = time.perf_counter()
    for _ in range(int(repeats)):
        answers = grid(None, int(k)) if job == "grid" else predict()
    seconds = (time.perf_counter() - start) / int(repeats)
    if job == "grid":
        get_reusable_executor(reuse=True).shutdown()
    return {"seconds": seconds, "answers": answers.tolist()}


if __name__ == "__main__":
    set_config(assume_finite=True, skip_parameter_validation=True)
    for line in sys.stdin:
        reply = answer(line.rstrip("\n").split("\t"), sys.argv[1], int(sys.argv[2]))
        print(json.dumps(reply), flush=True)
