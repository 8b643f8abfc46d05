"""Comparing two images of a face, and refusing those that would give a wrong number."""

from pathlib import Path

import cv2
import numpy as np

from fer_core.common.errors import MienError
from fer_core.common.types import Array
from fer_core.detection.pose import load_reference_face
from fer_core.excursions.face_patch import (
    PATCH_SIZE_PX,
    FacePatch,
    find_face_patch,
    mirror_landmarks,
)
from fer_core.excursions.flow import Tracks, convert_to_log_gray, normalize_contrast, track_points
from fer_core.excursions.head_motion import RIGID_IDS, HeadMotion, fit_head_motion
from fer_core.excursions.lash_line import locate_lash_line
from fer_core.excursions.results import SIDES, SITES, Comparison, TrackedPoint
from fer_core.media.photos import read_photo

MIN_EYE_DISTANCE_PX = 35
MAX_YAW_DEGREES, MAX_PITCH_DEGREES = 18, 30
MAX_TURN_DEGREES = 12
"""The largest change of yaw or pitch between the two images."""
_MAX_RESIDUAL_PX = 2.5
# A snarl deforms the nose as much as another person's differs, but keeps its texture.
_SAME_PERSON_RESIDUAL_PX, _SAME_PERSON_SIMILARITY = 1.45, 0.58
# A smile strains the mouth. The lid's limit is the strictest, because the lash line replaces it.
_MIN_SIMILARITIES = {"brow": 0.55, "upper_lid": 0.68, "upper_lip": 0.4, "mouth_corner": 0.42}
_MAX_ROUND_TRIP_PX = 3.0
_MIN_SIZE_RATIO = 1.2  # between two faces whose distances from the camera may differ
_MIN_MIRROR_ADVANTAGE = 0.04
_UPPER_FACE = (slice(40, 210), slice(72, PATCH_SIZE_PX - 72))
_TRACKED_IDS = np.array([*SITES.values(), *RIGID_IDS])
_SITE_COUNT = len(SITES)


def check_face(patch: FacePatch, name: str) -> None:
    """Raise `MienError` if a face is too small or turned too far to be measured.

    Parameters
    ----------
    patch : FacePatch
        The face.
    name : str
        The image's name in the message.
    """
    if patch.source_eye_distance_px < MIN_EYE_DISTANCE_PX:
        raise MienError(
            f"The face in {name} is too small: the eyes are {patch.source_eye_distance_px:.0f} "
            f"pixels apart, and {MIN_EYE_DISTANCE_PX} are needed. Move the camera closer."
        )
    yaw, pitch, _ = patch.pose.compute_angles()
    if abs(yaw) > MAX_YAW_DEGREES or abs(pitch) > MAX_PITCH_DEGREES:
        angle = abs(yaw if abs(yaw) > MAX_YAW_DEGREES else pitch)
        raise MienError(
            f"The head in {name} is turned away by about {angle:.0f}°. Face the camera straight on."
        )


def _is_mirror_pair(rest: Array, peak: Array) -> bool:
    """Return whether the upper face matches clearly better when one patch is mirrored."""
    first, second = (
        cv2.GaussianBlur(normalize_contrast(image[_UPPER_FACE]), (0, 0), 1.5)
        for image in (rest, peak)
    )
    direct, mirrored = (
        cv2.matchTemplate(first, image[3:-3, 3:-3], cv2.TM_CCOEFF_NORMED).max()
        for image in (second, cv2.flip(second, 1))
    )
    return bool(mirrored > direct + _MIN_MIRROR_ADVANTAGE)


def _track_side(images: list[Array], landmarks: list[Array], side: str) -> Tracks:
    """Track `_TRACKED_IDS`, or their mirror IDs, from the first patch to the second."""
    if side == "left":
        images = [cv2.flip(image, 1) for image in images]
        landmarks = [mirror_landmarks(points) for points in landmarks]
    points = landmarks[0][_TRACKED_IDS, :2]
    tracks = track_points(images[0], images[1], landmarks[0], landmarks[1], points)
    if side == "left":
        tracks.positions[:, 0] = PATCH_SIZE_PX - tracks.positions[:, 0]
    return tracks


def _check_site(
    rest: FacePatch, peak: FacePatch, tracks: Tracks, site: str, side: str, motion: HeadMotion
) -> TrackedPoint:
    index = list(SITES).index(site)
    landmark_id = load_reference_face().mirror[SITES[site]] if side == "left" else SITES[site]
    start, mesh_end = rest.landmarks[landmark_id], peak.landmarks[landmark_id, :2]
    if not (rest.contains_point(start) and peak.contains_point(mesh_end)):
        return TrackedPoint(start, mesh_end, None, "it is outside the picture")
    is_similar = tracks.similarities[index] >= _MIN_SIMILARITIES[site]
    if is_similar and tracks.round_trip_errors_px[index] <= _MAX_ROUND_TRIP_PX:
        return TrackedPoint(start, tracks.positions[index], "optical flow")
    # A closing lid shows new skin, which has no counterpart at rest.
    if site == "upper_lid" and (y := locate_lash_line(peak, side)) is not None:
        return TrackedPoint(start, np.array([motion.map_to_peak(start)[0], y]), "lash line")
    reason = (
        "it could not be followed there and back"
        if is_similar
        else "it looks too different: covered, in changed light, or next to teeth that appear"
    )
    return TrackedPoint(start, mesh_end, None, reason)


def compare_patches(rest: FacePatch, peak: FacePatch, *, is_same_track: bool = False) -> Comparison:
    """Measure how far each site moves between two patches of one face.

    Parameters
    ----------
    rest, peak : FacePatch
        The face at rest, and at the peak of a movement.
    is_same_track : bool
        Whether both come from one track of a camera or video. They then show one person, so the
        checks for another person and for a mirror image are skipped.

    Returns
    -------
    Comparison
        A site that fails the checks has no distances, and a reason.

    Raises
    ------
    MienError
        If the pair cannot be compared.
    """
    check_face(rest, "the picture at rest")
    yaw_change, pitch_change, _ = np.subtract(
        peak.pose.compute_angles(), rest.pose.compute_angles()
    ).tolist()
    if (turn := max(abs(yaw_change), abs(pitch_change))) > MAX_TURN_DEGREES:
        raise MienError(
            f"The head turned by about {turn:.0f}° between the two pictures, and at most "
            f"{MAX_TURN_DEGREES}° can be taken out. Keep the head still."
        )
    check_face(peak, "the picture of the movement")
    rest_level, peak_level = (sum(cv2.mean(p.image[_UPPER_FACE])) + 1 for p in (rest, peak))
    gain = rest_level / peak_level
    images = [convert_to_log_gray(rest.image), convert_to_log_gray(peak.image, gain)]
    if not is_same_track and _is_mirror_pair(*images):
        raise MienError(
            "The pictures match better with one of them mirrored. They must show one person, the "
            "same way round and lit from the same side."
        )
    tracks = {side: _track_side(images, [rest.landmarks, peak.landmarks], side) for side in SIDES}
    positions, _, similarities = (
        np.concatenate([values[_SITE_COUNT:] for values in both_sides])
        for both_sides in zip(*tracks.values(), strict=True)
    )
    rigid_points = rest.landmarks[np.r_[load_reference_face().mirror[RIGID_IDS], RIGID_IDS]]
    scales = rest.source_scale, peak.source_scale
    motion, residual_px = fit_head_motion(
        rigid_points,
        positions,
        similarities.clip(0.05),
        has_perspective=max(scales) > _MIN_SIZE_RATIO * min(scales),
    )
    is_same_person = (
        is_same_track
        or residual_px <= _SAME_PERSON_RESIDUAL_PX
        or np.median(similarities) >= _SAME_PERSON_SIMILARITY
    )
    if residual_px > _MAX_RESIDUAL_PX or not is_same_person:
        raise MienError(
            "The nose, eye corners and temples do not line up between the two pictures. They must "
            "show one person, from the same direction and in the same light."
        )
    points = {
        (site, side): _check_site(rest, peak, tracks[side], site, side, motion)
        for site in SITES
        for side in SIDES
    }
    return Comparison(
        points, motion, rest.source_scale, rest.millimetres_per_pixel, yaw_change, pitch_change
    )


def _load_patch(source: Path | str | bytes | Array, role: str) -> FacePatch:
    name = Path(source).name if isinstance(source, Path | str) else f"the {role} photo"
    if not isinstance(source, np.ndarray):
        frame = read_photo(source)
        return find_face_patch(frame.rgb, name, image_scale=frame.scale)
    if source.dtype != np.uint8 or source.shape[2:] != (3,) or not source.size:
        raise ValueError(
            f"The {role!r} parameter must be a uint8 RGB array of shape (height, width, 3). "
            f"Got {source.dtype} {source.shape} instead."
        )
    return find_face_patch(np.ascontiguousarray(source), name)


def compare_photos(
    rest: Path | str | bytes | Array, peak: Path | str | bytes | Array
) -> Comparison:
    """Measure how far each side of a face moves between two photos.

    Parameters
    ----------
    rest, peak : Path, str, bytes or ndarray of shape (height, width, 3), dtype uint8
        The face at rest and at the peak of a movement: a file, its content, or RGB pixels. Size,
        distance and roll may differ.

    Returns
    -------
    Comparison
        ``excursions[site][side]`` has ``pixels`` and ``millimetres``, or None and a ``reason``.

    Raises
    ------
    MienError
        If a photo cannot be read, or the pair cannot be compared.
    """
    return compare_patches(_load_patch(rest, "rest"), _load_patch(peak, "peak"))
