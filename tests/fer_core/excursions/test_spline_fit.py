import cv2
import numpy as np
import pytest

from fer_core.excursions.spline_fit import refine_field

GRID = np.dstack(np.meshgrid(np.arange(80), np.arange(96))).astype(np.float32)
MASK = np.ones(GRID.shape[:2], np.float32)


def warp_image(image, field):
    return cv2.remap(image, GRID + field, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


@pytest.mark.parametrize(("gain", "blur_px"), [(1, 0.1), (0.8, 0.1), (1, 1)])
def test_refine_field_recovers_the_peak_of_a_deformation(gain, blur_px):
    noise = np.random.default_rng(0).normal(0, 200, GRID.shape[:2]).astype(np.float32)
    target = cv2.GaussianBlur(noise, (0, 0), 2)
    falloff = np.exp(-((GRID - GRID[48, 40]) ** 2).sum(axis=2, keepdims=True) / (2 * 14**2))
    expected = falloff * np.float32([3, -4])
    source = gain * cv2.GaussianBlur(warp_image(target, expected), (0, 0), blur_px) + 30
    actual = refine_field(source, lambda field: warp_image(target, field), 0.7 * expected, MASK)
    assert actual[48, 40] == pytest.approx((3, -4), abs=0.15)
    assert np.abs(actual - expected)[8:-8, 8:-8].mean() < 0.1


def test_refine_field_leaves_a_uniform_image_still():
    image = np.full(GRID.shape[:2], 100, np.float32)
    field = refine_field(image, lambda field: warp_image(image, field), np.zeros_like(GRID), MASK)
    assert np.abs(field).max() < 1e-3
