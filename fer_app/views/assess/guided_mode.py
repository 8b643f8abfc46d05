"""The protocol in front of the camera: timed prompts, and the frames recorded under each."""

from collections.abc import Mapping
from typing import NamedTuple, override

from fer_app.camera.mode import AnalyzedFrame, CameraMode
from fer_core.assessment.examination import Examination
from fer_core.assessment.protocol import REPEAT_COUNT, TASKS
from fer_core.assessment.recording import FRAME_INTERVAL_S, RecordedFrame, record_face
from fer_core.assessment.selection import Timeline
from fer_core.common.types import Progress
from fer_core.excursions.comparison import MAX_YAW_DEGREES
from fer_core.features.quality import HINTS

_FIRST_REST_S, _REST_S, _HOLD_S = 4.0, 2.0, 2.5
_MAX_FRAME_GAP_S = 0.5
_MIN_EYE_DISTANCE_PX = 50
_MIN_STEP_FRAME_COUNT = 3


class Step(NamedTuple):
    """A movement, or the rest before it."""

    task: str
    repeat_number: int
    is_rest: bool


STEPS = [
    Step(task, number, is_rest)
    for task in TASKS
    for number in range(1, REPEAT_COUNT + 1)
    for is_rest in (True, False)
]


def _get_pause_reason(frame: AnalyzedFrame) -> str:
    """Return what the person must do before the recording goes on, or ""."""
    if frame.face is None:
        return "Look into the camera"
    if frame.face.observation.pose.scale < _MIN_EYE_DISTANCE_PX:
        return HINTS["too small"]
    return HINTS["turned away"] if abs(frame.face.yaw) > MAX_YAW_DEGREES - 3 else ""


class GuidedProtocol(CameraMode):
    """Runs `STEPS` after the command "begin". Time passes only while the face is measurable."""

    def __init__(self) -> None:
        self.reset_person()

    @override
    def reset_person(self) -> None:
        self._frames: list[RecordedFrame] = []
        self._step_indices: list[int] = []
        self._step_index, self._has_started, self._pause_reason = 0, False, ""
        self._elapsed_s = self._step_elapsed_s = 0.0
        self._last_time_s: float | None = None

    @property
    @override
    def is_finished(self) -> bool:
        return self._step_index >= len(STEPS)

    @property
    def has_movements(self) -> bool:
        """Whether at least one movement is completely recorded."""
        return bool(self._list_spans())

    @property
    def _step_duration_s(self) -> float:
        step = STEPS[self._step_index]
        if not step.is_rest:
            return _HOLD_S
        return _FIRST_REST_S if step.repeat_number == 1 else _REST_S

    @override
    def process_frame(self, frame: AnalyzedFrame) -> None:
        self._pause_reason = _get_pause_reason(frame)
        if self._pause_reason or frame.face is None or not self._has_started:
            self._last_time_s = None
            return
        last_time_s = frame.time_s if self._last_time_s is None else self._last_time_s
        gap_s = min(max(frame.time_s - last_time_s, 0), _MAX_FRAME_GAP_S)
        self._last_time_s = frame.time_s
        self._elapsed_s += gap_s
        self._step_elapsed_s += gap_s
        if not self._frames or self._elapsed_s - self._frames[-1].time_s >= FRAME_INTERVAL_S:
            self._frames.append(record_face(frame.image, frame.face.observation, self._elapsed_s))
            self._step_indices.append(self._step_index)
        if self._step_elapsed_s >= self._step_duration_s:
            self._step_index, self._step_elapsed_s = self._step_index + 1, 0.0

    @override
    def handle_stream_end(self) -> None:
        self._last_time_s = None

    @override
    def handle_command(self, command: str) -> None:
        if command == "begin":
            self._has_started = True
        elif command == "skip" and self._has_started and not self.is_finished:
            task = STEPS[self._step_index].task
            self._step_index = 1 + max(i for i, step in enumerate(STEPS) if step.task == task)
            self._step_elapsed_s = 0.0

    @override
    def create_message(self) -> Mapping[str, object]:
        if self.is_finished:
            return {"phase": "finished", "prompt": "Finished", "detail": ""}
        if not self._has_started:
            detail = "Five movements, three times each: about 80 seconds."
            return {"phase": "ready", "prompt": self._pause_reason or "Ready", "detail": detail}
        step = STEPS[self._step_index]
        count = f"{step.task}, {step.repeat_number} of {REPEAT_COUNT}"
        prompt = "Relax your face" if step.is_rest else TASKS[step.task].instruction
        return {
            "phase": "rest" if step.is_rest else "move",
            "task": step.task,
            "prompt": self._pause_reason or prompt,
            "detail": f"Next: {count}" if step.is_rest else f"Hold until the low tone: {count}",
            "fraction": round(self._step_elapsed_s / self._step_duration_s, 2),
        }

    def _list_spans(self) -> list[tuple[str, int, int]]:
        """Return the task, and the start and end frame index, of each recorded movement."""
        spans = []
        for step_index, step in enumerate(STEPS[: self._step_index]):
            frame_count = self._step_indices.count(step_index)
            if not step.is_rest and frame_count >= _MIN_STEP_FRAME_COUNT:
                start = self._step_indices.index(step_index)
                spans.append((step.task, start, start + frame_count))
        return spans

    def create_examination(self, progress: Progress) -> Examination:
        """Measure the recording. Call it after the mode has left its camera session.

        Parameters
        ----------
        progress : callable
            Called for each repeat.
        """
        timeline = Timeline(self._frames)
        examination = Examination("camera", self._frames, timeline.find_rest_index())
        selections = [timeline.select_frames(*span) for span in self._list_spans()]
        examination.add_repeats(selections, progress)
        return examination
