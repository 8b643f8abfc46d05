"""An upright crop of one face at a fixed scale: the input of every excursion measurement."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from fer_core.common.errors import MienError
from fer_core.common.types import Array
from fer_core.detection.eyelids import measure_iris_diameter, refine_lids
from fer_core.detection.mesh import fit_mesh
from fer_core.detection.pose import Pose, estimate_head_pose, load_reference_face
from fer_core.detection.region import Region
from fer_core.detection.search import find_faces

PATCH_SIZE_PX = 384
EYE_DISTANCE_PX = 96
"""The reference face's eye distance in a patch."""
IRIS_DIAMETER_MM = 11.77
_MEAN_EYE_DISTANCE_MM = 62  # the median of London's tuning people, by the iris
_MIN_EYE_OPENING_PX = 9
_UPPER_LID_IDS, _LOWER_LID_IDS = [159, 386], [145, 374]
_MESH_REGION = Region(PATCH_SIZE_PX / 2, PATCH_SIZE_PX / 2, 4.1 * EYE_DISTANCE_PX)
_MAX_SEARCH_SIDE_PX = 1000
_MIN_BORDER_DISTANCE_PX = 5
_MAX_SECOND_FACE_SIZE = 0.7  # relative to the largest face


def mirror_landmarks(landmarks: Array) -> Array:
    """Map the landmarks of a patch to those of its mirror image.

    Parameters
    ----------
    landmarks : ndarray of shape (468, 3)
        Coordinates in patch pixels.

    Returns
    -------
    ndarray of shape (468, 3)
        Mirrored coordinates, with left and right landmark IDs exchanged.
    """
    mirrored = landmarks[load_reference_face().mirror]
    mirrored[:, 0] = PATCH_SIZE_PX - mirrored[:, 0]
    return mirrored


def _needs_mirroring(image: Array) -> bool:
    """Return True for one of an image and its mirror image: the one that is brighter on the left.

    The networks and OpenCV's rounding are not mirror-equivariant. Running them in this canonical
    orientation makes their results so.
    """
    rows = image[::8]
    half_width = rows.shape[1] // 2
    return sum(cv2.sumElems(rows[:, :half_width])) > sum(cv2.sumElems(rows[:, -half_width:]))


def _fit_landmarks(patch: Array) -> Array:
    if _needs_mirroring(patch):
        return mirror_landmarks(_fit_landmarks(cv2.flip(patch, 1)))
    direct = fit_mesh(patch, _MESH_REGION).landmarks
    mirrored = fit_mesh(cv2.flip(patch, 1), _MESH_REGION).landmarks
    # In float64, mirroring twice returns exactly the float32 values.
    return refine_lids(patch, (direct + mirror_landmarks(mirrored)) / 2).astype(float)


@dataclass(frozen=True, eq=False)
class FacePatch:
    """One face, cropped upright. Everything but the crop is computed on first use.

    Attributes
    ----------
    image : ndarray of shape (384, 384, 3), dtype uint8
        RGB pixels.
    source_scale : float
        Pixels of the source image per patch pixel.
    source_outline : ndarray of shape (4, 2), dtype float32
        The source image's corners in patch pixels.
    """

    image: Array
    source_scale: float
    source_outline: Array

    @cached_property
    def landmarks(self) -> Array:
        """Shape (468, 3), in patch pixels. Averaged with the mirror image's, to favor no side."""
        return _fit_landmarks(self.image)

    @cached_property
    def pose(self) -> Pose:
        """The head's pose in the patch."""
        return estimate_head_pose(self.landmarks)

    @cached_property
    def millimetres_per_pixel(self) -> float:
        """The size of a patch pixel, estimated from the iris."""
        estimate = IRIS_DIAMETER_MM / measure_iris_diameter(self.image, self.landmarks)
        heights = self.landmarks[:, 1]
        if (heights[_LOWER_LID_IDS] - heights[_UPPER_LID_IDS]).min() >= _MIN_EYE_OPENING_PX:
            return estimate
        # The network underestimates an iris that the lids hide, by up to 30%.
        return min(estimate, _MEAN_EYE_DISTANCE_MM / self.pose.scale)

    @property
    def source_eye_distance_px(self) -> float:
        """The eye distance in pixels of the source image."""
        return EYE_DISTANCE_PX * self.source_scale

    def mirror_image(self) -> FacePatch:
        """Return the patch of the mirrored source image."""
        outline = np.asarray(self.source_outline * (-1, 1) + (PATCH_SIZE_PX, 0), np.float32)
        return FacePatch(cv2.flip(self.image, 1), self.source_scale, outline)

    def contains_point(self, point: Array) -> bool:
        """Return whether the source image covers a point and its surroundings.

        Parameters
        ----------
        point : ndarray of shape (2,) or (3,)
            Coordinates in patch pixels.
        """
        depth_px = cv2.pointPolygonTest(self.source_outline, point[:2].tolist(), measureDist=True)
        return depth_px > _MIN_BORDER_DISTANCE_PX


def _reduce_image(image: Array, factor: int) -> Array:
    if factor == 1:
        return image
    return cv2.resize(image, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def extract_face_patch(image: Array, landmarks: Array, *, image_scale: float = 1.0) -> FacePatch:
    """Crop a face whose landmarks are known. It runs no network.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
        RGB pixels.
    landmarks : ndarray of shape (468, 3)
        Mesh landmarks in pixels of `image`.
    image_scale : float
        Pixels of the original file per pixel of `image`, as in ``Frame.scale``.

    Returns
    -------
    FacePatch
        It holds no reference to `image`.
    """
    pose = estimate_head_pose(landmarks)
    scale, roll = pose.scale / EYE_DISTANCE_PX, math.radians(pose.compute_angles()[2])
    x, y, _ = pose.origin.tolist()
    region = Region(x, y, PATCH_SIZE_PX * scale, roll)
    height, width = image.shape[:2]
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)])
    outline = region.map_to_patch(corners, PATCH_SIZE_PX).astype(np.float32)
    factor = max(round(scale + 0.1), 1)  # warpAffine has no area filter, so it would alias
    patch = region.scale_by(1 / factor).extract_patch(
        _reduce_image(image, factor), PATCH_SIZE_PX, interpolation=cv2.INTER_CUBIC
    )
    return FacePatch(patch, scale * image_scale, outline)


def find_face_patch(image: Array, name: str, *, image_scale: float = 1.0) -> FacePatch:
    """Crop the main face of a photo.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
        RGB pixels.
    name : str
        The photo's name in error messages.
    image_scale : float
        Pixels of the original file per pixel of `image`.

    Returns
    -------
    FacePatch
        The largest face.

    Raises
    ------
    MienError
        If there is no face, or a second one of similar size.
    """
    if _needs_mirroring(image):
        return find_face_patch(cv2.flip(image, 1), name, image_scale=image_scale).mirror_image()
    # A face that fills a large photo is found in a reduced copy, without the search in tiles.
    factor = min(math.ceil(max(image.shape) / _MAX_SEARCH_SIDE_PX), *image.shape[:2])
    search_image = _reduce_image(image, factor)
    meshes = find_faces(search_image)
    if not meshes and factor > 1:
        meshes, search_image, factor = find_faces(image), image, 1
    meshes.sort(key=lambda mesh: -mesh.region.side)
    if not meshes:
        raise MienError(f"No face was found in {name}. Use a photo taken from the front.")
    if meshes[1:] and meshes[1].region.side > _MAX_SECOND_FACE_SIZE * meshes[0].region.side:
        raise MienError(f"There are {len(meshes)} faces in {name}. Crop it to one person.")
    return extract_face_patch(image, meshes[0].landmarks * factor, image_scale=image_scale)
