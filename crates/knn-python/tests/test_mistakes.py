"""The usual mistakes with a data frame get a message that says where, and what to do."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import knn_rs

X = pd.DataFrame({"age": np.arange(30.0), "plan": ["basic", "full", "full"] * 10})
LABELS = pd.Series(["no"] * 15 + ["yes"] * 15, dtype=object)


@pytest.mark.parametrize("name", ["KNeighborsClassifier", "NearestNeighbors", "KNNImputer"])
@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_column_of_text_is_named(name, dtype):
    with pytest.raises(ValueError, match="Column 'plan' holds text.*AutoKNN"):
        getattr(knn_rs, name)().fit(X.astype({"plan": dtype}), LABELS)


@pytest.mark.parametrize("name", ["KNeighborsClassifier", "AutoKNNClassifier"])
@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_a_missing_label_is_located(name, gap):
    labels = LABELS.copy()
    labels[7] = gap
    with pytest.raises(ValueError, match="Input y contains NaN.*row 7"):
        getattr(knn_rs, name)().fit(X[["age"]], labels)


def test_a_missing_group_is_located():
    with pytest.raises(ValueError, match="Input groups contains NaN.*row 4"):
        knn_rs.AutoKNNClassifier().fit(X, LABELS, groups=X.plan.mask(X.age == 4))


@pytest.mark.parametrize("name", ["KNeighborsRegressor", "AutoKNNRegressor"])
def test_a_regressor_of_labels_points_to_a_classifier(name):
    with pytest.raises(ValueError, match="use a classifier"):
        getattr(knn_rs, name)().fit(X[["age"]], LABELS)


def test_the_advice_on_a_positive_class_works():
    model = knn_rs.AutoKNNClassifier(scoring="f1", cv=2)
    with pytest.raises(ValueError, match="fit on y == 'yes'"):
        model.fit(X, LABELS)
    assert model.fit(X, LABELS == "yes").predict(X[-1:]).tolist() == [True]


@pytest.mark.filterwarnings("error")
def test_numbers_as_text_get_a_warning_unless_they_are_declared_categories():
    table = X[["plan"]].assign(charges=[" ", *(f"{n}.5" for n in range(29))])
    with pytest.warns(
        UserWarning, match='"charges".*is stored as text|left out: "charges"'
    ) as caught:
        knn_rs.AutoKNNClassifier(cv=2).fit(table, LABELS)
    assert "stored as text" in str(caught[-1].message) and caught[-1].filename == __file__
    knn_rs.AutoKNNClassifier(cv=2).fit(table.astype({"charges": "category"}), LABELS)


def test_an_unknown_instruction_set_is_refused(monkeypatch):
    monkeypatch.setenv("KNN_SIMD", "avx3")
    for call in ("spatial.KDTree([[0]])", "DynamicIndex(1)"):
        code = f"from knn_rs import DynamicIndex, spatial; {call}"
        run = subprocess.run([sys.executable, "-c", code], check=False, capture_output=True)
        assert b"ValueError: the environment variable KNN_SIMD must be" in run.stderr
