from datetime import UTC, datetime

import numpy as np
import pytest

from fer_core import MienError, Video
from fer_core.assessment.protocol import TASKS
from fer_core.assessment.sources import examine_example, examine_photos, examine_video
from fer_core.assessment.trend import DatedVisit, build_trends
from fer_core.assessment.visit import Conditions, Measure, Value, Visit
from tests.assessments import load_gallery_images, locate_landmarks, move_landmarks
from tests.images import encode_as, write_video


@pytest.fixture(scope="module")
def images():
    return load_gallery_images()


def create_files(**images):
    return [(f"{name}.png", encode_as(image, "PNG")) for name, image in images.items()]


def get_means(measure):
    return [measure.compute_statistics(side).mean for side in ("left", "right")]


def test_examine_video_finds_each_movement_and_ignores_a_blink(images, tmp_path):
    order = ["pucker", "smile", "eye closure", "snarl", "brow raise"]
    names = ["rest"] * 10 + ["eye closure"] * 2 + ["rest"] * 6
    for name in order:
        names += [name] * 10 + ["rest"] * 6
    path = write_video(tmp_path / "visit.mp4", [images[name] for name in names])
    examination = examine_video(Video(path))
    assert [repeat.task for repeat in examination.repeats] == order
    for repeat in examination.repeats:
        frames = examination.frames[repeat.rest_index], examination.frames[repeat.peak_index]
        assert [names[round(10 * frame.time_s)] for frame in frames] == ["rest", repeat.task]


def test_example_has_a_weaker_right_side():
    visit = examine_example().create_visit()
    assert list(visit.excursions) == list(TASKS)
    assert visit.excursions["smile"].ratio == ("right", pytest.approx(0.45, abs=0.08))
    for closure_mm in get_means(visit.excursions["eye closure"]):
        assert closure_mm == pytest.approx(get_means(visit.rest["eye opening"])[0], abs=2)


def test_examine_photos_extends_a_review_and_reports_unusable_files(images):
    first = examine_photos(create_files(a=images["smile"], b=images["rest"]))
    first.repeats[0].is_rejected = True
    files = create_files(c=images["pucker"], copy=images["smile"], d=np.zeros((99, 99, 3), "uint8"))
    second = examine_photos(files, first)
    assert [(r.task, r.is_rejected) for r in second.repeats] == [("smile", True), ("pucker", False)]
    assert list(second.create_visit().excursions) == ["pucker"]
    assert "No face was found in d.png" in second.notices[0]
    with pytest.raises(MienError, match="not a photo"):
        examine_photos([("a.jpg", b"text")])


def test_side_with_opposite_displacement_has_no_ratio(images):
    rest = images["rest"]
    peak = move_landmarks(locate_landmarks(rest), {291: (10, -7), 61: (6, 0)}, rest)
    examination = examine_photos(create_files(rest=rest, smile=peak))
    measure = examination.create_visit().excursions["smile"]
    assert measure.right[0].is_reversed and not measure.left[0].is_reversed
    assert measure.ratio is None
    examination.is_mirrored = True
    assert examination.create_visit().excursions["smile"].left == measure.right


def test_resting_face_shows_a_drooping_mouth_corner(images):
    rest = images["rest"]
    drooping = move_landmarks(locate_landmarks(rest), {61: (0, 10)}, rest, sigma_px=24)
    measure = examine_photos(create_files(rest=drooping)).create_visit().rest
    [left], [right] = dict(measure["mouth corner below the eyes"]).values()
    assert right.pixels - left.pixels == pytest.approx(10, rel=0.15)


def create_dated_visit(day, left_values, **conditions):
    defaults = {"yaw": 0, "pitch": 0, "face_size": 0.2, "brightness": 120, "balance": 1}
    smile = Measure(left=[Value(millimetres=mm) for mm in left_values], right=[Value()])
    visit = Visit(
        source="video",
        conditions=Conditions(**defaults | conditions),
        rest={},
        excursions={"smile": smile},
        eye_openings={},
    )
    return DatedVisit(datetime(2026, 1, day, tzinfo=UTC), visit)


@pytest.mark.parametrize(
    ("conditions", "differences"),
    [
        ({"yaw": 5, "brightness": 100}, []),
        ({"pitch": -12}, ["pose"]),
        ({"face_size": 0.1, "balance": 1.5}, ["distance", "light"]),
    ],
)
def test_trend_reports_change_only_under_comparable_conditions(conditions, differences):
    visits = [create_dated_visit(1, [3, 4, None]), create_dated_visit(9, [5, 6, 7], **conditions)]
    [trend] = build_trends(visits)
    entry = trend.entries[1]
    assert entry.differences == differences
    assert entry.changes == {"left": None if differences else 2.5, "right": None}
    assert entry.sides["left"].spread == 1
