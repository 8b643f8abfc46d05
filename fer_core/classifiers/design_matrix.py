"""The design matrix that a recipe computes from faces."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from fer_core.classifiers.recipes import GEOMETRIC_FEATURES, Feature, Recipe
from fer_core.common.types import Array
from fer_core.features import geometry, texture
from fer_core.features.embedding import EMBEDDING_SIZE
from fer_core.features.measures import ELLIPSE_MEASURES, ELLIPSES, compute_ellipse_measures
from fer_core.features.observation import Features
from fer_core.features.points import (
    PART,
    POINT_SETS,
    get_landmark_indices,
    get_reference_shape,
    mirror_shapes,
)

_MIRROR_SIGNS = np.outer([-1, 1, 1], [-1, 1, 1]).astype(np.float32)
"""Multiplying a rotation by this conjugates it with the reflection of x."""


class Column(NamedTuple):
    """A column's name in exports, its feature and its part of the face."""

    name: str
    feature: Feature
    part: str


def _compute_geometry(feature: Feature, recipe: Recipe, shapes: Array, rotations: Array) -> Array:
    if not recipe.correct_pose:
        shapes = shapes @ rotations.swapaxes(-1, -2)
    if feature == "eccentricities":
        return compute_ellipse_measures(shapes)
    points = geometry.normalize_points(
        shapes[..., get_landmark_indices(*POINT_SETS[recipe.point_set]), :2]
    )
    if feature == "coordinates":
        return points.swapaxes(-1, -2).reshape(*points.shape[:-2], -1)  # Eq. 6: all x, then all y
    return np.concatenate(
        [geometry.compute_norms(points), geometry.compute_pair_distances(points)], axis=-1
    )


def _mirror_gradients(gradients: Array) -> Array:
    """Reverse the cell columns, and map each direction θ to π - θ."""
    side = round(texture.GRADIENT_SIZE ** (1 / 3))  # cell rows, cell columns and directions
    cells = gradients.reshape(-1, side, side, side)
    return cells[:, :, ::-1, (side // 2 - np.arange(side)) % side].reshape(gradients.shape)


def build_design_matrix(
    recipe: Recipe, faces: Features, neutral: Array | None = None, *, mirrored: bool = False
) -> Array:
    """Compute a recipe's columns.

    Parameters
    ----------
    recipe : Recipe
        Selects the features.
    faces : Features
        One face, or many along the first axis.
    neutral : ndarray of shape (..., landmark_count, 3), optional
        The baseline of `recipe.use_differences`, in eye distances. Default: the reference shape.
    mirrored : bool, default False
        Compute the columns of the mirror images. The embedding is mirror-invariant, and the LBP
        histograms are left unchanged.

    Returns
    -------
    ndarray of shape (..., column_count), dtype float32
        Columns in the order of `describe_columns`.
    """
    shapes, rotations = faces.shape, faces.rotation
    baseline = get_reference_shape() if neutral is None else neutral
    if mirrored:
        shapes, baseline = mirror_shapes(shapes), mirror_shapes(baseline)
        rotations = rotations * _MIRROR_SIGNS
    blocks = []
    for feature in recipe.features:
        if feature in GEOMETRIC_FEATURES:
            block = _compute_geometry(feature, recipe, shapes, rotations)
            if recipe.use_differences:
                block = block - _compute_geometry(feature, recipe, baseline, rotations)
        elif feature == "gradients" and mirrored:
            block = _mirror_gradients(faces.gradients)
        elif feature == "embedding" and recipe.use_embedding_root:
            block = np.sqrt(np.maximum(faces.embedding, 0), dtype=np.float32)
        else:
            block = getattr(faces, feature)
        blocks.append(block)
    return np.concatenate(blocks, axis=-1, dtype=np.float32)


def _list_names_and_parts(feature: Feature, landmark_ids: tuple[int, ...]) -> list[tuple[str, str]]:
    match feature:
        case "coordinates":
            return [(f"{axis}_{p}", PART[p]) for axis in "xy" for p in landmark_ids]
        case "distances":
            return [(f"radius_{p}", PART[p]) for p in landmark_ids] + [
                (f"distance_{p}_{q}", " to ".join(sorted({PART[p], PART[q]})))
                for p, q in combinations(landmark_ids, 2)
            ]
        case "eccentricities":
            parts = [PART[third] for _, _, third in ELLIPSES.values()]
            return list(zip(ELLIPSE_MEASURES, parts * 2, strict=True))
        case "lbp":
            bins = range(texture.LBP_BINS)
            return [(f"lbp_{r.replace(' ', '_')}_{n}", r) for r in texture.REGIONS for n in bins]
    size = EMBEDDING_SIZE if feature == "embedding" else texture.GRADIENT_SIZE
    return [(f"{feature}_{n}", "upper face" if n < size / 2 else "lower face") for n in range(size)]


def describe_columns(recipe: Recipe) -> list[Column]:
    """List the columns of a recipe's design matrix.

    Parameters
    ----------
    recipe : Recipe
        Selects the features.

    Returns
    -------
    list of Column
        One entry for each column, in order.
    """
    return [
        Column(name, feature, part)
        for feature in recipe.features
        for name, part in _list_names_and_parts(feature, POINT_SETS[recipe.point_set])
    ]
