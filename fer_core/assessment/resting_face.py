"""The position of brow, lids and mouth corner on each side of a face at rest."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from fer_core.common.types import Array
from fer_core.excursions.comparison import check_face
from fer_core.excursions.face_patch import PATCH_SIZE_PX, FacePatch, mirror_landmarks
from fer_core.excursions.flow import convert_to_log_gray, track_points
from fer_core.excursions.results import SIDES, SITES

REST_SITES = {
    "brow": SITES["brow"],
    "upper_lid": SITES["upper_lid"],
    "lower_lid": 145,
    "mouth_corner": SITES["mouth_corner"],
}
REST_MEASURES = {
    "brow height": ("brow",),
    "eye opening": ("upper_lid", "lower_lid"),
    "mouth corner below the eyes": ("mouth_corner",),
    "mouth corner from the midline": ("mouth_corner",),
}
"""Each measure, and the sites that it depends on."""
_MATCHED_SITES = ("brow", "mouth_corner")  # the eye network locates the lids of each eye alone
_MAX_ROUND_TRIP_PX, _MIN_SIMILARITY = 1.5, 0.45
_RIGHT_CANTHUS_IDS, _LEFT_CANTHUS_IDS = [133, 33], [362, 263]


def _match_sides(patch: FacePatch) -> dict[tuple[str, str], Array]:
    """Locate the sites, and correct the mesh's bias to symmetry by matching each side's pixels."""
    image, landmarks = convert_to_log_gray(patch.image), patch.landmarks
    views = {"right": (image, landmarks), "left": (cv2.flip(image, 1), mirror_landmarks(landmarks))}
    ids = [REST_SITES[site] for site in _MATCHED_SITES]
    points: dict[tuple[str, str], Array] = {}
    for side, other_side in (SIDES, SIDES[::-1]):
        (own_image, own), (other_image, other) = views[side], views[other_side]
        tracks = track_points(other_image, own_image, other, own, other[ids])
        is_reliable = (tracks.round_trip_errors_px <= _MAX_ROUND_TRIP_PX) & (
            tracks.similarities >= _MIN_SIMILARITY
        )
        located = own[:, :2].copy()
        # Each side takes half of the difference that the mesh has missed.
        located[ids] += is_reliable[:, None] * (tracks.positions - located[ids]) / 2
        if side == "left":
            located[:, 0] = PATCH_SIZE_PX - located[:, 0]
        points |= {(site, side): located[index] for site, index in REST_SITES.items()}
    return points


@dataclass(frozen=True, eq=False)
class RestingFace:
    """The points of a face at rest.

    Attributes
    ----------
    points : dict of (site, side) to ndarray of shape (2,)
        Positions in patch pixels. A point outside the source image is absent.
    origin, lateral_axis : ndarray of shape (2,)
        The midpoint of the eye corners, and the unit vector along them to the person's left.
    source_scale, millimetres_per_pixel : float
        The size of a patch pixel, in source pixels and in millimetres.
    corrected_keys : frozenset of (site, side)
        The points that a user has moved.
    """

    points: dict[tuple[str, str], Array] = field(repr=False)
    origin: Array
    lateral_axis: Array
    source_scale: float
    millimetres_per_pixel: float
    corrected_keys: frozenset[tuple[str, str]] = frozenset()

    def measure_distance(self, name: str, side: str) -> float | None:
        """Return one of `REST_MEASURES` in patch pixels, or None if a point is absent.

        Parameters
        ----------
        name : str
            A key of `REST_MEASURES`.
        side : {"left", "right"}
            The person's side.
        """
        points = [self.points.get((site, side)) for site in REST_MEASURES[name]]
        offsets = np.array([point - self.origin for point in points if point is not None])
        if len(offsets) < len(points):
            return None
        if name == "mouth corner from the midline":
            return abs(float(offsets[0] @ self.lateral_axis))
        heights = offsets @ (self.lateral_axis[1], -self.lateral_axis[0])
        return max(float(heights[0] - heights[1]), 0) if heights[1:].size else abs(heights.item())

    def move_point(self, site: str, side: str, position: tuple[float, float]) -> RestingFace:
        """Return a copy in which a user has corrected one point.

        Parameters
        ----------
        site, side : str
            A key of `REST_SITES`, and "left" or "right".
        position : tuple of float
            The new x and y in patch pixels.
        """
        points = self.points | {(site, side): np.array(position)}
        return replace(self, points=points, corrected_keys=self.corrected_keys | {(site, side)})


def locate_resting_face(patch: FacePatch) -> RestingFace:
    """Locate the points of a face at rest. Raises `MienError` if it is too small or turned.

    Parameters
    ----------
    patch : FacePatch
        The face.

    Returns
    -------
    RestingFace
    """
    check_face(patch, "the picture at rest")
    right, left = (
        patch.landmarks[ids, :2].mean(axis=0) for ids in (_RIGHT_CANTHUS_IDS, _LEFT_CANTHUS_IDS)
    )
    return RestingFace(
        {key: point for key, point in _match_sides(patch).items() if patch.contains_point(point)},
        (left + right) / 2,
        (left - right) / np.linalg.norm(left - right),
        patch.source_scale,
        patch.millimetres_per_pixel,
    )
