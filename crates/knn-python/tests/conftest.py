import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from examples import ROOT

COMMAND = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug" / "knn"


@pytest.fixture
def knn(tmp_path, monkeypatch):
    """Runs the command, which `cargo build` makes, in the test's own working directory."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        done = subprocess.run([COMMAND, *line.split()], check=False, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture(params=["pandas", "polars", "arrow"])
def library(request):
    """Turns a frame of pandas into one of each library."""
    return {
        "pandas": pd.DataFrame.copy,
        "polars": pl.from_pandas,
        "arrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
    }[request.param]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def softmax(rng):
    """Different `float32` rows, many of which differ only in values whose squares underflow."""
    logits = rng.uniform(-80, -30, (5000, 4))
    logits[np.arange(5000), rng.integers(0, 4, 5000)] = 0
    return (np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)).astype(np.float32)


@pytest.fixture
def data(rng):
    """Training rows, their labels from three classes, and queries."""
    X = rng.normal(size=(150, 4))
    return X, np.digitize(X[:, 0] + rng.normal(size=150), [-0.5, 0.5]), rng.normal(size=(40, 4))
