"""Fitting the column selection, scaling and projection that precede a classifier."""

from collections import Counter
from itertools import combinations

import numpy as np
from sklearn.feature_selection import f_classif
from sklearn.utils.extmath import randomized_svd

from fer_core.classifiers.design_matrix import describe_columns
from fer_core.classifiers.predictors import Arrays, transform_columns
from fer_core.classifiers.recipes import Recipe
from fer_core.common.types import Array

_FEATURE_WEIGHTS = {"embedding": 2.0, "eccentricities": 0.25}
"""A feature's share of the total variance, relative to 1 for the others."""
_MAX_TOTAL_VARIANCE = 50
_WHITENING_SHRINKAGES = {("coordinates", "distances"): 0.1, ("gradients",): 1.0}
"""By group of features that is whitened together. Whitening the embedding lowers accuracy."""
_DISCRIMINANT_SHRINKAGE = 0.02
_TREE_CLASSIFIERS = ("adaboost-mm", "adaboost-samme", "forest")
_TREE_COMPONENT_COUNT = 8
_MAX_PAIRWISE_CLASS_COUNT = 10
_MAX_COMPONENT_COUNT = 200


def fit_column_transform(recipe: Recipe, matrix: Array, y: Array) -> Arrays:
    """Fit the parameters of `transform_columns`.

    Parameters
    ----------
    recipe : Recipe
        The recipe that built `matrix`.
    matrix : ndarray of shape (sample_count, column_count)
        Training rows.
    y : ndarray of shape (sample_count,)
        Class indices from 0, each occurring at least once.

    Returns
    -------
    dict of str to ndarray
        ``kept``, ``offset``, ``scale`` and, if `recipe.project_columns`, ``projection``.
    """
    kept = _select_columns(matrix, y, recipe.selected_column_count)
    features = np.array([column.feature for column in describe_columns(recipe)])[kept]
    x = matrix[:, kept]
    if recipe.classifier == "knn":  # the levels paper scales to [0, 1]
        offset, scale = x.min(axis=0), 1 / np.maximum(np.ptp(x, axis=0), 1e-4)
    else:
        offset, scale = x.mean(axis=0), _compute_scale(x.std(axis=0), features)
    arrays = {"kept": kept, "offset": offset, "scale": scale}
    if recipe.project_columns:
        x = transform_columns(matrix, arrays)
        if recipe.classifier in _TREE_CLASSIFIERS:
            arrays["projection"] = _fit_discriminant_axes(x, y)
        else:
            arrays["projection"] = _fit_whitened_components(x, y, features, recipe.seed)
    return arrays


def _select_columns(matrix: Array, y: Array, count: int) -> Array:
    """Return the indices of the `count` columns with the highest ANOVA F; of all if it is 0."""
    if count:
        varying = np.flatnonzero(matrix.std(axis=0) > 1e-6)
        if len(varying) > count:
            with np.errstate(all="ignore"):
                f_values = np.nan_to_num(f_classif(matrix[:, varying].astype(float), y)[0])
            return np.sort(varying[np.argsort(-f_values, kind="stable")[:count]])
    return np.arange(matrix.shape[1])


def _compute_scale(deviations: Array, features: Array) -> Array:
    """Give each feature its weight's share of the variance, whatever its column count."""
    scale = np.empty_like(deviations)
    total_weight = sum(_FEATURE_WEIGHTS.get(feature, 1.0) for feature in sorted(set(features)))
    variance_per_weight = min(len(features), _MAX_TOTAL_VARIANCE) / total_weight
    for feature, column_count in Counter(features).items():
        mask = features == feature
        variance = _FEATURE_WEIGHTS.get(feature, 1.0) * variance_per_weight / column_count
        min_deviation = deviations[mask].mean() / 4 + 1e-6  # near-constant columns are noise
        scale[mask] = np.sqrt(variance) / np.maximum(deviations[mask], min_deviation)
    return scale


def _compute_class_means(x: Array, y: Array) -> Array:
    return np.array([x[y == class_index].mean(axis=0) for class_index in range(y.max() + 1)])


def _fit_whitening(x: Array, y: Array, shrinkage: float) -> Array:
    """Whiten the within-class covariance, which is mostly face shape and head pose.

    `shrinkage` times the mean eigenvalue is added to each. Columns are in ascending eigenvalue.
    """
    residuals = x - _compute_class_means(x, y)[y]
    eigenvalues, eigenvectors = np.linalg.eigh(residuals.T @ residuals / len(x))
    eigenvalues = np.maximum(eigenvalues, 0)
    return eigenvectors / np.sqrt(eigenvalues + shrinkage * eigenvalues.mean() + 1e-5)


def _fit_discriminant_axes(x: Array, y: Array) -> Array:
    """Return Fisher's axes of each class and pair of classes, and the main within-class axes."""
    whitening = _fit_whitening(x, y, _DISCRIMINANT_SHRINKAGE)
    means = _compute_class_means(x, y) @ whitening
    axes = list(means - means.mean(axis=0))
    if len(means) <= _MAX_PAIRWISE_CLASS_COUNT:
        axes += [first - second for first, second in combinations(means, 2)]
    return np.hstack([whitening @ np.array(axes).T, whitening[:, -_TREE_COMPONENT_COUNT:]])


def _fit_whitened_components(x: Array, y: Array, features: Array, seed: int) -> Array:
    """Whiten each feature group at constant variance, then keep the principal components."""
    projection = np.eye(x.shape[1], dtype=np.float32)
    whitened = x.copy()
    for group, shrinkage in _WHITENING_SHRINKAGES.items():
        if not (mask := np.isin(features, group)).any():
            continue
        block = x[:, mask]
        whitening = _fit_whitening(block, y, shrinkage)
        whitening *= np.sqrt(
            block.var(axis=0).sum() / ((block @ whitening).var(axis=0).sum() + 1e-9)
        )
        projection[np.ix_(mask, mask)], whitened[:, mask] = whitening, block @ whitening
    if x.shape[1] <= _MAX_COMPONENT_COUNT:
        return projection
    components = randomized_svd(whitened, _MAX_COMPONENT_COUNT, n_iter=2, random_state=seed)[2]
    return projection @ components.T
