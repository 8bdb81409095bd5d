"""Calls work from threads and after a fork, and stop on Ctrl-C."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from knn_rs import KNeighborsClassifier, KNeighborsClassifierCV

# Each of these calls would take hours. The timer can only fire if they release the interpreter lock.
INTERRUPTED = """
import signal, threading
import numpy as np
from knn_rs import *

signal.signal(signal.SIGINT, signal.default_int_handler)
X, y = np.random.default_rng(0).random((1_000_000, 2)), np.arange(1_000_000) % 2
model = KNeighborsClassifier(metric="braycurtis").fit(X, y)
grid = KNeighborsClassifierCV(metric="braycurtis", cv=[np.arange(1_000_000).reshape(2, -1)])
for call in (model.kneighbors, lambda: model.predict(X), lambda: grid.fit(X, y)):
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    try:
        call()
    except KeyboardInterrupt:
        print("stopped")
print(model.kneighbors(X[:8], 1)[1][7])
"""


def test_ctrl_c_stops_long_calls_and_leaves_the_model_usable():
    done = subprocess.run(
        [sys.executable, "-c", INTERRUPTED], capture_output=True, timeout=300, check=False
    )
    assert done.stdout.split() == [b"stopped"] * 3 + [b"[7]"], done.stderr


def test_threads_share_a_model_and_its_queries(rng):
    X = rng.random((3000, 20))
    model = KNeighborsClassifier().fit(X, X[:, 0] > 0.5)
    expected, sizes = model.predict_proba(X), [1, 3000, 20, 700] * 4
    with ThreadPoolExecutor(4) as threads:
        for size, found in zip(
            sizes, threads.map(lambda n: model.predict_proba(X[:n]), sizes), strict=True
        ):
            assert_array_equal(found, expected[:size])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_process_forked_after_a_search_can_do_everything(rng):
    X = rng.random((70_000, 40), np.float32)
    y = X[:, 0] > 0.5
    scan = KNeighborsClassifier(algorithm="quantized").fit(X, y)
    tree = KNeighborsClassifier(40_000, algorithm="kd-tree").fit(X[:, :2], y)

    def work():
        return [
            *(scan.predict_proba(X[:size]) for size in (1, 300)),
            *(tree.predict_proba(X[:size, :2]) for size in (1, 3)),
            tree.kneighbors(X[:200, :2], 3)[1],
            KNeighborsClassifierCV().fit(X[:20_000, :2], y[:20_000]).cv_results_["mean_test_score"],
        ]

    expected = work()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_equal(work(), expected), daemon=True
    )
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0
