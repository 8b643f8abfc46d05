"""Decoding of videos into frames as a player shows them, and encoding of MP4."""

import io
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from fer_core.common.errors import MienError
from fer_core.common.types import Array
from fer_core.media.photos import Frame

MAX_WORKING_SIDE = 1920
"""Frames with a longer side, in pixels, are reduced by an integer factor."""
MAX_PIXELS = 36_000_000
# Playlist formats are left out: they would make FFmpeg open other files or URLs.
_CONTAINER_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,asf,mpegts,mpeg,flv,live_flv,mxf,dv,ogg,mp3,wav,flac"
}
_ENCODER_OPTIONS = {"preset": "veryfast", "crf": "26"}
_MILLISECOND = Fraction(1, 1000)
_TIME_TOLERANCE_S = 1e-4
_DURATION_TOLERANCE_S = 0.5


class Video:
    """A video that can be read any number of times. Times count from its first frame.

    Parameters
    ----------
    source : Path, str or bytes
        Path or content of the file. The content decides the format.
    name : str, optional
        Name for messages. Defaults to the file name.

    Attributes
    ----------
    duration_s : float
        Length in seconds; 0 if the container does not state it.
    notice : str
        After a complete pass over a truncated or damaged file, a message that says so.
    """

    def __init__(self, source: Path | str | bytes, name: str = "") -> None:
        self.name = name or ("The video" if isinstance(source, bytes) else Path(source).name)
        self.notice = ""
        self._source = source
        with self._open_container() as container:
            stream = self._get_stream(container)
            if stream.cctx.width * stream.cctx.height > MAX_PIXELS:
                raise MienError(f"{self.name} has frames larger than 8K. Save a smaller copy.")
            self._declared_frame_count = stream.frames
            self._end_s = _get_end_time(container)
            first_frame = next(self._decode_frames(container, stream, set_notice=False), None)
            self._origin_s = (first_frame.time or 0.0) if first_frame else 0.0
            self.duration_s = max(self._end_s - self._origin_s, 0.0)

    def _open_container(self) -> av.container.InputContainer:
        source = self._source
        try:
            if not (len(source) if isinstance(source, bytes) else Path(source).stat().st_size):
                raise MienError(f"{self.name} is empty.")
            file = io.BytesIO(source) if isinstance(source, bytes) else str(Path(source).absolute())
            return av.open(file, "r", container_options=_CONTAINER_OPTIONS)
        except (FileNotFoundError, PermissionError) as error:
            raise MienError(f"{self.name} cannot be opened: {error.strerror}.") from error
        except (av.FFmpegError, OSError) as error:
            raise MienError(
                f"{self.name} is not an MP4, MOV, WebM, MKV, AVI, WMV, MTS, MPEG, FLV, OGV, MXF or "
                "DV video, or is cut off before its index. Copy or export it again."
            ) from error

    def _get_stream(self, container: av.container.InputContainer) -> av.VideoStream:
        for stream in container.streams.video:
            if not stream.disposition & av.stream.Disposition.attached_pic:
                if stream.codec_context is None:
                    raise MienError(f"{self.name} uses an unknown codec. Export it as H.264.")
                return stream
        raise MienError(f"{self.name} has sound only, and no picture.")

    def frames(self, start_s: float = 0.0, *, min_interval_s: float = 0.0) -> Iterator[Frame]:
        """Decode the frames in display order.

        Parameters
        ----------
        start_s : float
            Time of the first frame to yield, in seconds.
        min_interval_s : float
            Frames that follow the last yielded one by less than this many seconds are dropped.

        Yields
        ------
        Frame
            RGB pixels with the display matrix and the pixel aspect ratio applied.
        """
        time_s, offset_s, next_time_s = None, -self._origin_s, start_s
        reformatter = VideoReformatter()
        with self._open_container() as container:
            stream = self._get_stream(container)
            if stream.cctx.name != "theora":  # frame threads would delay its repeated frames
                stream.cctx.thread_type = "AUTO"
            if start_s > 0 and (timestamp := self._find_seek_timestamp(start_s)) is not None:
                container.seek(timestamp)
            period_s = 1 / float(stream.average_rate or stream.guessed_rate or 25)
            aspect_ratio = float(stream.sample_aspect_ratio or 1)
            for frame in self._decode_frames(container, stream, set_notice=start_s <= 0):
                expected_s = 0.0 if time_s is None else time_s + period_s
                stated_s = expected_s if frame.time is None else frame.time + offset_s
                if time_s is not None and stated_s <= time_s:
                    if stated_s < time_s - 1:  # joined recordings restart their timestamps
                        offset_s += expected_s - stated_s
                    stated_s = expected_s  # AVI stores no presentation timestamps
                time_s = round(stated_s, 6)
                if time_s >= next_time_s - _TIME_TOLERANCE_S:
                    next_time_s = time_s + min_interval_s
                    yield _convert_frame(frame, reformatter, aspect_ratio, time_s)
        if time_s is None:
            raise MienError(f"{self.name} is cut off or damaged: no frame could be read.")

    def _find_seek_timestamp(self, time_s: float) -> int | None:
        """Return a seek target that resolves to a keyframe shown no later than `time_s`, if any."""
        target_s, margin_s = self._origin_s + time_s, 0.0
        with self._open_container() as container, suppress(av.FFmpegError):
            stream = self._get_stream(container)
            # Containers without an index seek to any nearby packet; others seek by decoding time.
            while margin_s < time_s:
                container.seek(timestamp := round((target_s - margin_s) * av.time_base))
                packet = next((p for p in container.demux(stream) if p.is_keyframe), None)
                if packet is not None and _get_packet_time(packet) <= target_s + _TIME_TOLERANCE_S:
                    return timestamp
                margin_s = max(4 * margin_s, 1.0)
        return None

    def _decode_frames(
        self, container: av.container.InputContainer, stream: av.VideoStream, *, set_notice: bool
    ) -> Iterator[av.VideoFrame]:
        end_s, packet_count, is_damaged = 0.0, 0, False
        frame: av.VideoFrame | None = None
        try:
            for packet in container.demux():
                if not math.isnan(time_s := _get_packet_time(packet)):  # audio may last longer
                    duration_s = float((packet.duration or 0) * (packet.time_base or 0))
                    end_s = max(end_s, time_s + duration_s)
                if packet.stream is not stream:
                    continue
                packet_count += packet.size > 0
                is_damaged |= packet.is_corrupt
                if packet.size == 0 and packet.pts is not None:
                    # Theora codes a repeated frame as an empty packet, which would flush FFmpeg.
                    if frame is not None and stream.cctx.name == "theora":
                        frame.pts = packet.pts
                        yield frame
                    continue
                try:
                    for frame in stream.decode(packet):
                        yield frame
                except av.InvalidDataError:
                    is_damaged = True
        except av.FFmpegError:
            is_damaged = True
        ends_early = end_s < self._end_s - _DURATION_TOLERANCE_S
        if set_notice and (
            is_damaged or (ends_early and packet_count != self._declared_frame_count)
        ):
            read_s = max(end_s - self._origin_s, 0.0)
            self.notice = f"{self.name} is cut off or damaged. It was read up to {read_s:.1f} s."

    def read_frame_at(self, time_s: float) -> Frame:
        """Decode the first frame at or after a time.

        Parameters
        ----------
        time_s : float
            Seconds from the first frame.

        Returns
        -------
        Frame
        """
        for frame in self.frames(time_s):
            return frame
        raise MienError(f"{self.name} has no frame at {time_s:.1f} s.")


def _get_packet_time(packet: av.Packet[Any]) -> float:
    """Return the presentation time, or else the decoding time, in seconds; NaN without either."""
    timestamp = packet.dts if packet.pts is None else packet.pts
    if timestamp is None or not packet.time_base:
        return math.nan
    return float(timestamp * packet.time_base)


def _get_end_time(container: av.container.InputContainer) -> float:
    """Return the timestamp in seconds at which the container says it ends, or 0."""
    duration_s = (container.duration or 0) / av.time_base
    start_s = (container.start_time or 0) / av.time_base
    if not duration_s:
        return 0.0
    # Muxers differ in whether the duration of these formats counts from zero or from the start.
    if container.format.name.startswith(("matroska", "flv", "asf")) and duration_s > start_s:
        return duration_s
    return start_s + duration_s


def _apply_display_matrix(image: Array, frame: av.VideoFrame) -> tuple[Array, bool]:
    """Rotate and mirror an image as the frame's matrix says, and report if its axes swapped."""
    side_data = frame.side_data.get("DISPLAYMATRIX")
    if side_data is None:
        return image, False
    # The stored point (x, y) is displayed at (a x + c y, b x + d y).
    (a, b), (c, d) = np.frombuffer(side_data, np.int32).reshape(3, 3)[:2, :2].tolist()
    is_transposed = abs(b) + abs(c) > abs(a) + abs(d)
    x_sign, y_sign = (c, b) if is_transposed else (a, d)
    if is_transposed:
        image = cv2.transpose(image)
    if x_sign < 0 or y_sign < 0:
        image = cv2.flip(image, -1 if x_sign < 0 and y_sign < 0 else int(x_sign < 0))
    return image, is_transposed


def _convert_frame(
    frame: av.VideoFrame, reformatter: VideoReformatter, aspect_ratio: float, time_s: float
) -> Frame:
    width, height = round(frame.width * aspect_ratio), frame.height
    factor = math.ceil(max(width, height) / MAX_WORKING_SIDE)
    image = reformatter.reformat(frame, width // factor, height // factor, "rgb24").to_ndarray()
    image, is_transposed = _apply_display_matrix(image, frame)
    return Frame(image, *((height, width) if is_transposed else (width, height)), time_s)


def write_mp4(
    frames: Iterable[tuple[float, Array]], *, options: Mapping[str, str] | None = None
) -> bytes:
    """Encode images as H.264 without audio.

    Parameters
    ----------
    frames : iterable of (float, ndarray of shape (height, width, 3), dtype uint8)
        Time in seconds and RGB pixels of each frame.
    options : mapping of str to str, optional
        libx264 options that extend or replace the defaults.

    Returns
    -------
    bytes
        Content of an MP4 file.
    """
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp4") as container:
        stream = container.add_stream("libx264", options={**_ENCODER_OPTIONS, **(options or {})})
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.time_base = _MILLISECOND
        last_pts = -1
        for time_s, image in frames:
            if last_pts < 0:
                stream.cctx.height, stream.cctx.width = (side // 2 * 2 for side in image.shape[:2])
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            frame.pts = last_pts = max(round(time_s * 1000), last_pts + 1)
            frame.time_base = _MILLISECOND
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return buffer.getvalue()
