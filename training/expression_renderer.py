"""Expressions on the London average face, with FER+'s mean deformation and shading."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from fer_core.common.types import Array
from fer_core.detection.eyelids import LID_LANDMARK_IDS
from fer_core.detection.pose import load_reference_face
from fer_core.features.points import CONTOURS
from training.average_faces import CANVAS_SIDE_PX, EYE_DISTANCE_PX
from training.morphing import MeshImage, create_polygon_mask, warp_image

_UPPER_INNER_LIP_IDS = [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308]
_LOWER_INNER_LIP_IDS = [78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308]
_OUTLINE_IDS = list(CONTOURS["outline"][0])
_STATIC_IDS = [10, 338, 332, 389, 454, 361, 132, 234, 162, 103, 109, 33, 133, 362, 263, 6]
_CAVITY_COLOR, _TOOTH_COLOR = np.array([62, 26, 28]), np.array([222, 212, 198])
_LASH_COLOR = np.array([48, 34, 32])
_UPPER_TOOTH_HEIGHT_PX, _TOOTH_WIDTH_PX = 13, 13
_LIGHTING_BLUR_PX = 24


@dataclass(frozen=True)
class Expression:
    """The parameters of one target at full intensity.

    The class's mean shape is too faint for a child to read, so `shifts` exaggerate it.
    """

    label: str = "neutral"
    """The FER+ class that supplies the deformation and the shading."""
    gains: tuple[float, float] = (1.0, 1.0)
    """Of that deformation and shading, above and below the nose."""
    shifts: Mapping[int, tuple[float, float, float]] = field(default_factory=dict)
    """By landmark id on the right side: dx, dy and radius in eye distances. The left mirrors it."""
    closes_eyes: bool = False
    shows_teeth: bool = True


class ExpressionRenderer:
    """Renders a resting average face with an expression.

    Parameters
    ----------
    rest : MeshImage
        The resting average face.
    class_averages : mapping of str to MeshImage
        FER+'s average face for each class, on the same canvas.
    """

    def __init__(self, rest: MeshImage, class_averages: Mapping[str, MeshImage]) -> None:
        self._rest = rest
        self._class_averages = class_averages

    def render_face(self, expression: Expression, intensity: float) -> Array:
        """Render one frame.

        Parameters
        ----------
        expression : Expression
            The target.
        intensity : float
            From 0 at rest to 1 at the target.

        Returns
        -------
        ndarray of shape (560, 560, 3), dtype uint8
            RGB pixels.
        """
        landmarks = self._rest.landmarks + intensity * self._compute_offsets(expression)
        image = warp_image(self._rest, landmarks)
        image *= np.exp(intensity * self._compute_shading(expression, landmarks))
        image = _draw_mouth_interior(image, landmarks, shows_teeth=expression.shows_teeth)
        if expression.closes_eyes and intensity:
            for ids in LID_LANDMARK_IDS:
                image = _draw_eyelid(image, landmarks[ids], intensity)
        return np.clip(image, 0, 255).astype(np.uint8)

    def _blend_gains(self, expression: Expression, ys: Array) -> Array:
        nose_y = self._rest.landmarks[4, 1]
        return np.interp(ys, [nose_y - 10, nose_y + 20], expression.gains)

    def _compute_offsets(self, expression: Expression) -> Array:
        rest, averages = self._rest.landmarks, self._class_averages
        offsets = averages[expression.label].landmarks - averages["neutral"].landmarks
        # The classes also differ in age and head pose, as measured on the static landmarks.
        offsets -= RBFInterpolator(rest[_STATIC_IDS], offsets[_STATIC_IDS])(rest)
        offsets *= self._blend_gains(expression, rest[:, 1])[:, None]
        shifts = np.zeros_like(rest)
        for landmark_id, (dx, dy, radius) in expression.shifts.items():
            distances = np.linalg.norm(rest - rest[landmark_id], axis=1) / EYE_DISTANCE_PX
            shifts += np.outer(np.exp(-((distances / radius) ** 2)), (dx, dy)) * EYE_DISTANCE_PX
        shifts[LID_LANDMARK_IDS] = 0
        return offsets + shifts + shifts[load_reference_face().mirror] * (-1, 1)

    def _compute_shading(self, expression: Expression, landmarks: Array) -> Array:
        """Return the log ratio of the class's average to the neutral one, less its lighting."""
        posed, neutral = (
            np.log(warp_image(self._class_averages[label], landmarks)[..., 1])
            for label in (expression.label, "neutral")
        )
        ratio = posed - neutral
        ratio -= cv2.GaussianBlur(ratio, (0, 0), _LIGHTING_BLUR_PX)
        outline = landmarks[_OUTLINE_IDS]
        inner = outline + 0.2 * (outline.mean(axis=0) - outline)
        gains = self._blend_gains(expression, np.arange(CANVAS_SIDE_PX))[:, None]
        shading = (ratio * gains)[..., None] * create_polygon_mask(inner, CANVAS_SIDE_PX, 10)
        return shading.astype(np.float32)


def _draw_eyelid(image: Array, lids: Array, closure: float) -> Array:
    """Paint the upper lid over an eye. A warp would stretch the lashes instead."""
    lower, upper = lids[:9], lids[[0, *range(9, 16), 8]]
    center = lids.mean(axis=0)
    edge = upper + closure * (lower + np.array([0, 2]) - upper)
    crease = center + (upper - center) * (1.25, 1) - (0, 6)
    skin_color = image[round(center[1]) + 22, round(center[0])]
    y, x = np.indices(image.shape[:2])[..., None]
    skin = skin_color * (0.92 - ((x - center[0]) / 52) ** 2 - ((y - center[1] + 3) / 30) ** 2)
    mask = create_polygon_mask(np.concatenate([crease, edge[::-1] + (0, 2)]), len(image), 1.6)
    image = image + mask * min(4 * closure, 1) * (skin - image)
    lashes = create_polygon_mask(np.concatenate([edge, edge[-2:0:-1] + (0, 3)]), len(image), 1.1)
    return image + lashes * min(4 * closure, 1) * (_LASH_COLOR - image)


def _draw_mouth_interior(image: Array, landmarks: Array, *, shows_teeth: bool) -> Array:
    """Fill the gap between the lips, which the resting face has no pixels for."""
    upper, lower = landmarks[_UPPER_INNER_LIP_IDS], landmarks[_LOWER_INNER_LIP_IDS]
    (left, _), (center, top), (right, _) = upper[[0, len(upper) // 2, -1]]
    bottom = lower[len(lower) // 2, 1]
    y, x = np.indices(image.shape[:2])[..., None]
    lateral = (x - center) / (right - left) * 2
    edge = top + min(_UPPER_TOOTH_HEIGHT_PX, bottom - top) - 5 * lateral**2
    teeth = np.clip(edge - y, 0, 1) * shows_teeth
    gap_shading = 1 - 0.16 * np.cos(np.pi * (x - center) / _TOOTH_WIDTH_PX) ** 24
    teeth *= gap_shading * np.clip(1 - lateral**2, 0, 1) ** 0.7
    interior = cv2.GaussianBlur(_CAVITY_COLOR + teeth * (_TOOTH_COLOR - _CAVITY_COLOR), (0, 0), 0.9)
    mask = create_polygon_mask(np.concatenate([upper, lower[::-1]]), len(image), 1.2)
    interior *= 0.55 + 0.45 * cv2.GaussianBlur(mask, (0, 0), 2.5)[..., None]  # the lips' shadow
    return image + mask * np.clip((bottom - top - 2) / 4, 0, 1) * (interior - image)
