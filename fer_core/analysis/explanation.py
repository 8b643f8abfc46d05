"""A face's measures in formulas and in words, and each part's contribution to a score."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fer_core.classifiers.scoring import Model
from fer_core.common.classes import CLASSES
from fer_core.common.types import Array
from fer_core.detection.pose import Pose
from fer_core.features import measures
from fer_core.features.appearance import Appearance
from fer_core.features.atlas import load_atlas
from fer_core.features.geometry import compute_norms
from fer_core.features.measures import DISTANCES, ELLIPSES, MEASURES, RADII
from fer_core.features.observation import Observation
from fer_core.features.points import (
    CONTOURS,
    KEY_LANDMARK_IDS,
    PART,
    get_landmark_indices,
    get_reference_shape,
)

_PHRASES = {
    "mouth_width": ("The mouth is", "narrower", "wider"),
    "mouth_opening": ("The lips are", "closer together", "further apart"),
    "nose_to_lip": ("The upper lip is", "higher", "lower"),
    "nose_to_chin": ("The chin is", "higher", "lower"),
    "brow_gap": ("The brows are", "closer together", "further apart"),
    "eye_opening": ("The {} eye is", "narrower", "more open"),
    "inner_brow_height": ("The inner {} brow is", "lower", "higher"),
    "outer_brow_height": ("The outer {} brow is", "lower", "higher"),
    "mouth_corner_to_eye": ("The {} mouth corner is", "higher", "lower"),
}


class Formula(NamedTuple):
    """A measure's definition in words, and its computation as lines of LaTeX."""

    definition: str
    latex: list[str]


def describe_formula(name: str, shape: Array) -> Formula:
    """Describe how a measure is computed, with one shape's numbers.

    Parameters
    ----------
    name : str
        One of `MEASURES`.
    shape : ndarray of shape (landmark_count, 3)
        Frontal key landmarks, in eye distances.

    Returns
    -------
    Formula
        For display.
    """
    value = measures.compute_measures(shape)[MEASURES.index(name)]
    if name in DISTANCES:
        first, second = DISTANCES[name]
        dx, dy = np.abs(np.subtract(*shape[get_landmark_indices(first, second), :2]))
        return Formula(
            f"The distance from point {first} to point {second}, in eye distances.",
            [
                r"d = \sqrt{\Delta x^2 + \Delta y^2}",
                rf"= \sqrt{{{dx:.3f}^2 + {dy:.3f}^2}} = {value:.3f}",
            ],
        )
    subject, _, kind = name.rpartition("_")
    if subject == "radius":
        points = shape[get_landmark_indices(*RADII), :2]
        radii = compute_norms(points - points.mean(axis=0))
        radius = radii[RADII.index(int(kind))]
        return Formula(
            f"The distance of point {kind} from the centre of gravity c of {len(RADII)} points, "
            "over their mean distance from it.",
            [
                rf"r = \frac{{|p - c|}}{{\bar r}} = \frac{{{radius:.3f}}}{{{radii.mean():.3f}}} = "
                rf"{value:.3f}"
            ],
        )
    a, b = (axis[list(ELLIPSES).index(subject)] for axis in measures.compute_ellipse_axes(shape))
    start, end, third = ELLIPSES[subject]
    axes = f"a is half the line from point {start} to {end}; b is point {third}'s height over it."
    if kind == "curve":
        latex = [rf"\frac{{b}}{{a}} = \frac{{{b:.3f}}}{{{a:.3f}}} = {value:.3f}"]
        return Formula(f"{axes} A curve that bows up is positive.", latex)
    minor, major = sorted((a, abs(b)))
    return Formula(
        f"{axes} A circle gives 0 and a flat line 1.",
        [
            r"e = \sqrt{1 - (\text{minor} / \text{major})^2}",
            rf"= \sqrt{{1 - ({minor:.3f} / {major:.3f})^2}} = {value:.3f}",
        ],
    )


class Difference(NamedTuple):
    """A distance's signed offset from the neutral median, in robust standard deviations."""

    measure: str
    deviations: float
    sentence: str


def find_differences_from_neutral(
    values: dict[str, float], *, max_count: int = 4
) -> list[Difference]:
    """Find the distances that are furthest outside the range of neutral faces.

    Parameters
    ----------
    values : dict of str to float
        A face's measures.
    max_count : int, default=4
        The maximum number of results.

    Returns
    -------
    list of Difference
        Those of one deviation or more, largest first.
    """
    differences = []
    for name, (low, median, high) in zip(
        DISTANCES, load_atlas().quartiles[CLASSES.index("neutral")].T, strict=False
    ):
        # The minimum deviation keeps closed lips, which hardly vary, from always ranking first.
        deviations = (values[name] - median) / max((high - low) / 1.35, 0.02)
        side, _, unsided_name = name.partition("_")
        subject, less, more = _PHRASES.get(name) or _PHRASES[unsided_name]
        degree = "a little " if abs(deviations) < 2 else "much " if abs(deviations) > 4 else ""
        sentence = f"{subject.format(side)} {degree}{more if deviations > 0 else less}"
        if abs(deviations) >= 1:
            differences.append(Difference(name, float(deviations), sentence))
    return sorted(differences, key=lambda difference: -abs(difference.deviations))[:max_count]


def compute_part_contributions(
    model: Model, observation: Observation, expression: str
) -> dict[str, float]:
    """Compute the score that is lost when each part is reset to the reference shape.

    Parameters
    ----------
    model : Model
        A model that reads only geometry.
    observation : Observation
        The face.
    expression : str
        One of `model.classes`.

    Returns
    -------
    dict of str to float
        By part, from -1 to 1.
    """
    column = model.classes.index(expression)
    original_score, score_losses = model.compute_scores(observation)[column], {}
    for part in CONTOURS:
        is_in_part = np.array([PART[point] == part for point in KEY_LANDMARK_IDS.tolist()])[:, None]
        changed = replace(
            observation, shape=np.where(is_in_part, get_reference_shape(), observation.shape)
        )
        score_losses[part] = float(original_score - model.compute_scores(changed)[column])
    return score_losses


def create_shape_observation(shape: Array) -> Observation:
    """Create a frontal observation without pixels, which a geometric model can score.

    Parameters
    ----------
    shape : ndarray of shape (landmark_count, 3)
        Frontal key landmarks, in eye distances.

    Returns
    -------
    Observation
        Its crop is empty.
    """
    pose, crop = Pose(np.eye(3), 1.0, np.zeros(3)), np.zeros((0, 0), np.uint8)
    return Observation(shape, pose, shape, crop, Appearance(crop))
