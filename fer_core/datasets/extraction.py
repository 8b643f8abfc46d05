"""Feature extraction from labeled files into a data set, on all cores."""

import math
import uuid
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np

from fer_core.analysis.analyzer import observe_photo
from fer_core.common.errors import MienError
from fer_core.common.parallel import map_in_order
from fer_core.common.types import Array, Progress, ignore_progress
from fer_core.datasets.collection import Collection
from fer_core.datasets.dataset import FEATURES, METADATA_FIELDS, Dataset, Skipped
from fer_core.datasets.layout import Item
from fer_core.datasets.path_metadata import SampleMetadata
from fer_core.detection import download
from fer_core.detection.search import Detector
from fer_core.features import quality
from fer_core.features.crop import DETAIL_SIZE
from fer_core.features.observation import Observation
from fer_core.media.file_types import is_video
from fer_core.media.photos import encode_image, read_photo

MIN_FRAME_INTERVAL_S = 0.25
MAX_CLIP_FRAME_COUNT = 60
MAX_CLIP_DURATION_S = 300
type Row = dict[str, Any]


def create_row(
    observation: Observation, source: str, metadata: SampleMetadata, *, embed: bool = True
) -> Row:
    """Compute the features and the thumbnail of one face.

    Parameters
    ----------
    observation : Observation
        The face.
    source : str
        Name of its file or frame.
    metadata : SampleMetadata
        An unknown yaw or light is estimated from the face.
    embed : bool, default True
        Whether to run the full network. Otherwise ``embedding`` has length 0.

    Returns
    -------
    dict
        The keys of `FEATURES` and `METADATA_FIELDS`, and ``thumbnail`` as JPEG bytes.
    """
    features = {
        name: np.asarray(getattr(observation, name) if embed or name != "embedding" else [], dtype)
        for name, dtype in FEATURES.items()
    }
    thumbnail = cv2.resize(
        observation.crop, (DETAIL_SIZE, DETAIL_SIZE), interpolation=cv2.INTER_AREA
    )
    return features | {
        "source": source,
        "label": metadata.label,
        "subject": metadata.subject,
        "clip": metadata.clip,
        "light": metadata.light or quality.classify_light(observation.crop),
        "yaw": observation.pose.compute_angles()[0] if metadata.yaw is None else metadata.yaw,
        "age": math.nan if metadata.age is None else metadata.age,
        "thumbnail": encode_image(thumbnail),
    }


def assemble_dataset(name: str, rows: list[Row], skipped: Iterable[Skipped] = ()) -> Dataset:
    """Stack rows into a data set.

    Parameters
    ----------
    name : str
        Name of the data set.
    rows : list of dict
        Results of `create_row`. They are emptied column by column, so that the features are
        never held twice.
    skipped : iterable of Skipped
        Files that gave no row.

    Returns
    -------
    Dataset
    """
    arrays: dict[str, Any] = {
        key: np.array([row.pop(key) for row in rows]) for key in (*FEATURES, *METADATA_FIELDS)
    }
    thumbnails = tuple(row["thumbnail"] for row in rows)
    return Dataset(name, thumbnails=thumbnails, skipped=tuple(skipped), **arrays)


def create_burst_dataset(observations: Iterable[Observation], metadata: SampleMetadata) -> Dataset:
    """Convert a camera burst into a data set whose rows share one new clip identifier.

    Parameters
    ----------
    observations : iterable of Observation
        The face in each frame.
    metadata : SampleMetadata
        Label and subject of the burst.

    Returns
    -------
    Dataset
    """
    metadata = metadata._replace(clip=uuid.uuid4().hex)
    rows = [create_row(observation, "webcam burst", metadata) for observation in observations]
    return assemble_dataset("burst", rows)


def _read_images(item: Item, skipped: list[Skipped]) -> Iterator[tuple[str, Array]]:
    if not is_video(item.source):
        yield item.source, read_photo(item.open(), item.source).rgb
        return
    from fer_core.media.videos import Video

    video = Video(item.open(), item.source)
    duration_error = MienError(
        f"{item.source} is longer than {MAX_CLIP_DURATION_S // 60} minutes. "
        "Cut it to one expression."
    )
    if video.duration_s > MAX_CLIP_DURATION_S:
        raise duration_error
    interval_s = max(MIN_FRAME_INTERVAL_S, video.duration_s / MAX_CLIP_FRAME_COUNT)
    for frame in video.frames(min_interval_s=interval_s):
        if (frame.time_s or 0.0) > MAX_CLIP_DURATION_S:  # a browser's WebM states no duration
            raise duration_error
        yield f"{item.source} at {frame.time_s:.2f} s", frame.rgb
    if video.notice:
        skipped.append(Skipped(item.source, video.notice))


def _extract_rows(
    item: Item, detector: Detector, *, embed: bool
) -> tuple[list[Row], list[Skipped]]:
    metadata = item.metadata
    if is_video(item.source):
        metadata = metadata._replace(clip=f"{metadata.label}/{item.source}")
    skipped: list[Skipped] = []
    try:
        rows = [
            create_row(observation, source, metadata, embed=embed)
            for source, image in _read_images(item, skipped)
            for observation in observe_photo(image, detector, max_face_count=1)
        ]
    except MienError as error:
        return [], [Skipped(item.source, str(error))]
    return rows, skipped if rows else [Skipped(item.source, "No face was found.", metadata.label)]


def extract_dataset(
    collection: Collection,
    progress: Progress = ignore_progress,
    *,
    detector: Detector = "mesh",
    embed: bool = True,
) -> Dataset:
    """Measure the largest face of each photo, and of up to four frames a second of each video.

    Parameters
    ----------
    collection : Collection
        The labeled files.
    progress : callable
        Called after each file.
    detector : {"mesh", "haar"}
        Face detector.
    embed : bool, default True
        Whether to run the full network, which takes about a quarter of the time. Otherwise
        ``embedding`` has no columns.

    Returns
    -------
    Dataset
        One row for each face. Unusable files are listed in its ``skipped``.

    Raises
    ------
    MienError
        If `collection` has an ambiguous layout that was not confirmed.
    """
    if collection.ambiguity:
        raise MienError(collection.ambiguity)
    download.ensure_models()  # otherwise its failure would be reported against every file
    rows: list[Row] = []
    skipped, item_count = list(collection.skipped), len(collection.items)
    results = map_in_order(partial(_extract_rows, detector=detector, embed=embed), collection.items)
    for done_count, (new_rows, new_skipped) in enumerate(results, start=1):
        rows += new_rows
        skipped += new_skipped
        progress(done_count / item_count, f"Measuring faces: {done_count} of {item_count}")
    return assemble_dataset(collection.name, rows, skipped)
