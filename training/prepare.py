"""Align the training faces with the product's own pipeline, and give each a depth map."""

from collections.abc import Iterable, Iterator
from functools import partial

import cv2
import numpy as np
from scipy.interpolate import griddata
from scipy.ndimage import distance_transform_edt

from fer_core.analysis.analyzer import observe_photo
from fer_core.common.classes import CLASSES
from fer_core.common.parallel import map_in_order
from fer_core.common.types import Array
from fer_core.detection.region import Region
from fer_core.features.crop import CROP_SIZE, DETAIL_SIZE, get_crop_region
from fer_core.features.observation import Observation
from training import sources
from training.aligned import BUILD_DIRECTORY, CANVAS_SIZE, DEPTH_SIZE, AlignedFace
from training.photo_degradation import degrade_photo

_ANCHOR_LANDMARK_IDS = ([33, 133], [362, 263], [61, 291, 0, 17])
_DEGRADED_PROFILE_COUNT = 5


def _get_canvas_region(observation: Observation) -> Region:
    region = get_crop_region(observation.pose)
    return region._replace(side=region.side * CANVAS_SIZE / CROP_SIZE)


def _create_aligned_face(canvas: Array, observation: Observation) -> AlignedFace:
    """Add the depth map. Outside the mesh, the head recedes from the camera."""
    region = _get_canvas_region(observation)
    points = region.map_to_patch(observation.landmarks, DEPTH_SIZE)
    z = (observation.landmarks[:, 2] - observation.pose.origin[2]) * DEPTH_SIZE / region.side
    depth = griddata(points, z, tuple(np.meshgrid(*[np.arange(DEPTH_SIZE) + 0.5] * 2)))
    distances, nearest = distance_transform_edt(np.isnan(depth), return_indices=True)
    depth = depth[tuple(nearest)] + np.minimum(distances, 6) * 0.7
    scale = CANVAS_SIZE / DEPTH_SIZE
    return AlignedFace(
        canvas,
        cv2.GaussianBlur(depth * scale, (0, 0), 0.8).astype(np.float16),
        observation.pose.compute_mesh_yaw(),
        np.array([points[ids].mean(axis=0) * scale for ids in _ANCHOR_LANDMARK_IDS], np.float32),
    )


def _align_ferplus_face(face: Array) -> AlignedFace | None:
    """Crop the canvas from the unpadded face, so that no network learns the grey border."""
    for observation in observe_photo(sources.pad_face(face), max_face_count=1):
        x, y, side, angle = _get_canvas_region(observation)
        region = Region(x - sources.FACE_PADDING, y - sources.FACE_PADDING, side, angle)
        canvas = region.scale_by(1 / sources.FACE_SCALE).extract_patch(
            face, CANVAS_SIZE, interpolation=cv2.INTER_CUBIC
        )
        return _create_aligned_face(canvas, observation)
    return None


def _align_photo(image: Array) -> AlignedFace | None:
    """Reduce the canvas to FER+'s level of detail, as `extract_face_crop` does."""
    for observation in observe_photo(image, max_face_count=1):
        size = DETAIL_SIZE * CANVAS_SIZE // CROP_SIZE
        patch = _get_canvas_region(observation).extract_patch(image, 3 * size)
        gray = cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY)
        small = cv2.resize(gray, (size, size), interpolation=cv2.INTER_AREA)
        canvas = cv2.resize(small, (CANVAS_SIZE, CANVAS_SIZE), interpolation=cv2.INTER_CUBIC)
        return _create_aligned_face(canvas, observation)
    return None


def _align_profiles(photos: Iterable[sources.LondonPhoto]) -> Iterator[AlignedFace | None]:
    """Add degraded copies, mostly those whose mesh underestimates the profile's yaw."""
    rng = np.random.default_rng(0)
    for photo in photos:
        image = photo.read_image()
        yield _align_photo(image)
        for _ in range(_DEGRADED_PROFILE_COUNT):
            face = _align_photo(degrade_photo(image, rng))
            yield face if face and (abs(face.yaw) < 52 or rng.random() < 0.2) else None


def _save_set(name: str, faces: Iterable[AlignedFace | None], shares: Array) -> None:
    rows = [(*face, share) for face, share in zip(faces, shares, strict=True) if face]
    canvases, depths, yaws, anchors, shares = map(np.array, zip(*rows, strict=True))
    path = BUILD_DIRECTORY / f"{name}.npz"
    np.savez(path, canvases=canvases, depths=depths, yaws=yaws, anchors=anchors, shares=shares)
    print(f"{name}: {len(rows)} faces", flush=True)


def _encode_labels(photos: list[sources.LondonPhoto]) -> Array:
    return np.eye(len(CLASSES), dtype=np.float32)[[CLASSES.index(p.label) for p in photos]]


def main() -> None:
    """Write the sets of `load_aligned_set`."""
    cv2.setNumThreads(1)
    data_directory = sources.create_parser(__doc__).parse_args().data
    BUILD_DIRECTORY.mkdir(parents=True, exist_ok=True)
    load_london = partial(sources.load_london, data_directory)
    photos = [photo for photo in load_london() if not photo.held_out]
    _save_set("london", (_align_photo(p.read_image()) for p in photos), _encode_labels(photos))
    photos = [photo for photo in load_london(profiles=True) if not photo.held_out]
    shares = _encode_labels(photos).repeat(1 + _DEGRADED_PROFILE_COUNT, axis=0)
    _save_set("profiles", _align_profiles(photos), shares)
    for split in ("validation", "train"):
        faces = sources.load_ferplus(data_directory, split)
        _save_set(split, map_in_order(_align_ferplus_face, faces.images), faces.shares)


if __name__ == "__main__":
    main()
