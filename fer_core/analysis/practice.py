"""A round of practice, scored against the person's own neutral face and best attempt."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Literal, NamedTuple

from fer_core.analysis.face import Face
from fer_core.analysis.neutral import Neutral
from fer_core.analysis.practice_results import (
    Attempt,
    PromptLevel,
    TargetSummary,
    summarize_attempts,
)
from fer_core.analysis.practice_sides import FaceImage, measure_sides
from fer_core.analysis.practice_targets import Hint, select_hint
from fer_core.common.types import Array
from fer_core.features.movements import MOVEMENTS
from fer_core.features.quality import UNREADABLE_WARNINGS

BEST_DURATION_S, MIN_REST_S, ATTEMPT_TIMEOUT_S = 4.0, 1.5, 10.0
MIN_DIFFICULTY, _DIFFICULTY_STEP = 0.2, 0.1
_MAX_REST_S = 6.0
_MAX_TIME_STEP_S = 0.5
_HINT_DELAY_S = 3.0
_RELAXED_FRACTION = 0.7  # of the threshold
type Phase = Literal["best", "rest", "attempt", "done"]
type _AttemptKey = tuple[str, int]


class _Scale(NamedTuple):
    """A target's range in percent, and two floors as fractions of it.

    A best under `min_best` is no usable scale. A rise above the resting level that is under
    `min_rise` may be noise: a still face's movements vary by up to 0.11.
    """

    full_value: float
    min_best: float
    min_rise: float


class _Sample(NamedTuple):
    """One frame's `measure_target` value, with the frame if its image is known."""

    value: float
    frame: FaceImage | None


def measure_target(target: str, face: Face, neutral: Neutral) -> float:
    """Measure how far a face shows a target.

    Parameters
    ----------
    target : str
        Name of a movement, or of a class in `face.scores`.
    face : Face
        The face in the current frame.
    neutral : Neutral
        The same person at rest.

    Returns
    -------
    float
        For a movement, the mean of both sides in percent of the eye distance. For an expression,
        its score in percent.
    """
    if target not in MOVEMENTS:
        return 100 * face.scores[target]
    changes = face.observation.movement_state.positions - neutral.movement_state.positions
    return 100 * float(changes[list(MOVEMENTS).index(target)].mean())


@dataclass
class Round:
    """For each target: show one's best, then rest and attempt it `repeat_count` times.

    Attributes
    ----------
    hold_s : float
        Time above the threshold that makes an attempt a success.
    difficulty : float
        Fraction of the best that sets the threshold.
    held_s : float
        Time that the current attempt has been above the threshold.
    hint : Hint or None
        What to change, once an attempt has stayed below the threshold for a few seconds.
    """

    targets: Sequence[str]
    repeat_count: int = 3
    hold_s: float = 2.0
    difficulty: float = 0.6
    prompt_level: PromptLevel = "copy"
    phase: Phase = "best"
    is_paused: bool = False
    held_s: float = 0.0
    hint: Hint | None = None
    attempts: dict[str, list[Attempt]] = field(default_factory=dict)
    target_index: int = 0
    _level: float = 0.0
    _best_level: float = 0.0
    _rest_level: float = 0.0
    _peak_sample: _Sample | None = None
    _rest_sample: _Sample | None = None
    _longest_hold_s: float = 0.0
    _phase_s: float = 0.0
    _hint_time_s: float = 0.0
    _time_s: float | None = None
    _recent_samples: list[_Sample] = field(default_factory=list)
    _unmeasured_pairs: list[tuple[_AttemptKey, FaceImage, FaceImage]] = field(default_factory=list)
    _sides: dict[_AttemptKey, tuple[float | None, float | None]] = field(default_factory=dict)
    _measurement_lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def target(self) -> str:
        """The current target, or the last one after the round has ended."""
        return self.targets[min(self.target_index, len(self.targets) - 1)]

    @property
    def target_attempts(self) -> Sequence[Attempt]:
        """The finished attempts at the current target."""
        return self.attempts.get(self.target, ())

    @property
    def has_just_succeeded(self) -> bool:
        """Whether a successful attempt ended less than `MIN_REST_S` ago."""
        is_recent = self.phase == "rest" and self._phase_s < MIN_REST_S
        return is_recent and any(attempt.success for attempt in self.target_attempts[-1:])

    @property
    def _scale(self) -> _Scale:
        if self.target in MOVEMENTS:
            return _Scale(100 * MOVEMENTS[self.target].full, 0.25, 0.15)
        return _Scale(100, 0.35, 0.2)

    @property
    def _threshold(self) -> float:
        relative = self.difficulty * max(self._best_level, self._scale.min_best)
        return max(relative, self._rest_level + self._scale.min_rise)

    @property
    def _gauge_scale(self) -> float:
        if self.phase == "best":
            return 1.0
        return max(self._best_level, self._scale.min_best, self._threshold / 0.9)

    @property
    def gauge(self) -> float:
        """The current level, from 0 to 1."""
        return min(max(self._level / self._gauge_scale, 0.0), 1.0)

    @property
    def gauge_mark(self) -> float | None:
        """The threshold on the scale of `gauge`, during an attempt."""
        return self._threshold / self._gauge_scale if self.phase == "attempt" else None

    @property
    def hold_fraction(self) -> float:
        """Progress of the hold, or of the time for showing one's best, from 0 to 1."""
        if self.phase == "best":
            return min(self._phase_s / BEST_DURATION_S, 1.0)
        return 1.0 if self.has_just_succeeded else min(self.held_s / self.hold_s, 1.0)

    def pause_clock(self) -> None:
        """Stop the round's clock until the next `process_face`."""
        self._time_s, self.is_paused = None, True

    def process_face(
        self, face: Face, neutral: Neutral, time_s: float, image: Array | None = None
    ) -> None:
        """Advance by one frame.

        Parameters
        ----------
        face : Face
            The person's face. One that is covered or turned away pauses the round.
        neutral : Neutral
            The same person at rest.
        time_s : float
            The frame's time in seconds.
        image : ndarray of shape (height, width, 3), dtype uint8, optional
            The frame, which may be kept until `measure_sides`. Without it, sides are None.
        """
        if self.phase == "done" or not UNREADABLE_WARNINGS.isdisjoint(face.warnings):
            return self.pause_clock()
        elapsed_s = 0.0 if self._time_s is None else time_s - self._time_s
        step_s = min(max(elapsed_s, 0), _MAX_TIME_STEP_S)
        self._time_s, self.is_paused = time_s, False
        self._phase_s += step_s
        sample = self._filter_sample(
            _Sample(
                measure_target(self.target, face, neutral),
                None if image is None else FaceImage(image, face.landmarks),
            )
        )
        self._level = sample.value / self._scale.full_value
        if self.phase == "best":
            self._best_level = max(self._best_level, self._level)
            if self._phase_s >= BEST_DURATION_S:
                self._enter_phase("rest")
            return
        if self._rest_sample is None or abs(sample.value) <= abs(self._rest_sample.value):
            self._rest_sample = sample
        if self.phase == "rest":
            self._update_rest()
        else:
            self._update_attempt(sample, step_s)
            self._update_hint(face.observation.shape - neutral.shape)

    def _filter_sample(self, sample: _Sample) -> _Sample:
        """Return the median of three frames, so that one outlier fit sets no scale and no peak."""
        self._recent_samples = [*self._recent_samples[-2:], sample]
        ordered = sorted(self._recent_samples, key=attrgetter("value"))
        return ordered[(len(ordered) - 1) // 2]

    def _update_rest(self) -> None:
        self._rest_level = 0.0
        is_relaxed = self._level < _RELAXED_FRACTION * self._threshold
        if self._phase_s < (MIN_REST_S if is_relaxed else _MAX_REST_S):
            return
        if len(self.target_attempts) < self.repeat_count:
            self._enter_phase("attempt")
            self._rest_level = max(self._level, 0.0)
        else:
            self.skip_target()

    def _update_attempt(self, sample: _Sample, step_s: float) -> None:
        self._rest_level = min(self._rest_level, max(self._level, 0.0))
        self.held_s = self.held_s + step_s if self._level >= self._threshold else 0.0
        self._longest_hold_s = max(self._longest_hold_s, self.held_s)
        self._peak_sample = max(self._peak_sample or sample, sample, key=attrgetter("value"))
        if self.held_s >= self.hold_s:
            self._finish_attempt(success=True)
        elif self._phase_s >= ATTEMPT_TIMEOUT_S and not self.held_s:
            self._finish_attempt(success=False)

    def _update_hint(self, displacement: Array) -> None:
        if self.phase != "attempt" or self.held_s:
            self.hint, self._hint_time_s = None, self._phase_s
        elif self._phase_s - self._hint_time_s >= _HINT_DELAY_S:
            self.hint = select_hint(self.target, displacement)
            self._hint_time_s = self._phase_s

    def _finish_attempt(self, *, success: bool, overridden: bool = False) -> None:
        peak, rest = self._peak_sample or _Sample(0, None), self._rest_sample
        if peak.frame and rest and rest.frame:
            key = (self.target, len(self.target_attempts))
            self._unmeasured_pairs.append((key, rest.frame, peak.frame))
        attempt = Attempt(
            success,
            overridden,
            self.prompt_level,
            self.difficulty,
            round(max(peak.value, 0.0), 2),
            round(self._longest_hold_s, 2),
        )
        self.attempts.setdefault(self.target, []).append(attempt)
        if self._best_level < self._scale.min_best:  # the first clear attempt supplies the scale
            self._best_level = max(self._best_level, peak.value / self._scale.full_value)
        self._enter_phase("rest")

    def _enter_phase(self, phase: Phase) -> None:
        self.phase, self._peak_sample, self.hint = phase, None, None
        self._phase_s = self._hint_time_s = self.held_s = self._longest_hold_s = 0.0
        if phase != "attempt":
            self._rest_sample = None
        if phase in ("best", "done"):
            self._recent_samples = []

    def override_attempt(self) -> None:
        """Count the current attempt, or the one that has just ended, on an adult's judgement."""
        if self.phase == "attempt":
            self._finish_attempt(success=True, overridden=True)
        elif self.phase == "rest" and self.target_attempts and not self.target_attempts[-1].success:
            attempts = self.attempts[self.target]
            attempts[-1] = replace(attempts[-1], success=True, overridden=True)

    def lower_difficulty(self) -> None:
        """Lower the threshold by one step for the rest of the round."""
        self.difficulty = max(round(self.difficulty - _DIFFICULTY_STEP, 2), MIN_DIFFICULTY)

    def restart_target(self) -> None:
        """Discard the current target's scale and its unfinished attempt."""
        self._best_level = self._rest_level = self._level = 0.0
        self._enter_phase("best" if self.target_index < len(self.targets) else "done")

    def skip_target(self) -> None:
        """Go to the next target. An unfinished attempt is not counted."""
        if self.phase != "done":
            self.target_index += 1
            self.restart_target()

    def end_round(self) -> None:
        """End the round. An unfinished attempt is not counted."""
        self._enter_phase("done")

    def measure_sides(self) -> bool:
        """Measure left and right for the finished attempts, and release their frames.

        It is too slow for the frame path, and may run in another thread beside `process_face`.

        Returns
        -------
        bool
            Whether there was an attempt to measure.
        """
        with self._measurement_lock:
            has_pairs = bool(self._unmeasured_pairs)
            while self._unmeasured_pairs:
                key, rest, peak = self._unmeasured_pairs.pop(0)
                self._sides[key] = measure_sides(key[0], rest, peak)
        return has_pairs

    def summarize_targets(self) -> tuple[TargetSummary, ...]:
        """Return the summary of each attempted target, with the sides measured so far."""

        def add_sides(target: str, index: int, attempt: Attempt) -> Attempt:
            left, right = self._sides.get((target, index), (None, None))
            return replace(attempt, left=left, right=right)

        return tuple(
            summarize_attempts(target, [add_sides(target, *item) for item in enumerate(attempts)])
            for target, attempts in self.attempts.items()
        )
