"""Poor light and poor cameras applied to whole photos, so that the mesh is affected too."""

import cv2
import numpy as np
from numpy.random import Generator

from fer_core.common.types import Array
from fer_core.detection.pose import estimate_head_pose, load_reference_face
from training.augment import compress_jpeg
from training.lighting import CELLS_PER_EYE_DISTANCE, DISPLAY_GAMMA, sample_irradiance


def _render_surface(landmarks: Array, height: int, width: int) -> tuple[Array, Array]:
    """Return each cell's unit normal and depth. The background is a plane behind the face."""
    corners = landmarks[load_reference_face().triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.copysign(np.linalg.norm(normals, axis=1) + 1e-9, -normals[:, 2])[:, None]
    facets = np.column_stack([normals, corners[..., 2].mean(axis=1)])
    cells = np.full((height, width, 4), [0, 0, -1, landmarks[:, 2].max()], np.float32)
    for row in np.argsort(-facets[:, 3]):  # far triangles first
        cv2.fillConvexPoly(cells, corners[row, :, :2].astype(np.int32), facets[row].tolist())
    return cv2.GaussianBlur(cells[..., :3], (0, 0), 1.5), cells[..., 3]


def relight_photo(image: Array, landmarks: Array, rng: Generator) -> Array:
    """Relight a photo with one hard lamp, with the shading and shadows of its own mesh.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
    landmarks : ndarray of shape (468, 3)
        The face's mesh in pixels.
    rng : Generator
        See `sample_irradiance`.

    Returns
    -------
    ndarray of shape (height, width, 3), dtype uint8
    """
    scale = CELLS_PER_EYE_DISTANCE / estimate_head_pose(landmarks).scale
    height, width = image.shape[:2]
    normals, depth = _render_surface(landmarks * scale, round(height * scale), round(width * scale))
    irradiance = cv2.resize(sample_irradiance(normals, depth, rng), (width, height))
    return np.asarray((image * irradiance[..., None] ** (1 / DISPLAY_GAMMA)).clip(0, 255), np.uint8)


def degrade_photo(image: Array, rng: Generator) -> Array:
    """Simulate a poor camera: low resolution, roll, uneven exposure, noise and compression.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
    rng : Generator

    Returns
    -------
    ndarray of shape (new_height, new_width, 3), dtype uint8
        Mirrored half of the time.
    """
    scale, step = rng.uniform(0.25, 0.8), rng.choice([-1, 1])
    small = cv2.resize(image[:, ::step], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    height, width = small.shape[:2]
    roll = cv2.getRotationMatrix2D((width / 2, height / 2), rng.normal(0, 8), 1)
    photo = cv2.warpAffine(small, roll, (width, height), borderMode=cv2.BORDER_REPLICATE) / 255
    shadow = (0.5 + np.linspace(-2, 2, width) * rng.choice([-1, 1])).clip(0, 1)[:, None]
    gain = rng.uniform(0.3, 1) * (1 - rng.uniform(0, 0.8) * shadow)
    photo = 255 * gain * photo ** np.exp(rng.normal(0, 0.25))
    noise = rng.normal(0, rng.uniform(0, 3), photo.shape)
    return compress_jpeg(photo + noise, int(rng.integers(25, 95)))
