"""The pipeline that every interface calls: image → faces → features → scores."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from fer_core.analysis.appearance_cache import AppearanceCache
from fer_core.analysis.face import Face
from fer_core.analysis.neutral import Neutral
from fer_core.analysis.smoothing import MIN_CONFIDENT_SCORE, ScoreSmoother
from fer_core.classifiers.scoring import Model, get_default_model
from fer_core.common.errors import MienError
from fer_core.common.settings import get_settings
from fer_core.common.types import Array, Box, Mapper
from fer_core.detection.eyelids import refine_lids
from fer_core.detection.search import DETECTORS, Detector, find_faces
from fer_core.detection.tracking import TRACK_TIMEOUT_S, Tracker
from fer_core.features import levels, movements, quality
from fer_core.features.measures import get_reference_measures, label_measures
from fer_core.features.observation import Observation, create_observation
from fer_core.features.points import get_landmark_indices

_INNER_LIP_IDS = (13, 14)


def validate_image(image: Array) -> Array:
    """Return an image as contiguous RGB, or raise ValueError.

    Parameters
    ----------
    image : ndarray of shape (height, width[, 3 or 4]), dtype uint8
        Grayscale, RGB or RGBA pixels.
    """
    image = np.asarray(image)
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,), (4,)):
        raise ValueError(
            "The 'image' parameter must be an RGB uint8 array of shape (height, width, 3). "
            f"Got dtype {image.dtype} and shape {image.shape} instead."
        )
    if image.size == 0:
        raise ValueError(f"The 'image' parameter must not be empty. Got shape {image.shape}.")
    if image.ndim == 2:
        return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)
    return np.ascontiguousarray(image[..., :3])


def _compute_box(landmarks: Array) -> Box:
    xs, ys = landmarks[:, 0], landmarks[:, 1]
    x, y = float(xs.min()), float(ys.min())
    return x, y, max(float(xs.max()) - x, 1.0), max(float(ys.max()) - y, 1.0)


def _compute_area(box: Box) -> float:
    return box[2] * box[3]


def observe_photo(
    image: Array, detector: Detector = "mesh", *, max_face_count: int | None = None
) -> list[Observation]:
    """Find the faces in a still image and extract their features, without scoring them.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
        RGB pixels.
    detector : {"mesh", "haar"}
        The face detector.
    max_face_count : int, optional
        Keep only this many of the largest faces.

    Returns
    -------
    list of Observation
        In descending order of face size.
    """
    found = [mesh.landmarks for mesh in find_faces(image, detector)]
    found.sort(key=lambda landmarks: -_compute_area(_compute_box(landmarks)))
    return [
        create_observation(image, refine_lids(image, landmarks))
        for landmarks in found[:max_face_count]
    ]


def require_expressions() -> None:
    """Raise `MienError` if the settings forbid running an expression model."""
    if get_settings().wording == "movements":
        raise MienError("MIEN_WORDING is set to movements, so no expression model is run.")


class Analyzer:
    """Analyzes the faces in images. One instance may serve many threads.

    Parameters
    ----------
    model : Model, Path or str, optional
        A model or the path of a ``.mien`` file. Defaults to the built-in model, or to none under
        ``MIEN_WORDING=movements``.
    detector : {"mesh", "haar"}
        The face detector.
    """

    def __init__(
        self, model: Model | Path | str | None = None, detector: Detector = "mesh"
    ) -> None:
        if detector not in DETECTORS:
            raise ValueError(
                f"The 'detector' parameter must be one of {DETECTORS}. Got {detector!r} instead."
            )
        if model is not None:
            require_expressions()
        elif get_settings().wording == "expressions":
            model = get_default_model()
        if isinstance(model, Path | str):
            from fer_core.classifiers.model_file import read_model

            model = read_model(Path(model))
        self.model: Model | None = model
        self.detector = detector

    def analyze(self, image: Array, neutral: Neutral | None = None) -> list[Face]:
        """Analyze a still image.

        Parameters
        ----------
        image : ndarray of shape (height, width, 3), dtype uint8
            Unmirrored RGB pixels.
        neutral : Neutral, optional
            The resting face of the largest face's person.

        Returns
        -------
        list of Face
            In descending order of size, with ids from 1.
        """
        image = validate_image(image)
        return [
            self.create_face(observation, image, face_id, neutral if face_id == 1 else None)
            for face_id, observation in enumerate(observe_photo(image, self.detector), start=1)
        ]

    def stream(self) -> Stream:
        """Return a new `Stream` for the frames of one camera or video."""
        return Stream(self)

    def compute_scores(self, observation: Observation, neutral: Neutral | None) -> Array:
        """Run the model on one face.

        Parameters
        ----------
        observation : Observation
            The face's features.
        neutral : Neutral or None
            The same person's resting face.

        Returns
        -------
        ndarray of shape (class_count,)
            Scores that sum to 1.
        """
        assert self.model is not None
        if neutral is None:
            return self.model.compute_scores(observation)
        return neutral.adjust_scores(
            self.model.compute_scores(observation, neutral.shape), self.model
        )

    def create_face(
        self,
        observation: Observation,
        image: Array,
        face_id: int,
        neutral: Neutral | None = None,
        smoother: ScoreSmoother | None = None,
    ) -> Face:
        """Build the result for a face whose features are already extracted.

        Parameters
        ----------
        observation : Observation
            The face's features.
        image : ndarray of shape (height, width, 3), dtype uint8
            The image that `observation` comes from.
        face_id : int
            The id to report.
        neutral : Neutral, optional
            The same person's resting face.
        smoother : ScoreSmoother, optional
            Supplies the scores and the label of a tracked face, in place of the model.

        Returns
        -------
        Face
            With coordinates in pixels of `image`.
        """
        change = observation.measures - (neutral.measures if neutral else get_reference_measures())
        expression, scores, unsure, strength = None, {}, False, None
        if self.model:
            values = smoother.scores if smoother else self.compute_scores(observation, neutral)
            class_index = smoother.class_index if smoother else int(values.argmax())
            expression = self.model.classes[class_index]
            scores = dict(zip(self.model.classes, values.tolist(), strict=True))
            unsure = smoother.unsure if smoother else bool(values.max() < MIN_CONFIDENT_SCORE)
            if expression in levels.LEVELLED:
                strength = levels.compute_strength(expression, change)
        box = _compute_box(observation.landmarks)
        warnings = quality.find_warnings(observation, box, image.shape[1], image.shape[0])
        if not quality.UNREADABLE_WARNINGS.isdisjoint(warnings):
            unsure, strength = True, None
        yaw, pitch, roll = observation.pose.compute_angles()
        amounts = movements.compute_amounts(
            observation.movement_state,
            neutral.movement_state if neutral else None,
            observation.appearance.visibility.hidden_parts,
        )
        return Face(
            id=face_id,
            box=box,
            landmarks=observation.landmarks,
            expression=expression,
            scores=scores,
            unsure=unsure,
            level=strength.level if strength else None,
            strength=strength.amount if strength else None,
            eye_share=strength.eye_share if strength else None,
            yaw=yaw,
            pitch=pitch,
            roll=roll,
            measures=label_measures(observation.measures),
            displacements=label_measures(change) if neutral else None,
            movements=amounts.overall,
            movements_left=amounts.left,
            movements_right=amounts.right,
            warnings=warnings,
            observation=observation,
        )


@dataclass
class _TrackState:
    """The per-track state of a stream."""

    appearance_cache: AppearanceCache = field(default_factory=AppearanceCache)
    smoother: ScoreSmoother | None = None
    time_s: float = 0.0
    observation: Observation | None = None


class Stream:
    """Analyzes successive frames of one camera or video, from one thread at a time.

    Parameters
    ----------
    analyzer : Analyzer
        Supplies the model and the detector.
    mapper : callable
        ``map``, or an equivalent that runs the faces of a frame in parallel.
    """

    def __init__(self, analyzer: Analyzer, mapper: Mapper = map) -> None:
        self.analyzer = analyzer
        self.neutrals: dict[int, Neutral] = {}
        """Resting faces by face id."""
        self._tracker = Tracker(analyzer.detector, mapper)
        self._map = mapper
        self._states: dict[int, _TrackState] = {}

    @property
    def track_ids(self) -> set[int]:
        """The ids of the visible faces, and of lost faces that can still regain theirs."""
        return {track.id for track in self._tracker.tracks if track.id}

    def analyze(self, image: Array, time_s: float) -> list[Face]:
        """Analyze the next frame.

        Parameters
        ----------
        image : ndarray of shape (height, width, 3), dtype uint8
            Unmirrored RGB pixels.
        time_s : float
            The frame's time in seconds.

        Returns
        -------
        list of Face
            In descending order of size, with stable ids and smoothed scores.
        """
        image = validate_image(image)
        tracks = self._tracker.update_tracks(image, time_s)
        landmarks = self._map(lambda track: (track.id, track.compute_landmarks(image)), tracks)
        return self.analyze_landmarks(image, dict(landmarks), time_s)

    def analyze_landmarks(
        self, image: Array, landmarks_by_id: Mapping[int, Array], time_s: float
    ) -> list[Face]:
        """Analyze the next frame from landmarks that are already tracked.

        Parameters
        ----------
        image : ndarray of shape (height, width, 3), dtype uint8
            Unmirrored RGB pixels.
        landmarks_by_id : mapping of int to ndarray of shape (468, 3)
            Each face's landmarks in pixels of `image`.
        time_s : float
            The frame's time in seconds.

        Returns
        -------
        list of Face
            As from `analyze`.
        """
        self._states = {face_id: _TrackState() for face_id in landmarks_by_id} | {
            face_id: state
            for face_id, state in self._states.items()
            if abs(time_s - state.time_s) <= TRACK_TIMEOUT_S
        }
        faces = self._map(
            lambda face_id: self._analyze_face(face_id, landmarks_by_id[face_id], image, time_s),
            list(landmarks_by_id),
        )
        return sorted(faces, key=lambda face: -_compute_area(face.box))

    def _analyze_face(self, face_id: int, landmarks: Array, image: Array, time_s: float) -> Face:
        state, neutral = self._states[face_id], self.neutrals.get(face_id)
        if state.observation is None or state.observation.landmarks is not landmarks:
            state.observation = create_observation(image, landmarks)
        observation, state.time_s = state.observation, time_s
        is_speaking = state.smoother is not None and state.smoother.is_speaking
        observation.appearance = state.appearance_cache.get_appearance(
            observation.appearance, time_s, is_speaking=is_speaking
        )
        if model := self.analyzer.model:
            scores = self.analyzer.compute_scores(observation, neutral)
            if state.smoother is None:
                state.smoother = ScoreSmoother(scores, model.classes, time_s)
            upper, lower = observation.shape[get_landmark_indices(*_INNER_LIP_IDS), 1].tolist()
            state.smoother.add_scores(scores, lower - upper, time_s)
        return self.analyzer.create_face(observation, image, face_id, neutral, state.smoother)
