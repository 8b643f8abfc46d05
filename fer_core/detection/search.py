"""Face search in a still image: large, small, tightly cropped and rotated faces."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import cv2
import numpy as np

from fer_core.common.types import Array
from fer_core.detection import haar
from fer_core.detection.blaze import (
    FULL_RANGE_SIZE_PX,
    SIZE_STEP_PX,
    BlazeFaceDetector,
    Candidate,
    get_full_range_detector,
    get_short_range_detector,
)
from fer_core.detection.mesh import Mesh, fit_mesh
from fer_core.detection.region import Region

type Detector = Literal["mesh", "haar"]
DETECTORS: tuple[Detector, ...] = ("mesh", "haar")

MAX_UNTILED_SIDE_PX = 1000
"""In a larger view, one detector pass can miss a face that is large enough to analyze."""
_MIN_EVIDENCE = 3.0
# A fit with the wrong orientation stays below these, so the search for other orientations stops.
_CONCLUSIVE_EVIDENCE, _CONCLUSIVE_UPRIGHT_EVIDENCE = 20.0, 12.0
_MAX_UPRIGHT_ANGLE_RADIANS = math.radians(25)
_ROTATION_PENALTY = 4.0
_MIN_FIRST_FIT_LOGIT = -8.0
_MAX_REFIT_COUNT = 3
_CONVERGED_ANGLE_RADIANS = math.radians(4)
_MAX_DUPLICATE_OFFSET = 0.15  # of a region's side: a refit from here converges to the same mesh
_MIN_FACE_DISTANCE = 0.38  # of the larger side: a poor fit of the same face can lie this far off
# Fractions of a view's side. A face this small suggests smaller ones, below the detector's limit.
_SMALL_FACE_FRACTION, _SMALL_GROUP_FACE_FRACTION = 0.1, 0.16
_TILE_OVERLAP = 0.2
_MAX_LEVEL_RATIO = 3  # between tile sides: a face that the overlap cannot hold is found a level up


class _Detection(NamedTuple):
    """A mesh, and the joint evidence of detector and mesh that it lies on a face."""

    mesh: Mesh
    evidence: float

    @property
    def is_conclusive(self) -> bool:
        is_upright = math.cos(self.mesh.region.angle) > math.cos(_MAX_UPRIGHT_ANGLE_RADIANS)
        threshold = _CONCLUSIVE_UPRIGHT_EVIDENCE if is_upright else _CONCLUSIVE_EVIDENCE
        return self.evidence > threshold

    def overlaps_face(self, other: _Detection) -> bool:
        first, second = self.mesh.region, other.mesh.region
        return first.measure_distance(second) < _MIN_FACE_DISTANCE * max(first.side, second.side)


def get_full_region(image: Array) -> Region:
    """Return the smallest upright square that contains an image.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3)
        The image.
    """
    height, width = image.shape[:2]
    return Region(width / 2, height / 2, max(height, width))


def create_tiles(image: Array, parent_side: float) -> list[Region]:
    """Cover an image with overlapping squares for the next finer level of a search.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3)
        The image.
    parent_side : float
        Side of the next coarser view in pixels.

    Returns
    -------
    list of Region
        Tiles of equal side, row by row.
    """
    height, width = image.shape[:2]
    side = parent_side / (2 - _TILE_OVERLAP)
    if parent_side <= MAX_UNTILED_SIDE_PX * _MAX_LEVEL_RATIO:  # this can be the last level
        side = min(side, MAX_UNTILED_SIDE_PX)
    if side < min(height, width) < min(side * (1 + _TILE_OVERLAP), MAX_UNTILED_SIDE_PX):
        side = min(height, width)  # saves a second row that would repeat most of the first

    def compute_centers(length: int) -> list[float]:
        if length <= side:
            return [length / 2]
        tile_count = math.ceil((length - side) / (side * (1 - _TILE_OVERLAP)) - 1e-6) + 1
        return np.linspace(side / 2, length - side / 2, tile_count).tolist()

    return [Region(x, y, side) for y in compute_centers(height) for x in compute_centers(width)]


def detect_candidates(
    image: Array, detector: BlazeFaceDetector, views: Sequence[Region]
) -> list[Candidate]:
    """Run a detector on several views. A large image is downsampled first, against aliasing.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
        RGB pixels.
    detector : BlazeFaceDetector
        The detector to run.
    views : sequence of Region
        Squares of equal side.

    Returns
    -------
    list of Candidate
        In descending order of logit.
    """
    factor = 1
    # OpenCV halves an image several times faster than it reduces it by any other factor.
    while views[0].side / factor >= 4 * detector.size and min(image.shape[:2]) >= 2:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        factor *= 2
    candidates = [
        Candidate(region.scale_by(factor), logit)
        for view in views
        for region, logit in detector.detect_faces(image, view.scale_by(1 / factor))
    ]
    return sorted(candidates, key=lambda candidate: -candidate.logit)


def detect_in_full_image(image: Array, size: int = FULL_RANGE_SIZE_PX) -> list[Candidate]:
    """Run the full-range detector once, with an input that has the image's aspect ratio.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
        RGB pixels.
    size : int
        Longer side of the detector's input in pixels, a multiple of `SIZE_STEP_PX`.

    Returns
    -------
    list of Candidate
        In descending order of logit.
    """
    view = get_full_region(image)
    step_count = size // SIZE_STEP_PX
    height, width = (
        math.ceil(step_count * length / view.side) * SIZE_STEP_PX for length in image.shape[:2]
    )
    return detect_candidates(image, get_full_range_detector(width, height), [view])


def _confirm_candidate(image: Array, candidate: Candidate) -> _Detection | None:
    """Fit the mesh to a candidate. A low detector logit needs a high mesh logit."""
    mesh = fit_mesh(image, candidate.region)
    if mesh.logit < _MIN_FIRST_FIT_LOGIT:
        return None
    # Refit from the mesh's own region, as a tracked frame does, until its angle converges.
    for _ in range(_MAX_REFIT_COUNT):
        start, mesh = mesh.region, fit_mesh(image, mesh.region)
        if math.cos(mesh.region.angle - start.angle) > math.cos(_CONVERGED_ANGLE_RADIANS):
            break
    evidence = mesh.logit + 4 * min(candidate.logit, 2)
    if math.cos(mesh.region.angle) < 0.5:
        evidence -= _ROTATION_PENALTY
    if evidence < _MIN_EVIDENCE or not mesh.region.is_same_face(candidate.region):
        return None
    return _Detection(mesh, evidence)


def _add_detections(
    image: Array, candidates: Iterable[Candidate], detections: list[_Detection]
) -> None:
    """Append new faces to `detections`, and replace inconclusive fits with better ones."""
    for candidate in candidates:
        if any(
            known.is_conclusive
            or known.mesh.region.measure_offset(candidate.region) < _MAX_DUPLICATE_OFFSET
            for known in detections
            if known.mesh.region.is_same_face(candidate.region)
        ):
            continue
        new = _confirm_candidate(image, candidate)
        if new and all(d.evidence < new.evidence for d in detections if new.overlaps_face(d)):
            detections[:] = [d for d in detections if not new.overlaps_face(d)] + [new]


def confirm_new_faces(
    image: Array, candidates: Iterable[Candidate], known_regions: Sequence[Region]
) -> list[Mesh]:
    """Fit the mesh to candidates, and keep those that are new faces.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
        RGB pixels.
    candidates : iterable of Candidate
        Detector output for `image`.
    known_regions : sequence of Region
        Faces to leave out.

    Returns
    -------
    list of Mesh
        One for each new face.
    """

    def is_new(region: Region) -> bool:
        return not any(map(region.is_same_face, known_regions))

    detections: list[_Detection] = []
    _add_detections(image, (c for c in candidates if is_new(c.region)), detections)
    return [mesh for mesh, _ in detections if is_new(mesh.region)]


def _generate_candidates(image: Array) -> Iterator[list[Candidate]]:
    """Yield the candidates of each whole-image search strategy, the most productive first."""
    yield detect_in_full_image(image)
    view, short_range = get_full_region(image), get_short_range_detector()
    yield detect_candidates(image, short_range, [view])
    padded = view._replace(side=view.side * 1.6)
    tight_crop = Candidate(view._replace(side=view.side * 1.3), -1)
    yield [*detect_candidates(image, short_range, [padded]), tight_crop]
    for detector, start in ((get_full_range_detector(), view), (short_range, padded)):
        rotated = [start._replace(angle=quarters * math.pi / 2) for quarters in (1, -1, 2)]
        yield detect_candidates(image, detector, rotated)


def _needs_tiling(side: float, detections: Sequence[_Detection]) -> bool:
    if side > MAX_UNTILED_SIDE_PX:
        return True
    if not detections:
        return side > MAX_UNTILED_SIDE_PX / 2
    fraction = _SMALL_GROUP_FACE_FRACTION if len(detections) > 1 else _SMALL_FACE_FRACTION
    return min(mesh.region.side for mesh, _ in detections) < side * fraction


def find_faces(image: Array, detector: Detector = "mesh") -> list[Mesh]:
    """Find every face in a still image.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
        RGB pixels.
    detector : {"mesh", "haar"}
        BlazeFace or the Viola-Jones cascades. The mesh confirms the candidates of either.

    Returns
    -------
    list of Mesh
        One for each face, in no particular order, with unrefined eyelids.
    """
    if detector == "haar":
        candidates = [c for name in haar.PASSES for c in haar.detect_candidates(image, name)]
        return confirm_new_faces(image, candidates, [])
    detections: list[_Detection] = []
    for candidates in _generate_candidates(image):
        _add_detections(image, candidates, detections)
        if any(detection.is_conclusive for detection in detections):
            break
    # Small faces are assumed to have the orientation of the face with the most evidence.
    angle = max(detections, key=lambda d: d.evidence).mesh.region.angle if detections else 0.0
    angle = round(angle / (math.pi / 2)) * math.pi / 2
    side = get_full_region(image).side
    while _needs_tiling(side, detections):
        tiles = [tile._replace(angle=angle) for tile in create_tiles(image, side)]
        if (side := tiles[0].side) < FULL_RANGE_SIZE_PX:
            break
        candidates = detect_candidates(image, get_full_range_detector(), tiles)
        # A large face that a tile's edge cuts belongs to the coarser search.
        _add_detections(image, (c for c in candidates if c.region.side < side * 0.6), detections)
    return [mesh for mesh, _ in detections]
