"""Rotated squares of an image, and the patches that the networks receive."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from fer_core.common.types import Array

_TARGET_HIGHLIGHT_LEVEL = 170.0
_MAX_GAIN = 8.0


class Region(NamedTuple):
    """A square by its center and side in pixels, and its clockwise angle in radians."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    def get_image_transform(self, size: int) -> Array:
        """Return the affine map from patch coordinates to image coordinates.

        Parameters
        ----------
        size : int
            Side of the patch in pixels.

        Returns
        -------
        ndarray of shape (2, 3)
            The map, with pixel centers at +0.5.
        """
        scale, half = self.side / size, size / 2
        c, s = math.cos(self.angle) * scale, math.sin(self.angle) * scale
        return np.array([[c, -s, self.x - (c - s) * half], [s, c, self.y - (s + c) * half]])

    def map_to_image(self, points: Array, size: int) -> Array:
        """Map points from patch coordinates to image coordinates.

        Parameters
        ----------
        points : ndarray of shape (point_count, 2 or 3)
            Coordinates in patch pixels. A z coordinate is only scaled.
        size : int
            Side of the patch in pixels.

        Returns
        -------
        ndarray of shape (point_count, 2 or 3)
            Coordinates in image pixels.
        """
        matrix = self.get_image_transform(size).astype(np.float32)
        mapped = points * np.float32(self.side / size)
        mapped[:, :2] = points[:, :2] @ matrix[:, :2].T + matrix[:, 2]
        return mapped

    def map_to_patch(self, points: Array, size: int) -> Array:
        """Map points from image coordinates to patch coordinates.

        Parameters
        ----------
        points : ndarray of shape (point_count, 2 or 3)
            Coordinates in image pixels.
        size : int
            Side of the patch in pixels.

        Returns
        -------
        ndarray of shape (point_count, 2)
            Coordinates in patch pixels.
        """
        inverse = cv2.invertAffineTransform(self.get_image_transform(size))
        return points[:, :2] @ inverse[:, :2].T + inverse[:, 2]

    def extract_patch(
        self,
        image: Array,
        size: int,
        border: int = cv2.BORDER_REPLICATE,
        interpolation: int = cv2.INTER_LINEAR,
    ) -> Array:
        """Resample this region of an image as an upright square.

        Parameters
        ----------
        image : ndarray of shape (height, width[, channel_count])
            The source image.
        size : int
            Side of the patch in pixels.
        border, interpolation : int
            OpenCV's border mode and interpolation flag.

        Returns
        -------
        ndarray of shape (size, size[, channel_count])
            The patch, in the dtype of `image`.
        """
        matrix = self.get_image_transform(size)
        matrix[:, 2] += (matrix[:, 0] + matrix[:, 1] - 1) / 2  # OpenCV's pixel centers are at +0
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, matrix, (size, size), flags=flags, borderMode=border)

    def scale_by(self, factor: float) -> Region:
        """Return this region in a resized image.

        Parameters
        ----------
        factor : float
            New image size divided by the current one.
        """
        return Region(self.x * factor, self.y * factor, self.side * factor, self.angle)

    def measure_distance(self, other: Region) -> float:
        """Return the distance between two regions' centers in pixels.

        Parameters
        ----------
        other : Region
            A region of the same image.
        """
        return math.dist(self[:2], other[:2])

    def is_same_face(self, other: Region) -> bool:
        """Return whether two regions' centers are too close to belong to two faces.

        Parameters
        ----------
        other : Region
            A region of the same image.
        """
        return self.measure_distance(other) < max(self.side, other.side) / 4

    def measure_offset(self, other: Region) -> float:
        """Return the largest difference in position, size or angle from another region.

        Parameters
        ----------
        other : Region
            A region of the same image.

        Returns
        -------
        float
            A fraction of this region's side. An angle counts by how far it moves an edge.
        """
        distance = max(self.measure_distance(other), abs(self.side - other.side) / 2)
        rotation = abs(math.remainder(self.angle - other.angle, math.tau))
        return max(distance / self.side, rotation / 2)


def normalize_patch(patch: Array, min_value: float = 0.0) -> Array:
    """Convert a patch to a network input, amplifying it if it is underexposed.

    Parameters
    ----------
    patch : ndarray of shape (height, width, 3), dtype uint8
        RGB pixels.
    min_value : float
        The value that black maps to. White maps to 1.

    Returns
    -------
    ndarray of shape (height, width, 3), dtype float32
        Values from `min_value` to 1.
    """
    highlight = float(cv2.minMaxLoc(cv2.blur(patch[::8, ::8, 1], (3, 3)))[1])
    if highlight < _TARGET_HIGHLIGHT_LEVEL:
        gain = min(_TARGET_HIGHLIGHT_LEVEL / max(highlight, 1), _MAX_GAIN)
        patch = cv2.convertScaleAbs(patch, alpha=gain)
    scaled = np.multiply(patch, np.float32((1 - min_value) / 255), dtype=np.float32)
    if min_value:
        scaled += np.float32(min_value)
    return scaled
