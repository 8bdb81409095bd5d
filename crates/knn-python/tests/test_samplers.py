"""imbalanced-learn's samplers take our estimators in place of scikit-learn's."""

import pytest
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import CondensedNearestNeighbour, OneSidedSelection
from numpy.testing import assert_array_equal
from sklearn import neighbors
from sklearn.datasets import make_classification

import knn_rs


@pytest.mark.parametrize(
    ("sampler", "parameter", "name", "k"),
    [
        (OneSidedSelection, "n_neighbors", "KNeighborsClassifier", 1),
        (CondensedNearestNeighbour, "n_neighbors", "KNeighborsClassifier", 1),
        (SMOTE, "k_neighbors", "NearestNeighbors", 6),
    ],
)
def test_a_sampler_gives_the_same_rows(sampler, parameter, name, k):
    def resampled(module):
        estimator = getattr(module, name)(n_neighbors=k)
        return sampler(random_state=0, **{parameter: estimator}).fit_resample(X, y)[0]

    X, y = make_classification(150, weights=[0.85], random_state=0)
    assert_array_equal(resampled(knn_rs), resampled(neighbors))
