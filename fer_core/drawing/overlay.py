"""The layout of annotations over an image. `Canvas` and `JsonOverlay` implement the primitives."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence

import numpy as np

from fer_core.analysis.face import Face
from fer_core.common.types import Array
from fer_core.drawing import palette
from fer_core.drawing.layers import NUMBERED_LANDMARK_IDS, STROKE_BUILDERS, get_mesh_lines

_MAX_LABEL_LENGTH = 48
_MIN_LANDMARK_LABEL_PX = 7.5  # below this, the landmark ids would cover the face


class Overlay(ABC):
    """A drawing surface. Primitives take overlay pixels; faces are in source image pixels.

    Parameters
    ----------
    width, height : int
        Size of the overlay, in pixels.
    scale : float, default=1.0
        Overlay pixels per source image pixel.
    mirror : bool, default=False
        Whether faces are flipped horizontally. Text is never flipped.
    """

    def __init__(
        self, width: int, height: int, scale: float = 1.0, *, mirror: bool = False
    ) -> None:
        self.width, self.height = width, height
        self._text_size_px = max(round(max(width, height) / 30), 12)
        self._thickness_px = max(round(self._text_size_px / 16), 1)
        self._scale_xy = np.array([-scale if mirror else scale, scale], np.float32)
        self._offset_xy = np.array([width if mirror else 0, 0], np.float32)

    @abstractmethod
    def draw_lines(self, lines: Array, color: str, thickness: int) -> None:
        """Draw open polylines.

        Parameters
        ----------
        lines : ndarray of shape (line_count, point_count, 2)
            In pixels.
        color : str
            ``#RRGGBB``.
        thickness : int
            In pixels.
        """

    @abstractmethod
    def draw_rectangle(self, left: int, top: int, right: int, bottom: int, color: str) -> None:
        """Draw a filled rectangle.

        Parameters
        ----------
        left, top, right, bottom : int
            In pixels.
        color : str
            ``#RRGGBB``.
        """

    @abstractmethod
    def draw_dots(self, points: Array, radius: int, labels: Sequence[int], size_px: float) -> None:
        """Draw a dot at each point.

        Parameters
        ----------
        points : ndarray of shape (point_count, 2)
            In pixels.
        radius : int
            In pixels.
        labels : sequence of int
            One for each point, or empty.
        size_px : float
            Font size of the labels.
        """

    @abstractmethod
    def draw_text(self, text: str, x: float, y: float, size_px: int) -> None:
        """Draw one line of text on a dark background, shifted if needed to fit the overlay.

        Parameters
        ----------
        text : str
            Any Unicode text.
        x, y : float
            The middle of the background's top edge, in pixels.
        size_px : int
            Font size.
        """

    def draw_banner(self, text: str) -> None:
        """Draw a message at the bottom center.

        Parameters
        ----------
        text : str
            One short line.
        """
        size_px = self._text_size_px
        self.draw_text(text, self.width / 2, self.height - size_px * 2, size_px)

    def draw_gauge(
        self, fraction: float, color: str, threshold: float | None = None, row: int = 0
    ) -> None:
        """Draw a progress bar along the top edge.

        Parameters
        ----------
        fraction : float
            The filled part, clipped to [0, 1].
        color : str
            ``#RRGGBB`` of the filled part.
        threshold : float, optional
            Position of a tick mark, from 0 to 1.
        row : {0, 1}
            0 is the main bar, and 1 a thinner one below it.
        """
        unit = self._text_size_px
        left, width = unit, self.width - 2 * unit
        top, bottom = (unit // 2, unit * 2) if row == 0 else (unit * 9 // 4, unit * 11 // 4)
        self.draw_rectangle(left, top, left + width, bottom, palette.GAUGE_COLOR)
        self.draw_rectangle(left, top, left + int(width * min(max(fraction, 0), 1)), bottom, color)
        if threshold is not None:
            x, extension_px = left + int(width * threshold), unit // 4
            self.draw_rectangle(
                x - 2, top - extension_px, x + 2, bottom + extension_px, palette.LIGHT_COLOR
            )

    def draw_layers(self, face: Face, layers: Collection[str]) -> None:
        """Draw one face's layers, without its box and label.

        Parameters
        ----------
        face : Face
            In source image pixels.
        layers : collection of str
            Names from `LAYERS`.
        """
        pose, colors = face.observation.pose, palette.LAYER_COLORS
        eye_distance_px = pose.scale * float(self._scale_xy[1])
        thickness_px = max(round(eye_distance_px / 50), 1)
        if "mesh" in layers:
            self.draw_lines(get_mesh_lines(self._map_points(face.landmarks)), colors["mesh"], 1)
        for name, build_strokes in STROKE_BUILDERS.items():
            for strokes in build_strokes(face.observation.shape) if name in layers else ():
                lines = self._map_points(pose.to_image(strokes.lines))
                self.draw_lines(lines, colors[name], 1 if strokes.is_auxiliary else thickness_px)
        if "points" in layers:
            size_px = eye_distance_px / 15
            labels = NUMBERED_LANDMARK_IDS if size_px > _MIN_LANDMARK_LABEL_PX else ()
            points = self._map_points(face.landmarks[list(NUMBERED_LANDMARK_IDS)])
            self.draw_dots(points, self._thickness_px + 1, labels, size_px)

    def draw_faces(self, faces: Sequence[Face], layers: Collection[str]) -> None:
        """Draw the faces' layers, then their boxes and labels.

        Parameters
        ----------
        faces : sequence of Face
            In source image pixels. If there are several, each label starts with the face's id.
        layers : collection of str
            Names from `LAYERS`.
        """
        for face in faces:
            self.draw_layers(face, layers)
        for face in faces:
            self._draw_labeled_box(face, has_id=len(faces) > 1)

    def _map_points(self, points: Array) -> Array:
        return np.asarray(points[..., :2] * self._scale_xy + self._offset_xy)

    def _draw_labeled_box(self, face: Face, *, has_id: bool) -> None:
        """Draw the bounding box, with a score bar and the label above it."""
        x, y, width, height = face.box
        corners = self._map_points(np.array([[x, y], [x + width, y + height]])).astype(int).tolist()
        (left, right), (top, bottom) = map(sorted, zip(*corners, strict=True))
        outline = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
        self.draw_lines(
            np.array([outline]), palette.get_face_color(face.id), self._thickness_px + 1
        )
        size_px = min(self._text_size_px, max((right - left) // 14 * 2, 12))
        text = f"{face.id}: {face.label}" if has_id else face.label
        self.draw_text(
            text[:_MAX_LABEL_LENGTH], (left + right) / 2, top - size_px * 1.5 - 8, size_px
        )
        if face.expression is not None:
            bar_right = left + int((right - left) * face.scores[face.expression])
            color = palette.get_class_color(face.expression, list(face.scores))
            self.draw_rectangle(left, top - 7, bar_right, top - 1, color)
