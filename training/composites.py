"""Synthetic acted expressions: the upper half of one face on the lower half of another."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from fer_core.common.classes import CLASSES
from fer_core.common.types import Array
from fer_core.features.crop import CROP_SIZE
from training.aligned import CANVAS_SIZE, AlignedFace, AlignedSet

RULES = {
    "anger": [("anger", "anger"), ("anger", "neutral"), ("anger", "sadness")],
    "disgust": [("disgust", "disgust"), ("anger", "disgust"), ("disgust", "sadness")],
    "fear": [
        ("fear", "neutral"),
        ("fear", "sadness"),
        ("fear", "disgust"),
        ("sadness", "fear"),
        ("sadness", "surprise"),
    ],
    "happiness": [("happiness", "happiness"), ("neutral", "happiness")],
    "neutral": [("neutral", "neutral")],
    "sadness": [("sadness", "sadness"), ("sadness", "neutral")],
    "surprise": [("surprise", "surprise"), ("surprise", "neutral")],
}
"""For each label, the (upper half, lower half) classes that a composite of it may have."""
MIN_VOTE_SHARE = 0.6
_YAW_TOLERANCE_DEGREES = 6
_SEAM_ROW = 37 + (CANVAS_SIZE - CROP_SIZE) // 2  # the nose bridge
_LOWER_WEIGHTS = 1 / (1 + np.exp((_SEAM_ROW - np.arange(CANVAS_SIZE, dtype=np.float32)) / 2))
_INNER_FACE = np.s_[28:88, 32:80]


def mirror_face(face: AlignedFace) -> AlignedFace:
    """Exchange left and right.

    Parameters
    ----------
    face : AlignedFace

    Returns
    -------
    AlignedFace
    """
    anchors = face.anchors[[1, 0, 2]] * [-1, 1] + [CANVAS_SIZE, 0]
    return AlignedFace(face.canvas[:, ::-1].copy(), face.depth[:, ::-1].copy(), -face.yaw, anchors)


def join_halves(upper: AlignedFace, lower: AlignedFace) -> AlignedFace:
    """Join two faces at the nose bridge, matching the lower in side, brightness and contrast.

    Parameters
    ----------
    upper, lower : AlignedFace
        Faces with a similar absolute yaw.

    Returns
    -------
    AlignedFace
    """
    if upper.yaw * lower.yaw < 0:
        lower = mirror_face(lower)
    target, source = upper.canvas[_INNER_FACE], lower.canvas[_INNER_FACE]
    matched = (lower.canvas - source.mean()) * (target.std() / (source.std() + 1)) + target.mean()
    return AlignedFace(
        (upper.canvas + _LOWER_WEIGHTS[:, None] * (matched - upper.canvas)).clip(0, 255),
        upper.depth + _LOWER_WEIGHTS[:, None] * (lower.depth - upper.depth),
        (upper.yaw + lower.yaw) / 2,
        np.concatenate([upper.anchors[:2], lower.anchors[2:]]),
    )


def find_class_rows(faces: AlignedSet) -> dict[str, Array]:
    """Find the faces that have at least `MIN_VOTE_SHARE` of the votes for each class.

    Parameters
    ----------
    faces : AlignedSet

    Returns
    -------
    dict of str to ndarray
        Row indices by class name.
    """
    has_consensus = faces.shares >= MIN_VOTE_SHARE
    return {
        name: np.flatnonzero(column) for name, column in zip(CLASSES, has_consensus.T, strict=True)
    }


def find_weighted_class_rows(faces: AlignedSet) -> dict[str, Array]:
    """List each class's faces once for each tenth of the votes over three tenths.

    For training: this has three times as many disgusted faces as `find_class_rows`.

    Parameters
    ----------
    faces : AlignedSet

    Returns
    -------
    dict of str to ndarray
        Row indices by class name, with repeats.
    """
    counts = np.maximum(np.round(faces.shares * 10).astype(int) - 3, 0)
    rows = np.arange(len(counts))
    return {name: rows.repeat(column) for name, column in zip(CLASSES, counts.T, strict=True)}


def _sample_similar_yaw(faces: AlignedSet, rows: Array, yaw: float, rng: Generator) -> AlignedFace:
    """Draw one of `rows` whose absolute yaw is close to that of `yaw`, in degrees."""
    candidates = rng.choice(rows, 32)
    differences = np.abs(np.abs(faces.yaws[candidates]) - abs(yaw))
    return faces.get_face(candidates[np.maximum(differences, _YAW_TOLERANCE_DEGREES).argmin()])


def generate_composites(
    faces: AlignedSet, class_rows: dict[str, Array], count_per_rule: int, rng: Generator
) -> Iterator[tuple[AlignedFace, int]]:
    """Generate composites for every pair of `RULES`.

    Parameters
    ----------
    faces : AlignedSet
    class_rows : dict of str to ndarray
        From `find_class_rows` or `find_weighted_class_rows`.
    count_per_rule : int
    rng : Generator

    Yields
    ------
    face : AlignedFace
    label : int
        Index into `CLASSES`.
    """
    for name, pairs in RULES.items():
        for upper_class, lower_class in pairs:
            for row in rng.choice(class_rows[upper_class], count_per_rule):
                upper = faces.get_face(row)
                lower = _sample_similar_yaw(faces, class_rows[lower_class], upper.yaw, rng)
                yield join_halves(upper, lower), CLASSES.index(name)
