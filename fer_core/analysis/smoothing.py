"""Temporal smoothing of one tracked face's scores and label."""

import math
from collections import deque
from itertools import pairwise

from fer_core.common.types import Array

MIN_CONFIDENT_SCORE = 0.4
"""A face whose highest score is below this is reported as unsure."""
_UNSURE_HYSTERESIS = 0.08
_TIME_CONSTANT_S, _SPEAKING_TIME_CONSTANT_S = 0.1, 0.9
_MIN_SWITCH_MARGIN = 0.15  # by which another class must exceed the label's score
# Ratios of the label's score to the best, below which it switches after the short delay.
_FAST_SWITCH_RATIO, _SPEAKING_FAST_SWITCH_RATIO = 0.45, 0.15
_SHORT_DELAY_S, _LONG_DELAY_S = 0.12, 1.5
_MAX_OUTSCORED_S = 0.25  # after this, the label's own score decides whether it is unsure
_COOLDOWN_S = 5.0  # after a switch, the next one needs the long delay
_MIN_LIP_MOVEMENT = 0.025  # eye distances
_MAX_REVERSAL_INTERVAL_S = 0.7
_MIN_REVERSAL_COUNT = 3


class _SpeechDetector:
    """Distinguishes speech from a change of expression by repeated reversals of the lips."""

    def __init__(self) -> None:
        self._extremum: float | None = None
        self._direction = 0
        self._reversal_times: deque[float] = deque(maxlen=_MIN_REVERSAL_COUNT)

    def detect_speech(self, lip_gap: float, time_s: float) -> bool:
        movement = lip_gap - (lip_gap if self._extremum is None else self._extremum)
        if self._extremum is None or movement * self._direction > 0:
            self._extremum = lip_gap
        elif abs(movement) > _MIN_LIP_MOVEMENT:
            self._direction, self._extremum = (1 if movement > 0 else -1), lip_gap
            self._reversal_times.append(time_s)
        return len(self._reversal_times) == _MIN_REVERSAL_COUNT and all(
            0 <= later - earlier < _MAX_REVERSAL_INTERVAL_S
            for earlier, later in pairwise([*self._reversal_times, time_s])
        )


class ScoreSmoother:
    """An exponential moving average of the scores, and a debounced label.

    The label switches after a short delay if another class scores far higher, or at an expression's
    start or end. A switch between two expressions, or soon after another, needs a long delay.

    Parameters
    ----------
    scores : ndarray of shape (class_count,)
        The first frame's scores.
    classes : tuple of str
        The class of each score.
    time_s : float
        The first frame's time in seconds.
    """

    def __init__(self, scores: Array, classes: tuple[str, ...], time_s: float) -> None:
        self._classes = classes
        self.scores = scores
        self.class_index = int(scores.argmax())
        self.unsure = bool(scores.max() < MIN_CONFIDENT_SCORE)
        self.is_speaking = False
        self._speech = _SpeechDetector()
        self._time_s = self._last_leading_s = self._last_present_s = time_s
        self._switched_s = -math.inf

    def add_scores(self, scores: Array, lip_gap: float, time_s: float) -> None:
        """Update `scores`, `class_index` and `unsure` from the next frame.

        Parameters
        ----------
        scores : ndarray of shape (class_count,)
            The frame's scores.
        lip_gap : float
            Vertical distance between the inner lips, in eye distances.
        time_s : float
            The frame's time in seconds.
        """
        self.is_speaking = self._speech.detect_speech(lip_gap, time_s)
        time_constant_s = _SPEAKING_TIME_CONSTANT_S if self.is_speaking else _TIME_CONSTANT_S
        weight = 1 - math.exp(-abs(time_s - self._time_s) / time_constant_s)
        self.scores = self.scores + weight * (scores - self.scores)
        self._time_s = time_s
        best_index = int(self.scores.argmax())
        label_score = self.scores[self.class_index]
        fast_switch_ratio = _SPEAKING_FAST_SWITCH_RATIO if self.is_speaking else _FAST_SWITCH_RATIO
        if self.scores[best_index] - label_score < _MIN_SWITCH_MARGIN:
            self._last_leading_s = self._last_present_s = time_s
        elif label_score > fast_switch_ratio * self.scores[best_index]:
            self._last_present_s = time_s
        is_blend = "neutral" not in (self._classes[best_index], self._classes[self.class_index])
        is_in_cooldown = abs(time_s - self._switched_s) < _COOLDOWN_S
        delay_s = _LONG_DELAY_S if is_blend or is_in_cooldown else _SHORT_DELAY_S
        if (
            abs(time_s - self._last_leading_s) >= delay_s
            or abs(time_s - self._last_present_s) >= _SHORT_DELAY_S
        ):
            self.class_index = best_index
            self._switched_s = self._last_leading_s = self._last_present_s = time_s
        is_outscored = abs(time_s - self._last_leading_s) > _MAX_OUTSCORED_S
        confidence = label_score if is_outscored else self.scores[best_index]
        hysteresis = _UNSURE_HYSTERESIS if self.unsure else -_UNSURE_HYSTERESIS
        self.unsure = bool(confidence < MIN_CONFIDENT_SCORE + hysteresis)
