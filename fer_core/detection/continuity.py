"""Whether a face continues a track, judged by its colors over the last few seconds.

The comparison holds only under the same camera and light, so it cannot identify a person.
"""

import statistics
from collections import deque

import cv2
import numpy as np

from fer_core.common.types import Array
from fer_core.detection.mesh import PATCH_SIZE_PX
from fer_core.detection.region import Region

THUMBNAIL_SIZE_PX = 48
# fmt: off
_SKIN_IDS = np.array([
    4, 6, 7, 9, 10, 16, 21, 23, 32, 36, 37, 50, 51, 54, 55, 57, 65, 67, 69, 70, 93, 99, 101,
    103, 104, 105, 107, 108, 109, 117, 120, 131, 132, 135, 138, 143, 148, 149, 151, 152, 154,
    156, 159, 162, 164, 165, 169, 174, 176, 178, 182, 184, 187, 189, 192, 199, 202, 203, 205,
    206, 207, 208, 211, 214, 216, 225, 226, 229, 234, 248, 249, 251, 253, 266, 273, 278, 280,
    282, 284, 285, 293, 295, 297, 299, 311, 313, 323, 328, 330, 332, 333, 336, 337, 338, 343,
    346, 349, 361, 364, 367, 371, 372, 376, 377, 381, 383, 386, 389, 391, 394, 395, 400, 405,
    407, 410, 416, 418, 420, 425, 426, 427, 428, 432, 445, 446, 449, 454, 465,
])
"""Landmarks spread evenly over the face."""
_HAIRLINE_IDS = np.array([
    234, 127, 162, 21, 54, 103, 67, 109, 10, 338, 297, 332, 284, 251, 389, 356, 454,
])
# fmt: on
_SAMPLE_IDS = np.concatenate([_SKIN_IDS, _HAIRLINE_IDS, _HAIRLINE_IDS])
_SAMPLE_SCALES = np.repeat([1, 1.15, 1.3], [len(_SKIN_IDS), *[len(_HAIRLINE_IDS)] * 2])[:, None]
"""Distance of each sample from the nose bridge, relative to its landmark's."""
_NOSE_BRIDGE_ID = 6
_QUANTILE_INDEX = len(_SAMPLE_IDS) // 4  # the best-matching quarter, which is not occluded
# Differences of log intensity. Of pairs of different people in the London set, under one light
# and in one pose, 0.3% fall below the first three, and 1.3% below those or the median limits.
_MAX_CHROMA_DIFFERENCE = 0.0105
_MAX_LUMA_DIFFERENCE, _MAX_GRAYSCALE_LUMA_DIFFERENCE = 0.08, 0.023
_MAX_MEDIAN_LUMA_DIFFERENCE, _MAX_MEDIAN_CHROMA_DIFFERENCE, _MAX_HAIR_DIFFERENCE = 0.06, 0.03, 0.15
_MIN_SATURATION = 0.02
_NOISE_FACTOR, _MAX_NOISE_LIMIT = 2.0, 3.0
_MAX_CONSECUTIVE_INTERVAL_S = 0.2
_HISTORY_INTERVAL_S, _HISTORY_LENGTH = 0.25, 8


def create_thumbnail(patch: Array) -> Array:
    """Downsample a mesh patch, which also averages out sensor noise.

    Parameters
    ----------
    patch : ndarray of shape (192, 192, 3), dtype uint8
        RGB pixels of a face's region.

    Returns
    -------
    ndarray of shape (48, 48, 3), dtype uint8
        RGB pixels.
    """
    for size in (PATCH_SIZE_PX // 2, THUMBNAIL_SIZE_PX):
        patch = cv2.resize(patch, (size, size), interpolation=cv2.INTER_AREA)
    return patch


def compute_signature(thumbnail: Array, region: Region, landmarks: Array) -> Array:
    """Sample a face's skin and hair at positions that follow its pose and expression.

    Parameters
    ----------
    thumbnail : ndarray of shape (48, 48, 3), dtype uint8
        RGB pixels of `region`.
    region : Region
        The thumbnail's position in its image.
    landmarks : ndarray of shape (468, 3)
        Mesh landmarks in image pixels.

    Returns
    -------
    ndarray of shape (3, sample_count), dtype float32
        Log intensity, then the log ratios green to red and blue to green. The ratios do not depend
        on exposure.
    """
    center = landmarks[_NOSE_BRIDGE_ID]
    points = center + (landmarks[_SAMPLE_IDS] - center) * _SAMPLE_SCALES
    positions = (region.map_to_patch(points, THUMBNAIL_SIZE_PX) - 0.5).astype(np.float32)
    xs, ys = np.ascontiguousarray(positions.T)[:, None]
    pixels = thumbnail.astype(np.float32)
    colors = cv2.remap(pixels, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    red, green, blue = np.log(colors[0].T + np.float32(0.2 * cv2.mean(colors)[1] + 1))
    return np.array([(red + green + blue) / 3, green - red, blue - green])


def _measure_distance(first: Array, second: Array) -> float:
    """Return the difference between two signatures, where 1 separates different people."""
    luma, green_red, blue_green = first - second
    luma = np.sort(np.abs(luma - np.sort(luma)[len(luma) // 2]))[_QUANTILE_INDEX]
    chroma = np.sort(np.abs(green_red) + np.abs(blue_green))[_QUANTILE_INDEX] / 2
    is_grayscale = np.abs(first[1:]).sum() < _MIN_SATURATION * first[1:].size
    luma_limit = _MAX_GRAYSCALE_LUMA_DIFFERENCE if is_grayscale else _MAX_LUMA_DIFFERENCE
    return float(max(luma / luma_limit, chroma / _MAX_CHROMA_DIFFERENCE))


def _measure_coarse_distance(first: Array, second: Array) -> float:
    """Like `_measure_distance`, from median colors, which a change of pose affects less."""
    skin, hair = np.split(first - second, [len(_SKIN_IDS)], axis=1)
    luma, green_red, blue_green = np.median(skin, axis=1).tolist()
    return max(
        abs(luma) / _MAX_MEDIAN_LUMA_DIFFERENCE,
        (abs(green_red) + abs(blue_green)) / _MAX_MEDIAN_CHROMA_DIFFERENCE,
        float(np.median(np.abs(hair[0] - luma))) / _MAX_HAIR_DIFFERENCE,
    )


class SignatureHistory:
    """The recent signatures of one track.

    Parameters
    ----------
    signature : ndarray of shape (3, sample_count)
        The track's first signature.
    time_s : float
        Its time in seconds.
    """

    def __init__(self, signature: Array, time_s: float) -> None:
        self.latest = signature
        self._latest_s = self._stored_s = time_s
        self._earlier = deque([signature], maxlen=_HISTORY_LENGTH)
        self._recent_distances: deque[float] = deque(maxlen=7)

    def append_if_matching(self, signature: Array, time_s: float) -> bool:
        """Append the next frame's signature, unless it is another face's.

        Parameters
        ----------
        signature : ndarray of shape (3, sample_count)
            The signature at the track's position.
        time_s : float
            The frame's time in seconds.

        Returns
        -------
        bool
            Whether `signature` matched.
        """
        distance = _measure_distance(self.latest, signature)
        is_consecutive = abs(time_s - self._latest_s) <= _MAX_CONSECUTIVE_INTERVAL_S
        # The second frame has no noise estimate yet, and supplies the first.
        is_second_frame = is_consecutive and not self._recent_distances
        limit = _MAX_NOISE_LIMIT if is_second_frame else self._get_limit()
        if distance > limit and self.measure_mismatch(signature) > 1:
            return False
        self._recent_distances.append(distance)
        self.latest, self._latest_s = signature, time_s
        if abs(time_s - self._stored_s) >= _HISTORY_INTERVAL_S:
            self._earlier.append(signature)
            self._stored_s = time_s
        return True

    def record_unchanged_frame(self, time_s: float) -> None:
        """Note that the face's pixels repeated, which shows that the camera has little noise.

        Parameters
        ----------
        time_s : float
            The frame's time in seconds.
        """
        self._recent_distances.append(0.0)
        self._latest_s = time_s

    def measure_mismatch(self, signature: Array, *, after_gap: bool = False) -> float:
        """Compare a signature with the most similar one in the history.

        Parameters
        ----------
        signature : ndarray of shape (3, sample_count)
            Any face's signature.
        after_gap : bool
            Whether the track's face was hidden in between, so that its pose may have changed.

        Returns
        -------
        float
            At most 1 for the same face.
        """
        history = (self.latest, *self._earlier)
        fine = min(_measure_distance(known, signature) for known in history) / self._get_limit()
        if not after_gap:
            return fine
        return min(fine, *(_measure_coarse_distance(known, signature) for known in history))

    def measure_drift(self) -> float:
        """Return the mean distance of the latest signature from the earlier ones."""
        return statistics.fmean(_measure_distance(known, self.latest) for known in self._earlier)

    def _get_limit(self) -> float:
        """Return the largest distance within one face, raised on a noisy camera."""
        noise = statistics.median_low(self._recent_distances or [0.0])
        return min(max(1.0, _NOISE_FACTOR * noise), _MAX_NOISE_LIMIT)
