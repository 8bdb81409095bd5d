"""The local outlier factor has scikit-learn's values."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import neighbors
from sklearn.exceptions import NotFittedError
from sklearn.metrics import pairwise_distances
from sklearn.utils.estimator_checks import check_estimator

from knn_rs import LocalOutlierFactor


@pytest.fixture
def rows():
    return np.random.default_rng(3).standard_t(3, size=(400, 4))


@pytest.mark.parametrize("contamination", ["auto", 0.1])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "nan_euclidean"])
def test_training_rows_and_new_ones_score_as_in_scikit_learn(rows, metric, contamination):
    if metric == "nan_euclidean":
        rows[::7, 1] = np.nan
    options = {"n_neighbors": 9, "metric": metric, "contamination": contamination}
    ours, theirs = LocalOutlierFactor(**options), neighbors.LocalOutlierFactor(**options)
    assert_array_equal(ours.fit_predict(rows), theirs.fit_predict(rows))
    assert_allclose(ours.negative_outlier_factor_, theirs.negative_outlier_factor_, rtol=1e-9)
    assert_allclose(ours.offset_, theirs.offset_, rtol=1e-9)

    new = np.nan_to_num(rows[300:]) * 1.5
    ours, theirs = (model.set_params(novelty=True).fit(rows[:300]) for model in (ours, theirs))
    ours = pickle.loads(pickle.dumps(ours))
    assert_allclose(ours.score_samples(new), theirs.score_samples(new), rtol=1e-9)
    assert_allclose(ours.decision_function(new), theirs.decision_function(new), atol=1e-8)
    assert_array_equal(ours.predict(new), theirs.predict(new))


def test_precomputed_distances_give_the_same_factors(rows):
    given = LocalOutlierFactor(metric="precomputed").fit(pairwise_distances(rows))
    measured = LocalOutlierFactor().fit(rows)
    assert_allclose(given.negative_outlier_factor_, measured.negative_outlier_factor_)


def test_duplicates_and_too_few_rows_get_warnings():
    with pytest.warns(UserWarning, match="Duplicate values"):
        model = LocalOutlierFactor(2).fit([[0], [0], [0], [1]])
    assert_allclose(model.negative_outlier_factor_, [-1, -1, -1, -1e10])
    with pytest.warns(UserWarning, match="greater than the total number"):
        assert LocalOutlierFactor().fit([[0], [1], [3]]).n_neighbors_ == 2


def test_a_failed_fit_leaves_no_old_densities(rows):
    model = LocalOutlierFactor(1, novelty=True).fit(rows)
    with pytest.raises(ValueError, match="n_samples_fit"):
        model.fit(rows[:1])
    with pytest.raises(NotFittedError):
        model.predict(rows)


@pytest.mark.filterwarnings("ignore")
def test_novelty_decides_the_methods_and_passes_the_checks():
    assert not hasattr(LocalOutlierFactor(), "predict")
    assert not hasattr(LocalOutlierFactor(novelty=True), "fit_predict")
    check_estimator(LocalOutlierFactor(novelty=True))
