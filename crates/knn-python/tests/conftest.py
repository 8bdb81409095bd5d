import numpy as np
import pytest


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
