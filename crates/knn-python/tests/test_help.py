"""`help()` describes the whole public interface, and the hints list the choices that it takes."""

import inspect
import re
from importlib import import_module
from typing import get_args

import pytest

import knn_rs
from knn_rs import _metrics, _native, _search, _types, _validation

PUBLIC = [("knn_rs", name) for name in knn_rs.__all__]
PUBLIC += [("knn_rs.spatial", "KDTree"), ("knn_rs.spark", "knn_join")]
ESTIMATORS = [name for name in knn_rs.__all__ if hasattr(getattr(knn_rs, name), "fit")]


def described(item, section):
    """The names in a section of the docstring that have a type and a description, in order."""
    body = re.search(
        rf"^{section}\n-+\n(.*?)(\n\n\w+\n-+\n|\Z)", inspect.getdoc(item), re.MULTILINE | re.DOTALL
    )
    entries = re.findall(r"^\**(\w[\w, ]*) : .+\n    \S", body[1] if body else "", re.MULTILINE)
    return [name for entry in entries for name in entry.split(", ")]


def own_methods(item):
    members = inspect.getmembers(item, inspect.isroutine) if inspect.isclass(item) else []
    return [m for name, m in members if name[0] != "_" and m.__module__.startswith("knn_rs")]


@pytest.mark.parametrize(("module", "name"), PUBLIC)
def test_every_parameter_and_result_is_described(module, name):
    public = getattr(import_module(module), name)
    for item in [public, *own_methods(public)]:
        signature = inspect.signature(item)
        assert described(item, "Parameters") == [p for p in signature.parameters if p != "self"]
        assert "$" not in item.__doc__, item
        if not inspect.isclass(item) and signature.return_annotation != "None":
            assert described(item, "Returns"), item


@pytest.mark.parametrize(("module", "name"), PUBLIC)
def test_the_described_defaults_are_the_real_ones(module, name):
    public = getattr(import_module(module), name)
    for item in [public, *own_methods(public)]:
        parameters = inspect.signature(item).parameters
        for parameter, text in re.findall(
            r"^(\w+) : .*default=(.+)", inspect.getdoc(item), re.MULTILINE
        ):
            assert text.strip('"').removeprefix("np.") == str(parameters[parameter].default), item


@pytest.mark.parametrize("name", ESTIMATORS)
def test_every_fitted_attribute_is_described(name, data):
    model = getattr(knn_rs, name)().fit(*data[:2])
    fitted = {key for key in vars(model) if key[0] != "_" and key[-1] == "_"}
    assert set(described(type(model), "Attributes")) == fitted | {"feature_names_in_"}


@pytest.mark.parametrize(
    ("hint", "choices", "user"),
    [
        (_types.Algorithm, _search.ALGORITHMS, "NearestNeighbors"),
        (_types.MetricName, _metrics.NAMES, "NearestNeighbors"),
        (_types.WeightsName, _native.weight_names(), "KNeighborsClassifier"),
        (_types.ScoreOfNumbers, _validation.OF_NUMBERS, "AutoKNNRegressor"),
        (_types.ScoreOfClasses, _validation.OF_CLASSES, None),
        (_types.MinkowskiName, knn_rs.KDTree.valid_metrics, "KDTree"),
        (_types.BallTreeName, knn_rs.BallTree.valid_metrics, None),
    ],
)
def test_the_hints_and_the_help_list_every_choice(hint, choices, user):
    assert set(get_args(hint)) >= set(choices)
    # Whether this metric exists depends on the versions of scikit-learn and SciPy.
    assert set(get_args(hint)) - set(choices) <= {"sokalmichener"}
    if user:
        assert [c for c in choices if f'"{c}"' not in getattr(knn_rs, user).__doc__] == []
