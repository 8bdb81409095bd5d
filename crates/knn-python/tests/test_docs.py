import doctest
from importlib import import_module

import pytest

from examples import check_examples


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "crates/knn-python/README.md",
        "docs/embeddings.md",
        "docs/python.md",
        "docs/sparse.md",
        "docs/spatial.md",
    ],
)
def test_the_examples_print_what_they_say(page):
    check_examples(page)


@pytest.mark.parametrize(
    ("recipe", "package"),
    [
        ("DBSCAN", "sklearn"),
        ("HDBSCAN", "sklearn"),
        ("UMAP", "umap"),
        ("scanpy", "scanpy"),
        ("cleanlab", "cleanlab"),
    ],
)
def test_the_recipes_print_what_they_say(recipe, package):
    """The large packages come with the extra `recipes`, which CI does not install."""
    pytest.importorskip(package)
    check_examples("docs/recipes.md", only=recipe)


@pytest.mark.parametrize(
    "module",
    [
        "_auto",
        "_classifiers",
        "_dynamic",
        "_impute",
        "_index",
        "_join",
        "_outliers",
        "_regressors",
        "_trees",
        "_unsupervised",
        "spatial",
    ],
)
def test_the_docstrings_examples_hold(module):
    failed, attempted = doctest.testmod(import_module(f"knn_rs.{module}"))
    assert attempted and not failed
