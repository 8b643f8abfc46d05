from types import SimpleNamespace

import numpy as np
import pytest

from fer_core import Analyzer
from tests.images import ASTRONAUT
from training.photo_degradation import relight_photo

RIGHT_CHEEK, LEFT_CHEEK, PHILTRUM = 50, 280, 164


def measure_brightness(face, azimuth, elevation):
    """Return the brightness at each landmark of a white face under a lamp at these angles."""
    draws = iter([[azimuth, elevation], 0.01])
    rng = SimpleNamespace(uniform=lambda *_: next(draws))
    image = relight_photo(np.full_like(ASTRONAUT, 255), face.landmarks, rng)
    x, y = face.landmarks[:, :2].astype(int).T
    return image[y, x, 0] / 255


@pytest.mark.parametrize(
    ("azimuth", "near", "far"), [(-70, RIGHT_CHEEK, LEFT_CHEEK), (70, LEFT_CHEEK, RIGHT_CHEEK)]
)
def test_lamp_lights_the_near_cheek(face, azimuth, near, far):
    brightness = measure_brightness(face, azimuth, 0)
    assert brightness[near] > 2 * brightness[far]


def test_nose_casts_a_shadow_only_under_a_high_lamp(face):
    assert measure_brightness(face, 0, 55)[PHILTRUM] < 0.3
    assert measure_brightness(face, 0, 0)[PHILTRUM] > 0.8


@pytest.mark.parametrize("seed", range(8))
def test_analyzer_recognizes_a_smile_under_any_lamp(face, seed):
    image = relight_photo(ASTRONAUT, face.landmarks, np.random.default_rng(seed))
    [relit] = Analyzer().analyze(image)
    assert relit.label.startswith("looks happy")
