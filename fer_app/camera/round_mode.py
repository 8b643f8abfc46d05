"""A practice round as a camera mode."""

from dataclasses import dataclass
from typing import override

from fer_app.camera.mode import AnalyzedFrame, CameraMode
from fer_core.analysis.practice import Round
from fer_core.analysis.practice_targets import TARGETS
from fer_core.drawing.overlay import Overlay
from fer_core.drawing.palette import ACCENT, SUCCESS_COLOR


@dataclass
class RoundMode(CameraMode):
    """Scores the primary face against a round's targets."""

    round: Round
    requires_neutral = True

    @property
    def is_finished(self) -> bool:
        """Whether the round has ended."""
        return self.round.phase == "done"

    @property
    def prompt(self) -> str:
        """What to do now. An attempt that times out leads to a rest, and shows no message."""
        practice = self.round
        if practice.phase == "done":
            return "Finished"
        if practice.phase == "rest":
            return "Well done" if practice.has_just_succeeded else "Relax"
        if practice.held_s:
            return "Hold it"
        if practice.prompt_level == "situation":
            return TARGETS[practice.target].situation
        name = practice.target.capitalize()
        return f"{name}: show your best" if practice.phase == "best" else name

    @override
    def process_frame(self, frame: AnalyzedFrame) -> None:
        if frame.face and frame.neutral:
            self.round.process_face(frame.face, frame.neutral, frame.time_s, frame.image)
        else:
            self.round.pause_clock()

    @override
    def draw_overlay(self, overlay: Overlay) -> str:
        practice = self.round
        is_reached = practice.held_s > 0 or practice.has_just_succeeded
        overlay.draw_gauge(
            practice.gauge, SUCCESS_COLOR if is_reached else ACCENT, practice.gauge_mark
        )
        overlay.draw_gauge(practice.hold_fraction, SUCCESS_COLOR, row=1)
        return "" if practice.is_paused else self.prompt

    @override
    def handle_stream_end(self) -> None:
        """Stop the round's clock."""
        self.round.pause_clock()

    @override
    def reset_person(self) -> None:
        """End a round that has attempts, so that it never mixes two people; else restart it."""
        if self.round.attempts:
            self.round.end_round()
        else:
            self.round.restart_target()
