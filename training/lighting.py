"""Shading and cast shadows of one hard lamp on a depth map."""

import cv2
import numpy as np
from numpy.random import Generator

from fer_core.common.types import Array

CELLS_PER_EYE_DISTANCE = 40
"""Resolution of the surface that the shadow lengths assume."""
DISPLAY_GAMMA = 2.2


def _compute_visibility(depth: Array, direction: Array) -> Array:
    """Return 0 where the surface blocks the ray from a cell to the lamp, and 1 where it is free."""
    blocked = np.zeros_like(depth)
    for x, y, z in np.arange(4, CELLS_PER_EYE_DISTANCE, 2)[:, None] * direction:
        shift = np.array([[1, 0, -x], [0, 1, -y]])
        shifted_depth = cv2.warpAffine(
            depth, shift, depth.shape[::-1], borderMode=cv2.BORDER_REPLICATE
        )
        blocked = np.maximum(blocked, depth + z - shifted_depth)
    return cv2.GaussianBlur((2 - blocked / 2).clip(0, 1), (0, 0), 1)  # facets are steps in depth


def sample_irradiance(normals: Array, depth: Array, rng: Generator) -> Array:
    """Light a surface from up to 75 degrees to a side, and from 25 below to 55 above.

    Parameters
    ----------
    normals : ndarray of shape (height, width, 3)
        Unit normals, with negative z towards the camera.
    depth : ndarray of shape (height, width), dtype float32
        Depth in cells.
    rng : Generator
        Draws the lamp's direction and the ambient light.

    Returns
    -------
    ndarray of shape (height, width)
        Linear irradiance, about 1 where the surface faces the lamp.
    """
    azimuth, elevation = np.radians(rng.uniform([-75, -25], [75, 55]))
    horizontal = np.cos(elevation)
    direction = np.array(
        [np.sin(azimuth) * horizontal, -np.sin(elevation), -np.cos(azimuth) * horizontal]
    )
    direct = (normals @ direction).clip(0) * _compute_visibility(depth, direction)
    return np.asarray(direct + rng.uniform(0.01, 0.15))
