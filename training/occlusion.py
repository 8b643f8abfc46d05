"""Synthetic objects in front of a face, and the glasses and beards that are not occlusions."""

import cv2
import numpy as np
from numpy.random import Generator

from fer_core.common.types import Array
from training.aligned import CANVAS_SIZE, AlignedFace

_SIZE = CANVAS_SIZE, CANVAS_SIZE
_Y, _X = np.mgrid[:CANVAS_SIZE, :CANVAS_SIZE].astype(np.float32)
Layer = tuple[Array, Array]
"""Opacity from 0 to 1 and grey level, each of shape (112, 112)."""


def _sample_noise(rng: Generator, cell_count: int) -> Array:
    cells = rng.standard_normal((cell_count, cell_count), np.float32)
    return cv2.resize(cells, _SIZE, interpolation=cv2.INTER_CUBIC)


def _get_skin_level(face: AlignedFace) -> float:
    return float(np.median(face.canvas[48:64, 36:76]))


def _sample_material(face: AlignedFace, rng: Generator) -> Array:
    """Return a plain, shaded, pleated or patterned surface, often as bright as the skin."""
    level = _get_skin_level(face) * rng.uniform(0.85, 1.15)
    surface = np.full(_SIZE, level if rng.random() < 0.3 else rng.uniform(0, 255), np.float32)
    if rng.random() < 0.6:
        surface *= 1 + rng.uniform(0, 0.15) * _sample_noise(rng, int(rng.integers(2, 7)))
    if rng.random() < 0.3:
        slope, curvature = rng.normal(0, 0.3), rng.normal(0, 0.006)
        phase = (_Y + slope * _X + curvature * (_X - 56) ** 2) / rng.uniform(0.8, 2.5)
        surface += rng.uniform(3, 25) * np.sin(phase)
    if rng.random() < 0.2:
        pattern = _sample_noise(rng, int(rng.integers(14, 50)))
        surface += rng.uniform(5, 60) * (np.sign(pattern) if rng.random() < 0.5 else pattern)
    return surface


def _fill_superellipse(center: Array, radii: Array, exponent: float, angle: float = 0) -> Array:
    x, y = _X - float(center[0]), _Y - float(center[1])
    cosine, sine = float(np.cos(angle)), float(np.sin(angle))
    along, across = (x * cosine + y * sine) / radii[0], (y * cosine - x * sine) / radii[1]
    return np.asarray(np.abs(along) ** exponent + np.abs(across) ** exponent < 1, np.float32)


def _draw_mask(face: AlignedFace, rng: Generator) -> Layer:
    """Draw a face mask or scarf whose top edge lies between the nose bridge and the upper lip."""
    top, half_width = rng.uniform(-32, -8), rng.uniform(24, 48)
    side = [(0, top), (0.5 * half_width, top + rng.uniform(0, 7))]
    side += [(half_width, top + rng.uniform(0, 16)), (half_width * rng.uniform(0.8, 1), 10)]
    side += [(half_width * rng.uniform(0.3, 1), rng.uniform(18, 40))]
    outline = np.array(side + [(-x, y) for x, y in reversed(side)]) + face.anchors[2]
    outline += rng.normal(0, 1, outline.shape) + [rng.normal(0, 3), 0]
    opacity = np.zeros(_SIZE, np.float32)
    cv2.fillPoly(opacity, [outline.astype(np.int32)], [1])
    return opacity, _sample_material(face, rng)


def _draw_object(center: Array, radii: Array, face: AlignedFace, rng: Generator) -> Layer:
    opacity = _fill_superellipse(center, radii, rng.uniform(1.6, 8), rng.normal(0, 0.12))
    return opacity, _sample_material(face, rng)


def _draw_hand(center: Array, face: AlignedFace, rng: Generator) -> Layer:
    """Draw four shaded fingers across `center`."""
    angle, width = rng.uniform(-np.pi, np.pi), rng.uniform(7, 11)
    x, y = _X - float(center[0]), _Y - float(center[1])
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    roundness = np.abs(np.sin(np.pi * across / width))
    fingertips = rng.uniform(16, 34) + 4 * roundness - across**2 / 50
    opacity = (np.abs(across) < 2 * width) & (along < fingertips)
    shading = 1 - rng.uniform(0.1, 0.6) * (1 - roundness) ** 3 * (along > rng.uniform(-40, 0))
    shading *= 1 + 0.07 * _sample_noise(rng, 6) + 0.02 * _sample_noise(rng, 30)
    return opacity.astype(np.float32), _get_skin_level(face) * rng.uniform(0.85, 1.3) * shading


def _draw_glasses(face: AlignedFace, lens_opacity: float, rng: Generator) -> Layer:
    radii, exponent = rng.uniform([12, 7], [17, 13]), rng.uniform(2, 5)
    centers = face.anchors[:2] + [0, rng.uniform(0, 3)]
    outer, inner = (
        np.maximum(*(_fill_superellipse(center, radii + margin, exponent) for center in centers))
        for margin in (rng.uniform(0.8, 3), 0)
    )
    rim = outer - inner
    bridge = _fill_superellipse(centers.mean(axis=0) - [0, 3], np.array([7, 1.3]), 4)
    level = rng.uniform(0, 60) + rng.uniform(0, 15) * _sample_noise(rng, 12)
    return np.maximum(np.maximum(rim, bridge * (1 - inner)), inner * lens_opacity), level


def _draw_beard(face: AlignedFace, rng: Generator) -> Layer:
    mouth = face.anchors[2]
    hair = _fill_superellipse(mouth + [0, 12], rng.uniform([20, 21], [42, 26]), 2.5)
    lips = _fill_superellipse(mouth + [0, 1], rng.uniform([13, 4], [18, 8]), 2)
    opacity = cv2.GaussianBlur(hair, (0, 0), 2.5) * (1 - cv2.GaussianBlur(lips, (0, 0), 1))
    level = rng.uniform(10, 70) if rng.random() < 0.8 else rng.uniform(70, 220)
    return opacity * rng.uniform(0.5, 0.95), level + rng.uniform(4, 14) * _sample_noise(rng, 50)


def _draw_layer(face: AlignedFace, rng: Generator) -> Layer:
    eyes, mouth = face.anchors[:2].mean(axis=0), face.anchors[2]
    jitter, anywhere = rng.normal(0, 2.5, 2), rng.uniform(8, CANVAS_SIZE - 8, 2)
    match rng.choice(9, p=[0.2, 0.13, 0.12, 0.1, 0.12, 0.08, 0.08, 0.12, 0.05]):
        case 0:
            return _draw_mask(face, rng)
        case 1:
            return _draw_object(mouth + jitter, rng.uniform([15, 8], [45, 28]), face, rng)
        case 2:
            return _draw_hand((mouth if rng.random() < 0.7 else eyes) + jitter, face, rng)
        case 3:
            return _draw_glasses(face, rng.uniform(0.92, 1), rng)
        case 4:
            return _draw_object(eyes + jitter / 2, rng.uniform([26, 6], [55, 20]), face, rng)
        case 5:
            return _draw_glasses(face, rng.uniform(0, 0.35), rng)
        case 6:
            return _draw_beard(face, rng)
        case 7:
            return _draw_object(anywhere, rng.uniform(6, 24, 2), face, rng)
    return _draw_object(eyes - [0, 34], rng.uniform([35, 18], [60, 27]), face, rng)  # hat or hair


def add_occluder(face: AlignedFace, rng: Generator) -> tuple[AlignedFace, Array]:
    """Draw one random object on a face.

    Parameters
    ----------
    face : AlignedFace
    rng : Generator

    Returns
    -------
    face : AlignedFace
    targets : ndarray of shape (2,)
        For the eyes and the mouth: 1 if hidden, 0 if visible, NaN if partly hidden.
    """
    opacity, level = _draw_layer(face, rng)
    right_eye, left_eye, mouth = (
        float(cv2.getRectSubPix(opacity, size, anchor.tolist()).mean())
        for anchor, size in zip(face.anchors, [(11, 5), (11, 5), (25, 7)], strict=True)
    )
    min_coverage = np.array([min(right_eye, left_eye), mouth])
    max_coverage = np.array([max(right_eye, left_eye), mouth])
    targets = np.where(min_coverage > 0.8, 1, np.where(max_coverage < 0.45, 0, np.nan))
    blurred = cv2.GaussianBlur(opacity, (0, 0), rng.uniform(0.5, 1.2))
    surface = cv2.GaussianBlur(level.clip(0, 255).astype(np.float32), (0, 0), 0.7)
    return face._replace(canvas=face.canvas + blurred * (surface - face.canvas)), targets
