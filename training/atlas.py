"""Compute models/atlas.npz: each class's usual shape, the sliders, and the scale of the levels."""

import cv2
import numpy as np

from fer_core.analysis.analyzer import observe_photo
from fer_core.common.classes import CLASSES
from fer_core.common.parallel import map_in_order
from fer_core.common.types import Array
from fer_core.features.atlas import ATLAS_FILE, Atlas
from fer_core.features.levels import LEVELLED
from fer_core.features.measures import DISTANCES, MEASURES, compute_distances, compute_measures
from fer_core.features.movements import MOVEMENTS, compute_movements_by_side
from fer_core.features.points import mirror_shapes
from training import sources

MAX_FACES_PER_CLASS = 800
MIN_VOTE_SHARE = 0.6
FULL_FROWN_EYE_DISTANCES = 0.05  # reduction of the brow gap


def _collect_class_shapes(faces: sources.FerPlus, label: int) -> Array:
    """Return near-frontal shapes on which most voters agree, and their mirror images."""
    consensus_images = faces.images[faces.shares[:, label] >= MIN_VOTE_SHARE][:MAX_FACES_PER_CLASS]
    found = map_in_order(
        lambda face: observe_photo(sources.pad_face(face), max_face_count=1), consensus_images
    )
    shapes = np.array(
        [
            s.shape
            for observation in found
            for s in observation
            if abs(s.pose.compute_angles()[0]) < 30
        ]
    )
    return np.concatenate([shapes, mirror_shapes(shapes)])


def _fit_sliders(shapes: Array) -> Array:
    """Regress all landmarks on the movements, so that each slider holds the others constant."""
    centred = shapes - shapes.mean(axis=0)
    amounts = compute_movements_by_side(centred).mean(axis=-1) / [
        movement.full for movement in MOVEMENTS.values()
    ]
    gap = compute_distances(shapes)[:, list(DISTANCES).index("brow_gap")]
    amounts = np.column_stack([amounts, (gap.mean() - gap) / FULL_FROWN_EYE_DISTANCES])
    # A smile and a pucker displace one corner in opposite directions, so neither is held constant.
    smile, pucker = (list(MOVEMENTS).index(name) for name in ("smile", "pucker"))
    flat = centred.reshape(len(shapes), -1)
    moves = np.linalg.lstsq(np.delete(amounts, pucker, axis=1), flat)[0]
    puckering = np.linalg.lstsq(np.delete(amounts, smile, axis=1), flat)[0][pucker - 1]
    return np.insert(moves, pucker, puckering, axis=0).reshape(-1, *shapes.shape[1:])


def _fit_level_weights(shapes: dict[str, Array]) -> Array:
    happy, sad, neutral = (compute_measures(shapes[name]) for name in (*LEVELLED, "neutral"))
    for_smile, for_sadness = (np.isin(MEASURES, names) for names in LEVELLED.values())
    variance = neutral.var(axis=0) + 0.03**2  # the floor: closed lips hardly vary
    # A smile's measures count by their mean change over their variance; the mean smile is 1.
    change = happy.mean(axis=0) - neutral.mean(axis=0)
    smile = for_smile * change / variance
    # Sadness is the squared distance from neutral, in deviations; the upper quartile is 1.
    sadness = for_sadness / np.sqrt(variance)
    upper_quartile = np.percentile(
        np.linalg.norm((sad - neutral.mean(axis=0)) * sadness, axis=1), 75
    )
    return np.array([smile / (smile @ change), sadness / upper_quartile])


def main() -> None:
    """Measure FER+'s training faces and write the atlas."""
    cv2.setNumThreads(1)
    faces = sources.load_ferplus(sources.create_parser(__doc__).parse_args().data, "train")
    shapes = {name: _collect_class_shapes(faces, label) for label, name in enumerate(CLASSES)}
    neutral = shapes["neutral"]
    atlas = Atlas(
        np.array(
            [class_shapes.mean(axis=0) - neutral.mean(axis=0) for class_shapes in shapes.values()]
        ),
        np.array(
            [
                np.percentile(compute_measures(class_shapes), [25, 50, 75], axis=0)
                for class_shapes in shapes.values()
            ]
        ),
        _fit_sliders(np.concatenate(list(shapes.values()))),
        _fit_level_weights(shapes),
    )
    np.savez_compressed(ATLAS_FILE, **{k: v.astype(np.float32) for k, v in atlas._asdict().items()})


if __name__ == "__main__":
    main()
