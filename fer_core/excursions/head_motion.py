"""The head's own movement between two images, from tracked points that expressions barely move."""

from typing import NamedTuple

import numpy as np

from fer_core.common.types import Array
from fer_core.excursions.face_patch import EYE_DISTANCE_PX, PATCH_SIZE_PX

_CANTHUS_IDS = (133, 243, 244, 245, 112, 233, 33, 130, 226, 35, 25, 124)
_NOSE_IDS = (168, 6, 197, 122, 196, 188, 174, 195, 5, 3, 51, 236, 198)
_TEMPLE_IDS = (143, 156, 139, 34, 71, 162, 227, 116, 137, 111)
RIGID_IDS = np.array(_CANTHUS_IDS + _NOSE_IDS + _TEMPLE_IDS)
"""Mesh landmark IDs on the person's right side. The forehead is omitted: it moves with a brow."""
_RESIDUAL_QUANTILE = 0.35  # an expression may move more than half of the points
_MIN_RESIDUAL_PX = 0.06
_MIN_PERSPECTIVE = 0.05  # smiles at a fixed distance give up to 0.035
_OUTLIER_SCALE = 3.0
_ITERATION_COUNT, _ABSOLUTE_ITERATION_COUNT = 10, 4


def _compute_parallax(points: Array) -> Array:
    """Return the x and y shifts of `points` per unit of `HeadMotion.perspective`."""
    return (points[..., :2] - PATCH_SIZE_PX / 2) * points[..., 2:] / EYE_DISTANCE_PX


class HeadMotion(NamedTuple):
    """``peak = matrix @ rest + tilt * depth + offset + perspective * parallax``, in pixels.

    `perspective` is the change of the eye distance divided by the camera's distance.
    """

    matrix: Array
    tilt: Array
    offset: Array
    perspective: float = 0.0

    def map_to_peak(self, points: Array) -> Array:
        """Move points with the head.

        Parameters
        ----------
        points : ndarray of shape (..., 3)
            x, y and depth in pixels of the rest patch.

        Returns
        -------
        ndarray of shape (..., 2)
            Positions in pixels of the peak patch.
        """
        positions = points[..., :2] @ self.matrix.T + points[..., 2:] * self.tilt + self.offset
        return positions + self.perspective * _compute_parallax(points)

    def compute_displacement(self, point: Array, position: Array) -> Array:
        """Return a point's movement relative to the head.

        Parameters
        ----------
        point : ndarray of shape (3,)
            x, y and depth in pixels of the rest patch.
        position : ndarray of shape (2,)
            The same point in pixels of the peak patch.

        Returns
        -------
        ndarray of shape (2,)
            The displacement in pixels of the rest patch.
        """
        return np.linalg.solve(self.matrix, position - self.map_to_peak(point))


def _solve_motion(
    points: Array, positions: Array, weights: Array, tilt: Array, *, has_perspective: bool
) -> HeadMotion:
    """Fit by weighted least squares, with the foreshortening that a known `tilt` causes."""
    foreshortening = np.eye(2) - np.outer(tilt, tilt) / 2
    (x, y), z = (points[:, :2] @ foreshortening).T, points[:, 2]
    one, zero = np.ones_like(z), np.zeros_like(z)
    design = np.hstack([[x, -y, z, zero, one, zero], [y, x, zero, z, zero, one]])
    if has_perspective:
        design = np.vstack([design, _compute_parallax(points).T.ravel()])
    weighted = design * np.tile(weights + 1e-9, 2)
    a, b, *shifts = np.linalg.solve(weighted @ design.T, weighted @ positions.T.ravel())
    matrix = np.array([[a, -b], [b, a]]) @ foreshortening
    return HeadMotion(matrix, np.array(shifts[:2]), np.array(shifts[2:4]), *shifts[4:])


def fit_head_motion(
    points: Array, positions: Array, weights: Array, *, has_perspective: bool = False
) -> tuple[HeadMotion, float]:
    """Fit the head's motion: by least absolute residuals, then with the Geman-McClure loss.

    Parameters
    ----------
    points : ndarray of shape (point_count, 3)
        x, y and depth in pixels of the rest patch.
    positions : ndarray of shape (point_count, 2)
        The tracked points in pixels of the peak patch.
    weights : ndarray of shape (point_count,)
        The reliability of each track.
    has_perspective : bool
        Whether the camera's distance may have changed. A change within the noise is ignored.

    Returns
    -------
    motion : HeadMotion
        The fit.
    residual_px : float
        A low quantile of the distances between tracks and fit.
    """
    points, quantile_index = points.astype(float), round(_RESIDUAL_QUANTILE * (len(points) - 1))
    motion = _solve_motion(points, positions, weights, np.zeros(2), has_perspective=has_perspective)
    for index in range(_ITERATION_COUNT):
        residuals = np.linalg.norm(motion.map_to_peak(points) - positions, axis=1)
        scale = max(float(np.sort(residuals)[quantile_index]), _MIN_RESIDUAL_PX)
        if index < _ABSOLUTE_ITERATION_COUNT:
            robust = 1 / np.maximum(residuals, _MIN_RESIDUAL_PX)
        else:
            robust = (1 + (residuals / (_OUTLIER_SCALE * scale)) ** 2) ** -2
        motion = _solve_motion(
            points, positions, weights * robust, motion.tilt, has_perspective=has_perspective
        )
    if has_perspective and abs(motion.perspective) < _MIN_PERSPECTIVE:
        return fit_head_motion(points, positions, weights)
    return motion, scale
