"""The overlay that the browser draws over the camera preview."""

from collections.abc import Collection

import numpy as np

from fer_app.camera.mode import CameraMode
from fer_app.camera.snapshot import CameraSnapshot
from fer_core.analysis.face import Face
from fer_core.drawing.json_overlay import JsonOverlay
from fer_core.drawing.palette import ACCENT, LIGHT_COLOR
from fer_core.features.quality import HINTS


def _draw_box(overlay: JsonOverlay, face: Face) -> None:
    x, top, width, height = face.box
    left, right, bottom = overlay.width - x - width, overlay.width - x, top + height
    corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
    overlay.draw_lines(np.array([corners]), LIGHT_COLOR, 3)


def render_overlay(
    snapshot: CameraSnapshot, mode: CameraMode | None, layers: Collection[str] | None
) -> JsonOverlay:
    """Draw the overlay of the latest frame.

    Parameters
    ----------
    snapshot : CameraSnapshot
        The session's state. Its `image` must not be None.
    mode : CameraMode or None
        The unfinished mode, if any.
    layers : collection of str, or None
        Names of the layers to draw with the labels. None draws no faces.

    Returns
    -------
    JsonOverlay
        Drawing steps, in pixels of the mirrored image.
    """
    assert snapshot.image is not None
    overlay = JsonOverlay(snapshot.image.shape[1], snapshot.image.shape[0], mirror=True)
    face, banner = snapshot.primary_face, ""
    if snapshot.status == "track_ended":
        if snapshot.candidate_face:
            _draw_box(overlay, snapshot.candidate_face)
        return overlay
    if snapshot.calibration_progress is not None:
        overlay.draw_gauge(snapshot.calibration_progress, ACCENT)
        banner = "Relax your face and hold still"
    elif mode:
        banner = mode.draw_overlay(overlay)
    elif layers is not None:
        overlay.draw_faces(snapshot.scored_faces, layers)
    if face is None and (mode or not snapshot.faces):
        banner = "No face in view"
    elif face and face.warnings and not banner:
        banner = HINTS[face.warnings[0]]
    if banner:
        overlay.draw_banner(banner)
    return overlay
