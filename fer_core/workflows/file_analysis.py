"""Analysis of many photos and videos, for ``mien analyze`` and `analyze_files`."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fer_core.analysis.analyzer import Analyzer, observe_photo
from fer_core.analysis.exports import Record, create_record
from fer_core.analysis.neutral import Neutral
from fer_core.common.errors import MienError
from fer_core.common.parallel import map_in_order
from fer_core.common.types import Progress, ignore_progress
from fer_core.detection import download
from fer_core.media import file_types
from fer_core.media.file_types import DirectoryEntry
from fer_core.media.photos import UnknownFormatError, read_photo

if TYPE_CHECKING:
    from fer_core.media.videos import Video

type PathLike = str | os.PathLike[str]

# Short videos run in parallel with other files, so their records are buffered to keep the order.
_MAX_BUFFERED_DURATION_S = 30.0
_FIRST_TRACK_ID = 1


class InputFiles(NamedTuple):
    """The files that a list of paths expands to.

    Attributes
    ----------
    entries : list of DirectoryEntry
        Files to analyze. An entry with a ``skip_reason`` gives an error record.
    skipped : list of DirectoryEntry
        Paths under the directories that are hidden or are not media.
    """

    entries: list[DirectoryEntry]
    skipped: list[DirectoryEntry]


def list_input_files(paths: Iterable[PathLike]) -> InputFiles:
    """Expand directories recursively.

    Parameters
    ----------
    paths : iterable of path-like
        Photos, videos and directories.

    Returns
    -------
    InputFiles
        In the order of `paths`, each directory sorted by path.
    """
    files = InputFiles([], [])
    for path in map(Path, paths):
        if not os.path.isdir(path):
            files.entries.append(DirectoryEntry(path))
            continue
        previous_count = len(files.entries)
        for entry in file_types.list_directory(path):
            name = entry.path.name
            if entry.skip_reason:
                (files.entries if entry.is_error else files.skipped).append(entry)
            elif file_types.is_media(name) or file_types.describe_unsupported_format(name):
                files.entries.append(entry)
            else:
                files.skipped.append(
                    DirectoryEntry(entry.path, file_types.describe_non_media(name))
                )
        if len(files.entries) == previous_count:
            files.entries.append(DirectoryEntry(path, "It holds no photos or videos."))
    return files


def read_neutral(path: PathLike, analyzer: Analyzer) -> Neutral:
    """Take a person's resting face from the largest face of a photo.

    Parameters
    ----------
    path : path-like
        The photo.
    analyzer : Analyzer
        Supplies the face detector.

    Returns
    -------
    Neutral
    """
    image = read_photo(Path(path)).rgb
    if not (observations := observe_photo(image, analyzer.detector, max_face_count=1)):
        raise MienError(f"The neutral photo {path} shows no face. Choose another.")
    return Neutral(observations)


class _FileResult(NamedTuple):
    """A file's records, lazy for a streamed video, and the video's duration in seconds."""

    records: Iterable[Record]
    duration_s: float = 0.0


class BatchAnalyzer:
    """Analyzes files on all cores, and yields their records in order.

    Parameters
    ----------
    analyzer : Analyzer
        Supplies the model and the detector.
    neutral : Neutral, optional
        Applies to the largest face of each photo, and to face 1 of each video.
    landmarks : bool
        Whether the records include the landmarks.
    """

    def __init__(
        self, analyzer: Analyzer, neutral: Neutral | None = None, *, landmarks: bool = False
    ) -> None:
        download.ensure_models()  # otherwise its failure would be reported against every file
        self._analyzer, self._neutral, self._landmarks = analyzer, neutral, landmarks

    def generate_records(
        self, entries: list[DirectoryEntry], progress: Progress = ignore_progress
    ) -> Iterator[Record]:
        """Analyze files. An unreadable one does not stop the others.

        Parameters
        ----------
        entries : list of DirectoryEntry
            From `list_input_files`.
        progress : callable
            Called after each record.

        Yields
        ------
        dict
            A result of `create_record` for each photo or frame, or ``source`` and ``error``.
        """
        stop_event = threading.Event()

        def start_file(entry: DirectoryEntry) -> _FileResult:
            records, duration_s = self._open_file(entry)
            if len(entries) > 1 and 0 < duration_s <= _MAX_BUFFERED_DURATION_S:
                records = list(takewhile(lambda _: not stop_event.is_set(), records))
            return _FileResult(records, duration_s)

        results = map_in_order(start_file, entries)
        with closing(results):  # type: ignore[type-var]
            try:
                for index, (records, duration_s) in enumerate(results):
                    step = f"file {index + 1} of {len(entries)}"
                    for record in records:
                        yield record
                        fraction = (record.get("time_s") or 0) / duration_s if duration_s else 1
                        progress((index + min(fraction, 1)) / len(entries), step)
            finally:
                stop_event.set()

    def _open_file(self, entry: DirectoryEntry) -> _FileResult:
        path = entry.path
        try:
            if reason := entry.skip_reason or file_types.describe_unsupported_format(path.name):
                raise MienError(f"{path}: {reason}")
            if file_types.is_video(path.name):
                return self._open_video(path)
            return self._open_photo(path)
        except MienError as error:
            return _FileResult([{"source": str(path), "error": str(error)}])

    def _open_photo(self, path: Path) -> _FileResult:
        try:
            frame = read_photo(path)
        except UnknownFormatError as error:
            try:  # the content decides, as for a video saved without a suffix
                return self._open_video(path)
            except MienError:
                raise error from None
        faces = self._analyzer.analyze(frame.rgb, self._neutral)
        return _FileResult([create_record(str(path), frame, faces, landmarks=self._landmarks)])

    def _open_video(self, path: Path) -> _FileResult:
        from fer_core.media.videos import Video  # importing PyAV is slow, and photos need none

        video = Video(path)
        return _FileResult(self._generate_video_records(str(path), video), video.duration_s)

    def _generate_video_records(self, source: str, video: Video) -> Iterator[Record]:
        from fer_core.workflows.video_analysis import analyze_frames

        neutrals = {_FIRST_TRACK_ID: self._neutral} if self._neutral else {}
        try:
            for frame, faces in analyze_frames(video, self._analyzer, neutrals):
                yield create_record(source, frame, faces, landmarks=self._landmarks)
            if video.notice:
                raise MienError(video.notice)
        except MienError as error:
            yield {"source": source, "error": str(error)}
