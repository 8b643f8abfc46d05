from datetime import datetime
from itertools import count

import numpy as np
import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Mount
from starlette.testclient import TestClient

from fer_app.hosting.access import NetworkAccess
from fer_app.hosting.middleware import AccessMiddleware
from fer_app.server.routes import ROUTES
from fer_app.stores.entities import Person, Plan
from fer_app.views.lessons import lesson as lesson_module
from fer_app.views.lessons.lesson import get_lesson_registry
from fer_app.views.lessons.pupil_screen import describe_screen
from fer_app.views.lessons.routes import MAX_FRAME_BYTES, get_pupil_path
from fer_core.analysis.practice import Round
from tests.images import ASTRONAUT, BROWS_UP, create_webcam_frame, encode_as
from tests.records import create_store, simulate_full_disk

REST, RAISED = create_webcam_frame(ASTRONAUT), create_webcam_frame(BROWS_UP)
EMPTY = np.full_like(REST, 128)
TEACHER_TIME = datetime.fromisoformat("2031-03-04T09:30:00+05:30")
REACHED_STREAMLIT = 299


@pytest.fixture
def lesson(setting):
    setting("MAX_CAMERAS", 2)
    store, registry = create_store(), get_lesson_registry()
    plan = Plan(targets=["brow raise", "smile", "happiness"], repeat_count=2, hold_s=0.5)
    people = store.add_people([Person(alias=alias, plan=plan) for alias in ("kestrel", "wren")])
    yield (started := registry.start_lesson(store, "Blue", people, lambda: TEACHER_TIME))
    registry.end_lesson(started)


@pytest.fixture
def client():
    app = Starlette(routes=[*ROUTES, Mount("/", Response(status_code=REACHED_STREAMLIT))])
    with TestClient(AccessMiddleware(app, NetworkAccess()), "https://pi.local") as opened:
        yield opened


@pytest.fixture
def feed_frames():
    times_s = count(0, 0.4)

    def process_frames(grant, image, duration_s):
        for _ in range(round(duration_s / 0.4)):
            grant.process_image(image, next(times_s))

    return process_frames


@pytest.fixture
def grant(lesson, feed_frames):
    """The first pupil's grant, at the start of its first attempt."""
    first = lesson.grants[0]
    first.connect_device()
    for image, duration_s in ((REST, 4), (RAISED, 3.6), (REST, 2.4)):
        feed_frames(first, image, duration_s)
    assert first.round.mode.round.phase == "attempt"
    return first


def test_attempt_is_saved_as_it_ends_for_its_own_pupil_only(lesson, grant, feed_frames):
    feed_frames(grant, RAISED, 1.6)
    assert describe_screen(grant)["isSuccess"]
    [record] = create_store().load_rounds()
    assert (record.person_id, record.time) == (grant.person_id, TEACHER_TIME)
    assert (record.lesson_id, record.results[0].success_count) == (lesson.id, 1)
    grant.measure_sides()
    [record] = create_store().load_rounds()
    assert record.side_method == "flow" and 6 < record.results[0].left < 13


def test_teacher_actions_are_saved_and_do_not_repeat(grant):
    target_key = grant.get_progress().target_key
    for action in (Round.lower_difficulty, *[Round.override_attempt] * 2, *[Round.skip_target] * 2):
        grant.apply_action(action, target_key)
    assert grant.get_progress().target == "smile"
    [attempt] = create_store().load_rounds()[0].results[0].attempts
    assert (attempt.overridden, attempt.difficulty) == (True, 0.5)


def test_track_end_pauses_scoring_until_same_person(grant, feed_frames):
    feed_frames(grant, EMPTY, 3.2)
    feed_frames(grant, RAISED, 2.4)
    assert describe_screen(grant) == {"status": "track_ended", "hasFace": True}
    assert create_store().load_rounds() == []
    grant.confirm_same_person()
    feed_frames(grant, RAISED, 1.6)
    assert grant.get_progress().success_count == 1


def test_failed_save_is_shown_and_retried(lesson, grant):
    with simulate_full_disk():
        grant.apply_action(Round.override_attempt, grant.get_progress().target_key)
    assert "Nothing was changed" in grant.get_progress().save_error
    assert get_lesson_registry().end_lesson(lesson) == 0
    assert len(create_store().load_rounds()) == 1


def test_grant_reaches_no_other_route_and_no_record(lesson, client):
    own, other = lesson.grants
    path = get_pupil_path(own)
    connection = client.post(f"{path}connect").json()["connection"]
    query = {"connection": connection, "person_id": other.person_id, "command": "override_attempt"}
    responses = [
        client.get(path),
        client.get(f"{path}face/brow raise"),
        client.get(f"{path}symbol/smile?part=mouth"),
        client.post(f"{path}frame", params=query, content=encode_as(REST)),
    ]
    assert [response.status_code for response in responses] == [200] * 4
    for secret in ("kestrel", "wren", other.token, own.person_id, NetworkAccess().code):
        assert not any(secret.encode() in response.content for response in responses)
    assert not client.cookies and other.round is None
    for url in ("/", "/records", "/media/a.csv", "/_stcore/stream", f"/join?code={own.token}"):
        assert client.get(url).status_code == 401
    for suffix in ("records", "face/unknown", "..%2F..%2Frecords", "a/b/c", "%0A/a/b"):
        for method in ("GET", "POST", "PUT"):
            assert client.request(method, path + suffix).status_code in (404, 405)


def test_frame_route_rejects_invalid_input_and_superseded_devices(lesson, client):
    path = get_pupil_path(lesson.grants[0])
    first, second = (client.post(f"{path}connect").json() for _ in range(2))

    def post_frame(query, content):
        return client.post(f"{path}frame", params=query, content=content).status_code

    assert post_frame(first, encode_as(REST)) == 409
    assert post_frame(second, bytes(MAX_FRAME_BYTES + 1)) == 413
    for content in (b"", encode_as(REST)[:900], encode_as(np.zeros((9, 2000, 3), np.uint8))):
        assert post_frame(second, content) == 400
    assert post_frame(second, encode_as(np.zeros((1, 1, 3), np.uint8))) == 200


def test_grant_is_revoked_after_the_lesson(lesson, client):
    path = get_pupil_path(lesson.grants[0])
    query = client.post(f"{path}connect").json()
    get_lesson_registry().end_lesson(lesson)
    responses = [
        client.get(path),
        client.get(f"{path}face/smile"),
        client.post(f"{path}connect"),
        client.post(f"{path}frame", params=query, content=encode_as(REST)),
    ]
    assert [response.status_code for response in responses] == [410] * 4


def test_lesson_ends_after_its_timeout(lesson, monkeypatch):
    registry = get_lesson_registry()
    registry.end_lesson(lesson)
    monkeypatch.setattr(lesson_module, "LESSON_TIMEOUT_S", 0.2)
    registry.open_lesson(lesson)
    registry._lessons[lesson.id][1].join(10)
    assert registry.find_grant(lesson.grants[0].token) is None


def test_movements_wording_restricts_plan_and_images(lesson, client, setting):
    grant = lesson.grants[0]
    plan = Plan(targets=["anger", "smile"], prompt_level="situation")
    create_store().update_people([grant.person_id], plan=plan)
    setting("WORDING", "movements")
    grant.connect_device()
    assert (grant.round.plan.targets, grant.round.plan.prompt_level) == (("smile",), "name")
    assert client.get(f"{get_pupil_path(grant)}face/anger").status_code == 404
