import json
import re

import cv2
import numpy as np
import pytest

from fer_app.runtime.memory import measure_bytes
from fer_app.views.explain.steps_view import STEPS
from fer_core import Analyzer, read_photo
from fer_core.analysis import exports
from tests.fer_app.app_steps import find_by_label, get_page_text, run_until_idle
from tests.fer_app.views.explain_steps import (
    open_explain,
    parse_csv,
    record_downloads,
    upload_files,
)
from tests.images import ASTRONAUT, encode_as

GROUP = encode_as(np.hstack([ASTRONAUT, ASTRONAUT[:, ::-1]]))


def test_steps_view_renders_every_step():
    app, _ = open_explain(view="How it works")
    for step, text in STEPS.items():
        find_by_label(app.pills, "Step").set_value(step)
        assert text in [element.value for element in run_until_idle(app).markdown]


def test_why_view_shows_contributions_only_for_geometric_model():
    app, _ = open_explain(view="Why")
    assert "not the model's reasoning" in app.info[0].value
    find_by_label(app.selectbox, "Model").select("Geometry only")
    assert "What drove this model" in [header.value for header in run_until_idle(app).subheader]


def test_compare_view_keeps_rest_photo_with_its_face():
    app, _ = open_explain(source="Photos", view="Compare")
    upload_files(app, {"group.jpg": GROUP})
    app.file_uploader[1].set_value(("rest.jpg", encode_as(ASTRONAUT), "image/jpeg"))
    text = get_page_text(run_until_idle(app))
    assert text.index("arrows") < text.index("Another photo of the same person")
    find_by_label(app.selectbox, "Face (2").set_value(2)
    assert "arrows" not in get_page_text(run_until_idle(app))


def test_playground_slider_changes_scores():
    app, _ = open_explain(source="Playground")
    pattern = re.compile(r"happiness</span>.*?width:(\d+)%")
    score_before = int(pattern.search(get_page_text(app))[1])
    find_by_label(app.slider, "Smile").set_value(1.0)
    assert score_before < 30 < int(pattern.search(get_page_text(run_until_idle(app)))[1])


def test_downloads_follow_selected_face(monkeypatch):
    downloads = record_downloads(monkeypatch)
    app, _ = open_explain(source="Photos")
    upload_files(app, {"group.jpg": GROUP})
    first_png = downloads["Picture (PNG)"][1]()
    find_by_label(app.selectbox, "Face (2").set_value(2)
    run_until_idle(app)
    name, create_csv = downloads["Measures (CSV)"]
    assert name == "group-jpg-face-2.csv" and [row["id"] for row in parse_csv(create_csv())] == [
        "2"
    ]
    assert [face["id"] for face in json.loads(downloads["Everything (JSON)"][1]())["faces"]] == [2]
    assert downloads["Picture (PNG)"][1]() != first_png
    find_by_label(app.segmented_control, "Download").set_value(True)
    run_until_idle(app)
    name, create_csv = downloads["Measures (CSV)"]
    assert name == "group-jpg-all-2-faces.csv" and len(parse_csv(create_csv())) == 2


def test_export_explains_rows_without_face(monkeypatch):
    downloads = record_downloads(monkeypatch)
    app, _ = open_explain(source="Photos")
    upload_files(app, {"*x*.jpg": b"text", "wall.jpg": encode_as(np.zeros_like(ASTRONAUT))})
    assert app.error[0].value.startswith(r"\*x\*\.jpg is not a photo")
    rejected, faceless = parse_csv(downloads["All 2 photos (CSV)"][1]())
    assert "not a photo" in rejected["error"]
    assert "no face" in " ".join(faceless.values()).lower()


def test_large_photo_is_reduced_but_exports_full_size_results(monkeypatch):
    downloads = record_downloads(monkeypatch)
    content = encode_as(cv2.resize(ASTRONAUT, (3000, 3000)), "BMP")
    app, state = open_explain(source="Photos")
    upload_files(app, {"large.bmp": content})
    assert measure_bytes(state) < 500_000
    frame = read_photo(content)
    [expected] = exports.create_record("", frame, Analyzer().analyze(frame.rgb))["faces"]
    [exported] = json.loads(downloads["Everything (JSON)"][1]())["faces"]
    assert exported["scores"] == expected["scores"] and exported["measures"] == expected["measures"]
    assert exported["box"] == pytest.approx(expected["box"], abs=0.02)


def test_remove_photo_names_it_and_can_be_undone():
    app, state = open_explain(source="Photos")
    upload_files(app, {"a.jpg": encode_as(ASTRONAUT), "b.jpg": encode_as(ASTRONAUT)})
    find_by_label(app.button, r"Remove a\.jpg").click()
    assert r"Removed a\.jpg\." in [element.value for element in run_until_idle(app).markdown]
    assert [photo.name for photo in state.photos.items] == ["b.jpg"]
    find_by_label(app.button, "Undo").click().run()
    assert [photo.name for photo in state.photos.items] == ["b.jpg", "a.jpg"]
