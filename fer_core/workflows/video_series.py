"""A video's series grouped into plots, and its frames as overlays, for a player in a browser."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from fer_core.common.types import Array
from fer_core.drawing.json_overlay import JsonOverlay
from fer_core.drawing.palette import ACCENT, get_class_color, get_face_color
from fer_core.features.measures import MEASURES, format_title, get_unit
from fer_core.workflows.video_results import VideoResults

SEGMENT_S = 2.0
"""The duration of video that one call of `build_overlay_segment` covers."""
_BUCKET_COUNT = 400
_MIN_GAP_S = 0.5
_SIDES = ("left", "right")
_HEAD_ANGLES = {"yaw": "turn", "pitch": "nod", "roll": "tilt"}


class Series(NamedTuple):
    """One line of a plot. `column` indexes `Timeline.values`."""

    label: str
    column: int
    color: str


class Plot(NamedTuple):
    """Series that share an axis. A `unit` of "%" means fractions from 0 to 1."""

    unit: str
    series: list[Series]


def _classify_series(name: str) -> tuple[str, str, str]:
    """Return the plot title, the unit and the line label for an export column."""
    if name.startswith("score_"):
        return "Expressions", "%", name.removeprefix("score_")
    if name in _HEAD_ANGLES:
        return "Head angles", "degrees", _HEAD_ANGLES[name]
    words = name.split("_")
    side = next((word for word in words if word in _SIDES), None)
    subject = "_".join(word for word in words if word not in (*_SIDES, "movement"))
    unit = get_unit(name) if name in MEASURES else "%"
    if side:
        return f"{format_title(subject)}, left and right", unit, side
    return (format_title(name), unit, "") if name in MEASURES else ("Movements", unit, subject)


def group_series(series_names: Sequence[str]) -> dict[str, Plot]:
    """Group the series into plots, with the two sides of a measure or movement together.

    Parameters
    ----------
    series_names : sequence of str
        `VideoResults.series_names`.

    Returns
    -------
    dict of str to Plot
        By title, in the order of the columns.
    """
    groups: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for column, name in enumerate(series_names):
        title, unit, label = _classify_series(name)
        groups[title, unit][label] = column
    plots = {}
    for (title, unit), columns in groups.items():
        if title.endswith("left and right"):
            series = [Series(s, columns[s], get_face_color(n)) for n, s in enumerate(_SIDES, 1)]
        else:
            series = [
                Series(label, column, get_class_color(label, list(columns)) if label else ACCENT)
                for label, column in columns.items()
            ]
        plots[title] = Plot(unit, series)
    return plots


def _downsample_line(times_s: Array, values: Array) -> list[list[list[float]]]:
    """Keep each bucket's extremes, to preserve one-frame peaks, and split the line at gaps."""
    times_s, values = times_s[~np.isnan(values)], values[~np.isnan(values)]
    if len(values) == 0:
        return []
    bucket_size = max(len(values) // _BUCKET_COUNT, 1)
    padded = np.pad(values, (0, -len(values) % bucket_size), "edge").reshape(-1, bucket_size)
    extremes = np.stack([padded.argmin(axis=1), padded.argmax(axis=1)]) + np.arange(
        0, len(values), bucket_size
    )
    intervals_s = np.diff(times_s)
    max_interval_s = max(_MIN_GAP_S, 2 * np.median(intervals_s)) if len(intervals_s) else 0
    gaps = np.flatnonzero(intervals_s > max_interval_s) + 1
    rows = np.unique([0, len(values) - 1, *extremes.ravel(), *gaps, *(gaps - 1)])
    points = np.column_stack([times_s[rows], values[rows]]).round(4)
    return [part.tolist() for part in np.split(points, np.searchsorted(rows, gaps))]


def build_plot_data(
    results: VideoResults, face_id: int, plot: Plot, frame_range: range
) -> dict[str, Any]:
    """Convert one face's plot to JSON values.

    Parameters
    ----------
    results : VideoResults
        The analysis.
    face_id : int
        A key of `results.timelines`.
    plot : Plot
        From `group_series`.
    frame_range : range
        The frames to plot.

    Returns
    -------
    dict
        `unit`, the axis `limits`, and `series`, each with `label`, `color` and `lines` of
        (seconds, value) points.
    """
    frame_indices, values = results.timelines[face_id].select_frames(frame_range)
    times_s = results.times_s[frame_indices]
    shown = values[:, [series.column for series in plot.series]]
    shown = shown[~np.isnan(shown)]
    limits = [0.0, 1.0] if plot.unit == "%" or not shown.size else []
    if shown.size:
        limits += [float(shown.min()), float(shown.max())]
    return {
        "unit": plot.unit,
        "limits": [min(limits), max(limits)],
        "series": [
            {"label": label, "color": color}
            | {"lines": _downsample_line(times_s, values[:, column])}
            for label, column, color in plot.series
        ],
    }


def build_overlay_segment(
    results: VideoResults,
    segment_index: int,
    layers: Collection[str],
    face_id: int | None,
    columns: Sequence[int],
) -> list[dict[str, Any]]:
    """Describe the frames that are on screen during one segment of the video.

    Parameters
    ----------
    results : VideoResults
        The analysis.
    segment_index : int
        The segment starts at `segment_index * SEGMENT_S` seconds.
    layers : collection of str
        The overlay layers.
    face_id : int or None
        The face whose values are included.
    columns : sequence of int
        Indices into `Timeline.values`.

    Returns
    -------
    list of dict
        Each frame's `time`, `overlay` and `values`, which are None if the face is absent. Extra
        frames at both ends let a player step across segments.
    """
    start_s = segment_index * SEGMENT_S
    start, stop = np.searchsorted(results.times_s, [start_s, start_s + SEGMENT_S]).tolist()
    frame_range = range(max(start - 2, 0), min(stop + 1, len(results.times_s)))
    values = {}
    if face_id in results.timelines:
        frame_indices, rows = results.timelines[face_id].select_frames(frame_range)
        selected = rows[:, columns].astype(object)
        selected[np.isnan(rows[:, columns])] = None  # JSON has no NaN
        values = dict(zip(frame_indices.tolist(), selected.tolist(), strict=True))
    frames = []
    for frame_index, stored in zip(frame_range, results.read_frames(frame_range), strict=True):
        overlay = JsonOverlay(*stored.image_size, mirror=False)
        overlay.draw_faces(stored.restore_faces(), layers)
        frames.append(
            {
                "time": stored.record["time_s"],
                "overlay": overlay.to_dict(),
                "values": values.get(frame_index),
            }
        )
    return frames
