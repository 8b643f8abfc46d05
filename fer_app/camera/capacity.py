"""The limit on simultaneous cameras, and the load figures of each."""

import math
import threading
import time
from collections import deque
from functools import cache
from typing import ClassVar
from weakref import WeakSet

from fer_core.common.settings import get_settings
from fer_core.workflows.timing import measure_camera_limit

_SLOT_TIMEOUT_S = 3.0
_RATE_SAMPLE_COUNT = 30
_DELAY_SAMPLE_COUNT = 150

_measure_limit_once = cache(measure_camera_limit)


def get_camera_limit() -> int:
    """Return `MIEN_MAX_CAMERAS` or, if it is unset, a limit measured on the first call."""
    return get_settings().max_cameras or _measure_limit_once()


class CameraSlot:
    """One camera's lease on the limit. It expires `_SLOT_TIMEOUT_S` after the last frame.

    Attributes
    ----------
    delay_s : float
        How much later the latest result came than the fastest recent one, relative to the
        presentation times of their frames.
    """

    _instances: ClassVar[WeakSet[CameraSlot]] = WeakSet()
    _lock = threading.Lock()

    def __init__(self) -> None:
        self._renewal_time_s = -math.inf
        self._result_times_s: deque[float] = deque(maxlen=_RATE_SAMPLE_COUNT)
        self._offsets_s: deque[float] = deque(maxlen=_DELAY_SAMPLE_COUNT)
        self.delay_s = 0.0

    @classmethod
    def list_active(cls) -> list[CameraSlot]:
        """List the slots that are held."""
        with cls._lock:
            return [slot for slot in cls._instances if slot.active]

    @property
    def active(self) -> bool:
        """Whether this slot is held."""
        return time.monotonic() - self._renewal_time_s < _SLOT_TIMEOUT_S

    @property
    def available(self) -> bool:
        """Whether `acquire_lease` would succeed."""
        return self.active or len(self.list_active()) < get_camera_limit()

    @property
    def fps(self) -> float:
        """Recent results per second."""
        times_s = list(self._result_times_s)
        return (len(times_s) - 1) / (times_s[-1] - times_s[0]) if len(times_s) > 2 else 0.0

    def acquire_lease(self) -> bool:
        """Acquire or renew the slot. Call it for every frame. Return whether the slot is held."""
        limit = get_camera_limit()
        with self._lock:
            if not self.active:
                if sum(slot.active for slot in self._instances) >= limit:
                    return False
                self._instances.add(self)
            self._renewal_time_s = time.monotonic()
        return True

    def release_lease(self) -> None:
        """Free the slot, and reset its figures."""
        self._renewal_time_s = -math.inf
        self._offsets_s.clear()
        self._result_times_s.clear()

    def record_result(self, frame_time_s: float, now_s: float) -> None:
        """Update `fps` and `delay_s`.

        Parameters
        ----------
        frame_time_s : float
            Presentation time of the analyzed frame, in seconds.
        now_s : float
            `time.monotonic` when its result was ready.
        """
        self._result_times_s.append(now_s)
        self._offsets_s.append(now_s - frame_time_s)
        self.delay_s = self._offsets_s[-1] - min(self._offsets_s)
