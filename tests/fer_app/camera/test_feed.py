import json
import threading
from fractions import Fraction

import av
import numpy as np
import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from fer_app.camera import clip
from fer_app.camera.capacity import CameraSlot
from fer_app.camera.feed import ROUTES, CameraFeed
from fer_core.media import gallery
from tests.images import ASTRONAUT, create_webcam_frame, write_video

FACE = create_webcam_frame(ASTRONAUT)


@pytest.fixture
def client():
    with TestClient(Starlette(routes=ROUTES)) as opened:
        yield opened


@pytest.fixture
def feed():
    return CameraFeed()


def submit_frame(client, feed, time_s):
    frame = av.VideoFrame.from_ndarray(FACE, "rgb24")
    frame.pts, frame.time_base = round(time_s * 1000), Fraction(1, 1000)
    client.portal.call(feed.submit_frame, frame)


def receive_result(socket):
    while "frameRate" in (message := socket.receive_json()):
        pass
    return message


def test_unknown_or_closed_path_is_refused(client, feed):
    feed.close_connection()
    for path in ("/overlay/unknown", feed.path):
        with pytest.raises(WebSocketDisconnect), client.websocket_connect(path):
            pass


def test_frames_are_analyzed_only_while_socket_is_open(client, feed, monkeypatch):
    has_ended, end_stream = threading.Event(), feed.session.end_stream
    monkeypatch.setattr(feed.session, "end_stream", lambda: (end_stream(), has_ended.set()))
    with client.websocket_connect(feed.path) as socket:
        submit_frame(client, feed, 0)
        assert receive_result(socket)["status"] == "running"
        assert feed.session.slot.active
        socket.close(1008)
        assert has_ended.wait(30)
    submit_frame(client, feed, 1)
    assert not feed.session.slot.active
    assert feed.session.get_snapshot().image is None


def test_busy_worker_receives_only_newest_frame(client, feed, monkeypatch):
    has_started, may_finish = threading.Event(), threading.Event()

    def process_frame(frame, time_s):
        has_started.set()
        may_finish.wait(30)
        return json.dumps({"time": time_s})

    monkeypatch.setattr(feed.session, "process_frame", process_frame)
    with client.websocket_connect(feed.path) as socket:
        submit_frame(client, feed, 0)
        assert has_started.wait(30)
        for time_s in (0.1, 0.2, 0.3, 0.31):  # the last one exceeds the frame rate
            submit_frame(client, feed, time_s)
        may_finish.set()
        assert [receive_result(socket)["time"] for _ in range(2)] == [0, 0.3]


def test_camera_over_limit_receives_waiting_status(client, feed, monkeypatch):
    monkeypatch.setattr(CameraSlot, "acquire_lease", lambda _: False)
    with client.websocket_connect(feed.path) as socket:
        submit_frame(client, feed, 0)
        assert receive_result(socket) == {"status": "waiting"}


def test_clip_follows_player_position_without_slot(client, feed, monkeypatch, tmp_path):
    path = tmp_path / "clip.mp4"
    write_video(path, [FACE, np.full_like(FACE, 90)], times_ms=[0, 1000])
    monkeypatch.setattr(gallery, "CLIP_PATH", path)
    assert client.get(clip.CLIP_URL, headers={"Range": "bytes=0-1"}).status_code == 206
    with client.websocket_connect(feed.path + "?clip") as socket:
        socket.send_text("seek soon")
        for position_s, expected_mean in ((0.5, FACE.mean()), (99, 90), (0, FACE.mean())):
            socket.send_text(f"seek {position_s}")
            receive_result(socket)
            assert feed.session.get_snapshot().image.mean() == pytest.approx(expected_mean, abs=3)
        assert not feed.session.slot.active
