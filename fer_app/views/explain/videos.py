"""A video on Explain, and what the user has chosen and marked in it."""

import secrets
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from fer_app.runtime.memory import analysis_slots
from fer_app.views.explain.photos import (
    Comparison,
    Photo,
    StoredPhoto,
    create_photo,
    store_tracked_frame,
)
from fer_core.analysis import exports
from fer_core.analysis.analyzer import Analyzer
from fer_core.analysis.neutral import Neutral
from fer_core.common.errors import MienError
from fer_core.common.types import Progress
from fer_core.detection.search import Detector
from fer_core.workflows.video_clip import VideoClip
from fer_core.workflows.video_results import SizeCheck
from fer_core.workflows.video_series import Plot, group_series

MAX_EVENT_COUNT = 200
MAX_EVENT_NAME_LENGTH = 60
_DEFAULT_PLOTS = ("Expressions", "Smile, left and right")


class NeutralFrame(NamedTuple):
    """The frame that shows one face at rest."""

    frame_index: int
    neutral: Neutral
    photo: StoredPhoto


class AnalysisKey(NamedTuple):
    """Everything that the results depend on. `neutral_frames` holds (face id, frame index)."""

    model_version: str | None
    detector: Detector
    neutral_frames: frozenset[tuple[int, int]] = frozenset()


class Analysis(NamedTuple):
    """A clip whose results were computed with `key`."""

    key: AnalysisKey
    clip: VideoClip


@dataclass(eq=False)
class Event:
    """A frame that the user has marked."""

    frame_index: int
    name: str


class StoredVideo:
    """A video in the workspace.

    Parameters
    ----------
    clip : VideoClip
        The analysis of the original file. It is kept, so returning to its settings is instant.
    analyzer : Analyzer
        What produced it.
    """

    def __init__(self, clip: VideoClip, analyzer: Analyzer) -> None:
        self.id = secrets.randbelow(2**48)
        self.name = clip.name
        self.frame_range = clip.frame_range
        self.events: list[Event] = []
        self.comparisons: dict[tuple[Detector, int], Comparison] = {}
        self.requested_key: AnalysisKey | None = None
        self.annotated: tuple[object, bytes] | None = None
        self.seek_count = 0
        """Incremented when the server moves the playhead, which the player then follows."""
        self._neutral_frames: dict[Detector, dict[int, NeutralFrame]] = defaultdict(dict)
        self._photo: tuple[object, Photo] | None = None
        self._original = self.analysis = Analysis(self.create_key(analyzer), clip)
        self.face_id = next(iter(clip.results.timelines), None)
        self.frame_index = 0
        self.plot_titles = [title for title in _DEFAULT_PLOTS if title in self.plots]
        if "Expressions" not in self.plots:
            self.plot_titles.insert(0, "Movements")
        self.show_face()

    @property
    def clip(self) -> VideoClip:
        """The working copy with the current results."""
        return self.analysis.clip

    @property
    def plots(self) -> dict[str, Plot]:
        """The available plots by title."""
        return group_series(self.clip.results.series_names)

    @property
    def neutral_frames(self) -> dict[int, NeutralFrame]:
        """The chosen neutral frames, by the face ids of the current results."""
        return self._neutral_frames[self.analysis.key.detector]

    def get_time(self, frame_index: int) -> float:
        """Look up a frame's time.

        Parameters
        ----------
        frame_index : int
            In `clip.frame_range`.

        Returns
        -------
        float
            Seconds from the first frame.
        """
        return float(self.clip.results.times_s[frame_index])

    def create_key(self, analyzer: Analyzer) -> AnalysisKey:
        """Describe the results that the user's current choices specify.

        Parameters
        ----------
        analyzer : Analyzer
            The chosen model and detector.

        Returns
        -------
        AnalysisKey
            Differs from `analysis.key` while the results are outdated.
        """
        frames = self._neutral_frames[analyzer.detector].items()
        return AnalysisKey(
            analyzer.model.version if analyzer.model else None,
            analyzer.detector,
            frozenset((face_id, frame.frame_index) for face_id, frame in frames),
        )

    def compute_analysis(
        self, analyzer: Analyzer, check_size: SizeCheck, progress: Progress
    ) -> Analysis:
        """Compute the results for `create_key`, without changing this object.

        Parameters
        ----------
        analyzer, check_size, progress
            See `VideoClip.reanalyze_frames`.

        Returns
        -------
        Analysis
            For `set_analysis`.
        """
        key = self.create_key(analyzer)
        frames = self._neutral_frames[key.detector]
        neutrals = {face_id: frame.neutral for face_id, frame in frames.items()}
        if key == self._original.key:
            return self._original
        tracked = [
            a.clip for a in (self._original, self.analysis) if a.key.detector == key.detector
        ]
        clip = (
            tracked[0]
            if tracked
            else self.clip.reanalyze_frames(analyzer, None, progress, check_size)
        )
        if tracked or neutrals:
            clip = clip.reanalyze_frames(analyzer, neutrals, progress, check_size)
        return Analysis(key, clip)

    def set_analysis(self, analysis: Analysis) -> None:
        """Show other results.

        Parameters
        ----------
        analysis : Analysis
            From `compute_analysis`.
        """
        if self.face_id not in analysis.clip.results.timelines:
            self.face_id = next(iter(analysis.clip.results.timelines), None)
        self.analysis = analysis

    def seek_frame(self, frame_index: int) -> None:
        """Move the playhead. A frame outside the trimmed range ends the trim.

        Parameters
        ----------
        frame_index : int
            In `clip.frame_range`.
        """
        if frame_index not in self.frame_range:
            self.frame_range = self.clip.frame_range
        self.frame_index = frame_index
        self.seek_count += 1

    def show_face(self) -> None:
        """Move the playhead to the selected face's first frame, unless that face is in view."""
        if self.face_id is not None:
            timeline = self.clip.results.timelines[self.face_id]
            if self.frame_index not in timeline.frame_indices:
                in_range = timeline.select_frames(self.frame_range).frame_indices
                self.seek_frame(int((in_range if len(in_range) else timeline.frame_indices)[0]))

    def read_photo(self) -> Photo:
        """Return the frame at the playhead, with the readings that the timelines show."""
        key = self.analysis.key, self.frame_index
        if self._photo is None or self._photo[0] != key:
            with analysis_slots:
                self._photo = key, create_photo(self.name, *self.clip.read_frame(self.frame_index))
        return self._photo[1]

    def apply_action(self, action: str, time_s: float, name: str = "") -> None:
        """Apply one of the player's controls.

        Parameters
        ----------
        action : {"seek", "start", "end", "untrim", "event", "neutral"}
            The control.
        time_s : float
            The player's position when it was used.
        name : str, optional
            The name of the event.

        Raises
        ------
        MienError
            If the action is not possible at that frame.
        """
        index = self.frame_index = self.clip.results.find_frame_index(time_s)
        match action:
            case "start":
                self.frame_range = range(index, max(self.frame_range.stop, index + 1))
            case "end":
                self.frame_range = range(min(self.frame_range.start, index), index + 1)
            case "untrim":
                self.frame_range = self.clip.frame_range
            case "event":
                self.add_event(Event(index, name.strip()[:MAX_EVENT_NAME_LENGTH] or "Event"))
            case "neutral":
                self._set_neutral_frame(index)

    def _set_neutral_frame(self, frame_index: int) -> None:
        with analysis_slots:
            frame, faces = self.clip.read_frame(frame_index)
        face = next((face for face in faces if face.id == self.face_id), None)
        if face is None:
            raise MienError("This frame does not show the face. Choose one that does.")
        name = f"the neutral frame at {self.get_time(frame_index):.2f} s"
        photo = store_tracked_frame(name, frame.rgb, face, None)
        self.neutral_frames[face.id] = NeutralFrame(frame_index, Neutral([face.observation]), photo)

    def add_event(self, event: Event) -> None:
        """Insert an event in time order, unless its frame already has one of that name.

        Parameters
        ----------
        event : Event
            The new event.
        """
        if len(self.events) >= MAX_EVENT_COUNT:
            raise MienError(f"A video can have {MAX_EVENT_COUNT} events. Remove some first.")
        if all(vars(other) != vars(event) for other in self.events):
            self.events = sorted([*self.events, event], key=lambda other: other.frame_index)

    def export_events(self) -> bytes:
        """Encode each event's name and its frame's rows as CSV."""
        results = self.clip.results
        rows = [
            row | {"event": event.name}
            for event in self.events
            for frame in results.read_frames(range(event.frame_index, event.frame_index + 1))
            for row in exports.flatten_record(frame.record)
        ]
        return exports.encode_csv(["event", *results.column_names], rows)

    def create_annotation_key(self, layers: Collection[str]) -> object:
        """Describe the annotated video that the user's current choices specify.

        Parameters
        ----------
        layers : collection of str
            The overlay layers.

        Returns
        -------
        object
            Equals `annotated[0]` if that video is up to date.
        """
        return self.analysis.key, self.frame_range, frozenset(layers)
