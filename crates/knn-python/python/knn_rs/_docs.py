"""The parts of docstrings that several classes or methods share.

A line of a docstring that holds only `$name` stands for the part of that name below.
"""

import re
from inspect import cleandoc
from typing import TypeVar

Documented = TypeVar("Documented")

_PARTS = {
    # Parameters of the estimators.
    "n_neighbors": """
        n_neighbors : int, default=5
            The number of neighbours, k.
    """,
    "radius": """
        radius : float, default=1.0
            Training rows at most this far from a query are its neighbours.
    """,
    "weights": """
        weights : str, callable or None, default="uniform"
            How much a neighbour at distance d counts.

            - "uniform" or None: all count equally.
            - "distance", "distance-squared": 1 / d and 1 / d**2. If some neighbours are at
              distance 0, they alone count.
            - "triangular", "epanechnikov", "gaussian": 1 - u, 1 - u**2 and exp(-u**2 / 2), where
              u is d over the radius, or over the distance of neighbour k + 1, which must exist.
            - A function takes the distances, in the form that `kneighbors` or `radius_neighbors`
              gives them, and returns a weight for each. Rows that share the last places get the
              mean weight of those places.
    """,
    "algorithm": """
        algorithm : str, default="auto"
            The index to build. It changes the time and the memory, and never an answer.

            - "auto" chooses by the data.
            - "brute" is the fastest exact scan, which suits many dimensions.
            - "kd_tree" and "ball_tree" are those trees, or "auto" if they cannot serve the metric.
            - "kd-tree", "quantized", "linear", "ball-tree", "vp-tree", "cover-tree",
              "classic-kd-tree" and "bucket-kd-tree" name one index, which must serve the metric.

            Sparse rows get an inverted index, or a scan under "linear".
    """,
    "leaf_size": """
        leaf_size : int, default=30
            Must be at least 1, and has no effect, since each index sizes its own leaves.
    """,
    "metric": """
        metric : str, callable or DistanceMetric, default="minkowski"
            The distance between two rows. The default, with `p=2`, is Euclidean distance.

            - These are indexed and exact: "minkowski" ("p"), "euclidean" ("l2"), "sqeuclidean",
              "manhattan" ("cityblock", "l1"), "chebyshev" ("infinity"), "cosine", "correlation",
              "seuclidean", "mahalanobis", "hamming", "jaccard", "canberra" and "braycurtis". So are
              "haversine", the angle between two rows of latitude and longitude, all in radians,
              and "nan_euclidean", which skips missing values and scales the rest up.
            - With "precomputed", `X` holds distances and has a column for each training row. It
              may be a sparse graph, whose stored entries are the only candidates.
            - These are measured for every pair, which is slow: "dice", "rogerstanimoto",
              "russellrao", "sokalmichener", "sokalsneath", "yule", "pyfunc", a `DistanceMetric`,
              and a function that takes two rows and returns their distance.
    """,
    "p": """
        p : float or None, default=2
            The exponent of "minkowski": 1 gives Manhattan distance, 2 Euclidean and infinity
            Chebyshev. Below 1, every pair is measured. Other metrics ignore it.
    """,
    "metric_params": """
        metric_params : dict, optional
            The metric's own arguments. "minkowski" takes `w`, a weight for each column, and
            "seuclidean" needs `V`, each column's variance. "mahalanobis" takes the covariance `V`
            or its inverse `VI`, and otherwise uses the covariance of the training rows. A function
            gets the entries as keyword arguments.
    """,
    "n_jobs": """
        n_jobs : int, optional
            The number of threads, which changes no result. None and -1 use all cores, -2 all but
            one, and so on. Set it to 1 inside a parallel `GridSearchCV`.
    """,
    "command_metric": """
        metric : str, default="euclidean"
            A metric by the name that the `knn` command gives it, such as "euclidean", "cosine",
            "inner-product", "hamming-bits", "manhattan", "minkowski:3" or "haversine", which takes
            degrees and gives kilometres. "inner-product" reports minus the product, so that smaller
            is nearer. "hamming-bits" takes packed bytes.
    """,
    "k_or_radius": """
        k : int, optional
            The number of neighbours. If there are fewer rows, all are given.
        radius : float, optional
            Only rows at most this far away are neighbours. Give it, or `k`, or both.
    """,
    "found": """
        distances : ndarray of float64, of shape (n_queries, k), or list of ndarray
            The distances, nearest first. With a radius, it is a list with an array for each query.
        found : ndarray of integers, or list of ndarray
            The neighbours, in the same shape. The lower one comes first at equal distances.
    """,
    "ties": """
        ties : {"lowest", "nearest"}, default="lowest"
            Which class wins a tied vote. "lowest" is the first of them in `classes_`, so that
            `predict` agrees with `predict_proba`. "nearest" is the one with the nearest member. If
            those tie too, the class with the most training rows wins, and then the lowest; with
            `tied_rows="first"` or a radius, the class of the earliest row wins instead.
    """,
    "class_weights": """
        class_weights : "balanced" or dict, optional
            A factor on the votes for each class. "balanced" is 1 over the class's number of
            training rows. A dictionary maps labels to factors, and the other labels have 1.
    """,
    "tied_rows": """
        tied_rows : {"share", "first"}, default="share"
            What to do when several rows are exactly as far as the k-th neighbour. With "share"
            they divide the places that are left: if m rows are nearer and t are tied, each tied row
            counts (k - m) / t. The order of the training rows then does not matter. With "first"
            the earliest take the places, so the prediction rests on the rows of `kneighbors`.
    """,
    "quantile": """
        quantile : float from 0 to 1, optional
            Predict this quantile of the neighbours' targets in place of their mean. 0.5 is the
            median.
    """,
    "transformer_mode": """
        mode : {"distance", "connectivity"}, default="distance"
            Whether the graph holds each neighbour's distance, or a 1.
    """,
    # Parameters of the estimators that tune.
    "grid": """
        n_neighbors : int or collection of int, optional
            The values of k to try. The default is 1 to 30, or as far as the smallest training fold
            allows.
        weights : str or list of str, default="uniform"
            The weights to try, out of "uniform", "distance" (1 / d), "distance-squared", and the
            kernels "triangular", "epanechnikov" and "gaussian", whose width is the distance of
            neighbour k + 1.
        metric : str or list of str, default="minkowski"
            The metrics to try, out of "minkowski", "euclidean", "sqeuclidean", "manhattan",
            "chebyshev", "cosine", "correlation", "haversine", "seuclidean", "mahalanobis",
            "hamming", "jaccard", "canberra", "braycurtis" and their aliases. Any other metric, or a
            function, needs `GridSearchCV`.
        cv : int, splitter or iterable, optional
            The number of folds, which is 5 by default. They are not shuffled, and a classifier's
            are stratified. It may also be a splitter such as `KFold`, or pairs of arrays of
            training and test rows. `LeaveOneOut()` costs one search, and is scored as one fold.
    """,
    "grid_p": """
        p : float or None, default=2
            The exponent of "minkowski", from 1: 1 gives Manhattan distance and 2 Euclidean.
    """,
    "scores_of_classes": """
            The score to choose by: "accuracy", "balanced_accuracy", "roc_auc", "roc_auc_ovr",
            "average_precision" or "neg_log_loss"; or "precision", "recall" or "f1", which may end
            in "_macro" or "_weighted". Without an ending, those three need two classes, of which 1
            is the positive one. So does "average_precision", unless there are three or more.
    """,
    "scores_of_numbers": """
            The score to choose by: "r2", "neg_mean_squared_error", "neg_root_mean_squared_error" or
            "neg_mean_absolute_error". Errors are negated, so that higher is always better.
    """,
    "auto_folds": """
        cv : int, splitter or iterable, default=10
            The number of shuffled folds. They are stratified. Copies of a row stay together, and so
            do rows that share an identifier such as `patient_id`. A table with fewer rows has a
            fold for each. It may also be a splitter such as `TimeSeriesSplit`, or pairs of arrays
            of training and test rows.
        random_state : int, RandomState or None, default=0
            The seed that shuffles the rows when `cv` is a number. None draws one from NumPy.
    """,
    "auto_settings": """
        features : list of str, optional
            The columns to learn from, even if the rules of `fit` would leave them out.
        n_neighbors : int or list of int, optional
            The k to use, or those to choose from. The default is 1 to 150 in widening steps.
        metric : str or list of str, optional
            The metrics to choose from, by the names that the `knn` command gives them. The default
            is "euclidean" and "manhattan", and for sparse rows also "cosine".
        weights : str or list of str, optional
            The weights to choose from, by the names that `KNeighborsClassifier` takes. The default
            is "uniform", "distance" and "triangular".
        scale : str or list of str, optional
            The scalings to choose from, among "minmax", "standard", "robust", "learned" and "none".
            The default is "minmax", "standard" and "learned" under the Minkowski metrics.
        $tied_rows
    """,
    # Arguments of the methods.
    "training_rows": """
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The training rows, which are copied and not scaled. Under `metric="precomputed"` it is
            the square matrix of their distances.
    """,
    "ignored_y": """
        y : object, optional
            Ignored. It is accepted so that a pipeline can pass it.
    """,
    "queries": """
        X : array-like or sparse matrix of shape (n_queries, n_features), or None
            The queries, with the columns of the training rows. Under `metric="precomputed"` it is
            their distances to the training rows. None stands for the training rows, each of which
            is then left out of its own neighbours.
    """,
    "table_queries": """
        X : data frame, array-like or sparse matrix of shape (n_queries, n_features)
            The queries, with the columns of the training rows. Each column is read as it was in
            training. A new category matches no training row, so the other columns decide. It gets
            a warning, as do gaps and values far outside the training range.
    """,
    "saved_queries": """
        X : data frame, array-like or sparse matrix of shape (n_queries, n_features)
            The queries. Without names, they must have the training file's columns, those but the
            label, or the features alone. New categories, gaps and far values get a warning.
    """,
    "explanation": """
        neighbors : data frame of the kind of `X`, or else dict of ndarray
            A row for each neighbour, nearest first, and none for a query that has no features. It
            has the "query" and the training "row" from 0, the "rank" from 1, the "distance" after
            scaling, the neighbour's "share" of the vote and its "label", and the query's
            "prediction". The linear average adds the neighbour's "adjusted" target.
    """,
    "query_k": """
        n_neighbors : int, optional
            The number of neighbours. The default is the estimator's.
    """,
    "query_radius": """
        radius : float or array-like of shape (n_queries,), optional
            One radius, or one for each row of `X`. The default is the estimator's.
    """,
    "return_distance": """
        return_distance : bool, default=True
            Whether to return the distances as well as the rows.
    """,
    "sort_results": """
        sort_results : bool, optional
            Neighbours come nearest first unless this is `False`. They then come in any order, which
            is quicker if a radius holds many rows.
    """,
    "mode": """
        mode : {"connectivity", "distance"}, default="connectivity"
            Whether the graph holds a 1 for each neighbour, or its distance.
    """,
    "graph_rows": """
        X : array-like or sparse matrix of shape (n_samples, n_features), or estimator
            The rows, or one of this package's estimators that was fitted on them with the same
            `metric`, `p` and `metric_params`.
    """,
    "include_self": """
        include_self : bool or "auto", default=False
            Whether a row counts among its own neighbours. "auto" is True under "connectivity", and
            False under "distance". To count itself, `X` must be the rows and not an estimator.
    """,
    # Results.
    "self": """
        self : estimator
            This estimator, fitted.
    """,
    "graph": """
        graph : CSR sparse matrix of shape (n_queries, n_samples_fit_)
            Row i has an entry in the column of each neighbour of query i, nearest first.
    """,
    "square_graph": """
        graph : CSR sparse matrix of shape (n_samples, n_samples)
            Row i has an entry in the column of each neighbour of row i, nearest first.
    """,
    # Fitted attributes.
    "fitted_columns": """
        n_features_in_ : int
            The number of columns in training.
        feature_names_in_ : ndarray of shape (n_features_in_,)
            Their names. It is only set if they came from a data frame whose names are all strings.
    """,
    "fitted_search": """
        algorithm_ : str
            The name of the index that was built, or "brute" if every pair is measured.
        effective_metric_ : str or callable
            The metric in use, such as "euclidean" for "minkowski" with `p=2`.
        effective_metric_params_ : dict
            That metric's arguments.
        n_samples_fit_ : int
            The number of training rows.
        $fitted_columns
    """,
    "fitted_classes": """
        classes_ : ndarray of shape (n_classes,), or list of such arrays
            The labels in sorted order. With several columns of labels, each has an array.
        outputs_2d_ : bool
            Whether `y` had several columns.
    """,
    "fitted_grid": """
        n_neighbors_ : int
            The chosen k. Among equal scores the largest wins.
        best_params_ : dict
            The chosen "metric", "n_neighbors" and "weights".
        $best_score
        best_index_ : int
            That setting's place in `cv_results_`.
        cv_results_ : dict
            A table with an entry for each setting, which `pandas.DataFrame` accepts. Its keys are
            "params", "param_metric", "param_n_neighbors", "param_weights", "split0_test_score" and
            so on, "mean_test_score", "std_test_score" and "rank_test_score". A fold whose score is
            undefined has NaN, and the mean skips it.
        n_splits_ : int
            The number of folds.
    """,
    "best_score": """
        best_score_ : float
            The chosen setting's mean score over the folds. It is optimistic, since the same folds
            chose the setting.
    """,
    "fitted_table": """
        $best_score
        feature_importances_ : ndarray of shape (n_features_in_,)
            Each column's share of the learned distance, even if another scale was chosen. It is 0
            for a column that is left out, and is not set for sparse rows, which are never scaled.
        $fitted_columns
    """,
    # scikit-learn's trees.
    "tree": """
        X : array-like of shape (n_samples, n_features)
            The points, which are searched in float64.
        leaf_size : int, default=40
            Must be at least 1, and has no effect, since each index sizes its own leaves.
    """,
    "tree_weights": """
        sample_weight : array-like, optional
            Ignored. It only serves kernel density estimates, which this tree does not make.
    """,
    "tree_attributes": """
        data : ndarray of shape (n_samples, n_features)
            The points.
        valid_metrics : list of str
            The names that `metric` takes.
    """,
    "tree_queries": """
        X : array-like of shape (..., n_features)
            The queries.
    """,
    "dualtree": """
        dualtree : bool, default=False
            Ignored, since the index chooses how to search.
    """,
    # SciPy's tree.
    "spatial_queries": """
        x : array-like of shape (..., m)
            One query, or an array of them.
    """,
    "spatial_other": """
        other : KDTree
            The other points, which may be this tree. If the trees have different periodic boxes,
            this tree's counts.
    """,
    "spatial_p": """
        p : float, default=2.0
            Minkowski's exponent, from 1 to infinity: 1 gives Manhattan distance and 2 Euclidean.
            The first use of another value than 2 builds another tree.
    """,
    "eps": """
        eps : float, default=0.0
            The error that would be tolerated. It is ignored, since every answer is exact.
    """,
    "workers": """
        workers : int or None, default=1
            The number of threads, or -1 for all cores. `None` means 1.
    """,
}

_PLACEHOLDER = re.compile(r"^\$(\w+)$", re.MULTILINE)


def documented(item: Documented) -> Documented:
    """Puts the shared parts into the docstring of a class or a function."""
    # Under `python -OO` there are no docstrings.
    if item.__doc__:
        item.__doc__ = _expand(cleandoc(item.__doc__))
    return item


def _expand(text: str) -> str:
    return _PLACEHOLDER.sub(lambda found: _expand(_unindented(_PARTS[found[1]])), text)


def _unindented(part: str) -> str:
    return part.replace("\n        ", "\n").strip("\n").rstrip()
