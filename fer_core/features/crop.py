"""The aligned grey crop that the embedding and the texture are computed from."""

import math

import cv2
import numpy as np

from fer_core.common.types import Array
from fer_core.detection.pose import Pose
from fer_core.detection.region import Region

CROP_SIZE = 80
CROP_EYE_DISTANCES = 2.3
DETAIL_SIZE = 48
"""Pixels across a face in FER+. Larger faces are reduced to this, for a uniform resolution."""
BLOCK_SIZE = 4
"""Side of the pixel blocks that the visibility network takes as channels."""


def get_crop_region(pose: Pose) -> Region:
    """Return the image region of a face's crop.

    Parameters
    ----------
    pose : Pose

    Returns
    -------
    Region
    """
    x, y, _ = pose.origin.tolist()
    return Region(x, y, pose.scale * CROP_EYE_DISTANCES, math.radians(pose.compute_angles()[2]))


def extract_face_crop(image: Array, pose: Pose) -> Array:
    """Extract the upright face from brows to chin.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
        RGB pixels.
    pose : Pose
        The face's pose in `image`.

    Returns
    -------
    ndarray of shape (80, 80), dtype uint8
    """
    region = get_crop_region(pose)
    if region.side <= DETAIL_SIZE * 1.2:
        patch = region.extract_patch(image, CROP_SIZE, interpolation=cv2.INTER_CUBIC)
        return cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY)
    oversampling = min(max(round(region.side / DETAIL_SIZE), 2), 4)
    gray = cv2.cvtColor(region.extract_patch(image, DETAIL_SIZE * oversampling), cv2.COLOR_RGB2GRAY)
    small = cv2.resize(gray, (DETAIL_SIZE, DETAIL_SIZE), interpolation=cv2.INTER_AREA)
    return cv2.resize(small, (CROP_SIZE, CROP_SIZE), interpolation=cv2.INTER_CUBIC)


def standardize_crop(crop: Array) -> Array:
    """Remove brightness and contrast.

    Parameters
    ----------
    crop : ndarray of shape (80, 80), dtype uint8

    Returns
    -------
    ndarray of shape (80, 80), dtype float32
        With a mean of 0 and a standard deviation just under 1.
    """
    mean, deviation = (float(value[0, 0]) for value in cv2.meanStdDev(crop))
    return (crop.astype(np.float32) - mean) / (deviation + 1)
