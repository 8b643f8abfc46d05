from datetime import UTC, date, datetime

import pytest

from fer_app.camera.mode import AnalyzedFrame
from fer_app.stores.records import RecordStore
from fer_app.views.assess.guided_mode import GuidedProtocol
from fer_app.views.assess.state import Review
from fer_core import MienError
from fer_core.assessment.protocol import TASKS
from fer_core.assessment.recording import create_analyzer
from fer_core.common.types import ignore_progress
from tests.assessments import REST, load_gallery_images
from tests.fer_app.app_steps import find_by_label, get_page_text, open_app_page, run_until_idle
from tests.images import encode_as


@pytest.fixture(scope="module")
def examination():
    """Follow the prompts at 3 frames a second, leave the frame once, and skip the snarl."""
    images = load_gallery_images()
    faces = {name: create_analyzer().analyze(image)[0] for name, image in images.items()}
    protocol, time_s = GuidedProtocol(), 0
    protocol.handle_command("begin")
    while not protocol.is_finished:
        message, time_s = protocol.create_message(), time_s + 1 / 3
        name = message["task"] if message["phase"] == "move" else "rest"
        face = None if 5 < time_s < 15 else faces[name]
        protocol.process_frame(AnalyzedFrame(images[name], time_s, [], face, None))
        if message["task"] == "snarl":
            protocol.handle_command("skip")
    return protocol.create_examination(ignore_progress)


def test_guided_protocol_records_three_repeats_of_each_movement(examination):
    visit = examination.create_visit()
    assert list(visit.excursions) == [task for task in TASKS if task != "snarl"]
    assert list(visit.eye_openings) == ["smile", "pucker"]
    for measure in visit.excursions.values():
        values = measure.compute_statistics("left").values
        assert len(values) == 3 and min(values) > 4
        assert measure.ratio.fraction > 0.9


def test_review_saves_one_record_of_numbers(examination):
    store, review, now = RecordStore(lambda: None), Review(examination), datetime.now(UTC)
    with pytest.raises(MienError, match="alias"):
        review.save_visit(store, now)
    review.alias, review.visit_date = "Ada", date(2026, 3, 1)
    review.save_visit(store, now)
    assert review.is_saved
    review.move_point("mouth_corner", "left", (240, 240), at_rest=False)
    assert not review.is_saved
    review.save_visit(store, now)
    [assessment] = store.load_assessments()
    assert assessment.time.date() == date(2026, 3, 1)
    assert assessment.document["excursions"]["smile"]["left"][0]["method"] == "corrected"
    assert len(assessment.model_dump_json()) < 8000  # too small to contain an image


def test_review_is_unsaved_after_a_change_of_alias_or_date_and_after_deletion(examination):
    store, review = RecordStore(lambda: None), Review(examination, alias="Ada")
    review.save_visit(store, datetime.now(UTC))
    for name, value in (("alias", "Grace"), ("visit_date", date(2026, 3, 1))):
        setattr(review, name, value)
        assert not review.is_saved
        review.save_visit(store, datetime.now(UTC))
        review.reload_saved_visit(store)
        assert review.is_saved
    store.delete_entries(review.saved.person_id, [review.id])
    review.reload_saved_visit(store)
    assert review.saved is None


def test_page_reviews_photos_and_marks_a_repeat_that_cannot_be_compared():
    images = load_gallery_images()
    images = {"rest": images["rest"], "smile 1": images["smile"], "smile 2": REST}
    app = open_app_page("assess")
    files = [(f"{name}.jpg", encode_as(image), "image/jpeg") for name, image in images.items()]
    app.file_uploader[0].set_value(files)
    text = get_page_text(run_until_idle(app))
    assert "Repeat 2, check it" in text and "1 of 2" in text
    find_by_label(app.selectbox, "Peak").set_value(0)
    assert "Rest and peak are the same picture" in get_page_text(run_until_idle(app))
