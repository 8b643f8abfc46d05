"""The interface between a camera session and the activity that consumes its frames."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fer_core.analysis.face import Face
from fer_core.analysis.neutral import Neutral
from fer_core.common.types import Array
from fer_core.drawing.overlay import Overlay


@dataclass(frozen=True)
class AnalyzedFrame:
    """One analyzed camera frame.

    Attributes
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
        RGB, not mirrored. Its buffer is never reused, so a mode may keep a reference.
    time_s : float
        Presentation time in seconds. It restarts when the camera does.
    faces : sequence of Face
        Every face in view, largest first.
    face : Face or None
        The primary face. None while it is out of view, during calibration, and from the end of
        its track until a user says who is in view.
    neutral : Neutral or None
        The primary face's neutral face.
    """

    image: Array
    time_s: float
    faces: Sequence[Face]
    face: Face | None
    neutral: Neutral | None


class CameraMode(ABC):
    """An activity that follows one person, such as a practice round or a burst.

    The session holds its lock during every call, so no method may block.
    """

    requires_neutral = False
    """Whether the session calibrates a neutral face before it passes on the primary face."""

    @property
    def is_finished(self) -> bool:
        """Whether the activity has ended. A finished mode receives no frames."""
        return False

    @abstractmethod
    def process_frame(self, frame: AnalyzedFrame) -> None:
        """Advance the activity by one frame.

        Parameters
        ----------
        frame : AnalyzedFrame
            The frame. The activity must pause while its `face` is None.
        """

    def draw_overlay(self, overlay: Overlay) -> str:
        """Draw on the preview. Not called during calibration, or while the track has ended.

        Parameters
        ----------
        overlay : Overlay
            The drawing surface of the current frame.

        Returns
        -------
        str
            The banner text, or "" for the session's hint on image quality.
        """
        return ""

    def create_message(self) -> Mapping[str, object] | None:
        """Return the JSON object that the mode's browser component receives with each result."""
        return None

    def handle_command(self, command: str) -> None:  # noqa: B027
        """Apply a command from the mode's browser component.

        Parameters
        ----------
        command : str
            Text from the visitor's browser. An unknown command must be ignored.
        """

    def handle_stream_end(self) -> None:  # noqa: B027
        """Handle the end of the camera's stream."""

    def reset_person(self) -> None:  # noqa: B027
        """Discard what was measured on the previous track: another person is now in view."""
