"""The pipeline's timings on this machine, on a moving sample image."""

import json
import math
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import av
import cv2

from fer_core.analysis.analyzer import Analyzer
from fer_core.common.parallel import get_core_count
from fer_core.common.types import Array
from fer_core.drawing.json_overlay import JsonOverlay
from fer_core.media.photos import load_sample_photo

FPS = 10
"""The results per second that each camera gets at the estimated limit."""
_WIDTH_PX, _HEIGHT_PX = 640, 480
_VIEWER_COST_RATIO = 2.5  # server CPU for a viewer's frame, relative to a tracked frame alone
_MAX_UTILIZATION = 0.8
_MAX_USABLE_CORE_COUNT = 3  # the global interpreter lock keeps further cores idle
_MAX_CAMERA_COUNT = 32


class Timings(NamedTuple):
    """Milliseconds of CPU time on one thread."""

    photo: float
    tracked_frame: float
    drawing: float
    video_decoding: float

    @property
    def cameras(self) -> int:
        """The estimated camera limit."""
        return estimate_camera_limit(self.tracked_frame, get_core_count())


def estimate_camera_limit(tracked_frame_ms: float, core_count: int) -> int:
    """Estimate how many cameras a machine serves at `FPS` results per second.

    Parameters
    ----------
    tracked_frame_ms : float
        CPU time of one tracked frame with one face, in milliseconds.
    core_count : int
        Number of cores.

    Returns
    -------
    int
        At least 1.
    """
    available_ms = 1000 * min(core_count, _MAX_USABLE_CORE_COUNT) * _MAX_UTILIZATION
    camera_count = int(available_ms / (FPS * tracked_frame_ms * _VIEWER_COST_RATIO))
    return min(max(camera_count, 1), _MAX_CAMERA_COUNT)


def create_sample_frames(count: int) -> list[Array]:
    """Create frames in which the sample face oscillates.

    Parameters
    ----------
    count : int
        Number of frames.

    Returns
    -------
    list of ndarray of shape (480, 640, 3), dtype uint8
        RGB images.
    """
    frames, photo, size = [], load_sample_photo().rgb, (_WIDTH_PX, _HEIGHT_PX)
    for index in range(count):
        sway = math.sin(index / 8)
        matrix: Array = cv2.getRotationMatrix2D((225, 125), 6 * sway, 1.7)
        matrix[:, 2] += (95 + 25 * sway, 105)
        frames.append(cv2.warpAffine(photo, matrix, size, borderMode=cv2.BORDER_REPLICATE))
    return frames


def measure_mean_ms(function: Callable[[int, Any], object], items: Sequence[Any]) -> float:
    """Measure a function's mean CPU time on the calling thread, which other load does not inflate.

    Parameters
    ----------
    function : callable
        Called with the index and the value of each item.
    items : sequence
        The inputs.

    Returns
    -------
    float
        Milliseconds per item.
    """
    start_s = time.thread_time()
    for index, item in enumerate(items):
        function(index, item)
    return (time.thread_time() - start_s) / len(items) * 1000


def _measure_tracked_frame_ms(frames: Sequence[Array]) -> float:
    stream = Analyzer().stream()
    stream.analyze(frames[0], 0)  # loads the networks and finds the face
    return measure_mean_ms(lambda index, rgb: stream.analyze(rgb, (index + 1) / FPS), frames[1:])


def _measure_decoding_ms(frames: Sequence[Array]) -> float:
    encoder, decoder = av.CodecContext.create("libvpx", "w"), av.CodecContext.create("libvpx", "r")
    assert isinstance(encoder, av.VideoCodecContext) and isinstance(decoder, av.VideoCodecContext)
    encoder.width, encoder.height, encoder.pix_fmt = _WIDTH_PX, _HEIGHT_PX, "yuv420p"
    encoder.bit_rate, encoder.thread_count, decoder.thread_count = 500_000, 1, 1
    encoder.options = {"deadline": "realtime", "cpu-used": "-6", "lag-in-frames": "0"}
    packets = []
    for index, image in enumerate(frames):
        frame = av.VideoFrame.from_ndarray(image, "rgb24")
        frame.pts = index
        packets += encoder.encode(frame)
    return measure_mean_ms(
        lambda _, packet: [frame.to_ndarray(format="rgb24") for frame in decoder.decode(packet)],
        packets,
    )


def measure_camera_limit() -> int:
    """Estimate this machine's camera limit from two seconds of frames."""
    frame_ms = _measure_tracked_frame_ms(create_sample_frames(2 * FPS + 1))
    return estimate_camera_limit(frame_ms, get_core_count())


def measure_timings() -> Timings:
    """Time each stage of the pipeline."""
    analyzer, frames = Analyzer(), create_sample_frames(90)
    faces = analyzer.analyze(frames[0])

    def encode_overlay(*_: object) -> str:
        overlay = JsonOverlay(_WIDTH_PX, _HEIGHT_PX)
        overlay.draw_faces(faces, ["ellipses"])
        return json.dumps(overlay.to_dict())

    return Timings(
        measure_mean_ms(lambda _, rgb: analyzer.analyze(rgb), frames[:30]),
        _measure_tracked_frame_ms(frames),
        measure_mean_ms(encode_overlay, frames),
        _measure_decoding_ms(frames),
    )
