"""The numbers of one assessment, as they are stored, and their change between visits."""

import math
import statistics
from typing import Literal, NamedTuple

from pydantic import BaseModel

DOCUMENT_VERSION = 1
MIN_MOVEMENT_MM = 1.0
"""Below this distance, neither a ratio nor a direction is reported."""
_MAX_POSE_DIFFERENCE_DEGREES = 8
_MAX_SIZE_RATIO = 1.4
_MAX_BRIGHTNESS_RATIO, _MAX_BALANCE_RATIO = 1.5, 1.3
type Source = Literal["camera", "video", "photos", "example"]


class _Document(BaseModel, frozen=True, allow_inf_nan=False):
    """Field names are stored in the records, so they must not change."""


class Value(_Document, frozen=True):
    """One distance of one repeat. `method` is None, and so are the distances, if not measurable."""

    millimetres: float | None = None
    pixels: float | None = None
    method: str | None = None
    is_reversed: bool = False
    """Whether the point moved against the movement's direction, as when the other side pulls it."""


class Statistics(NamedTuple):
    """The measurable repeats of one side, in millimetres."""

    values: tuple[float, ...]
    is_corrected: bool
    is_reversed: bool

    @property
    def mean(self) -> float | None:
        """The mean, or None if no repeat was measurable."""
        return statistics.fmean(self.values) if self.values else None

    @property
    def spread(self) -> float | None:
        """The sample standard deviation, or None for fewer than two repeats."""
        return statistics.stdev(self.values) if len(self.values) > 1 else None


class Ratio(NamedTuple):
    """The smaller side's mean as a fraction of the larger side's."""

    smaller_side: str
    fraction: float


class Measure(_Document, frozen=True):
    """One quantity on the person's left and right, with a value for each accepted repeat."""

    left: tuple[Value, ...] = ()
    right: tuple[Value, ...] = ()

    def compute_statistics(self, side: str) -> Statistics:
        """Summarize one side.

        Parameters
        ----------
        side : {"left", "right"}
            The person's side.
        """
        measured = [value for value in getattr(self, side) if value.millimetres is not None]
        return Statistics(
            tuple(value.millimetres for value in measured),
            any(value.method == "corrected" for value in measured),
            2 * sum(value.is_reversed for value in measured) > len(measured),
        )

    @property
    def measured_count(self) -> int:
        """The number of repeats that are measurable on at least one side."""
        pairs = zip(self.left, self.right, strict=True)
        return sum(any(value.method for value in pair) for pair in pairs)

    @property
    def ratio(self) -> Ratio | None:
        """None if a side is not measurable or moves the wrong way, or if neither moves."""
        left, right = self.compute_statistics("left"), self.compute_statistics("right")
        if left.mean is None or right.mean is None or left.is_reversed or right.is_reversed:
            return None
        (smaller, side), (larger, _) = sorted([(left.mean, "left"), (right.mean, "right")])
        return Ratio(side, smaller / larger) if larger >= MIN_MOVEMENT_MM else None


class Conditions(_Document, frozen=True):
    """How the rest frame was taken.

    Attributes
    ----------
    yaw, pitch : float
        The head's pose in degrees.
    face_size : float
        The eye distance divided by the image's longer side: a proxy for the camera's distance.
    brightness : float
        The face's mean gray level, from 1 to 256.
    balance : float
        The mean gray level of the person's left half divided by that of the right half.
    """

    yaw: float
    pitch: float
    face_size: float
    brightness: float
    balance: float

    def find_differences(self, other: Conditions) -> list[str]:
        """Return those of "pose", "distance" and "light" that differ too much to compare.

        Parameters
        ----------
        other : Conditions
            Those of another visit.
        """

        def exceeds_ratio(name: str, limit: float) -> bool:
            return abs(math.log(getattr(self, name) / getattr(other, name))) > math.log(limit)

        turn = max(abs(self.yaw - other.yaw), abs(self.pitch - other.pitch))
        checks = {
            "pose": turn > _MAX_POSE_DIFFERENCE_DEGREES,
            "distance": exceeds_ratio("face_size", _MAX_SIZE_RATIO),
            "light": exceeds_ratio("brightness", _MAX_BRIGHTNESS_RATIO)
            or exceeds_ratio("balance", _MAX_BALANCE_RATIO),
        }
        return [name for name, differs in checks.items() if differs]


class Visit(_Document, frozen=True):
    """One assessment. It holds no image and no landmark.

    Attributes
    ----------
    source : {"camera", "video", "photos", "example"}
        Where the frames came from.
    conditions : Conditions
        Pose, distance and light.
    rest : dict of str to Measure
        By the keys of `REST_MEASURES`.
    excursions, eye_openings : dict of str to Measure
        By task. The eye opening is measured at the peak.
    """

    source: Source
    conditions: Conditions
    rest: dict[str, Measure]
    excursions: dict[str, Measure]
    eye_openings: dict[str, Measure]
