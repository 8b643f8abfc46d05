import re

import pytest

from fer_app.runtime.memory import Budget
from fer_app.runtime.registry import get_registry
from fer_core.media.videos import Video
from tests.fer_app.app_steps import find_by_label, get_page_text, run_until_idle
from tests.fer_app.views.explain_steps import (
    open_explain,
    parse_csv,
    record_downloads,
    upload_files,
)
from tests.images import ASTRONAUT, BROWS_UP, FROWN, write_video


@pytest.fixture(scope="module")
def mp4(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "a.mp4"
    return write_video(path, [ASTRONAUT] * 4 + [FROWN] * 3 + [BROWS_UP] * 3).read_bytes()


@pytest.fixture
def downloads(monkeypatch):
    return record_downloads(monkeypatch)


@pytest.fixture
def editor_app(mp4, downloads):
    app, state = open_explain(source="Video")
    return upload_files(app, {"a.mp4": mp4}), state.videos.selected


def test_peak_opens_frame_with_same_score(editor_app):
    app, video = editor_app
    keys = [button.key for button in app.button if str(button.key).startswith("peak Expressions")]
    assert keys
    for key in keys:
        name, percent = app.button(key=key).label.replace("\\", "").split()
        app.button(key=key).click().run()
        assert f"{video.read_photo().faces[0].scores[name]:.0%}" == percent
        assert re.search(rf"{name}</span>.*?width:(\d+%)", get_page_text(app))[1] == percent


def test_annotated_video_follows_layers_and_trim(editor_app, downloads):
    app, video = editor_app

    def create_annotated_video():
        find_by_label(run_until_idle(app).button, "Make an annotated video").click()
        run_until_idle(app)
        return [frame.rgb for frame in Video(downloads["Annotated video (MP4)"][1]()).frames()]

    with_ellipses = create_annotated_video()
    find_by_label(app.pills, "Layers").set_value(["mesh"])
    video.apply_action("end", 0.4)
    with_mesh = create_annotated_video()
    assert (len(with_ellipses), len(with_mesh)) == (10, 5)
    assert (abs(with_mesh[0].astype(int) - with_ellipses[0]) > 40).sum() > 1000


def test_neutral_frame_is_marked_changed_and_removed(editor_app, downloads):
    app, video = editor_app
    original_csv = downloads["All frames (CSV)"][1]()
    assert "Looks happy" in get_page_text(app)
    video.apply_action("neutral", 0.1)
    text = get_page_text(run_until_idle(app))
    assert "Looks neutral" in text and "neutral frame at 0.10 s" in text
    video.apply_action("neutral", 0.5)
    assert "neutral frame at 0.50 s" in get_page_text(run_until_idle(app))
    rows = parse_csv(downloads["All frames (CSV)"][1]())
    assert float(rows[5]["change_mouth_width"]) == 0 != float(rows[0]["change_mouth_width"])
    find_by_label(app.button, "Remove the neutral frame").click()
    run_until_idle(app)
    assert downloads["All frames (CSV)"][1]() == original_csv
    find_by_label(app.button, "Undo").click()
    assert "neutral frame at 0.50 s" in get_page_text(run_until_idle(app))


def test_compare_view_defaults_to_neutral_frame(mp4):
    app, state = open_explain(source="Video", view="Compare")
    assert "At rest" not in get_page_text(upload_files(app, {"a.mp4": mp4}))
    state.videos.selected.apply_action("neutral", 0.1)
    assert "At rest: the neutral frame at 0" in get_page_text(run_until_idle(app))
    find_by_label(app.button, "Remove the neutral frame").click()
    assert "At rest" not in get_page_text(run_until_idle(app))


def test_trim_and_events_persist_across_model_and_detector_change(editor_app, downloads):
    app, video = editor_app
    for action, time_s in (("event", 0.5), ("event", 0.5), ("start", 0.2), ("end", 0.6)):
        video.apply_action(action, time_s, "=frown")
    find_by_label(app.selectbox, "Model").select("Geometry only")
    find_by_label(app.selectbox, "Face detector").set_value("haar")
    run_until_idle(app)
    assert video.analysis.key.detector == "haar"
    rows = parse_csv(downloads["0.20 to 0.60 s (CSV)"][1]())
    assert [row["time_s"] for row in rows] == ["0.2", "0.3", "0.4", "0.5", "0.6"]
    assert parse_csv(downloads["Events (CSV)"][1]()) == [{"event": "'=frown"} | rows[3]]


def test_invalid_or_oversized_video_keeps_existing_one(editor_app, mp4, monkeypatch):
    app, _ = editor_app
    assert "is not an MP4" in upload_files(app, {"b.mp4": b"text"}).error[0].value
    used_bytes = app.session_state["workspace"].measure_size()
    monkeypatch.setattr(get_registry(), "budget", Budget(used_bytes + len(mp4) * 2, 10**9))
    assert "Your work is kept" in upload_files(app, {"c.mp4": mp4}).error[0].value
    assert find_by_label(app.selectbox, "Video").options == ["1. a.mp4"]


def test_movements_wording_names_no_expression(setting, mp4, downloads):
    setting("WORDING", "movements")
    app, state = open_explain(source="Video")
    text = get_page_text(upload_files(app, {"a.mp4": mp4})).lower()
    assert state.videos.selected.plot_titles[0] == "Movements"
    assert "happ" not in text and b"happ" not in downloads["All frames (CSV)"][1]()
