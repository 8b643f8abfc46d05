"""Dense optical flow between two half faces, guided by landmarks and checked in both directions."""

from typing import NamedTuple

import cv2
import numpy as np
from threadpoolctl import ThreadpoolController

from fer_core.common.types import Array
from fer_core.excursions.spline_fit import compute_local_mean, refine_field

# The window of a patch that holds the person's right half, and some of the other.
_LEFT_PX, _TOP_PX, _WIDTH_PX, _HEIGHT_PX = 82, 74, 140, 220
_GRID_STEP_PX = 4
_GUIDE_SIGMA_PX = 7.0
_ILLUMINATION_SIGMA_PX = 10.0
_LOG_GAIN, _LOG_OFFSET = 170.0, 14.0
_DIS_SIGMAS_PX = (4.0, 3.0)  # the field is smoothed by each, after a pass of DIS
_ROUND_TRIP_WINDOW_PX = (5, 5)
_SIMILARITY_RADIUS_PX = 9
_BAND_SIGMAS_PX = (1.0, 3.0)
_STRAIN_WEIGHT = 0.35
# From the person's right to left.
_INNER_UPPER_LIP_IDS = [191, 80, 81, 82, 13, 312, 311, 310, 415]
_INNER_LOWER_LIP_IDS = [95, 88, 178, 87, 14, 317, 402, 318, 324]
_MAX_GAP_CHANGE_PX = 3.0
_MASK_ABOVE_PX, _MASK_BELOW_PX = 2, 24
_LIP_DISCOUNT, _LIP_SIGMA_PX = 35, 12.0
_thread_pools = ThreadpoolController()


class Tracks(NamedTuple):
    """Where points of the rest image lie in the peak image.

    Attributes
    ----------
    positions : ndarray of shape (point_count, 2)
        Coordinates in pixels of the peak patch.
    round_trip_errors_px : ndarray of shape (point_count,)
        The distance between each point and its position after forward and backward flow.
    similarities : ndarray of shape (point_count,)
        At most 1: the correlation of each point's surroundings in the aligned images, less a
        penalty for the strain that aligning them takes. Enough strain makes any two edges match.
    """

    positions: Array
    round_trip_errors_px: Array
    similarities: Array


def convert_to_log_gray(image: Array, gain: float = 1.0) -> Array:
    """Return logarithmic gray levels, in which exposure and shadows are offsets.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
        RGB pixels.
    gain : float
        Multiplies the gray levels, to match another image's exposure in the darkest tones too.

    Returns
    -------
    ndarray of shape (height, width), dtype float32
        One unit is about one gray level on skin of medium brightness.
    """
    levels = _LOG_GAIN * np.log1p(np.arange(256, dtype=np.float32) * gain / _LOG_OFFSET)
    return cv2.LUT(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), levels)


def normalize_contrast(image: Array) -> Array:
    """Subtract an image's local mean, which removes exposure and soft shadows.

    Parameters
    ----------
    image : ndarray of shape (height, width), dtype float32
        From `convert_to_log_gray`.

    Returns
    -------
    ndarray of shape (height, width), dtype uint8
        Relative contrast around 128.
    """
    contrast = image - compute_local_mean(image, _ILLUMINATION_SIGMA_PX)
    return np.asarray((128 + contrast).clip(0, 255), np.uint8)


def _interpolate_displacements(points: Array, displacements: Array) -> Array:
    """Return a smooth field of shape (height, width, 2) through scattered displacements."""

    def compute_kernel(length: int, coordinates: Array) -> Array:
        centers = np.arange(_GRID_STEP_PX / 2, length, _GRID_STEP_PX)
        return np.exp(-((centers[:, None] - coordinates) ** 2) / (2 * _GUIDE_SIGMA_PX**2))

    rows = compute_kernel(_HEIGHT_PX, points[:, 1] - _TOP_PX)
    columns = compute_kernel(_WIDTH_PX, points[:, 0] - _LEFT_PX).T
    field = np.dstack([(rows * values) @ columns for values in displacements.T])
    field /= (rows @ columns)[..., None] + 1e-30
    return cv2.resize(field.astype(np.float32), (_WIDTH_PX, _HEIGHT_PX))


def _create_lip_mask(rest_landmarks: Array, peak_landmarks: Array) -> Array:
    """Return pixel weights that are 0 below the upper lip, where the lips part or close.

    A continuous field cannot follow both lips, and would slide along them to hide the teeth.
    """
    rest_gaps, peak_gaps = (
        (landmarks[_INNER_LOWER_LIP_IDS] - landmarks[_INNER_UPPER_LIP_IDS])[:, 1]
        for landmarks in (rest_landmarks, peak_landmarks)
    )
    x, y = (rest_landmarks[_INNER_UPPER_LIP_IDS, :2] - (_LEFT_PX, _TOP_PX)).T
    columns, rows = np.arange(_WIDTH_PX) + 0.5, np.arange(_HEIGHT_PX)[:, None] + 0.5
    changes = np.interp(columns, x, np.abs(peak_gaps - rest_gaps), left=0, right=0)
    depths = rows - np.interp(columns, x, y)
    is_below = (depths > -_MASK_ABOVE_PX) & (depths < _MASK_BELOW_PX)
    mask = 1 - is_below * (changes - _MAX_GAP_CHANGE_PX).clip(0, 1)
    return cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1)


def _sample_field(field: Array, coordinates: Array) -> Array:
    """Interpolate `field` at (x, y) `coordinates`, whose pixel centers are at +0."""
    return cv2.remap(field, coordinates, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _compute_flow(source: Array, target: Array) -> Array:
    """Run DIS (Kroeger et al. 2016) at half resolution."""
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    solver.setFinestScale(1)
    solver.setPatchSize(8)
    solver.setPatchStride(4)
    solver.setGradientDescentIterations(8)
    solver.setVariationalRefinementIterations(2)
    source, target = normalize_contrast(source), normalize_contrast(target)
    return solver.calc(source, target, None)  # type: ignore[call-overload]


def _measure_similarities(rest: Array, warped: Array, field: Array, centers: Array) -> Array:
    """Return `Tracks.similarities` in a window around each (x, y) of `centers`."""
    steps = np.arange(-_SIMILARITY_RADIUS_PX, _SIMILARITY_RADIUS_PX + 1, dtype=np.float32)
    coordinates = centers[:, None] + np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2)

    def sample_band(image: Array) -> Array:
        fine, coarse = (cv2.GaussianBlur(image, (0, 0), sigma) for sigma in _BAND_SIGMAS_PX)
        values = _sample_field(fine - coarse, coordinates)
        values -= values.mean(axis=1, keepdims=True)
        return values / (np.linalg.norm(values, axis=1, keepdims=True) + 1e-3)

    (xx, yx), (xy, yy) = (
        cv2.split(_sample_field(cv2.Sobel(field, -1, *order, ksize=1, scale=0.5), coordinates))
        for order in ((1, 0), (0, 1))
    )
    # The strain is the logarithm of the ratio of the Jacobian's singular values.
    rotation, shear = np.hypot(2 + xx + yy, yx - xy), np.hypot(xx - yy, yx + xy)
    strains = np.log((rotation + shear) / np.abs(rotation - shear).clip(0.02)).mean(axis=1)
    return (sample_band(rest) * sample_band(warped)).sum(axis=1) - _STRAIN_WEIGHT * strains


def track_points(
    rest: Array, peak: Array, rest_landmarks: Array, peak_landmarks: Array, points: Array
) -> Tracks:
    """Track points on the person's right side from one patch to another.

    The landmarks only initialize the flow. Track the left side in mirrored patches, so that both
    sides pass through the same computation.

    Parameters
    ----------
    rest, peak : ndarray of shape (384, 384), dtype float32
        Face patches after `convert_to_log_gray`.
    rest_landmarks, peak_landmarks : ndarray of shape (468, 3)
        Mesh landmarks in patch pixels.
    points : ndarray of shape (point_count, 2 or 3)
        Positions in `rest`.

    Returns
    -------
    Tracks
        In the order of `points`.
    """
    origin = np.array([_LEFT_PX, _TOP_PX], np.float32)
    grid = np.dstack(np.meshgrid(np.arange(_WIDTH_PX), np.arange(_HEIGHT_PX))).astype(np.float32)
    window = rest[_TOP_PX : _TOP_PX + _HEIGHT_PX, _LEFT_PX : _LEFT_PX + _WIDTH_PX].copy()
    window_grid = grid + origin
    mask = _create_lip_mask(rest_landmarks, peak_landmarks)
    # Parted lips also change their shading, which is no evidence of movement.
    weights = mask / (1 + _LIP_DISCOUNT * compute_local_mean(1 - mask, _LIP_SIGMA_PX))

    def warp_peak(field: Array) -> Array:
        difference = _sample_field(peak, window_grid + field) - window
        return window + mask * difference + (1 - mask) * np.median(difference[::8, ::8])

    start = rest_landmarks[:, :2]
    # The matrices are small: on a busy machine, BLAS threads made this 40 times slower.
    with _thread_pools.limit(limits=1, user_api="blas"):
        field = _interpolate_displacements(start, peak_landmarks[:, :2] - start)
        for sigma_px in _DIS_SIGMAS_PX:
            residual = _compute_flow(window, warp_peak(field))
            field = _sample_field(field, grid + residual) + residual
            field = cv2.GaussianBlur(field, (0, 0), sigma_px)
        field = refine_field(window, warp_peak, field, weights)
    warped = warp_peak(field)
    # If the forward flow is right, the backward flow from its result is zero.
    backward = cv2.blur(_compute_flow(warped, window), _ROUND_TRIP_WINDOW_PX)

    centers = (points[:, :2] - origin - 0.5).astype(np.float32)
    return Tracks(
        points[:, :2] + _sample_field(field, centers[None])[0],
        np.linalg.norm(_sample_field(backward, centers[None])[0], axis=1),
        _measure_similarities(window, warped, field, centers),
    )
