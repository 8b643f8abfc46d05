"""The features of one face that models take as input. Photos, frames and training share this."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from fer_core.common.types import Array
from fer_core.detection.pose import Pose, estimate_head_pose
from fer_core.features import texture
from fer_core.features.appearance import Appearance
from fer_core.features.crop import extract_face_crop
from fer_core.features.measures import compute_measures
from fer_core.features.movements import MovementState, measure_movement_state
from fer_core.features.points import KEY_LANDMARK_IDS


class Features(Protocol):
    """What a model may read, of one face or of many along a first axis. See `Observation`."""

    @property
    def shape(self) -> Array:
        """Key landmarks without pose, of shape (..., landmark_count, 3), in eye distances."""

    @property
    def measures(self) -> Array:
        """`MEASURES`, of shape (..., measure_count)."""

    @property
    def rotation(self) -> Array:
        """The head's rotation matrix, of shape (..., 3, 3)."""

    @property
    def embedding(self) -> Array:
        """The full network's features, of shape (..., 512)."""

    @property
    def compact_embedding(self) -> Array:
        """The compact network's features, of shape (..., 512)."""

    @property
    def lbp(self) -> Array:
        """Histograms of local binary patterns, of shape (..., 236)."""

    @property
    def gradients(self) -> Array:
        """Histograms of gradient directions, of shape (..., 512)."""


@dataclass
class Observation:
    """One face's `Features`.

    Attributes
    ----------
    landmarks : ndarray of shape (468, 3)
        The mesh in image pixels.
    pose : Pose
    shape : ndarray of shape (landmark_count, 3)
        Key landmarks without pose, in eye distances.
    crop : ndarray of shape (80, 80), dtype uint8
    appearance : Appearance
        Of `crop` or, in a stream, of a recent crop that barely differs from it.
    """

    landmarks: Array
    pose: Pose
    shape: Array
    crop: Array
    appearance: Appearance
    measures: Array = field(init=False)

    def __post_init__(self) -> None:
        """Compute the measures, which every caller needs."""
        self.measures = compute_measures(self.shape)

    @property
    def rotation(self) -> Array:
        """The head's rotation matrix."""
        return self.pose.rotation

    @cached_property
    def movement_state(self) -> MovementState:
        """The positions of the moving parts, compensated for the head's pose."""
        return measure_movement_state(self.shape, self.rotation)

    @property
    def embedding(self) -> Array:
        """The full network's features."""
        return self.appearance.embedding

    @property
    def compact_embedding(self) -> Array:
        """The compact network's features."""
        return self.appearance.compact_embedding

    @property
    def lbp(self) -> Array:
        """Histograms of local binary patterns."""
        return texture.compute_lbp_histograms(self.crop)

    @property
    def gradients(self) -> Array:
        """Histograms of gradient directions."""
        return texture.compute_gradient_histograms(self.crop)


def create_observation(image: Array, landmarks: Array) -> Observation:
    """Extract the pose, shape and crop of a face.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
        RGB pixels.
    landmarks : ndarray of shape (468, 3)
        The face's mesh in pixels of `image`.

    Returns
    -------
    Observation
    """
    pose = estimate_head_pose(landmarks)
    shape, crop = pose.to_frontal(landmarks[KEY_LANDMARK_IDS]), extract_face_crop(image, pose)
    return Observation(landmarks, pose, shape, crop, Appearance(crop))
