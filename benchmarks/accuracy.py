"""Accuracy of Mien and the peers on the same files. A face that is not found is an error."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks import options, peers
from benchmarks.options import print_row
from fer_core.analysis.analyzer import Analyzer, observe_photo
from fer_core.analysis.face import Face
from fer_core.common.classes import CLASSES, get_class_name
from fer_core.common.parallel import map_in_order
from fer_core.common.types import Array
from fer_core.features.levels import compute_strength
from fer_core.features.measures import get_reference_measures
from fer_core.learning.evaluation import compute_balanced_accuracy
from fer_core.media.photos import read_photo
from training import sources
from training.photo_degradation import relight_photo

CACHE_DIRECTORY = sources.ROOT / "build" / "benchmark"
_BOOTSTRAP_COUNT = 500
type Metric = Callable[[Array, Array], float]


def _get_side(index: int) -> int:
    return 1 if index % 2 else -1


def _apply_side_light(face: Array, index: int) -> Array:
    gains = np.linspace(0.25, 1, len(face))[:: _get_side(index)]
    return sources.pad_face((face * gains).round().astype(np.uint8))


def _apply_hard_lamp(face: Array, index: int) -> Array:
    image = sources.pad_face(face)
    for observation in observe_photo(image, max_face_count=1):
        return relight_photo(image, observation.landmarks, np.random.default_rng(index))
    return image


def _apply_roll(face: Array, index: int) -> Array:
    matrix = cv2.getRotationMatrix2D((105.5, 105.5), 25 * _get_side(index), 1)
    return cv2.warpAffine(sources.pad_face(face), matrix, (212, 212), borderValue=(128, 128, 128))


CONDITIONS: dict[str, Callable[[Array, int], Array]] = {
    "plain": lambda face, _: sources.pad_face(face),
    "side light": _apply_side_light,
    "hard lamp": _apply_hard_lamp,
    "quarter brightness": lambda face, _: sources.pad_face(face) // 4,
    "JPEG 20": lambda face, _: sources.pad_face(face),
    "roll 25": _apply_roll,
    "bare 48 px": lambda face, _: face,
}


class _LabeledFiles(NamedTuple):
    paths: list[Path]
    labels: Array
    groups: Array
    """The units that the bootstrap resamples. All have the same size."""


def _write_ferplus(data_directory: Path, split: str, condition: str) -> _LabeledFiles:
    faces = sources.load_ferplus(data_directory, split)
    directory = CACHE_DIRECTORY / f"{split} {condition}"
    directory.mkdir(parents=True, exist_ok=True)
    suffix, flags = (
        (".jpg", [cv2.IMWRITE_JPEG_QUALITY, 20]) if "JPEG" in condition else (".png", [])
    )
    paths = [directory / f"{index}{suffix}" for index in range(len(faces.images))]
    for index, (path, face) in enumerate(zip(paths, faces.images, strict=True)):
        if not path.exists():
            cv2.imwrite(str(path), CONDITIONS[condition](face, index), flags)
    return _LabeledFiles(paths, np.array(CLASSES)[faces.labels], np.arange(len(paths)))


def _get_peer_labels(
    name: str, classify: Callable[[list[Path]], list[str]], paths: list[Path]
) -> Array:
    """Return a peer's labels, which do not change and are cached beside the files."""
    cache_file = CACHE_DIRECTORY / f"{name}.json"
    if not cache_file.exists():
        cache_file.write_text(json.dumps(classify(paths)))
    return np.array([get_class_name(label) for label in json.loads(cache_file.read_text())])


def _compute_accuracy(y_true: Array, y_pred: Array) -> float:
    return float(np.mean(y_true == y_pred))


_METRICS: tuple[Metric, ...] = (_compute_accuracy, compute_balanced_accuracy)


def _format_interval(y_true: Array, y_pred: Array, metric: Metric, groups: Array) -> str:
    """Format a percentage with its 95% bootstrap interval over `groups`."""
    members = np.argsort(groups, kind="stable").reshape(len(set(groups)), -1)
    draws = np.random.default_rng(0).integers(len(members), size=(_BOOTSTRAP_COUNT, len(members)))
    values = [metric(y_true[rows], y_pred[rows]) for rows in members[draws].reshape(len(draws), -1)]
    low, high = np.percentile(values, [2.5, 97.5])
    return f"{100 * metric(y_true, y_pred):.1f} ({100 * low:.0f}–{100 * high:.0f})"


def _compute_calibration_error(faces: list[Face], labels: Array) -> float:
    """Compute the expected calibration error over ten bins, with classes weighted equally."""
    confidences = np.array([max(face.scores.values()) for face in faces])
    _, indices, counts = np.unique(labels, return_inverse=True, return_counts=True)
    gaps = (confidences - (labels == [face.expression for face in faces])) / counts[indices]
    bins = np.minimum(confidences * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, gaps)).sum() / len(counts))


def _describe_classes(labels: Array, faces: list[Face | None], y_pred: Array) -> list[str]:
    found = [face for face in faces if face]
    error = _compute_calibration_error(found, labels[[face is not None for face in faces]])
    lines = [
        f"  found {len(found) / len(faces):.1%}, calibration error {error:.3f}, "
        f"unsure {np.mean([face.unsure for face in found]):.1%}, "
        f"covered {np.mean(['covered' in face.warnings for face in found]):.1%}"
    ]
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        recall = _format_interval(labels[rows], y_pred[rows], _compute_accuracy, rows)
        lines.append(f"  {label}, {len(rows)} faces: {recall}")
    return lines


def _describe_smile_ranks(photos: list[sources.LondonPhoto], faces: list[Face | None]) -> str:
    strengths = {
        (photo.subject, photo.yaw, photo.label): compute_strength(
            "happiness", face.observation.measures - get_reference_measures()
        ).amount
        for photo, face in zip(photos, faces, strict=True)
        if face
    }
    is_stronger = [
        strengths.get((subject, yaw, "happiness"), -np.inf)
        > strengths.get((subject, yaw, "neutral"), np.inf)
        for subject, yaw in {(photo.subject, photo.yaw) for photo in photos}
    ]
    return f"  smile stronger than the resting face: {sum(is_stronger)} of {len(is_stronger)} pairs"


def main() -> None:
    """Print the table of the model card, then details by class."""
    parser = options.create_parser(__doc__)
    parser.add_argument("--test", action="store_true", help="score FER+'s test split instead")
    parser.add_argument("--conditions", nargs="*", choices=CONDITIONS, default=list(CONDITIONS))
    parser.add_argument("--no-peers", action="store_true", help="score only Mien")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    analyzer = Analyzer()
    classifiers: dict[str, Callable[[list[Path]], list[str]]] = {}
    if not arguments.no_peers:
        zoo = peers.Zoo(arguments.peers)
        classifiers["Zoo"] = lambda paths: [
            next(iter(zoo.classify_faces(read_photo(path).rgb)), "") for path in paths
        ]
    if arguments.fer:
        classifiers["fer"] = partial(peers.run_peer_task, arguments.fer, "classify_with_fer")
    split, conditions = (
        ("test", ["plain"]) if arguments.test else ("validation", arguments.conditions)
    )
    sets = {f"{split} {name}": _write_ferplus(arguments.data, split, name) for name in conditions}
    london = {
        f"London {yaw}": [
            p for p in sources.load_london(arguments.data) if p.held_out and abs(p.yaw) == yaw
        ]
        for yaw in (() if arguments.test else (0, 45))
    }
    for name, photos in london.items():
        paths, labels, subjects, *_ = zip(*photos, strict=True)
        sets[name] = _LabeledFiles(list(paths), np.array(labels), np.array(subjects))

    def analyze_file(path: Path) -> Face | None:
        return next(iter(analyzer.analyze(read_photo(path).rgb)), None)

    print_row("Faces", "Accuracy", "Balanced", *classifiers)
    notes = []
    for name, files in sets.items():
        faces = list(map_in_order(analyze_file, files.paths))
        y_pred = np.array([face.expression if face else "" for face in faces])
        cells = [
            _format_interval(files.labels, y_pred, metric, files.groups) for metric in _METRICS
        ]
        for peer, classify in classifiers.items():
            peer_labels = _get_peer_labels(f"{name} {peer}", classify, files.paths)
            cells.append(" / ".join(f"{100 * m(files.labels, peer_labels):.1f}" for m in _METRICS))
        print_row(name, *cells)
        notes += [name, *_describe_classes(files.labels, faces, y_pred)]
        if name in london:
            notes.append(_describe_smile_ranks(london[name], faces))
    print(*notes, sep="\n")


if __name__ == "__main__":
    main()
