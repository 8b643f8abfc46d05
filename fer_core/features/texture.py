"""Grey-level descriptions of the aligned crop."""

import cv2
import numpy as np

from fer_core.common.types import Array

REGIONS = {
    "right eye": np.s_[4:34, 6:40],
    "left eye": np.s_[4:34, 40:74],
    "nose": np.s_[28:52, 22:58],
    "mouth": np.s_[48:76, 16:64],
}
_CLOCKWISE = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))
_UNIFORM = [c for c in range(256) if (c ^ (c >> 1 | (c & 1) << 7)).bit_count() <= 2]
LBP_BINS = len(_UNIFORM) + 1
_CODE_TO_BIN = np.full(256, len(_UNIFORM))
_CODE_TO_BIN[_UNIFORM] = range(len(_UNIFORM))
_GRADIENT_CELLS, _DIRECTIONS = 8, 8
GRADIENT_SIZE = _GRADIENT_CELLS**2 * _DIRECTIONS


def compute_lbp(gray: Array) -> Array:
    """Compute 3x3 local binary patterns, as the levels paper defines them.

    A neighbor at least as bright as the center is a 1, read clockwise from the upper left.

    Parameters
    ----------
    gray : ndarray of shape (height, width), dtype uint8

    Returns
    -------
    ndarray of shape (height - 2, width - 2), dtype uint8
    """
    height, width = gray.shape[0] - 2, gray.shape[1] - 2
    codes = np.zeros((height, width), np.uint8)
    for y, x in _CLOCKWISE:
        codes = codes << 1 | (gray[y : y + height, x : x + width] >= gray[1:-1, 1:-1])
    return codes


def compute_lbp_histograms(crop: Array) -> Array:
    """Compute the pattern histogram of each of `REGIONS` in the equalized crop.

    Parameters
    ----------
    crop : ndarray of shape (80, 80), dtype uint8

    Returns
    -------
    ndarray of shape (4 * LBP_BINS,)
        Fractions of the 58 uniform patterns and of all others together.
    """
    bins = _CODE_TO_BIN[compute_lbp(cv2.equalizeHist(crop))]
    parts = (bins[region].ravel() for region in REGIONS.values())
    return np.concatenate([np.bincount(p, minlength=LBP_BINS) / p.size for p in parts])


def compute_gradients(gray: Array) -> tuple[Array, Array]:
    """Compute Sobel gradients.

    Parameters
    ----------
    gray : ndarray of shape (height, width), dtype uint8

    Returns
    -------
    magnitude, angle : ndarray of shape (height, width), dtype float32
        The angle is in radians.
    """
    return cv2.cartToPolar(cv2.Sobel(gray, cv2.CV_32F, 1, 0), cv2.Sobel(gray, cv2.CV_32F, 0, 1))


def compute_gradient_histograms(crop: Array) -> Array:
    """Compute locally normalized histograms of gradient direction in a grid of cells.

    Parameters
    ----------
    crop : ndarray of shape (80, 80), dtype uint8

    Returns
    -------
    ndarray of shape (GRADIENT_SIZE,)
    """
    magnitude, angle = compute_gradients(crop)
    magnitude /= cv2.blur(magnitude, (21, 21)) + 8
    position = angle * np.float32(_DIRECTIONS / (2 * np.pi))
    distances = np.abs(position[..., None] - np.arange(_DIRECTIONS, dtype=np.float32))
    votes = np.maximum(1 - np.minimum(distances, _DIRECTIONS - distances), 0) * magnitude[..., None]
    cells = cv2.resize(votes, (_GRADIENT_CELLS, _GRADIENT_CELLS), interpolation=cv2.INTER_AREA)
    return np.asarray(np.sqrt(cells).ravel())


def compute_integral_image(gray: Array) -> Array:
    """Compute the summed-area table.

    Parameters
    ----------
    gray : ndarray of shape (height, width), dtype uint8

    Returns
    -------
    ndarray of shape (height + 1, width + 1)
        ``table[y, x]`` is the sum of all pixels above and to the left of (x, y).
    """
    return cv2.integral(gray)


def get_corner_values(table: Array, x: int, y: int, width: int, height: int) -> list[int]:
    """Look up a rectangle's corners in a summed-area table.

    Parameters
    ----------
    table : ndarray of shape (height + 1, width + 1)
        From `compute_integral_image`.
    x, y, width, height : int
        The rectangle in pixels.

    Returns
    -------
    list of int
        A, B, C and D in reading order. The rectangle's pixels sum to ``D - B - C + A``.
    """
    return [int(table[row, column]) for row in (y, y + height) for column in (x, x + width)]
