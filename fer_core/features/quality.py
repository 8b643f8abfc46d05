"""Conditions under which a result is less reliable."""

import cv2

from fer_core.common.types import Array, Box
from fer_core.features.observation import Observation

HINTS = {
    "covered": "Uncover your eyes and mouth",
    "too small": "Come closer",
    "too dark": "More light",
    "blurred": "Hold still",
    "cut off": "Move into the picture",
    "turned away": "Face the camera",
}
"""Each warning, and its hint for the user."""
UNREADABLE_WARNINGS = frozenset({"covered", "turned away"})
"""A face with one of these is `unsure`, whatever its scores."""
_MIN_EYE_DISTANCE_PX = 17  # FER+'s faces have about 20
_MIN_HIGHLIGHT_LEVEL = 50  # of 255. The maximum, not the mean, so that dark skin does not warn
_MIN_SHARPNESS = 0.16  # standard deviation of the Laplacian over that of the grey levels
_MAX_YAW_DEGREES, _MAX_PITCH_DEGREES = 60, 32
_INNER_FACE = (slice(14, 70), slice(16, 64))


def find_warnings(observation: Observation, box: Box, width: int, height: int) -> tuple[str, ...]:
    """Find the warnings that apply to a face.

    Parameters
    ----------
    observation : Observation
    box : tuple of float
        The face's x, y, width and height in pixels.
    width, height : int
        The image's size in pixels.

    Returns
    -------
    tuple of str
        Keys of `HINTS`, in its order.
    """
    inner_face, visibility = observation.crop[_INNER_FACE], observation.appearance.visibility
    deviation = cv2.meanStdDev(inner_face)[1].item()
    edge_deviation = cv2.meanStdDev(cv2.Laplacian(inner_face, cv2.CV_16S))[1].item()
    x, y, w, h = box
    yaw, pitch, _ = observation.pose.compute_angles()
    is_small = observation.pose.scale < _MIN_EYE_DISTANCE_PX
    is_turned = abs(yaw) > _MAX_YAW_DEGREES or abs(pitch) > _MAX_PITCH_DEGREES
    conditions = {
        "covered": visibility.eyes_covered or visibility.mouth_covered,
        "too small": is_small,
        "too dark": inner_face.max() < _MIN_HIGHLIGHT_LEVEL,
        "blurred": edge_deviation < _MIN_SHARPNESS * deviation and not is_small,
        "cut off": max(-x / w, -y / h - 0.1, (x + w - width) / w, (y + h - height) / h) > 0.1,
        "turned away": is_turned or visibility.in_profile,
    }
    return tuple(name for name in HINTS if conditions[name])


def classify_light(crop: Array) -> str:
    """Describe how bright a face is in the image, which depends on skin as well as on lamps.

    Parameters
    ----------
    crop : ndarray of shape (80, 80), dtype uint8

    Returns
    -------
    {"from one side", "dim", "medium", "bright"}
    """
    inner_face = crop[_INNER_FACE]
    darker, brighter = sorted((float(inner_face[:, :20].mean()), float(inner_face[:, -20:].mean())))
    if darker < 0.6 * brighter:
        return "from one side"
    level = (darker + brighter) / 2
    return "dim" if level < 85 else "medium" if level < 160 else "bright"
