from itertools import pairwise

import cv2
import numpy as np
import pytest

from fer_core import Analyzer, Video, read_photo
from fer_core.detection.network import Network
from tests.images import ASTRONAUT, FROWN, PORTRAIT, create_webcam_frame

FPS = 15


def create_scene(*lefts):
    image = np.full((480, 640, 3), 130, np.uint8)
    for left in lefts:
        image[100:340, left : left + 240] = PORTRAIT
    return image


def analyze_frames(frames, detector="mesh", fps=FPS):
    stream = Analyzer(detector=detector).stream()
    return [stream.analyze(frame, index / fps) for index, frame in enumerate(frames)]


def get_ids(results):
    return [[face.id for face in faces] for faces in results]


@pytest.fixture
def read_london(shared_data):
    def read_image(name):
        image = read_photo(shared_data / "london" / "images" / f"{name}.jpg").rgb
        return cv2.resize(image, (320, 320), interpolation=cv2.INTER_AREA)

    return read_image


@pytest.mark.parametrize("arrival_index", range(3, 10, 2))
def test_entering_face_is_found_within_half_a_second(arrival_index):
    results = analyze_frames([create_scene(10)] * arrival_index + [create_scene(10, 380)] * 8)
    assert [face.id for face in sorted(results[-1], key=lambda face: face.box[0])] == [1, 2]


@pytest.mark.parametrize("detector", ["mesh", "haar"])
def test_id_is_retained_only_across_short_track_loss(detector):
    empty, moved = [create_scene()], [create_scene(30)]
    frames = [create_scene(10)] * 3 + empty * 10 + moved * 7 + empty * 40 + moved * 7
    ids = get_ids(analyze_frames(frames, detector))
    assert [ids[index] for index in (2, 8, 19, -1)] == [[1], [], [1], [2]]


def test_id_is_stable_under_expression_exposure_and_resolution_changes():
    smile, frown = create_webcam_frame(ASTRONAUT), create_webcam_frame(FROWN)
    dim = (frown * 0.6).astype(np.uint8)
    frames = [smile] * 3 + [frown] * 2 + [dim] * 2 + [cv2.resize(dim, (320, 240))] * 2
    assert get_ids(analyze_frames(frames)) == [[1]] * len(frames)


@pytest.mark.parametrize("frame_count", [6, 20])
def test_id_is_stable_under_transient_occlusion(frame_count):
    frames = [create_webcam_frame(ASTRONAUT) for _ in range(frame_count + 6)]
    for index, x in enumerate(np.linspace(100, 540, frame_count), start=3):
        cv2.ellipse(frames[index], (int(x), 240), (70, 140), 10, 0, 360, (190, 140, 120), -1)
    ids = get_ids(analyze_frames(frames))
    assert [] in ids
    assert ids[-1] == [1]


@pytest.mark.parametrize("gap_length", [0, 5])
def test_another_person_at_the_same_position_gets_a_new_id(read_london, gap_length):
    for first, second in pairwise(["002", "005", "009", "012", "014"]):
        gap = [np.full((320, 320, 3), 200, np.uint8)] * gap_length
        before, after = read_london(f"{first}_08"), read_london(f"{second}_03")
        results = analyze_frames([before] * 4 + gap + [after] * 9)
        later = results[4:] if gap_length == 0 else results[-1:]
        assert {(face.id, face.expression) for [face] in later} == {(2, "neutral")}
        assert all(face.id == 2 for faces in results[4:] for face in faces)


@pytest.mark.parametrize(
    ("front", "back"), [("012", "009"), ("009", "012"), ("002", "004"), ("012", "113")]
)
def test_crossing_faces_keep_their_ids(read_london, front, back):
    shifts, frames = range(0, 401, 10), []
    for shift in shifts:
        frame = np.full((360, 640, 3), 204, np.uint8)
        for name, left in ((f"{back}_03", 440 - shift), (f"{front}_08", 40 + shift)):
            frame[40:340, left : left + 160] = read_london(name)[20:, 80:240]
        frames.append(frame)
    results = analyze_frames(frames, fps=25)
    front_ids = {
        min(faces, key=lambda face: abs(face.box[0] + face.box[2] / 2 - 120 - shift)).id
        for shift, faces in zip(shifts, results, strict=True)
    }
    assert len(front_ids) == 1
    assert len(results[-1]) == 2
    assert {face.id for faces in results for face in faces} == {1, 2}


def test_six_faces_keep_their_ids(shared_data):
    stream, positions = Analyzer().stream(), {}
    for frame in list(Video(shared_data / "video" / "six-faces.mp4").frames())[::2]:
        faces = stream.analyze(frame.rgb, frame.time_s)
        assert len(faces) == 6
        for face in faces:
            expected = positions.setdefault(face.id, face.box[:2])
            assert face.box[:2] == pytest.approx(expected, abs=90)
    assert len(positions) == 6


def test_static_scene_runs_few_network_passes(monkeypatch):
    stream, frame, shapes = Analyzer().stream(), create_scene(10), []
    stream.analyze(frame, 0)
    run_network = Network.__call__

    def record_pass(network, image):
        shapes.append(image.shape)
        return run_network(network, image)

    monkeypatch.setattr(Network, "__call__", record_pass)
    assert all(stream.analyze(frame, index / FPS) for index in range(1, FPS))
    assert len(shapes) <= 4
