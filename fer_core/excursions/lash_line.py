"""The height of a lowered eyelid, where optical flow does not apply."""

import cv2
import numpy as np

from fer_core.common.types import Array
from fer_core.excursions.face_patch import FacePatch
from fer_core.excursions.flow import convert_to_log_gray

_UPPER_LID_IDS = {"left": [388, 387, 386, 385, 384], "right": [161, 160, 159, 158, 157]}
_LOWER_LID_IDS = {"left": [390, 373, 374, 380, 381], "right": [163, 144, 145, 153, 154]}
_MAX_OVERSHOOT_PX = 4
_CANDIDATE_COUNT, _SAMPLES_PER_SEGMENT = 41, 5
_PROFILE_RADIUS_PX, _LINE_RADIUS_PX = 10, 2
_MIN_CONTRAST = 50  # in the units of `convert_to_log_gray`: about 30% darker


def _measure_contrast(patch: FacePatch, arc: Array) -> float:
    """Return by how much three quarters of an arc are darker than both above and below it."""
    offsets = np.arange(-_PROFILE_RADIUS_PX, _PROFILE_RADIUS_PX + 1)
    coordinates = np.asarray(arc + np.outer(offsets, (0, 1))[:, None], np.float32)
    profiles = cv2.remap(convert_to_log_gray(patch.image), coordinates, None, cv2.INTER_LINEAR)
    above, below = (profiles[sign * offsets > _LINE_RADIUS_PX].max(axis=0) for sign in (-1, 1))
    line = profiles[np.abs(offsets) <= _LINE_RADIUS_PX].min(axis=0)
    return float(np.quantile(np.minimum(above, below) - line, 0.25))


def locate_lash_line(patch: FacePatch, side: str) -> float | None:
    """Find the darkest arc between the eye network's upper lid and just below its lower lid.

    The network alone leaves a closed eye about a third open. The arc spans most of the eye's
    width, so that a dark iris does not outweigh the lashes.

    Parameters
    ----------
    patch : FacePatch
        The face.
    side : {"left", "right"}
        The person's side.

    Returns
    -------
    float or None
        The y of the upper lid's middle, in patch pixels. None if no dark line is visible, as when
        the eye is covered.
    """
    upper, lower = (patch.landmarks[ids[side], :2] for ids in (_UPPER_LID_IDS, _LOWER_LID_IDS))
    arcs = np.linspace(upper, lower + (0, _MAX_OVERSHOOT_PX), _CANDIDATE_COUNT, dtype=np.float32)
    samples = np.hstack(list(np.linspace(arcs[:, :-1], arcs[:, 1:], _SAMPLES_PER_SEGMENT)))
    colors = cv2.remap(patch.image, samples - 0.5, None, cv2.INTER_LINEAR)
    index = np.square(colors, dtype=float).mean(axis=(1, 2)).argmin()
    is_visible = _measure_contrast(patch, samples[index] - 0.5) >= _MIN_CONTRAST
    return float(arcs[index, 2, 1]) if is_visible else None
