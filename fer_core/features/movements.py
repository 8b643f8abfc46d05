"""Visible movements of each side of the face, relative to a neutral face."""

import math
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

import numpy as np

from fer_core.common.storage import MODEL_DIRECTORY
from fer_core.common.types import Array
from fer_core.detection.pose import MESH_YAW_AT_45_DEGREES
from fer_core.features.points import (
    KEY_LANDMARK_IDS,
    PART,
    get_landmark_indices,
    get_reference_shape,
    mirror_shapes,
)

COMPENSATION_FILE = MODEL_DIRECTORY / "pose_compensation.npz"
_YAW_SINE_AT_45_DEGREES = math.sin(math.radians(MESH_YAW_AT_45_DEGREES))
_MAX_TURN = 1.3  # the compensation is fitted at a turn of 1, and not extrapolated further
_FADE_START_TURN, _HIDDEN_TURN = 0.55, 0.8  # the far side, at about 23 and 35 degrees of yaw
# Dead zones, in standard deviations of the compensation's error. Against the reference face, that
# error is small beside the differences between people.
_NEUTRAL_DEAD_ZONE, _REFERENCE_DEAD_ZONE = 1.3, 0.25
_MIN_DESCRIBED_AMOUNT = 0.4


class Movement(NamedTuple):
    """The definition of one movement."""

    directions: dict[int, tuple[float, float]]
    """Landmark IDs on the right side, each with the (x, y) weights of its displacement."""
    full: float
    """A large movement, in eye distances."""
    resting_spread: float
    """About two standard deviations of resting faces around the reference, in eye distances."""
    description: str

    @property
    def part(self) -> str:
        """The part of the face that moves: "brows", "eyes" or "mouth"."""
        return PART[next(iter(self.directions))]


MOVEMENTS = {
    "smile": Movement({61: (-0.7, -0.7)}, 0.14, 0.08, "smile"),
    "brow raise": Movement({105: (0, -0.5), 66: (0, -0.5)}, 0.07, 0.065, "brows raised"),
    "eye closure": Movement({159: (0, 1), 145: (0, -1)}, 0.12, 0.07, "eyes closed"),
    "open mouth": Movement({87: (0, 1), 82: (0, -1)}, 0.3, 0.06, "mouth open"),
    "pucker": Movement({61: (1, 0)}, 0.08, 0.04, "lips puckered"),
}


class Compensation(NamedTuple):
    """The mesh's systematic error under head rotation, from `training.pose_compensation`.

    Attributes
    ----------
    pitch_slopes : ndarray of shape (movement_count,)
        Error in eye distances per unit of the pitch's sine.
    yaw_weights : ndarray of shape (2, movement_count, landmark_count * 3)
    yaw_biases : ndarray of shape (2, movement_count)
        A linear model of the error at a turn of 1, from the shape's offset from the reference.
        Row 0 is the error that both sides share; row 1 is added on the left and subtracted on the
        right. The weights ignore the directions in which expressions move the landmarks.
    deviations : ndarray of shape (movement_count,)
        Standard deviation of the remaining error at a turn of 1, in eye distances.
    """

    pitch_slopes: Array
    yaw_weights: Array
    yaw_biases: Array
    deviations: Array


class MovementState(NamedTuple):
    """The positions of a face's moving parts, independent of the head's pose.

    Attributes
    ----------
    positions : ndarray of shape (movement_count, 2)
        Offset from the reference face in eye distances, on the person's left and right.
    turn : float
        See `compute_turn`.
    """

    positions: Array
    turn: float


class Amounts(NamedTuple):
    """Each movement from 0 (none) to 1 (large). A side that is out of view is None."""

    overall: dict[str, float]
    left: dict[str, float | None]
    right: dict[str, float | None]


@cache
def _get_side_weights() -> Array:
    right = np.zeros((len(MOVEMENTS), len(KEY_LANDMARK_IDS), 3), np.float32)
    for row, movement in zip(right, MOVEMENTS.values(), strict=True):
        row[get_landmark_indices(*movement.directions), :2] = list(movement.directions.values())
    return np.stack([mirror_shapes(right), right], axis=1).reshape(2 * len(MOVEMENTS), -1)


@cache
def _load_compensation() -> Compensation:
    with np.load(COMPENSATION_FILE) as file:
        return Compensation(**file)


def compute_movements_by_side(displacements: Array) -> Array:
    """Project landmark displacements on each movement, without pose compensation.

    Parameters
    ----------
    displacements : ndarray of shape (..., landmark_count, 3)
        Differences between two shapes.

    Returns
    -------
    ndarray of shape (..., movement_count, 2)
        Eye distances, on the person's left and right.
    """
    batch_shape = displacements.shape[:-2]
    projected = displacements.reshape(*batch_shape, -1) @ _get_side_weights().T
    return np.asarray(projected.reshape(*batch_shape, -1, 2))


def compute_turn(rotation: Array) -> float:
    """Express the head's yaw as a multiple of 45 degrees, on a sine scale.

    Parameters
    ----------
    rotation : ndarray of shape (3, 3)
        `Pose.rotation`.

    Returns
    -------
    float
        1 at a yaw of 45 degrees, where the person's left side is the far one.
    """
    return min(max(float(rotation[2, 0]) / _YAW_SINE_AT_45_DEGREES, -_MAX_TURN), _MAX_TURN)


def measure_movement_state(shape: Array, rotation: Array) -> MovementState:
    """Measure a face's movements and remove the mesh's pose-dependent error.

    Parameters
    ----------
    shape : ndarray of shape (landmark_count, 3)
        Key landmarks in eye distances.
    rotation : ndarray of shape (3, 3)
        `Pose.rotation`.

    Returns
    -------
    MovementState
    """
    compensation, turn = _load_compensation(), compute_turn(rotation)
    offset = shape - get_reference_shape()
    canonical = (offset if turn >= 0 else mirror_shapes(offset)).ravel()
    symmetric, antisymmetric = compensation.yaw_weights @ canonical + compensation.yaw_biases
    symmetric = symmetric * turn**2 - compensation.pitch_slopes * float(rotation[2, 1])
    errors = symmetric[:, None] + antisymmetric[:, None] * [turn, -turn]
    return MovementState(compute_movements_by_side(offset) - errors, turn)


def compute_amounts(
    state: MovementState, neutral: MovementState | None, hidden_parts: Collection[str] = ()
) -> Amounts:
    """Compute each movement's amount, overall and on each side.

    Parameters
    ----------
    state : MovementState
        The current face.
    neutral : MovementState or None
        The same person at rest, or None to measure from the reference face.
    hidden_parts : collection of str
        Values of `Movement.part` that cannot be seen. Their movements are 0 overall.

    Returns
    -------
    Amounts
        The overall amount is the mean of the sides, or the near side's if the head is turned.
    """
    if neutral is None:
        changes, dead_zone = state.positions, _REFERENCE_DEAD_ZONE * abs(state.turn)
    else:
        changes = state.positions - neutral.positions
        dead_zone = _NEUTRAL_DEAD_ZONE * min(abs(state.turn - neutral.turn), _MAX_TURN)
    margins = (dead_zone * _load_compensation().deviations).tolist()
    fade = (abs(state.turn) - _FADE_START_TURN) / (_HIDDEN_TURN - _FADE_START_TURN)
    left_weight = 0.5 - math.copysign(min(max(fade, 0), 1), state.turn) / 2
    amounts = Amounts({}, {}, {})
    for (name, movement), (left, right), margin in zip(
        MOVEMENTS.items(), changes.tolist(), margins, strict=True
    ):
        is_visible = movement.part not in hidden_parts
        overall, left, right = (
            min(max((change - margin) / (movement.full - margin), 0.0), 1.0)
            for change in (right + left_weight * (left - right), left, right)
        )
        amounts.overall[name] = overall if is_visible else 0.0
        amounts.left[name] = left if is_visible and left_weight > 0 else None
        amounts.right[name] = right if is_visible and left_weight < 1 else None
    return amounts


def describe_movements(movements: dict[str, float], *, calibrated: bool) -> str:
    """Name the movements that stand out.

    Parameters
    ----------
    movements : dict of str to float
        `Amounts.overall`.
    calibrated : bool
        Whether they are measured from the person's own neutral face. If not, a movement must also
        exceed `Movement.resting_spread`.

    Returns
    -------
    str
        Descriptions separated by commas, or "at rest".
    """
    descriptions = [
        movement.description
        for name, movement in MOVEMENTS.items()
        if movements[name] > _MIN_DESCRIBED_AMOUNT
        and (calibrated or movements[name] > movement.resting_spread / movement.full)
    ]
    return ", ".join(descriptions) or "at rest"
