"""An image for each step of the three papers' pipelines, drawn on one face."""

from collections.abc import Mapping

import cv2
import numpy as np

from fer_core.analysis.face import Face
from fer_core.common.types import Array
from fer_core.drawing import steps
from fer_core.drawing.layers import build_ellipse_strokes
from fer_core.drawing.palette import (
    DARK_COLOR,
    GAUGE_COLOR,
    LAYER_COLORS,
    SELECTION_COLOR,
    get_class_color,
    parse_hex_color,
)
from fer_core.features.crop import get_crop_region
from fer_core.features.geometry import normalize_points
from fer_core.features.points import POINT_SETS, get_landmark_indices

SIDE_PX = 360
_CROP_MARGIN_FACTOR = 1.4
_FRACTIONAL_BITS = 4
_DISPLACEMENT_GAIN = 1.5
_HAAR_FEATURE_TOP_FRACTION = 7 / 24


def _create_background() -> Array:
    return np.full((SIDE_PX, SIDE_PX, 3), parse_hex_color(DARK_COLOR), np.uint8)


def _draw_lines(image: Array, lines: Array, color: str, thickness: int = 2) -> Array:
    polylines = list((lines * 2**_FRACTIONAL_BITS).astype(np.int32))
    arguments = (parse_hex_color(color), thickness, cv2.LINE_AA, _FRACTIONAL_BITS)
    return cv2.polylines(image.copy(), polylines, False, *arguments)


def _draw_points(image: Array, points: Array, color: str = LAYER_COLORS["points"]) -> Array:
    return _draw_lines(image, np.stack([points, points], axis=1), color, thickness=6)


def _draw_distances(image: Array, points: Array) -> Array:
    lines = points[np.column_stack(np.triu_indices(len(points), 1))]
    opaque = _draw_lines(image, lines, LAYER_COLORS["distances"], thickness=1)
    return cv2.addWeighted(opaque, 0.45, image, 0.55, 0)


def draw_score_bars(scores: Mapping[str, float]) -> Array:
    """Draw unlabeled bars in the class colors.

    Parameters
    ----------
    scores : mapping of str to float
        From 0 to 1, by class.

    Returns
    -------
    ndarray of shape (SIDE_PX, SIDE_PX, 3), dtype uint8
        An RGB image.
    """
    image, step, margin = _create_background(), SIDE_PX // (len(scores) + 1), SIDE_PX // 8
    for index, (name, score) in enumerate(scores.items(), start=1):
        for fraction, color in ((1, GAUGE_COLOR), (score, get_class_color(name, list(scores)))):
            ends = [margin, margin + fraction * (SIDE_PX - 2 * margin)]
            line = np.array([[(x, index * step) for x in ends]], float)
            image = _draw_lines(image, line, color, step // 2)
    return image


def draw_step_images(image: Array, face: Face, neutral_shape: Array) -> dict[str, Array]:
    """Draw every step that precedes a classifier.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
        An RGB photo.
    face : Face
        A face in `image`.
    neutral_shape : ndarray of shape (landmark_count, 3)
        The same person at rest, in eye distances.

    Returns
    -------
    dict of str to ndarray
        RGB or grayscale images, by step key.
    """
    pose, shape = face.observation.pose, face.observation.shape
    region = get_crop_region(pose)
    region = region._replace(side=region.side * _CROP_MARGIN_FACTOR)
    patch = region.extract_patch(image, SIDE_PX, interpolation=cv2.INTER_CUBIC)
    dimmed, gray = cv2.convertScaleAbs(patch, alpha=0.6), steps.extract_gray_face(image, face)

    def map_points(points: Array) -> Array:
        flat = region.map_to_patch(pose.to_image(points.reshape(-1, 3)), SIDE_PX)
        return flat.reshape(*points.shape[:-1], 2)

    rows = {name: get_landmark_indices(*ids) for name, ids in POINT_SETS.items()}
    normalized = (normalize_points(shape[rows["39"], :2]) / 4.4 + 0.5) * SIDE_PX
    spokes = np.stack([np.full_like(normalized, SIDE_PX / 2), normalized], axis=1)
    starts, ends = map_points(neutral_shape[rows["26"]]), map_points(shape[rows["26"]])
    arrows = np.stack([starts, starts + (ends - starts) * _DISPLACEMENT_GAIN], axis=1)
    table_points = map_points(shape[rows["Table 1"]])
    haar_feature = steps.draw_haar_feature(gray, round(len(gray) * _HAAR_FEATURE_TOP_FRACTION))
    face_boxes, part_boxes, _ = steps.draw_haar_detections(image, gray)
    arcs = map_points(build_ellipse_strokes(shape)[0].lines)
    return {
        "photo": image,
        "face boxes": face_boxes,
        "part boxes": part_boxes,
        "integral": haar_feature.integral,
        "haar feature": haar_feature.face,
        "edges": steps.draw_edges(gray),
        "equalized": steps.equalize_histogram(gray),
        "lbp": steps.draw_lbp_regions(face.observation.crop),
        "39 points": _draw_points(dimmed, map_points(shape[rows["39"]])),
        "26 points": _draw_points(dimmed, ends),
        "normalized": _draw_points(
            _draw_lines(_create_background(), spokes, LAYER_COLORS["centre of gravity"], 1),
            normalized,
        ),
        "distances": _draw_points(_draw_distances(dimmed, ends), ends),
        "table distances": _draw_points(_draw_distances(dimmed, table_points), table_points),
        "ellipses": _draw_lines(dimmed, arcs, LAYER_COLORS["ellipses"]),
        "displacements": _draw_lines(_draw_points(dimmed, starts), arrows, SELECTION_COLOR, 3),
    }
