from dataclasses import replace
from itertools import count

import pytest

from fer_core import Analyzer
from fer_core.analysis.neutral import Neutral
from fer_core.analysis.practice import Round
from fer_core.analysis.practice_targets import TARGETS, select_hint
from fer_core.features.points import get_landmark_indices, get_reference_shape
from fer_core.media import gallery
from fer_core.media.photos import read_photo
from tests.images import ASTRONAUT, create_webcam_frame, displace_pixels


def raise_brows(left, right):
    shape = get_reference_shape().copy()
    shape[get_landmark_indices(334, 296), 1] -= left
    shape[get_landmark_indices(105, 66), 1] -= right
    return shape


@pytest.fixture
def feed_frames(face):
    times_s = count(0, 0.1)
    neutral = Neutral([replace(face.observation, shape=get_reference_shape())])

    def process_frames(practice, duration_s, left=0.0, right=None, *, visible=True, warnings=()):
        shape = raise_brows(left, left if right is None else right)
        moved = replace(face, observation=replace(face.observation, shape=shape), warnings=warnings)
        for _ in range(round(duration_s * 10)):
            time_s = next(times_s)
            practice.process_face(moved, neutral, time_s) if visible else practice.pause_clock()

    return process_frames


@pytest.fixture
def practice(feed_frames):
    """A round at the start of its first attempt, with a best of 0.04 eye distances."""
    started = Round(["brow raise", "smile"], repeat_count=2, hold_s=1, prompt_level="name")
    feed_frames(started, 4.2, 0.06, 0.02)
    feed_frames(started, 2)
    assert started.phase == "attempt"
    return started


def test_round_scores_against_own_best(practice, feed_frames):
    for left in (0.04, 0.06):
        feed_frames(practice, 1.4, left, 0.02)
        assert practice.has_just_succeeded
        feed_frames(practice, 2)
    [result] = practice.summarize_targets()
    assert (result.attempt_count, result.success_count, practice.target) == (2, 2, "smile")
    assert result.peak == pytest.approx(4, abs=0.01)
    assert [attempt.prompt_level for attempt in result.attempts] == ["name", "name"]


@pytest.mark.parametrize("face_options", [{"visible": False}, {"warnings": ("covered",)}])
def test_round_pauses_without_a_scorable_face(practice, feed_frames, face_options):
    feed_frames(practice, 0.6, 0.04)
    held_s = practice.held_s
    feed_frames(practice, 30, 0.04, **face_options)
    assert practice.is_paused and practice.held_s == held_s > 0 and not practice.attempts


def test_timed_out_attempt_gives_hint_and_can_be_overridden(practice, feed_frames):
    feed_frames(practice, 4, 0.01)
    assert practice.hint.part == "brows"
    feed_frames(practice, 6, 0.01)
    assert (practice.phase, practice.summarize_targets()[0].success_count) == ("rest", 0)
    practice.override_attempt()
    practice.override_attempt()
    [result] = practice.summarize_targets()
    assert result.attempt_count == result.success_count == result.override_count == 1


def test_lower_difficulty_is_recorded_with_the_attempt(practice, feed_frames):
    feed_frames(practice, 2, 0.022)
    assert not practice.attempts
    practice.lower_difficulty()
    feed_frames(practice, 1.3, 0.022)
    assert [(a.success, a.difficulty) for a in practice.target_attempts] == [(True, 0.5)]


@pytest.mark.parametrize("offset", [0.002, 0.012, 0.03])
@pytest.mark.parametrize("difficulty", [0.2, 0.6])
def test_still_face_never_succeeds(feed_frames, offset, difficulty):
    practice = Round(["brow raise"], repeat_count=2, hold_s=0.5, difficulty=difficulty)
    feed_frames(practice, 45, offset)
    [result] = practice.summarize_targets()
    assert (result.attempt_count, result.success_count) == (2, 0)


def test_first_clear_attempt_replaces_a_negligible_best(feed_frames):
    practice = Round(["brow raise"], repeat_count=2, hold_s=0.5)
    feed_frames(practice, 6, 0.001)
    feed_frames(practice, 1, 0.07)
    feed_frames(practice, 2)
    feed_frames(practice, 11, 0.025)
    assert [attempt.success for attempt in practice.attempts["brow raise"]] == [True, False]


def test_select_hint_names_the_part_furthest_from_the_target():
    displacement = raise_brows(0.06, 0.06) - get_reference_shape()
    displacement[get_landmark_indices(159, 386), 1] -= 0.03
    assert select_hint("surprise", displacement).part == "mouth"
    displacement[get_landmark_indices(87, 317), 1] += 0.3
    displacement[get_landmark_indices(105, 66, 334, 296), 1] = 0
    assert select_hint("surprise", displacement).part == "brows"
    assert all(select_hint(name, displacement) in TARGETS[name].hints for name in TARGETS)


def run_attempt(target, rest_image, peak_image):
    """Show the best, rest, and make one attempt."""
    rest, peak = (Analyzer().analyze(image)[0] for image in (rest_image, peak_image))
    neutral, started = Neutral([rest.observation]), Round([target], repeat_count=1, hold_s=1)
    frames = [(peak, peak_image)] * 11 + [(rest, rest_image)] * 6 + [(peak, peak_image)] * 5
    for index, (frame_face, image) in enumerate(frames):
        started.process_face(frame_face, neutral, 0.4 * index, image)
    return started


def test_sides_of_a_one_sided_movement_come_from_the_pixels():
    left_brow_raised = displace_pixels(ASTRONAUT, [(242, 86, 8, 0, -3.5), (256, 88, 8, 0, -3.5)])
    started = run_attempt("brow raise", *map(create_webcam_frame, (ASTRONAUT, left_brow_raised)))
    assert started.measure_sides() and not started.measure_sides()
    [result] = started.summarize_targets()
    assert result.left == pytest.approx(100 * 4.2 / 43, rel=0.2)  # px of shift, eye distance
    assert result.right < 0.1 * result.left


@pytest.mark.parametrize("target", TARGETS)
def test_copying_the_gallery_face_succeeds(target):
    images = [read_photo(gallery.get_photo_path(name)).rgb for name in ("neutral", target)]
    assert [attempt.success for attempt in run_attempt(target, *images).target_attempts] == [True]
