"""The default model on acted, covered and turned faces. London's people are the held-out half."""

from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from benchmarks.options import print_row
from fer_core import CLASSES, Analyzer, Face, Neutral, Video
from fer_core.common.types import Array
from training import sources
from training.aligned import load_aligned_set
from training.composites import find_class_rows, generate_composites

ACTORS = (("happiness", "fear", "anger"), ("neutral", "disgust", "surprise"))
"""The labels of six-faces.mp4, by row and column."""
COVERS = {
    "surgical mask": [6, 116, 93, 58, 172, 149, 152, 378, 397, 288, 323, 345],
    "low mask": [2, 205, 132, 172, 150, 148, 377, 379, 397, 361, 425],
    "cup mask": [197, 50, 214, 149, 152, 378, 434, 280],
    "strip on the mouth": [164, 216, 214, 200, 434, 436],
    "blindfold": [21, 105, 9, 334, 251, 454, 347, 197, 118, 234],
}
"""Outlines as landmark IDs. The training data has none of these shapes."""
COVER_COLORS = ((156, 199, 228), (245, 245, 245), (20, 20, 25), (205, 160, 135), (170, 30, 60))
_FALSE_MOVEMENT = 0.3
type Faces = dict[sources.LondonPhoto, Face]


def draw_cover(image: Array, landmarks: Array, name: str, color: tuple[int, ...]) -> Array:
    """Draw a plain object on a face.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
    landmarks : ndarray of shape (468, 3)
        The face's mesh in pixels.
    name : str
        A key of `COVERS`.
    color : tuple of int
        RGB.

    Returns
    -------
    ndarray of shape (height, width, 3), dtype uint8
        A copy.
    """
    outline = cv2.convexHull(landmarks[COVERS[name], :2].astype(np.int32))
    return cv2.fillConvexPoly(image.copy(), outline, color)


def _print_fraction(name: str, values: list[bool]) -> None:
    print_row(name, f"{sum(values)} of {len(values)}", f"{np.mean(values):.1%}")


def _report_composites(analyzer: Analyzer) -> None:
    results: dict[str, list[bool]] = {label: [] for label in CLASSES}
    faces, rng = load_aligned_set("validation"), np.random.default_rng(1)
    for face, index in generate_composites(faces, find_class_rows(faces), 100, rng):
        for found in analyzer.analyze(np.pad(np.uint8(face.canvas), 40, constant_values=128))[:1]:
            results[CLASSES[index]].append(found.expression == CLASSES[index])
    for label, values in results.items():
        _print_fraction(f"Validation composites recognised: {label}", values)


def _report_actors(analyzer: Analyzer, path: Path) -> None:
    stream, counts = analyzer.stream(), {label: Counter[str]() for row in ACTORS for label in row}
    for frame in Video(path).frames():
        height, width = frame.rgb.shape[:2]
        for face in stream.analyze(frame.rgb, frame.time_s or 0):
            x, y, _ = face.landmarks[1]
            column = int(np.digitize(x / width, [0.385, 0.635]))
            counts[ACTORS[int(y > height / 2)][column]][str(face.expression)] += 1
    for label, count in counts.items():
        print_row(f"Frames of the actor of {label}", dict(count.most_common()), "")


def _report_covers(analyzer: Analyzer, faces: Faces) -> None:
    _print_fraction("Uncovered faces flagged", ["covered" in f.warnings for f in faces.values()])
    for offset, name in enumerate(COVERS):
        flags = []
        for index, (photo, face) in enumerate(list(faces.items())[offset::3]):
            color = COVER_COLORS[index % len(COVER_COLORS)]
            found = analyzer.analyze(draw_cover(photo.read_image(), face.landmarks, name, color))
            flags += ["covered" in covered.warnings for covered in found[:1]]
        _print_fraction(f"Faces found and flagged: {name}", flags)


def _report_profiles(analyzer: Analyzer, photos: list[sources.LondonPhoto]) -> None:
    _print_fraction(
        "Profiles wrong without a warning",
        [
            any(
                face.expression != photo.label and not face.warnings
                for face in analyzer.analyze(photo.read_image())[:1]
            )
            for photo in photos
        ],
    )


def _report_turns(analyzer: Analyzer, faces: Faces) -> None:
    turned = {photo: face for photo, face in faces.items() if photo.yaw}
    yaws = np.array([face.yaw * np.sign(photo.yaw) for photo, face in turned.items()])
    print_row("Yaw at 45°: mean, mean error", f"{yaws.mean():.1f}", f"{abs(yaws - 45).mean():.1f}")
    _print_fraction("Turned away at 45°", ["turned away" in f.warnings for f in turned.values()])
    frontal = {p.subject: face for p, face in faces.items() if not p.yaw and p.label == "neutral"}
    calibrated, differences = [], []
    for photo, face in turned.items():
        if photo.label == "neutral":
            front = frontal[photo.subject]
            movements = analyzer.analyze(photo.read_image(), Neutral([front.observation]))[
                0
            ].movements
            calibrated.append(max(movements.values()) > _FALSE_MOVEMENT)
            differences.append([face.movements[k] - front.movements[k] for k in movements])
    _print_fraction("False movement at 45°, from the frontal neutral face", calibrated)
    for name, values in (("more", differences), ("more or less", np.abs(differences))):
        exceeds = np.max(values, axis=1) > _FALSE_MOVEMENT
        _print_fraction(f"Without a neutral face, {name} movement than in front", exceeds.tolist())


def main() -> None:
    """Print one row for each figure. The composites need ``python -m training.prepare``."""
    data_directory = sources.create_parser(__doc__).parse_args().data
    cv2.setNumThreads(1)
    analyzer = Analyzer()
    photos = [photo for photo in sources.load_london(data_directory) if photo.held_out]
    faces = {photo: analyzer.analyze(photo.read_image())[0] for photo in photos}
    _report_turns(analyzer, faces)
    _report_covers(analyzer, faces)
    profiles = sources.load_london(data_directory, profiles=True)
    _report_profiles(analyzer, [photo for photo in profiles if photo.held_out])
    _report_actors(analyzer, data_directory / "video" / "six-faces.mp4")
    _report_composites(analyzer)


if __name__ == "__main__":
    main()
