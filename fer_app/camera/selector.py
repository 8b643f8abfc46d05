"""Selection of the face that calibration, the timeline and a mode follow."""

from collections.abc import Collection, Sequence

from fer_core.analysis.face import Face


class PrimaryFaceSelector:
    """Follows one track. Mien does no face recognition, so only a user can link two tracks.

    Attributes
    ----------
    primary_id : int or None
        Id of the followed track.
    locked_id : int or None
        Id of the track that the user has chosen.
    has_track_ended : bool
        Whether a track that owned state has ended. No face is selected until `follow_track`.
    """

    def __init__(self) -> None:
        self.primary_id: int | None = None
        self.locked_id: int | None = None
        self.has_track_ended = False

    def select_face(
        self, faces: Sequence[Face], track_ids: Collection[int], *, owns_state: bool
    ) -> Face | None:
        """Select the locked face, else the previous primary face, else the largest.

        Parameters
        ----------
        faces : sequence of Face
            The faces in view, largest first.
        track_ids : collection of int
            Ids of the live tracks, briefly occluded ones included.
        owns_state : bool
            Whether a neutral face or a mode belongs to the primary track.

        Returns
        -------
        Face or None
            The primary face, if it is in view.
        """
        if self.locked_id not in track_ids:
            self.locked_id = None
        if self.primary_id is not None and self.primary_id not in track_ids:
            self.primary_id, self.has_track_ended = None, owns_state
        if self.primary_id is None and not self.has_track_ended:
            candidate = self.find_candidate(faces)
            self.primary_id = candidate.id if candidate else None
        return next((face for face in faces if face.id == self.primary_id), None)

    def find_candidate(self, faces: Sequence[Face]) -> Face | None:
        """Find the face that would become primary next.

        Parameters
        ----------
        faces : sequence of Face
            The faces in view, largest first.

        Returns
        -------
        Face or None
            The locked face if there is a lock, else the largest.
        """
        return next((face for face in faces if self.locked_id in (None, face.id)), None)

    def follow_track(self, face_id: int | None) -> None:
        """Follow another track.

        Parameters
        ----------
        face_id : int or None
            Id of the track, or None for the next candidate.
        """
        self.primary_id, self.has_track_ended = face_id, False
