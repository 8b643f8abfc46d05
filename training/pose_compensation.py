"""Fit models/pose_compensation.npz: the error that head rotation causes in each movement."""

from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_val_predict

from fer_core.analysis.analyzer import observe_photo
from fer_core.common.classes import CLASSES
from fer_core.common.types import Array
from fer_core.features.atlas import load_atlas
from fer_core.features.movements import COMPENSATION_FILE, Compensation, compute_movements_by_side
from fer_core.features.points import get_reference_shape, mirror_shapes
from training import sources

RIDGE_ALPHA = 0.015
PITCH_FACE_COUNT = 2000


def _fit_pitch_slopes(data_directory: Path) -> Array:
    """Regress the movements of FER+'s neutral, unturned faces on the sine of their pitch."""
    faces = sources.load_ferplus(data_directory, "train")
    images = faces.images[faces.shares[:, CLASSES.index("neutral")] >= 0.7][:PITCH_FACE_COUNT]
    observations = [
        observation
        for image in images
        for observation in observe_photo(sources.pad_face(image), max_face_count=1)
        if abs(observation.pose.compute_angles()[0]) < 20
    ]
    sines = [-observation.rotation[2, 1] for observation in observations]
    positions = compute_movements_by_side(np.array([item.shape for item in observations]))
    return np.asarray(np.polyfit(sines, positions.mean(axis=-1), 1)[0])


def _remove_expressions(offsets: Array) -> Array:
    """Project out of flattened shape offsets each side's sliders and class displacements."""
    atlas = load_atlas()
    moves = np.concatenate([atlas.sliders, atlas.displacements])
    right_weights = 1 / (1 + np.exp(20 * get_reference_shape()[:, :1]))
    basis = np.concatenate([moves * right_weights, moves * (1 - right_weights)])
    basis = basis.reshape(len(basis), -1)
    return np.asarray(offsets - offsets @ np.linalg.pinv(basis, rcond=1e-5) @ basis)


def main() -> None:
    """Pair each turned photo of London's training people with the frontal one, and fit."""
    cv2.setNumThreads(1)
    data_directory = sources.create_parser(__doc__).parse_args().data
    pitch_slopes = _fit_pitch_slopes(data_directory)
    photos = [photo for photo in sources.load_london(data_directory) if not photo.held_out]
    observations = {(p.subject, p.label, p.yaw): observe_photo(p.read_image())[0] for p in photos}
    offsets, errors, subjects, is_neutral = [], [], [], []
    for (subject, label, yaw), turned in observations.items():
        if yaw:
            frontal = observations[subject, label, 0]
            shape = turned.shape if yaw > 0 else mirror_shapes(turned.shape)
            expected = compute_movements_by_side(frontal.shape).mean(axis=-1)
            expected -= pitch_slopes * (turned.rotation[2, 1] - frontal.rotation[2, 1])
            left, right = compute_movements_by_side(shape).T - expected
            offsets.append((shape - get_reference_shape()).ravel())
            errors.append(np.concatenate([left + right, left - right]) / 2)
            subjects.append(subject)
            is_neutral.append(label == "neutral")
    inputs, targets = _remove_expressions(np.array(offsets)), np.array(errors)
    model = Ridge(RIDGE_ALPHA)
    predicted = cross_val_predict(model, inputs, targets, groups=subjects, cv=GroupKFold(10))
    symmetric, antisymmetric = np.split((targets - predicted)[is_neutral], 2, axis=1)
    model.fit(inputs, targets)
    compensation = Compensation(
        pitch_slopes,
        model.coef_.reshape(2, len(pitch_slopes), -1),
        model.intercept_.reshape(2, -1),
        (symmetric - antisymmetric).std(axis=0),
    )
    arrays = {name: array.astype(np.float32) for name, array in compensation._asdict().items()}
    np.savez_compressed(COMPENSATION_FILE, allow_pickle=False, **arrays)
    yaws = [abs(item.pose.compute_mesh_yaw()) for key, item in observations.items() if key[2]]
    print(f"Mean mesh yaw at 45 degrees: {np.mean(yaws):.1f}")


if __name__ == "__main__":
    main()
