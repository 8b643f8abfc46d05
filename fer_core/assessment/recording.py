"""The frames of an assessment, each reduced to a compressed crop of the face."""

from collections import Counter
from dataclasses import dataclass, field

import cv2
import numpy as np

from fer_core.analysis.analyzer import Analyzer
from fer_core.assessment.protocol import compute_signals
from fer_core.common.errors import MienError
from fer_core.common.parallel import prefetch_items
from fer_core.common.types import Array, Progress, ignore_progress
from fer_core.excursions.face_patch import FacePatch, extract_face_patch, find_face_patch
from fer_core.features.observation import Observation, create_observation
from fer_core.media.photos import Frame
from fer_core.media.videos import Video

FRAME_INTERVAL_S = 0.15
"""The minimum time between two recorded frames."""
MAX_DURATION_S = 240
_JPEG_OPTIONS = (cv2.IMWRITE_JPEG_QUALITY, 92)


@dataclass(frozen=True, eq=False)
class RecordedFrame:
    """One face patch as JPEG, with what is needed to select and to measure it.

    Attributes
    ----------
    jpeg, source_scale, source_outline
        The fields of the `FacePatch`.
    signals : ndarray of shape (task_count, 2)
        See `compute_signals`.
    time_s : float
        Seconds from the start of the recording; 0 for a photo.
    name : str
        A photo's file name, or "".
    """

    jpeg: bytes = field(repr=False)
    source_scale: float
    source_outline: Array = field(repr=False)
    signals: Array = field(repr=False)
    time_s: float = 0.0
    name: str = ""

    @property
    def label(self) -> str:
        """The file name, or else the time."""
        return self.name or f"{self.time_s:.1f} s"

    @property
    def nbytes(self) -> int:
        """The approximate size in memory."""
        return len(self.jpeg) + 1000

    def decode_patch(self) -> FacePatch:
        """Return the face patch."""
        image = cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)
        return FacePatch(np.asarray(image), self.source_scale, self.source_outline)


def _encode_patch(
    patch: FacePatch, observation: Observation, time_s: float = 0.0, name: str = ""
) -> RecordedFrame:
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(patch.image, cv2.COLOR_RGB2BGR), _JPEG_OPTIONS)[1]
    signals = compute_signals(observation)
    return RecordedFrame(
        jpeg.tobytes(), patch.source_scale, patch.source_outline, signals, time_s, name
    )


def create_analyzer() -> Analyzer:
    """Return an analyzer that tracks faces and runs no expression model."""
    analyzer = Analyzer()
    analyzer.model = None
    return analyzer


def record_face(
    image: Array, observation: Observation, time_s: float, *, image_scale: float = 1.0
) -> RecordedFrame:
    """Record a tracked face.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
        The RGB frame.
    observation : Observation
        The face in `image`.
    time_s : float
        Seconds from the start of the recording.
    image_scale : float
        Pixels of the original file per pixel of `image`.

    Returns
    -------
    RecordedFrame
    """
    patch = extract_face_patch(image, observation.landmarks, image_scale=image_scale)
    return _encode_patch(patch, observation, time_s)


def record_photo(photo: Frame, name: str) -> RecordedFrame:
    """Record the main face of a photo. Raises `MienError` if there is none, or several.

    Parameters
    ----------
    photo : Frame
        The decoded photo.
    name : str
        Its file name.

    Returns
    -------
    RecordedFrame
    """
    patch = find_face_patch(photo.rgb, name, image_scale=photo.scale)
    return _encode_patch(patch, create_observation(patch.image, patch.landmarks), name=name)


def record_video(
    video: Video, progress: Progress = ignore_progress
) -> tuple[list[RecordedFrame], list[str]]:
    """Record the track that is most often a video's largest face.

    Parameters
    ----------
    video : Video
        At most `MAX_DURATION_S` long.
    progress : callable
        Called for each frame.

    Returns
    -------
    frames : list of RecordedFrame
        In order of time.
    notices : list of str
        What was omitted, in words for the user.
    """
    duration_error = MienError(
        f"{video.name} is longer than {MAX_DURATION_S // 60} minutes. Trim it."
    )
    if video.duration_s > MAX_DURATION_S + 1:
        raise duration_error
    stream, recorded, frame_count = create_analyzer().stream(), [], 0
    for frame in prefetch_items(video.frames(min_interval_s=FRAME_INTERVAL_S)):
        time_s, frame_count = frame.time_s or 0.0, frame_count + 1
        if time_s > MAX_DURATION_S + 1:
            raise duration_error
        progress(time_s / (video.duration_s or MAX_DURATION_S), f"{time_s:.0f} s of the video")
        for face in stream.analyze(frame.rgb, time_s)[:1]:
            item = record_face(frame.rgb, face.observation, time_s, image_scale=frame.scale)
            recorded.append((face.id, item))
    if not recorded:
        raise MienError(f"No face was found in {video.name}. Film the face from the front.")
    [(main_id, count)] = Counter(face_id for face_id, _ in recorded).most_common(1)
    notices = [video.notice] if video.notice else []
    if count < 0.9 * frame_count:
        notices.append(
            f"{1 - count / frame_count:.0%} of {video.name} was left out: the face was lost there, "
            "or may be someone else's."
        )
    return [item for face_id, item in recorded if face_id == main_id], notices
