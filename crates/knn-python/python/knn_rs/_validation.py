"""scikit-learn's scorers and splitters in the form that the compiled half takes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier
from sklearn.model_selection import LeaveOneOut, check_cv

from ._types import Rows

#: Our name for each scorer. One that ends in a colon is followed by the positive class.
OF_CLASSES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced-accuracy",
    "roc_auc": "roc-auc",
    "roc_auc_ovr": "roc-auc",
    "average_precision": "average-precision:",
    "neg_log_loss": "log-loss",
} | {
    measure + theirs: measure + ours
    for measure in ("precision", "recall", "f1")
    for theirs, ours in (("", ":"), ("_macro", ""), ("_weighted", "-weighted"))
}
OF_NUMBERS = {
    "r2": "r2",
    "neg_mean_squared_error": "mse",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
}


def score_of_classes(scoring: str, columns: list[NDArray[Any]]) -> str:
    """Our name for a scorer, given the classes of each column of labels."""
    score, classes = OF_CLASSES[scoring], columns[0].tolist()
    if not score.endswith(":"):
        return score
    if len(columns) == 1 and len(classes) == 2 and 1 in classes:
        # The compiled half knows a class by its place in `classes_`.
        return f"{score}{classes.index(1)}"
    if len(columns) == 1 and len(classes) == 2:
        others = f"To make {classes[1]!r} the positive class, fit on y == {classes[1]!r}."
    elif scoring != "average_precision":
        others = f"For others there are '{scoring}_macro' and '{scoring}_weighted'."
    elif len(columns) == 1 and len(classes) > 2:
        return score.removesuffix(":")
    else:
        others = "It also takes one column of three or more classes."
    raise ValueError(
        f"scoring={scoring!r} is for two classes, of which 1 is the positive one. {others}"
    )


def sign(scoring: str | None) -> int:
    """The factor that turns our score into the scorer's, for which higher is always better."""
    return -1 if (scoring or "").startswith("neg_") else 1


def folds(
    estimator: Any, X: Any, y: Any, metadata: dict[str, Any]
) -> list[tuple[Rows, Rows]] | None:
    """The training and test rows of each fold of the estimator's `cv`. `None` is leave-one-out."""
    splitter = check_cv(estimator.cv, y, classifier=is_classifier(estimator))
    if type(splitter) is LeaveOneOut:
        return None
    # NumPy's default integer is narrower than this on Windows before NumPy 2.
    rows = np.arange(len(y), dtype=np.intp)
    return [(rows[train], rows[test]) for train, test in splitter.split(X, y, **metadata)]
