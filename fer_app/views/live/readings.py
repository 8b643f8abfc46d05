"""The results beside Live's camera preview."""

from collections.abc import Mapping

from fer_app.camera.history import HISTORY_DURATION_S
from fer_app.camera.session import CameraSession
from fer_app.ui import widgets
from fer_core.drawing import svg
from fer_core.features.measures import DISTANCES, format_title
from fer_core.media.gallery import CREDIT

_MAX_FACE_COUNT = 6
_DISPLACEMENT_COUNT = 3
_CLIP_NOTE = (
    "This is a sample clip. Press <b>Start camera</b> to see your own face."
    f"<br><small>{CREDIT}.</small>"
)


def _format_displacements(displacements: Mapping[str, float]) -> str:
    largest = sorted(DISTANCES, key=lambda name: -abs(displacements[name]))[:_DISPLACEMENT_COUNT]
    text = ", ".join(f"{format_title(key).lower()} {displacements[key]:+z.0%}" for key in largest)
    return f'<p class="note">From your neutral face, in eye distances: {text}.</p>'


def create_panel(camera: CameraSession) -> dict[str, object]:
    """Create the message for ``frontend/readings.js``. Runs on a worker thread.

    Parameters
    ----------
    camera : CameraSession
        The session whose latest frame is described.

    Returns
    -------
    dict
        Escaped HTML, the footnotes for a camera and for the clip, and the ids of the faces.
    """
    snapshot, history = camera.get_snapshot(), camera.get_history()
    faces, primary = snapshot.scored_faces[:_MAX_FACE_COUNT], snapshot.primary_face
    parts = [
        widgets.format_reading_html(face, numbered=len(snapshot.faces) > 1)
        for face in sorted(faces, key=lambda face: face.id)
    ]
    if primary and primary.displacements:
        parts.append(_format_displacements(primary.displacements))
    if snapshot.status == "track_ended":
        note = "The face was lost, so scoring is paused until you say who is in view."
    elif faces:
        note = f"The last {HISTORY_DURATION_S:.0f} s. {camera.slot.fps:.0f} frames per second."
    else:
        note = "No face in view."
    if faces and len(history) > 1:
        parts.append(svg.draw_timeline(history, HISTORY_DURATION_S))
    return {
        "html": "".join(parts),
        "note": note,
        "clipNote": _CLIP_NOTE,
        "faceIds": sorted(face.id for face in snapshot.faces),
        "lockedId": snapshot.locked_id,
    }
