from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from fer_core import CLASSES, Analyzer, Neutral, Video
from fer_core.analysis.smoothing import ScoreSmoother
from fer_core.classifiers.scoring import get_default_model
from fer_core.datasets.dataset import load_built_in
from fer_core.features.appearance import Appearance
from tests.fer_core.detection.test_tracking import FPS, analyze_frames
from tests.images import ASTRONAUT, create_webcam_frame
from training import sources


def test_stream_agrees_with_still_image():
    [still] = Analyzer().analyze(create_webcam_frame(ASTRONAUT))
    [tracked] = analyze_frames(
        [create_webcam_frame(ASTRONAUT, shift) for shift in [*range(-30, 1, 3), 0, 0, 0]]
    )[-1]
    assert tracked.scores == pytest.approx(still.scores, abs=0.03)
    assert tracked.measures == pytest.approx(still.measures, abs=0.04)
    assert np.corrcoef(tracked.observation.embedding, still.observation.embedding)[0, 1] > 0.99


def smooth_labels(scores, lip_gaps):
    smoother = ScoreSmoother(scores[0], ("neutral", "happiness"), 0)
    result = []
    for index, (frame_scores, lip_gap) in enumerate(zip(scores, lip_gaps, strict=True)):
        smoother.add_scores(frame_scores, lip_gap, index / FPS)
        result.append(smoother.class_index)
    return result


def test_smoother_keeps_label_under_noise():
    first = 0.5 + np.random.default_rng(0).normal(0, 0.12, 5 * FPS)
    labels = smooth_labels(np.column_stack([first, 1 - first]), np.zeros(len(first)))
    assert sum(a != b for a, b in pairwise(labels)) <= 1


@pytest.mark.parametrize("peak", [0.97, 0.78])
def test_smoother_follows_rapid_changes_within_400_ms(peak):
    scores = np.array(([[peak, 1 - peak]] * 15 + [[1 - peak, peak]] * 15) * 2)
    labels = smooth_labels(scores, np.zeros(60))
    assert [labels[n + 5] for n in (15, 30, 45)] == [1, 0, 1]


def test_smoother_ignores_speech_but_not_a_single_movement():
    scores = np.array([[0.9, 0.1]] * 20 + [[0.1, 0.9]] * 6 + [[0.9, 0.1]] * 5)
    assert set(smooth_labels(scores, 0.08 * np.sin(np.arange(31) * 1.4))) == {0}
    assert smooth_labels(scores, [0] * 20 + [0.2] * 11)[25] == 1


def test_smoother_marks_an_outscored_label_as_unsure():
    smoother = ScoreSmoother(np.array([0.9, 0.1]), ("anger", "fear"), 0)
    for index in range(4 * FPS):  # speech, which delays the switch
        scores = np.array([0.9, 0.1] if index < FPS else [0.15, 0.85])
        smoother.add_scores(scores, 0.08 * np.sin(index * 1.4), index / FPS)
        assert smoother.unsure or smoother.scores[smoother.class_index] > 0.3
    assert (smoother.class_index, smoother.unsure) == (1, False)


def test_stream_reports_a_change_within_400_ms(shared_data):
    photos = {
        p.label: p.read_image()
        for p in sources.load_london(shared_data)
        if p.subject == "014" and p.yaw == 0
    }
    results = analyze_frames([photos["neutral"]] * 15 + [photos["happiness"]] * 7)
    assert [results[n][0].expression for n in (14, 21)] == ["neutral", "happiness"]


def test_stream_keeps_label_during_speech(shared_data):
    stream = Analyzer().stream()
    frames = Video(shared_data / "video" / "disgust.mp4").frames()
    labels = [stream.analyze(frame.rgb, frame.time_s)[0].expression for frame in frames]
    assert sum(a != b for a, b in pairwise(labels)) <= 2  # the scores favor sadness in between
    assert labels[-1] == "disgust"


@pytest.mark.parametrize("resting", ["sadness", "anger"])
def test_neutral_corrects_a_misclassified_resting_face(face, resting):
    model, data = get_default_model(), load_built_in("ferplus")
    share = model.compute_scores(data)[:, CLASSES.index(resting)]
    row = np.abs(share - 0.8).argmin()
    rest = replace(face.observation, appearance=Appearance(face.observation.crop))
    rest.appearance.compact_embedding = data.compact_embedding[row]
    analyzer, neutral = Analyzer(), Neutral([rest])
    assert analyzer.create_face(rest, ASTRONAUT, 1).expression == resting
    assert analyzer.create_face(rest, ASTRONAUT, 1, neutral).expression == "neutral"
    assert analyzer.create_face(face.observation, ASTRONAUT, 1, neutral).expression == "happiness"


def test_analyzer_is_thread_safe(face):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(Analyzer().analyze, [ASTRONAUT] * 12))
    assert all(faces[0].scores == face.scores for faces in results)
