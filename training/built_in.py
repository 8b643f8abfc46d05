"""Compute the training lab's built-in data sets and the playground's geometric model."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from fer_core.classifiers.recipes import Recipe
from fer_core.common.classes import CLASSES
from fer_core.common.storage import MODEL_DIRECTORY
from fer_core.common.types import Array
from fer_core.datasets.collection import Collection
from fer_core.datasets.dataset import BUILT_IN, FEATURES, METADATA_FIELDS, Dataset, load_built_in
from fer_core.datasets.extraction import extract_dataset
from fer_core.datasets.layout import Item
from fer_core.datasets.path_metadata import SampleMetadata
from fer_core.detection.pose import MESH_YAW_AT_45_DEGREES
from fer_core.features.levels import LEVELLED, compute_strength
from fer_core.features.measures import get_reference_measures
from fer_core.learning.experiment import run_experiment
from fer_core.media.photos import encode_image
from training import composites, sources
from training.aligned import AlignedFace, AlignedSet, load_aligned_set

MAX_FACES_PER_LEVEL = 80
_COMPOSITES_PER_RULE = 2


def _create_item(source: str, metadata: SampleMetadata, image: Array) -> Item:
    return Item(source, metadata, partial(encode_image, image, "BMP"))


def _extract_items(items: list[Item]) -> Dataset:
    return extract_dataset(Collection("", items, []))


def _build_ferplus(data_directory: Path) -> Dataset:
    faces = sources.load_ferplus(data_directory, "validation")
    return _extract_items(
        [
            _create_item(f"FER+ {index}", SampleMetadata(CLASSES[label]), sources.pad_face(face))
            for index, (face, label) in enumerate(zip(faces.images, faces.labels, strict=True))
        ]
    )


def _build_london(data_directory: Path) -> Dataset:
    return _extract_items(
        [
            Item(path.name, SampleMetadata(label, subject, yaw, age=age), path.read_bytes)
            for path, label, subject, yaw, age in sources.load_london(data_directory)
        ]
    )


def _generate_subjects(faces: AlignedSet) -> Iterator[list[tuple[str, AlignedFace]]]:
    """Generate the labelled faces of synthetic subjects that share no source face.

    A subject has one fearful source, at most one disgusted one, and the unused sources nearest to
    it in yaw. Its first face is its own neutral face, which also gives every neutral half.
    """
    unused = {name: rows.tolist() for name, rows in composites.find_class_rows(faces).items()}

    def pop_nearest(name: str, yaw: float) -> AlignedFace:
        distances = np.abs(np.abs(faces.yaws[unused[name]]) - yaw)
        face = faces.get_face(unused[name].pop(distances.argmin()))
        return face if face.yaw >= 0 else composites.mirror_face(face)

    while unused["fear"]:
        fear = pop_nearest("fear", 0)
        fixed = {"fear": fear, "neutral": pop_nearest("neutral", fear.yaw)}
        if unused["disgust"]:
            fixed["disgust"] = pop_nearest("disgust", fear.yaw)
        rows = [("neutral", fixed["neutral"])]
        for _ in range(_COMPOSITES_PER_RULE):
            other = pop_nearest("neutral", fear.yaw)
            rows.append(("neutral", composites.join_halves(fixed["neutral"], other)))
            rows.append(("neutral", composites.join_halves(other, fixed["neutral"])))
        used_pairs = set()
        for _ in range(_COMPOSITES_PER_RULE):
            names = "anger", "happiness", "sadness", "surprise"
            halves = fixed | {name: pop_nearest(name, fear.yaw) for name in names}
            for label, pairs in composites.RULES.items():
                for pair in pairs:
                    if label != "neutral" and set(pair) <= set(halves) and pair not in used_pairs:
                        rows.append((label, composites.join_halves(*map(halves.__getitem__, pair))))
                        used_pairs |= {pair} if set(pair) <= set(fixed) else set()
        yield rows


def _build_acted(_: Path) -> Dataset:
    items = []
    for subject, rows in enumerate(_generate_subjects(load_aligned_set("validation")), start=1):
        side = 1 if subject % 2 else -1
        # One yaw for all of a subject's rows, so that the first one serves as its neutral face.
        yaw = round(side * rows[0][1].yaw * 45 / MESH_YAW_AT_45_DEGREES)
        for index, (label, face) in enumerate(rows):
            padded = np.pad(face.canvas[:, ::side].astype(np.uint8), 40, constant_values=128)
            metadata = SampleMetadata(label, f"composite {subject:02}", yaw)
            image = cv2.cvtColor(padded, cv2.COLOR_GRAY2RGB)
            items.append(_create_item(f"composite {subject:02}-{index:02}", metadata, image))
    return _extract_items(items)


def _build_levels(_: Path) -> Dataset:
    faces = load_built_in("ferplus")
    faces = faces.select_rows(np.isin(faces.label, list(LEVELLED)))
    changes = faces.measures - get_reference_measures()
    labels = np.array(
        [
            f"{label}_{compute_strength(label, change).level}"
            for label, change in zip(faces.label, changes, strict=True)
        ]
    )
    ranks = np.array([np.sum(labels[:row] == label) for row, label in enumerate(labels)])
    return replace(faces, label=labels).select_rows(ranks < MAX_FACES_PER_LEVEL)


def _save_dataset(key: str, dataset: Dataset) -> None:
    arrays = {name: getattr(dataset, name) for name in METADATA_FIELDS}
    for name in FEATURES:
        values = getattr(dataset, name).astype(np.float32)
        if name in ("embedding", "compact_embedding", "gradients"):  # steps below the noise
            step = 2.0 ** np.floor(np.log2(values.std() / 16))
            values = np.round(values / step) * step
        arrays[name] = values.astype(np.float16)
    np.savez_compressed(MODEL_DIRECTORY / "data" / f"{key}.npz", **arrays)
    print(f"{key}: {dataset.count_labels()}, {len(dataset.skipped)} skipped")


def _save_geometry_model() -> None:
    recipe = Recipe(
        point_set="39", features=("coordinates", "eccentricities"), classifier="network"
    )
    model = run_experiment(load_built_in("ferplus"), recipe).model
    (MODEL_DIRECTORY / "geometry.mien").write_bytes(replace(model, name="Geometry only").to_bytes())


def main() -> None:
    """Rebuild the chosen files, by default all of them."""
    builders = {
        "ferplus": _build_ferplus,
        "london": _build_london,
        "acted": _build_acted,
        "levels": _build_levels,
    }
    parser = sources.create_parser(__doc__)
    parser.add_argument("keys", nargs="*", choices=[*BUILT_IN, "geometry"])
    options = parser.parse_args()
    cv2.setNumThreads(1)
    for key in options.keys or [*builders, "geometry"]:
        if key == "geometry":
            _save_geometry_model()
        else:
            _save_dataset(key, builders[key](options.data))


if __name__ == "__main__":
    main()
