"""The photos on Explain. Each is analyzed once at full size, and only a small copy is kept."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from fer_app.ui.inputs import Upload
from fer_core.analysis import exports
from fer_core.analysis.analyzer import Analyzer, observe_photo
from fer_core.analysis.face import Face
from fer_core.analysis.neutral import Neutral
from fer_core.common.errors import MienError
from fer_core.common.types import Array, Progress
from fer_core.detection.search import DETECTORS, Detector
from fer_core.drawing.face_figures import encode_data_url
from fer_core.features.observation import Observation
from fer_core.media.photo_limits import MAX_BYTES
from fer_core.media.photos import Frame, encode_image, read_photo

MAX_PHOTO_MB = MAX_BYTES // 10**6
_MAX_COPY_SIDE_PX = 1400
_decoding_lock = threading.Lock()  # one full-size photo at a time bounds the server's memory


def _create_blank_image(size: tuple[int, int]) -> Array:
    """Return an image that takes no memory, for functions that read only its shape."""
    return np.broadcast_to(np.uint8(0), (size[1], size[0], 3))


@dataclass
class Comparison:
    """A person's resting face for the Compare view: `photo` if set, or else `default_photo`."""

    photo: StoredPhoto | None = None
    default_photo: StoredPhoto | None = None


@dataclass(frozen=True, eq=False)
class Photo:
    """A reduced photo or video frame with its results.

    Attributes
    ----------
    name : str
        The file's name.
    jpeg : bytes
        The reduced image.
    frame : Frame
        The original's size and time, with a blank image of the reduced size.
    faces : list of Face
        In pixels of the reduced image.
    """

    name: str
    jpeg: bytes
    frame: Frame
    faces: list[Face]

    @property
    def size(self) -> tuple[int, int]:
        """The reduced image's width and height in pixels."""
        return self.frame.rgb.shape[1], self.frame.rgb.shape[0]

    @property
    def url(self) -> str:
        """The reduced image as a data URL."""
        return encode_data_url(self.jpeg)

    @property
    def nbytes(self) -> int:
        """The size for the memory budget. The blank image takes none."""
        return len(self.jpeg) + 30_000 * len(self.faces)

    def decode_image(self) -> Array:
        """Return the reduced image as RGB, of shape (height, width, 3)."""
        return read_photo(self.jpeg).rgb

    def replace_faces(self, faces: Sequence[Face], image_width: int) -> Photo:
        """Return a copy with other faces.

        Parameters
        ----------
        faces : sequence of Face
            Found in a version of this photo that is `image_width` pixels wide.
        image_width : int
            In pixels.

        Returns
        -------
        Photo
            With the faces scaled to the reduced image.
        """
        return replace(self, faces=[face.scale_by(self.size[0] / image_width) for face in faces])


def create_photo(name: str, frame: Frame, faces: Sequence[Face] = ()) -> Photo:
    """Reduce a frame for display.

    Parameters
    ----------
    name : str
        The file's name.
    frame : Frame
        Not kept.
    faces : sequence of Face, optional
        In pixels of `frame.rgb`.

    Returns
    -------
    Photo
        At most 1400 pixels on its longer side.
    """
    image, (height, width) = frame.rgb, frame.rgb.shape[:2]
    factor = -(-max(height, width) // _MAX_COPY_SIDE_PX)
    size = max(width // factor, 1), max(height // factor, 1)
    if factor > 1:
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    jpeg = encode_image(np.ascontiguousarray(image))
    photo = Photo(name, jpeg, frame._replace(rgb=_create_blank_image(size)), [])
    return photo.replace_faces(faces, width)


@dataclass(eq=False)
class StoredPhoto:
    """A photo in the workspace. Any model can score its observations without the original.

    Attributes
    ----------
    photo : Photo
        With the faces of the latest `analyze`.
    observations : dict
        For each detector that has run, the size of the image that it saw and its observations.
    neutral : Neutral or None
        The resting face of the only face.
    face_id : int
        The face that the user has selected.
    comparisons : dict
        By detector and face id.
    """

    photo: Photo
    observations: dict[Detector, tuple[tuple[int, int], list[Observation]]]
    neutral: Neutral | None = None
    face_id: int = 1
    comparisons: dict[tuple[Detector, int], Comparison] = field(default_factory=dict)
    _analyzer_key: object = None

    @property
    def name(self) -> str:
        """The file's name."""
        return self.photo.name

    def analyze(self, analyzer: Analyzer) -> Photo:
        """Return the results for a model and detector. The latest are cached.

        Parameters
        ----------
        analyzer : Analyzer
            A detector that has not seen the original runs on the reduced copy.

        Returns
        -------
        Photo
            With its faces, largest first.
        """
        key = analyzer.model and analyzer.model.version, analyzer.detector
        if key != self._analyzer_key:
            if analyzer.detector not in self.observations:
                found = observe_photo(self.photo.decode_image(), analyzer.detector)
                self.observations[analyzer.detector] = self.photo.size, found
            size, observations = self.observations[analyzer.detector]
            faces = [
                analyzer.create_face(observation, _create_blank_image(size), face_id, self.neutral)
                for face_id, observation in enumerate(observations, start=1)
            ]
            self.photo, self._analyzer_key = self.photo.replace_faces(faces, size[0]), key
        return self.photo


@dataclass(frozen=True, eq=False)
class RejectedPhoto:
    """An upload that could not be read, and the message that says why."""

    name: str
    error: str


def store_frame(name: str, frame: Frame, analyzer: Analyzer) -> StoredPhoto:
    """Analyze a still image, and reduce it for the workspace.

    Parameters
    ----------
    name : str
        The file's name.
    frame : Frame
        Not kept.
    analyzer : Analyzer
        Its detector runs at full size, and so does the default one.

    Returns
    -------
    StoredPhoto
        Already scored by `analyzer`.
    """
    size = frame.rgb.shape[1], frame.rgb.shape[0]
    detectors = {DETECTORS[0], analyzer.detector}
    observations = {detector: (size, observe_photo(frame.rgb, detector)) for detector in detectors}
    stored = StoredPhoto(create_photo(name, frame), observations)
    stored.analyze(analyzer)
    return stored


def store_tracked_frame(
    name: str, image: Array, face: Face | None, neutral: Neutral | None
) -> StoredPhoto:
    """Keep a camera or video frame with one tracked face.

    Parameters
    ----------
    name : str
        Shown in place of a file's name.
    image : ndarray of shape (height, width, 3), dtype uint8
        The frame.
    face : Face or None
        In pixels of `image`. Other faces are ignored, whatever the detector.
    neutral : Neutral or None
        That person's resting face.

    Returns
    -------
    StoredPhoto
        Not yet scored.
    """
    size = image.shape[1], image.shape[0]
    observations = dict.fromkeys(DETECTORS, (size, [face.observation] if face else []))
    return StoredPhoto(create_photo(name, Frame(image, *size)), observations, neutral)


def store_uploads(
    uploads: Sequence[Upload], analyzer: Analyzer, progress: Progress
) -> list[StoredPhoto | RejectedPhoto]:
    """Apply `store_frame` to uploaded files.

    Parameters
    ----------
    uploads : sequence of Upload
        The files.
    analyzer : Analyzer
        Supplies the model and the detector.
    progress : Progress
        Called for each file.

    Returns
    -------
    list of StoredPhoto or RejectedPhoto
        One for each file.
    """
    stored: list[StoredPhoto | RejectedPhoto] = []
    for index, (name, content) in enumerate(uploads):
        progress(index / len(uploads), f"Looking for faces in {name}")
        try:
            with _decoding_lock:
                stored.append(store_frame(name, read_photo(content, name), analyzer))
        except MienError as error:
            stored.append(RejectedPhoto(name, str(error)))
    return stored


def export_photos(photos: Sequence[StoredPhoto | RejectedPhoto], analyzer: Analyzer) -> bytes:
    """Encode the results of several photos as CSV.

    Parameters
    ----------
    photos : sequence of StoredPhoto or RejectedPhoto
        Each gives a row for each face, or one row that says why it has none.
    analyzer : Analyzer
        Supplies the model and the detector.

    Returns
    -------
    bytes
        The file.
    """
    rows: list[exports.Record] = []
    for stored in photos:
        if isinstance(stored, RejectedPhoto):
            rows.append({"source": stored.name, "error": stored.error})
        else:
            photo = stored.analyze(analyzer)
            record = exports.create_record(photo.name, photo.frame, photo.faces)
            rows += exports.flatten_record(record)
    return exports.encode_csv(exports.get_column_names(analyzer.model), rows)
