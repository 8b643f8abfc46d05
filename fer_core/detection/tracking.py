"""Face tracking from frame to frame."""

import itertools
import math

import cv2

from fer_core.common.types import Array, Mapper
from fer_core.detection import search
from fer_core.detection.blaze import Candidate
from fer_core.detection.continuity import SignatureHistory, compute_signature, create_thumbnail
from fer_core.detection.eyelids import LidCache
from fer_core.detection.mesh import PATCH_SIZE_PX, Mesh, fit_mesh_to_patch
from fer_core.detection.scheduling import SearchScheduler
from fer_core.detection.search import Detector

TRACK_TIMEOUT_S = 2.0
"""How long a lost face can regain its id."""
_MIN_LOGIT = -1.0
_MAX_REGION_OFFSET = 0.01  # of the region's side: below this, the next frame reuses the region
_MAX_STATIC_CHANGE = 0.06  # of the thumbnail's mean level, in any of its pixels
_MAX_REAPPEARANCE_S = 0.35
_MAX_OVERLAP_DISTANCE = 0.7  # region sides between two faces of which one may occlude the other
_MAX_RECOVERY_DISTANCE = 2.0  # region sides between a lost face and the one that resumes it


class Track:
    """One face, followed over consecutive frames.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3), dtype uint8
        RGB pixels of the frame in which the face was found.
    mesh : Mesh
        The face's mesh in that frame.
    time_s : float
        That frame's time in seconds.
    previous_time_s : float
        The time of the frame before it.
    """

    def __init__(self, image: Array, mesh: Mesh, time_s: float, previous_time_s: float) -> None:
        self.id = 0
        """From 1. It is 0 while the tracker has not yet matched it against lost tracks."""
        self.mesh = mesh
        self.start_s = self.last_visible_s = time_s
        self.is_visible = True
        self._previous_time_s = previous_time_s
        self._region = mesh.region
        self._thumbnail = create_thumbnail(mesh.region.extract_patch(image, PATCH_SIZE_PX))
        signature = compute_signature(self._thumbnail, mesh.region, mesh.landmarks)
        self.signatures = SignatureHistory(signature, time_s)
        self._lids = LidCache()
        self._landmarks: Array | None = None

    def compute_landmarks(self, image: Array) -> Array:
        """Return the face's landmarks with refined eyelids.

        Parameters
        ----------
        image : ndarray of shape (height, width, 3), dtype uint8
            RGB pixels of the current frame.

        Returns
        -------
        ndarray of shape (468, 3)
            Landmarks in image pixels. The same array for as long as the face's pixels are static.
        """
        if self._landmarks is None:
            self._landmarks = self._lids.refine_lids(image, self.mesh, self.last_visible_s)
        return self._landmarks

    def can_resume(self, other: Track) -> bool:
        """Return whether this face appeared near another track's position after that was lost.

        Parameters
        ----------
        other : Track
            Any track of the same stream.
        """
        region = self.mesh.region
        return (
            self.is_visible
            and not other.is_visible
            and other.last_visible_s < self.start_s
            and region.measure_distance(other.mesh.region) < _MAX_RECOVERY_DISTANCE * region.side
        )

    def follows_gap(self, other: Track) -> bool:
        """Return whether at least one frame lies between another track's end and this one's start.

        Parameters
        ----------
        other : Track
            A lost track of the same stream.
        """
        return other.last_visible_s < self._previous_time_s

    def is_overlapped_by(self, other: Track) -> bool:
        """Return whether an older, visible face is close enough to occlude this one.

        Parameters
        ----------
        other : Track
            Any track of the same stream.
        """
        region = other.mesh.region
        return (
            other.is_visible
            and other.start_s < self.start_s
            and region.measure_distance(self.mesh.region) < _MAX_OVERLAP_DISTANCE * region.side
        )

    def follow_face(self, image: Array, time_s: float) -> Candidate | None:
        """Fit the mesh in the next frame, and clear `is_visible` if the face is gone.

        Parameters
        ----------
        image : ndarray of shape (height, width, 3), dtype uint8
            The frame's RGB pixels.
        time_s : float
            The frame's time in seconds.

        Returns
        -------
        Candidate or None
            A face at this position that does not match the track.
        """
        is_region_kept = self._region.measure_offset(self.mesh.region) < _MAX_REGION_OFFSET
        region = self._region if is_region_kept else self.mesh.region
        patch = region.extract_patch(image, PATCH_SIZE_PX)
        thumbnail = create_thumbnail(patch)
        threshold = _MAX_STATIC_CHANGE * cv2.mean(thumbnail)[1]
        if not is_region_kept or cv2.norm(thumbnail, self._thumbnail, cv2.NORM_INF) > threshold:
            mesh = fit_mesh_to_patch(patch, region)
            if mesh.logit < _MIN_LOGIT:
                self.is_visible = False
                return None
            signature = compute_signature(thumbnail, region, mesh.landmarks)
            if not self.signatures.append_if_matching(signature, time_s):
                self.is_visible = False
                return Candidate(mesh.region, 1.0)
            self.mesh, self._region, self._thumbnail = mesh, region, thumbnail
            self._landmarks = None
        else:
            self.signatures.record_unchanged_frame(time_s)
        self.last_visible_s = time_s
        return None


class Tracker:
    """Fits each face from its previous mesh, and keeps its id only while it is the same face.

    Parameters
    ----------
    detector : {"mesh", "haar"}
        The detector that finds new faces.
    mapper : callable
        ``map``, or an equivalent that runs the faces of a frame in parallel.
    """

    def __init__(self, detector: Detector = "mesh", mapper: Mapper = map) -> None:
        self.tracks: list[Track] = []
        """Visible tracks, and lost ones until `TRACK_TIMEOUT_S` has passed."""
        self._detector = detector
        self._map = mapper
        self._scheduler = SearchScheduler(detector)
        self._ids = itertools.count(1)
        self._time_s = -math.inf
        self._image_shape: tuple[int, ...] = ()

    def update_tracks(self, image: Array, time_s: float) -> list[Track]:
        """Follow the known faces into a frame, and search for new ones if that is due.

        Parameters
        ----------
        image : ndarray of shape (height, width, 3), dtype uint8
            The frame's RGB pixels.
        time_s : float
            The frame's time in seconds.

        Returns
        -------
        list of Track
            The tracks that are visible in this frame.
        """
        self.tracks = [
            track
            for track in self.tracks
            if track.is_visible or time_s - track.last_visible_s <= TRACK_TIMEOUT_S
        ]
        if time_s < self._time_s or image.shape != self._image_shape:
            meshes = self._restart_search(image, time_s)
        else:
            meshes = self._follow_and_search(image, time_s)
        previous_time_s, self._time_s, self._image_shape = self._time_s, time_s, image.shape
        meshes.sort(key=lambda mesh: -mesh.region.side)
        self.tracks += [Track(image, mesh, time_s, previous_time_s) for mesh in meshes]
        self.tracks = [track for track in self.tracks if track.id or track.is_visible]
        self._resume_lost_tracks()
        for track in self.tracks:
            if not track.id and not self._may_be_reappearing(track):
                track.id = next(self._ids)
        return [track for track in self.tracks if track.id and track.is_visible]

    def _may_be_reappearing(self, track: Track) -> bool:
        """Return whether a new face may be a lost one that is still partly occluded.

        A face that replaces another from one frame to the next is a cut, and gets its id at once,
        unless an older face overlaps it.
        """
        is_overlapped = any(map(track.is_overlapped_by, self.tracks))
        return self._time_s - track.start_s < _MAX_REAPPEARANCE_S and any(
            track.can_resume(lost) and (is_overlapped or track.follows_gap(lost))
            for lost in self.tracks
        )

    def _restart_search(self, image: Array, time_s: float) -> list[Mesh]:
        """Search a first frame, or one after a seek backwards or a change of resolution."""
        for track in self.tracks:
            region = track.mesh.region.scale_by(image.shape[1] / self._image_shape[1])
            track.mesh = track.mesh._replace(region=region)
            track.is_visible, track.last_visible_s = False, math.nextafter(time_s, -math.inf)
        self._scheduler.restart_intervals(image, time_s)
        return search.find_faces(image, self._detector)

    def _follow_and_search(self, image: Array, time_s: float) -> list[Mesh]:
        followed = [track for track in self.tracks if track.is_visible]
        candidates = list(filter(None, self._map(lambda t: t.follow_face(image, time_s), followed)))
        for first, second in itertools.combinations(followed, 2):
            are_visible = first.is_visible and second.is_visible
            if are_visible and first.mesh.region.is_same_face(second.mesh.region):
                # The occluded face's mesh has moved onto the other face, whose signature is stable.
                max(first, second, key=lambda t: t.signatures.measure_drift()).is_visible = False
        regions = [track.mesh.region for track in followed if track.is_visible]
        force = len(regions) < len(followed)
        detected = self._scheduler.find_candidates(image, time_s, regions, force=force)
        return search.confirm_new_faces(image, detected + candidates, regions)

    def _resume_lost_tracks(self) -> None:
        """Give a lost track's id to the best-matching face that has appeared near it since.

        This runs on every frame, because a face first reappears partly occluded.
        """
        matches = [
            (
                lost.signatures.measure_mismatch(
                    new.signatures.latest, after_gap=new.follows_gap(lost)
                ),
                new,
                lost,
            )
            for lost, new in itertools.product(self.tracks, repeat=2)
            if new.can_resume(lost)
        ]
        # Oldest track first, so that an id issued during an occlusion expires with it.
        for mismatch, new, lost in sorted(matches, key=lambda match: (match[2].start_s, match[0])):
            if mismatch <= 1 and lost in self.tracks and new.can_resume(lost):
                lost.signatures.latest = new.signatures.latest
                new.id, new.start_s, new.signatures = lost.id, lost.start_s, lost.signatures
                self.tracks.remove(lost)
