"""Fitting a recipe with scikit-learn, and reducing the result to a `Predictor`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight

from fer_core.classifiers.predictors import Arrays, Predictor, compute_scores, transform_columns
from fer_core.classifiers.recipes import Classifier, Recipe
from fer_core.common.types import Array
from fer_core.learning.adaboost import AdaBoostMM
from fer_core.learning.preprocessing import fit_column_transform
from fer_core.learning.splits import select_balanced_rows

_MAX_SVM_SAMPLE_COUNT = 6000  # the kernel matrix is quadratic in this
_SVM_LOGIT_SCALE = 2.5  # maps margins of ±1 to scores, which rank well but are not calibrated
_KERNEL_CENTER_COUNT = 700
_KERNEL_WIDTH_FACTOR = 0.5  # gamma times the total variance
_KERNEL_FEATURE_SCALE = 7.0  # gives the kernel features the variance of the linear ones
_TUNING_FACTORS = (1 / 3, 1.0, 3.0)
_MAX_TUNING_SAMPLE_COUNT = 1200
_MIN_TUNING_GROUP_COUNT = 12

type _Fit = Callable[[Array, Array, float], tuple[str, Arrays]]
"""Maps inputs, class indices and C to a predictor kind and its arrays."""


def fit_predictor(
    recipe: Recipe, matrix: Array, labels: Array, groups: Array | None = None
) -> Predictor:
    """Fit a recipe. All that is learned from data is learned here, so it stays inside a fold.

    Parameters
    ----------
    recipe : Recipe
        The recipe that built `matrix`.
    matrix : ndarray of shape (sample_count, column_count)
        Training rows.
    labels : ndarray of shape (sample_count,), dtype str
        Class names.
    groups : ndarray of shape (sample_count,), optional
        Rows of one group stay in one partition when C is tuned. Default: each row is a group.

    Returns
    -------
    Predictor
        With the classes in sorted order.
    """
    classes, y = np.unique(labels, return_inverse=True)
    transform = fit_column_transform(recipe, matrix, y)
    x = transform_columns(matrix, transform)
    groups = np.arange(len(y)) if groups is None else groups
    kind, arrays = _FITTERS[recipe.classifier](recipe, x, y, groups)
    return Predictor(kind, tuple(classes.tolist()), transform | arrays)


def _fit_with_tuning(
    fit: _Fit, recipe: Recipe, x: Array, y: Array, groups: Array
) -> tuple[str, Arrays]:
    """Fit with the C that has the lowest balanced log loss on a third of the groups."""
    c = recipe.inverse_regularization
    group_ids, group_indices = np.unique(groups, return_inverse=True)
    if not recipe.tune_regularization or len(group_ids) < _MIN_TUNING_GROUP_COUNT:
        return fit(x, y, c)
    rng = np.random.default_rng(recipe.seed)
    is_validation = rng.permutation(len(group_ids))[group_indices] % 3 == 0
    train, validation = np.flatnonzero(~is_validation), np.flatnonzero(is_validation)
    if len(set(y[train])) <= y.max():
        return fit(x, y, c)
    train = select_balanced_rows(rng.permutation(train), y, _MAX_TUNING_SAMPLE_COUNT)

    def compute_loss(factor: float) -> float:
        scores = compute_scores(*fit(x[train], y[train], c * factor), x[validation])
        losses = -np.log(scores[np.arange(len(validation)), y[validation]] + 1e-3)
        return float(losses @ compute_sample_weight("balanced", y[validation]))

    return fit(x, y, c * min(_TUNING_FACTORS, key=compute_loss))


def _export_output_layer(weights: Array, bias: Array) -> Arrays:
    if weights.shape[1] == 1:  # scikit-learn has one output for two classes
        weights, bias = np.hstack([0 * weights, weights]), np.concatenate([0 * bias, bias])
    return {"weights": weights, "bias": bias}


def _export_samples(samples: Array) -> Arrays:
    return {"samples": samples, "norms": (samples**2).sum(axis=1)}


def _export_trees(model: Any, votes: list[Array]) -> Arrays:
    trees = [estimator.tree_ for estimator in model.estimators_]
    roots = np.cumsum([0] + [tree.node_count for tree in trees])
    children = np.concatenate([np.column_stack([t.children_left, t.children_right]) for t in trees])
    nodes, node_roots = np.arange(roots[-1]), np.repeat(roots[:-1], np.diff(roots))
    return {
        "roots": roots[:-1],
        "children": np.where(children < 0, nodes[:, None], children + node_roots[:, None]),
        "columns": np.concatenate([np.maximum(tree.feature, 0) for tree in trees]),
        "thresholds": np.concatenate([tree.threshold for tree in trees]),
        "votes": np.concatenate(votes).astype(np.float32),
    }


def _export_boosted_trees(model: Any, node_classes: list[Array]) -> Arrays:
    one_hot = np.eye(len(model.classes_), dtype=np.float32)
    pairs = zip(node_classes, model.estimator_weights_, strict=False)
    return _export_trees(model, [one_hot[classes] * weight for classes, weight in pairs])


def _compute_gamma(x: Array) -> float:
    return _KERNEL_WIDTH_FACTOR / max(float(x.var(axis=0).sum()), 1e-9)


def _fit_logistic(recipe: Recipe, x: Array, y: Array, groups: Array) -> tuple[str, Arrays]:
    def fit(x: Array, y: Array, c: float) -> tuple[str, Arrays]:
        model = LogisticRegression(alpha=1 / c, max_iter=300, class_weight="balanced").fit(x, y)
        return "linear", _export_output_layer(model.coef_.T, model.intercept_)

    return _fit_with_tuning(fit, recipe, x, y, groups)


def _fit_kernel_logistic(recipe: Recipe, x: Array, y: Array, groups: Array) -> tuple[str, Arrays]:
    """Fit logistic regression to the Nyström features of a radial-basis kernel."""
    order = np.random.default_rng(recipe.seed).permutation(len(y))
    centers, gamma = x[select_balanced_rows(order, y, _KERNEL_CENTER_COUNT)], _compute_gamma(x)
    eigenvalues, eigenvectors = np.linalg.eigh(rbf_kernel(centers, gamma=gamma))
    basis = eigenvectors / np.sqrt(np.maximum(eigenvalues, 1e-3)) * _KERNEL_FEATURE_SCALE
    kernel_features = rbf_kernel(x, centers, gamma=gamma) @ basis
    mean = kernel_features.mean(axis=0)  # centered inputs converge in fewer iterations
    _, layer = _fit_logistic(recipe, kernel_features - mean, y, groups)
    return "kernel", _export_samples(centers) | {
        "gamma": np.array(gamma, np.float32),
        "weights": basis @ layer["weights"],
        "bias": layer["bias"] - mean @ layer["weights"],
    }


def _fit_network(recipe: Recipe, x: Array, y: Array, groups: Array) -> tuple[str, Arrays]:
    def fit(x: Array, y: Array, c: float) -> tuple[str, Arrays]:
        model = MLPClassifier(
            (recipe.hidden_unit_count,),
            activation="tanh",
            solver="lbfgs",
            alpha=3 / c,
            max_iter=100 if recipe.project_columns else 250,  # whitened inputs converge sooner
            random_state=recipe.seed,
        ).fit(x, y, compute_sample_weight("balanced", y))
        hidden = {"hidden_weights": model.coefs_[0], "hidden_bias": model.intercepts_[0]}
        return "network", hidden | _export_output_layer(model.coefs_[1], model.intercepts_[1])

    return _fit_with_tuning(fit, recipe, x, y, groups)


def _fit_svm(recipe: Recipe, x: Array, y: Array, groups: Array) -> tuple[str, Arrays]:
    def fit(x: Array, y: Array, c: float) -> tuple[str, Arrays]:
        """Fit one radial-basis SVM for each class against the rest, on one kernel matrix."""
        if len(y) > _MAX_SVM_SAMPLE_COUNT:  # subsample the largest classes
            order = np.random.default_rng(recipe.seed).permutation(len(y))
            rows = select_balanced_rows(order, y, _MAX_SVM_SAMPLE_COUNT)
            x, y = x[rows], y[rows]
        gamma, sample_weights = _compute_gamma(x), compute_sample_weight("balanced", y)
        kernel = rbf_kernel(x, gamma=gamma).astype(float)
        bias = np.zeros(y.max() + 1, np.float32)
        weights = np.zeros((len(y), len(bias)), np.float32)
        for index in range(len(bias)):
            svm = SVC(C=c, kernel="precomputed").fit(kernel, y == index, sample_weights)
            weights[svm.support_, index], bias[index] = svm.dual_coef_[0], svm.intercept_[0]
        support = weights.any(axis=1)
        layer = _export_output_layer(weights[support] * _SVM_LOGIT_SCALE, bias * _SVM_LOGIT_SCALE)
        return "kernel", _export_samples(x[support]) | layer | {"gamma": np.array(gamma, "f4")}

    return _fit_with_tuning(fit, recipe, x, y, groups)


def _fit_neighbors(recipe: Recipe, x: Array, y: Array, groups: Array) -> tuple[str, Arrays]:
    votes, count = np.eye(y.max() + 1, dtype=np.float32)[y], np.array(recipe.neighbor_count)
    return "neighbours", _export_samples(x) | {"votes": votes, "count": count}


def _fit_forest(recipe: Recipe, x: Array, y: Array, groups: Array) -> tuple[str, Arrays]:
    model = RandomForestClassifier(
        recipe.estimator_count,
        max_depth=recipe.max_depth,
        class_weight="balanced",
        random_state=recipe.seed,
    ).fit(x, y)
    return "trees", _export_trees(model, [tree.tree_.value[:, 0] for tree in model.estimators_])


def _fit_adaboost_mm(recipe: Recipe, x: Array, y: Array, groups: Array) -> tuple[str, Arrays]:
    model = AdaBoostMM(
        recipe.estimator_count,
        max_depth=recipe.max_depth,
        learning_rate=recipe.learning_rate,
        splitter="random" if recipe.learning_rate < 1 else "best",
        balance_classes=True,
        random_state=recipe.seed,
    ).fit(x, y)
    node_classes = [tree.tree_.value[..., 0].argmin(axis=1) for tree in model.estimators_]
    return "trees", _export_boosted_trees(model, node_classes)


def _fit_adaboost_samme(recipe: Recipe, x: Array, y: Array, groups: Array) -> tuple[str, Arrays]:
    model = AdaBoostClassifier(
        DecisionTreeClassifier(max_depth=recipe.max_depth),
        n_estimators=recipe.estimator_count,
        learning_rate=recipe.learning_rate,
        random_state=recipe.seed,
    ).fit(x, y, compute_sample_weight("balanced", y))
    node_classes = [tree.tree_.value[:, 0].argmax(axis=1) for tree in model.estimators_]
    return "trees", _export_boosted_trees(model, node_classes)


_FITTERS: dict[Classifier, Callable[[Recipe, Array, Array, Array], tuple[str, Arrays]]] = {
    "logistic": _fit_logistic,
    "kernel-logistic": _fit_kernel_logistic,
    "network": _fit_network,
    "svm": _fit_svm,
    "knn": _fit_neighbors,
    "forest": _fit_forest,
    "adaboost-mm": _fit_adaboost_mm,
    "adaboost-samme": _fit_adaboost_samme,
}
