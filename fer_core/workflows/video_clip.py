"""An analyzed video that no longer needs its file: a reduced copy, and results for each frame."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import cv2

from fer_core.analysis import exports
from fer_core.analysis.analyzer import Analyzer, Stream
from fer_core.analysis.neutral import Neutral
from fer_core.common.errors import MienError
from fer_core.common.parallel import prefetch_items
from fer_core.common.types import Array, Progress, ignore_progress
from fer_core.drawing.canvas import annotate_image
from fer_core.media.photos import Frame
from fer_core.media.videos import Video, write_mp4
from fer_core.workflows.video_analysis import AnalyzedFrame, analyze_frames, track_faces
from fer_core.workflows.video_results import SizeCheck, StoredFrame, VideoResults

MAX_DURATION_S = 30 * 60
_MAX_SIDE_PX = 1280
_LONG_VIDEO_S, _LONG_VIDEO_MAX_SIDE_PX = 5 * 60, 854
_MAX_COPY_BYTES = 60_000_000
_MAX_COPY_BYTES_PER_S = 400_000
_RESULT_BYTES_PER_S = 75_000  # one face at 30 frames per second
_SEEK_TOLERANCE_S = 0.0006  # the copy's times are rounded to milliseconds
# Frequent keyframes make seeking quick. Frame threading encodes beside the analysis.
_ENCODER_OPTIONS = {"preset": "superfast", "crf": "23", "g": "30", "bf": "0"} | {
    "threads": "2",
    "thread_type": "frame",
    "x264-params": "sync-lookahead=0",  # its queue of frames would only take memory
}


def _resize_image(image: Array, size: tuple[int, int]) -> Array:
    return image if image.shape[1::-1] == size else cv2.resize(image, size)


@dataclass(frozen=True, eq=False)
class VideoClip:
    """A video's working copy and one analysis of it.

    Attributes
    ----------
    name : str
        The name of the original file.
    mp4 : bytes
        The same frames, upright and reduced, as H.264 without audio or metadata.
    results : VideoResults
        The analysis.
    notice : str
        A warning for the user if the original was damaged.
    """

    name: str
    mp4: bytes
    results: VideoResults
    notice: str = ""

    @property
    def frame_range(self) -> range:
        """The indices of all frames."""
        return range(len(self.results.times_s))

    def _decode_frames(
        self, frame_range: range, progress: Progress = ignore_progress
    ) -> Iterator[tuple[Frame, StoredFrame]]:
        """Yield the copy's frames at the size at which the original was analyzed."""
        start_s = float(self.results.times_s[frame_range.start]) - _SEEK_TOLERANCE_S
        decoded = Video(self.mp4, self.name).frames(start_s if frame_range.start else 0.0)
        pairs = zip(self.results.read_frames(frame_range), decoded, strict=False)
        for count, (stored, frame) in enumerate(pairs):
            progress(count / len(frame_range), f"{stored.record['time_s']:.0f} s of the video")
            yield stored.create_frame(_resize_image(frame.rgb, stored.image_size)), stored

    def read_frame(self, frame_index: int) -> AnalyzedFrame:
        """Decode one frame and restore its faces as they were analyzed.

        Parameters
        ----------
        frame_index : int
            In `frame_range`.

        Returns
        -------
        tuple of (Frame, list of Face)
            The faces have the values of the timelines and the CSV.
        """
        frame, stored = next(self._decode_frames(range(frame_index, frame_index + 1)))
        return frame, stored.restore_faces(frame.rgb)

    def reanalyze_frames(
        self,
        analyzer: Analyzer,
        neutrals: Mapping[int, Neutral] | None,
        progress: Progress = ignore_progress,
        check_size: SizeCheck | None = None,
    ) -> VideoClip:
        """Analyze the working copy.

        Parameters
        ----------
        analyzer : Analyzer
            Supplies the model, and the detector if `neutrals` is None.
        neutrals : mapping of int to Neutral, or None
            Resting faces by face id, possibly none. The stored landmarks and ids are then kept.
            None detects and tracks the faces anew.
        progress : Progress, optional
            Called for each frame.
        check_size : callable, optional
            See `VideoResults`.

        Returns
        -------
        VideoClip
            The same copy with new results.
        """
        pairs = self._decode_frames(self.frame_range, progress)
        if neutrals is None:
            analyzed = track_faces((frame for frame, _ in pairs), analyzer)
        else:
            stream = Stream(analyzer)
            stream.neutrals = dict(neutrals)
            analyzed = (
                (frame, stream.analyze_landmarks(frame.rgb, stored.landmarks, frame.time_s or 0.0))
                for frame, stored in prefetch_items(pairs)
            )
        column_names = exports.get_column_names(analyzer.model, displacements=bool(neutrals))
        results = VideoResults(self.name, column_names, check_size)
        for frame, faces in analyzed:
            results.add_frame(frame, faces)
        results.finish_frames()
        return replace(self, results=results)

    def annotate_frames(
        self, layers: Collection[str], frame_range: range, progress: Progress = ignore_progress
    ) -> bytes:
        """Draw the stored results into the frames.

        Parameters
        ----------
        layers : collection of str
            The overlay layers. Labels are always drawn.
        frame_range : range
            The frames to include. The first one gets time 0.
        progress : Progress, optional
            Called for each frame.

        Returns
        -------
        bytes
            An MP4 file of at most 1280 pixels on its longer side.
        """
        start_s = float(self.results.times_s[frame_range.start])

        def draw_frame(frame: Frame, stored: StoredFrame) -> tuple[float, Array]:
            scale = min(_MAX_SIDE_PX / max(stored.image_size), 1)
            image = annotate_image(frame.rgb, stored.restore_faces(), layers, scale)
            return stored.record["time_s"] - start_s, image

        pairs = prefetch_items(self._decode_frames(frame_range, progress))
        return write_mp4(draw_frame(*pair) for pair in pairs)


def _compute_byte_rate(video: Video) -> float:
    return min(_MAX_COPY_BYTES / max(video.duration_s, 1), _MAX_COPY_BYTES_PER_S)


def estimate_clip_bytes(video: Video) -> int:
    """Estimate the size of `import_video`'s result, if one face is in view.

    Parameters
    ----------
    video : Video
        The original.

    Returns
    -------
    int
        The size in bytes.

    Raises
    ------
    MienError
        If the video is longer than `MAX_DURATION_S`.
    """
    _check_duration(video, video.duration_s)
    return int(video.duration_s * (_compute_byte_rate(video) + _RESULT_BYTES_PER_S))


def _check_duration(video: Video, duration_s: float) -> None:
    if duration_s > MAX_DURATION_S + 1:
        raise MienError(
            f"{video.name} is longer than {MAX_DURATION_S // 60} minutes. Cut it, or use "
            "`mien analyze`."
        )


def import_video(
    video: Video,
    analyzer: Analyzer,
    progress: Progress = ignore_progress,
    check_size: SizeCheck | None = None,
) -> VideoClip:
    """Analyze a video at full quality, and encode its working copy in the same pass.

    Parameters
    ----------
    video : Video
        The original. The result holds no reference to it.
    analyzer : Analyzer
        Supplies the model and the detector.
    progress : Progress, optional
        Called for each frame.
    check_size : callable, optional
        See `VideoResults`.

    Returns
    -------
    VideoClip
        Its results equal those of `mien analyze`.

    Raises
    ------
    MienError
        If the video is longer than `MAX_DURATION_S`, even if it does not state its length.
    """
    _check_duration(video, video.duration_s)
    bit_rate = str(int(_compute_byte_rate(video) * 8))
    max_side = _MAX_SIDE_PX if video.duration_s <= _LONG_VIDEO_S else _LONG_VIDEO_MAX_SIDE_PX
    results = VideoResults(video.name, exports.get_column_names(analyzer.model), check_size)

    def analyze_and_reduce() -> Iterator[tuple[float, Array]]:
        for frame, faces in analyze_frames(video, analyzer):
            time_s, (height, width) = frame.time_s or 0.0, frame.rgb.shape[:2]
            _check_duration(video, time_s)
            progress(time_s / (video.duration_s or MAX_DURATION_S), f"{time_s:.0f} s of the video")
            results.add_frame(frame, faces)
            scale = min(max_side / max(width, height), 1)
            size = max(int(width * scale) // 2 * 2, 2), max(int(height * scale) // 2 * 2, 2)
            yield time_s, _resize_image(frame.rgb, size)

    options = _ENCODER_OPTIONS | {"maxrate": bit_rate, "bufsize": bit_rate}
    mp4 = write_mp4(analyze_and_reduce(), options=options)
    results.finish_frames()
    return VideoClip(video.name, mp4, results, video.notice)
