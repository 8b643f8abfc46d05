"""Synthetic pairs in which one point on one side of a face moves by a known distance."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from fer_core.analysis.analyzer import observe_photo
from fer_core.common.types import Array

LANDMARK_IDS = {
    "brow": {"left": 334, "right": 105},
    "upper_lid": {"left": 386, "right": 159},
    "upper_lip": {"left": 269, "right": 39},
    "mouth_corner": {"left": 291, "right": 61},
}
CONDITIONS = ("clean", "noise", "JPEG", "shift", "roll", "distance", "all")
HARD_CONDITIONS = ("half size", "double size", "roll of 25°", "JPEG 40", "blur", "side light")
_MAX_STILL_FRACTION = 0.02  # a warp that moves the other side by more is not one-sided


class OneSidedPair(NamedTuple):
    """Two images, and the movement between them in pixels of `rest`."""

    rest: Array
    peak: Array
    site: str
    side: str
    distance_px: float
    condition: str


def displace_point(image: Array, point: Array, vector: Array, sigma_px: float) -> Array:
    """Move one point of an image, and its surroundings with a Gaussian falloff.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
        RGB pixels.
    point, vector : ndarray of shape (2,)
        The point's position and its displacement, in pixels.
    sigma_px : float
        Standard deviation of the falloff.

    Returns
    -------
    ndarray of shape (height, width, 3), dtype uint8
        The warped image.
    """
    y, x = np.indices(image.shape[:2], dtype=np.float32)
    center_x, center_y = (point + vector - 0.5).tolist()
    weight = np.exp(-((x - center_x) ** 2 + (y - center_y) ** 2) / (2 * sigma_px**2))
    source_x, source_y = x - float(vector[0]) * weight, y - float(vector[1]) * weight
    return cv2.remap(image, source_x, source_y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def recompress_image(image: Array, quality: int) -> Array:
    """Encode an image as JPEG and decode it.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
        RGB pixels.
    quality : int
        JPEG quality from 1 to 100.
    """
    encoded = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))


def _degrade_image(image: Array, condition: str, rng: np.random.Generator) -> Array:
    if condition in ("noise", "all"):
        noise = 5 * rng.standard_normal(image.shape, np.float32)
        image = (image + noise).clip(0, 255).astype(np.uint8)
    return recompress_image(image, {"JPEG": 60, "all": 60, "JPEG 40": 40}.get(condition, 90))


def transform_image(image: Array, scale: float, shift_px: tuple[float, float] = (0, 0)) -> Array:
    """Shift an image, and then resize it.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
        RGB pixels.
    scale : float
        The new size divided by the current one.
    shift_px : tuple of float
        The translation in x and y.
    """
    matrix = np.column_stack([np.eye(2), shift_px])
    image = cv2.warpAffine(
        image, matrix, image.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=interpolation)


def _change_camera(image: Array, condition: str) -> Array:
    match condition:
        case "half size" | "double size":
            return transform_image(image, 0.5 if condition == "half size" else 2, (4.3, 2.2))
        case "blur":
            return cv2.GaussianBlur(image, (0, 0), 1.5)
        case "side light":
            gains = np.linspace(0.5, 1.1, image.shape[1])[:, None]
            return np.asarray((255 * gains * (image / 255) ** 1.3).clip(0, 255), np.uint8)
    return image


def _move_head(image: Array, condition: str, rng: np.random.Generator) -> Array:
    height, width = image.shape[:2]
    degrees = {"roll": 3, "all": 3, "roll of 25°": 25}.get(condition, 0)
    roll = rng.choice([-degrees, degrees]) if degrees else 0
    scale = rng.uniform(0.75, 1.25) if condition in ("distance", "all") else 1
    matrix: Array = cv2.getRotationMatrix2D((width / 2, height * 0.7), float(roll), scale)
    if condition in ("shift", "all"):
        matrix[:, 2] += rng.uniform(-15, 15, 2)
    return cv2.warpAffine(
        image, matrix, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )


def generate_pairs(
    image: Array, seed: int, conditions: Sequence[str] = CONDITIONS
) -> Iterator[OneSidedPair]:
    """Generate one pair for each site, with a random side, direction, size and condition.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
        A frontal face at rest.
    seed : int
        Seed of the random choices.
    conditions : sequence of str
        Those to choose from: `CONDITIONS` or `HARD_CONDITIONS`.
    """
    rng = np.random.default_rng(seed)
    landmarks = observe_photo(image)[0].landmarks[:, :2]
    for site, ids in LANDMARK_IDS.items():
        side, still_side = rng.permutation(list(ids)).tolist()
        point, distance_px = landmarks[ids[side]], rng.uniform(3, 20)
        while True:
            angle = rng.uniform(0, math.tau)
            vector = distance_px * np.array([math.cos(angle), math.sin(angle)])
            sigma_px = rng.uniform(max(14, 0.9 * distance_px), 26)  # smaller would fold the image
            gap_px = math.dist(point + vector, landmarks[ids[still_side]])
            if math.exp(-(gap_px**2) / (2 * sigma_px**2)) < _MAX_STILL_FRACTION:
                break
        condition = str(rng.choice(conditions))
        peak = _move_head(displace_point(image, point, vector, sigma_px), condition, rng)
        peak = _change_camera(peak, condition)
        rest, peak = (_degrade_image(frame, condition, rng) for frame in (image, peak))
        yield OneSidedPair(rest, peak, site, side, distance_px, condition)
