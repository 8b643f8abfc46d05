import cv2
import numpy as np
import pytest

from benchmarks.one_sided import LANDMARK_IDS, recompress_image
from fer_core import MienError, compare_photos
from fer_core.assessment.protocol import TASKS
from tests.assessments import REST, load_gallery_images, locate_landmarks, move_landmarks
from tests.images import encode_as


@pytest.fixture(scope="module")
def landmarks():
    return locate_landmarks()


@pytest.fixture(scope="module")
def peak(landmarks):
    return move_landmarks(landmarks, {61: (-6, -8)})


@pytest.mark.parametrize(
    ("site", "side", "vector"),
    [
        ("brow", "left", (0, -8)),
        ("upper_lid", "right", (0, 4)),
        ("upper_lip", "left", (2, -6)),
        ("mouth_corner", "right", (-9, -12)),
    ],
)
def test_compare_photos_measures_one_side(landmarks, site, side, vector):
    peak = move_landmarks(landmarks, {LANDMARK_IDS[site][side]: vector})
    sides = compare_photos(REST, recompress_image(peak, 70)).excursions[site]
    moving, [still] = sides.pop(side), sides.values()
    assert moving.pixels == pytest.approx(np.hypot(*vector), rel=0.15)
    assert np.sign(moving.upward) == -np.sign(vector[1])
    assert still.pixels < 0.1 * np.hypot(*vector)


@pytest.mark.parametrize(("scale", "roll", "gain"), [(0.7, 3, 1), (3, -20, 1), (1, 90, 0.5)])
def test_compare_photos_ignores_size_roll_and_exposure(peak, scale, roll, gain):
    matrix = cv2.getRotationMatrix2D((240, 240), roll, 1) * scale
    moved = cv2.warpAffine(peak, matrix, (round(480 * scale),) * 2, flags=cv2.INTER_CUBIC)
    sides = compare_photos(REST, cv2.convertScaleAbs(moved, alpha=gain)).excursions["mouth_corner"]
    assert sides["right"].pixels == pytest.approx(10, rel=0.1)
    assert sides["left"].pixels < 0.7


def test_compare_photos_reports_pixels_of_the_original_file(peak):
    rest = encode_as(cv2.resize(REST, None, fx=10, fy=10, interpolation=cv2.INTER_CUBIC))
    large, small = (compare_photos(r, peak).excursions["mouth_corner"] for r in (rest, REST))
    assert large["right"].pixels == pytest.approx(100, rel=0.1)
    assert large["right"].millimetres == pytest.approx(small["right"].millimetres, rel=0.08)


def test_compare_photos_swaps_sides_of_a_mirrored_pair(peak):
    noisy = recompress_image(peak, 50)
    direct = compare_photos(REST, noisy).excursions
    mirrored = compare_photos(REST[:, ::-1], noisy[:, ::-1]).excursions
    for site, sides in direct.items():
        for side, other_side in (("left", "right"), ("right", "left")):
            actual, expected = mirrored[site][other_side], sides[side]
            assert actual.millimetres == pytest.approx(expected.millimetres, rel=0.01)
            assert actual.outward == pytest.approx(expected.outward, abs=1e-5)


def test_compare_photos_measures_no_movement_in_a_copy():
    excursions = compare_photos(REST, recompress_image(REST, 60)).excursions
    assert max(e.millimetres for sides in excursions.values() for e in sides.values()) < 0.3


def test_covered_point_is_not_measurable_until_corrected(landmarks):
    covered = cv2.circle(REST.copy(), landmarks[291].astype(int).tolist(), 20, (200, 160, 140), -1)
    comparison = compare_photos(REST, covered)
    exported = comparison.to_dict()["excursions"]["mouth_corner"]
    assert exported["left"]["pixels"] is None and "covered" in exported["left"]["reason"]
    assert exported["right"]["pixels"] < 0.5
    still = comparison.head_motion.map_to_peak(comparison.points["mouth_corner", "left"].start)
    corrected = comparison.move_point("mouth_corner", "left", tuple(still + (3, 4)), at_rest=False)
    excursion = corrected.excursions["mouth_corner"]["left"]
    assert excursion.method == "corrected"
    assert excursion.pixels == pytest.approx(5 * comparison.source_scale, rel=0.05)


def test_scale_is_plausible_if_the_eyes_are_closed_at_rest():
    images = load_gallery_images()
    actual, expected = (
        compare_photos(images[rest], images[peak]).excursions["brow"]["left"]
        for rest, peak in (("eye closure", "brow raise"), ("rest", "brow raise"))
    )
    assert actual.millimetres / actual.pixels == pytest.approx(
        expected.millimetres / expected.pixels, rel=0.05
    )


def test_covered_eye_has_no_lash_line(landmarks):
    covered = cv2.circle(REST.copy(), landmarks[386].astype(int).tolist(), 16, (200, 160, 140), -1)
    lids = compare_photos(REST, covered).excursions["upper_lid"]
    assert lids["left"].pixels is None and "covered" in lids["left"].reason
    assert lids["right"].pixels < 0.5


def test_compare_photos_measures_every_movement_of_the_protocol():
    images = load_gallery_images()
    for name, task in TASKS.items():
        left, right = compare_photos(images["rest"], images[name]).excursions[task.site].values()
        assert left.millimetres == pytest.approx(right.millimetres, rel=0.15), name
        assert left.millimetres > 3, name


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.zeros_like(REST), "No face was found in the peak photo"),
        (np.hstack([REST, REST]), "2 faces"),
        (cv2.resize(REST, None, fx=0.3, fy=0.3, interpolation=cv2.INTER_AREA), "too small"),
        (REST[:, ::-1], "mirrored"),
    ],
)
def test_compare_photos_error_states_the_reason(image, message):
    with pytest.raises(MienError, match=message):
        compare_photos(REST, image)


def test_compare_photos_on_real_pairs(shared_data):
    def compare_london_pair(rest, peak):
        return compare_photos(*(shared_data / f"london/images/{n}.jpg" for n in (rest, peak)))

    for excursion in compare_london_pair("002_03", "002_08").excursions["mouth_corner"].values():
        assert 5 < excursion.millimetres < 15
    with pytest.raises(MienError, match="turned"):
        compare_london_pair("002_03", "002_09")
    with pytest.raises(MienError, match="one person"):
        compare_london_pair("002_03", "004_08")


def test_compare_photos_removes_the_perspective_of_a_closer_camera(shared_data):
    comparison = compare_photos(*(shared_data / f"photos/{name}.jpg" for name in ("15cm", "60cm")))
    assert max(e.millimetres for row in comparison.excursions.values() for e in row.values()) < 1.7
