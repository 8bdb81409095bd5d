import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def data(rng):
    """Training rows, their labels from three classes, and queries."""
    X = rng.normal(size=(150, 4))
    return X, np.digitize(X[:, 0] + rng.normal(size=150), [-0.5, 0.5]), rng.normal(size=(40, 4))
