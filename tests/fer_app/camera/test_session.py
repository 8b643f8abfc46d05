import json

import av
import numpy as np
import pytest

from fer_app.camera.history import HISTORY_DURATION_S, ScoreHistory
from fer_app.camera.mode import CameraMode
from fer_app.camera.processor import FrameProcessor
from fer_app.camera.session import CameraSession
from tests.images import ASTRONAUT, BROWS_UP, create_webcam_frame

FRAME_INTERVAL_S = 0.25
FACE = create_webcam_frame(ASTRONAUT)
EMPTY = np.full_like(FACE, 90)
TWO_FACES = np.hstack([FACE[:, 160:480], FACE[:, 160:480]])


class RecordingMode(CameraMode):
    def __init__(self, *, requires_neutral):
        self.requires_neutral, self.frames, self.commands = requires_neutral, [], []
        self.reset_count = 0

    def process_frame(self, frame):
        self.frames.append(frame)

    def create_message(self):
        return {"frameCount": len(self.frames)}

    def handle_command(self, command):
        self.commands.append(command)

    def reset_person(self):
        self.reset_count += 1


class Camera(CameraSession):
    time_s = 0.0

    def feed_frames(self, image, duration_s=FRAME_INTERVAL_S):
        for _ in range(round(duration_s / FRAME_INTERVAL_S)):
            self.message = json.loads(self.process_image(image, self.time_s))
            self.time_s += FRAME_INTERVAL_S
        return self.get_snapshot()

    def end_track(self):
        self.feed_frames(EMPTY, 4)
        return self.feed_frames(FACE, 0.5)


@pytest.fixture
def camera():
    camera = Camera()
    camera.start_calibration()
    assert camera.feed_frames(FACE, 3).status == "calibrating"
    assert camera.feed_frames(FACE).neutral is not None
    return camera


def test_calibration_sets_origin_of_displacements(camera):
    face = camera.feed_frames(create_webcam_frame(BROWS_UP), 1).primary_face
    assert face.displacements["left_outer_brow_height"] > 0.02
    assert face.movements["smile"] < 0.2 < face.movements["brow raise"]


def test_neutral_does_not_pass_to_next_track(camera):
    snapshot = camera.end_track()
    assert snapshot.status == "track_ended"
    assert (snapshot.primary_face, snapshot.neutral, snapshot.scored_faces) == (None, None, [])
    assert snapshot.candidate_face.displacements is None
    assert [step[0] for step in camera.message["overlay"]["steps"]] == ["lines"]


def test_same_person_restores_neutral(camera):
    neutral = camera.get_snapshot().neutral
    camera.end_track()
    camera.handle_command("same_person")
    camera.handle_command("new_person")  # a late second click
    snapshot = camera.feed_frames(FACE)
    assert snapshot.neutral is neutral
    assert snapshot.primary_face.displacements is not None


def test_same_person_is_ignored_without_face_in_view(camera):
    camera.feed_frames(EMPTY, 4)
    camera.confirm_same_person()
    assert camera.feed_frames(FACE, 0.5).status == "track_ended"


def test_brief_occlusion_keeps_neutral(camera):
    covered = FACE.copy()
    covered[40:440, 170:470] = (205, 160, 135)
    assert camera.feed_frames(covered, 0.75).status == "no_face"
    assert camera.feed_frames(FACE, 0.5).primary_face.displacements is not None


@pytest.mark.parametrize("cause", ["stop", "frame gap"])
def test_interrupted_stream_ends_track(camera, cause):
    if cause == "stop":
        camera.end_stream()
    else:
        camera.time_s += 60
    assert camera.feed_frames(FACE, 0.5).status == "track_ended"


def test_track_without_neutral_is_replaced_silently(camera):
    camera.clear_neutral()
    assert camera.end_track().status == "running"


@pytest.mark.parametrize("requires_neutral", [True, False])
def test_mode_pauses_until_new_person_is_confirmed(requires_neutral):
    camera, mode = Camera(), RecordingMode(requires_neutral=requires_neutral)
    camera.set_mode(mode)
    camera.feed_frames(FACE, 3.5)
    first_neutral = mode.frames[-1].neutral
    assert (mode.frames[0].face is None) == requires_neutral
    assert mode.frames[-1].face is not None
    mode.frames.clear()
    camera.end_track()
    assert all(frame.face is None for frame in mode.frames)
    camera.handle_command("new_person")
    camera.feed_frames(FACE, 3.5)
    assert mode.reset_count == 1
    assert mode.frames[-1].face is not None
    assert (mode.frames[-1].neutral is not first_neutral) == requires_neutral


def test_mode_exchanges_messages_with_browser():
    camera, mode = Camera(), RecordingMode(requires_neutral=False)
    camera.set_mode(mode)
    camera.feed_frames(FACE, 0.5)
    camera.handle_command("skip")
    assert camera.message["mode"] == {"frameCount": 2}
    assert mode.commands == ["skip"]


def test_locking_another_face_discards_neutral():
    camera = Camera()
    camera.start_calibration()
    snapshot = camera.feed_frames(TWO_FACES, 3.5)
    (other_id,) = {face.id for face in snapshot.faces} - {snapshot.primary_face.id}
    assert snapshot.neutral is not None
    camera.handle_command(f"lock {other_id}")
    snapshot = camera.feed_frames(TWO_FACES)
    assert [face.id for face in snapshot.scored_faces] == [other_id]
    assert snapshot.neutral is None
    camera.handle_command("lock ")
    assert len(camera.feed_frames(TWO_FACES).scored_faces) == 2


def test_frame_error_is_reported_and_stream_continues(monkeypatch):
    camera, frame = CameraSession(), av.VideoFrame.from_ndarray(FACE, "rgb24")
    with monkeypatch.context() as patch:
        patch.setattr(FrameProcessor, "analyze_image", lambda *_: 1 / 0)
        assert "ZeroDivisionError" in json.loads(camera.process_frame(frame, 0))["error"]
    assert json.loads(camera.process_frame(frame, 0.1))["status"] == "running"


def test_converted_images_do_not_share_buffers():
    camera = CameraSession()
    camera.process_frame(av.VideoFrame.from_ndarray(FACE, "rgb24").reformat(format="yuv420p"), 0)
    image = camera.get_snapshot().image
    expected = image.copy()
    camera.process_frame(av.VideoFrame.from_ndarray(EMPTY, "rgb24").reformat(format="yuv420p"), 0.1)
    assert np.array_equal(image, expected)


def test_history_holds_recent_samples_of_one_face():
    history = ScoreHistory()
    for time_s in range(100):
        history.add_scores(1, {"smile": 0.5}, time_s)
    assert history.get_samples()[0][0] == 99 - HISTORY_DURATION_S
    history.add_scores(2, {"smile": 0.1}, 100)
    assert history.get_samples() == [(100, {"smile": 0.1})]
