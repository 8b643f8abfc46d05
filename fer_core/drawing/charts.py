"""Plotly charts of measures, and the layout that all charts share."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go

from fer_core.common.classes import CLASSES
from fer_core.common.types import Array
from fer_core.drawing.palette import ACCENT, SELECTION_COLOR, get_class_color
from fer_core.features.atlas import load_atlas
from fer_core.features.measures import MEASURES, format_title, get_unit

_MAX_BAR_COUNT = 12
PERCENT_AXIS = {"tickformat": ".0%", "range": [0, 1.02]}
CATEGORY_AXIS = {"type": "category", "automargin": True}
REVERSED_CATEGORY_AXIS = CATEGORY_AXIS | {"autorange": "reversed"}


def escape_names(names: Iterable[str]) -> list[str]:
    """Escape users' text for Plotly, which interprets markup.

    Parameters
    ----------
    names : iterable of str
        Class names or other labels.

    Returns
    -------
    list of str
        In the same order.
    """
    return [escape(name, quote=False) for name in names]


def create_chart(traces: Sequence[Any], height: int = 320, **layout: Any) -> go.Figure:
    """Create a figure with the shared margins and legend, and without zoom.

    Parameters
    ----------
    traces : sequence
        Plotly traces.
    height : int, default=320
        In pixels.
    **layout
        Further layout properties.

    Returns
    -------
    Figure
        The chart.
    """
    legend = {"orientation": "h", "y": 1, "yanchor": "bottom"}
    margin = {"l": 0, "r": 8, "t": 30, "b": 0}
    for name in ("xaxis", "yaxis"):  # a zoomable chart would capture a swipe that scrolls the page
        layout[name] = {"fixedrange": True} | layout.get(name, {})
    return go.Figure(list(traces), {"height": height, "margin": margin, "legend": legend} | layout)


def plot_ranking(values: Mapping[str, float], x_title: str) -> go.Figure:
    """Plot the 12 values of largest magnitude as horizontal bars.

    Parameters
    ----------
    values : mapping of str to float
        Fractions, which are shown multiplied by 100.
    x_title : str
        The title of the value axis.

    Returns
    -------
    Figure
        Largest first.
    """
    names = sorted(values, key=lambda name: -abs(values[name]))[:_MAX_BAR_COUNT]
    bar = go.Bar(
        y=escape_names(names),
        x=[values[name] * 100 for name in names],
        orientation="h",
        marker_color=ACCENT,
    )
    return create_chart(
        [bar], 100 + 28 * len(names), xaxis={"title": x_title}, yaxis=REVERSED_CATEGORY_AXIS
    )


def plot_class_ranges(measure: str, value: float, classes: Sequence[str] = CLASSES) -> go.Figure:
    """Plot each class's interquartile range of a measure, and one face's value as a line.

    Parameters
    ----------
    measure : str
        One of `MEASURES`.
    value : float
        The face's value, in the measure's unit.
    classes : sequence of str, default=CLASSES
        The classes to show.

    Returns
    -------
    Figure
        One bar for each class.
    """
    rows = [CLASSES.index(name) for name in classes]
    low, _, high = load_atlas().quartiles[rows, :, MEASURES.index(measure)].T
    bar = go.Bar(y=list(classes), x=high - low, base=low, orientation="h", hoverinfo="skip")
    bar.update(marker_color=[get_class_color(name) for name in classes])
    limits = np.array([min(low.min(), value), max(high.max(), value)])
    axis = {
        "title": f"{format_title(measure)} ({get_unit(measure)})",
        "range": limits + np.ptp(limits) * np.array([-0.1, 0.1]),
    }
    figure = create_chart([bar], 100 + 24 * len(rows), xaxis=axis, yaxis=REVERSED_CATEGORY_AXIS)
    return figure.add_vline(
        value, line_color=SELECTION_COLOR, annotation_text="this face", annotation_position="top"
    )


def plot_histograms(images: Mapping[str, Array]) -> go.Figure:
    """Plot the gray-level histograms of two images.

    Parameters
    ----------
    images : mapping of str to ndarray of shape (height, width), dtype uint8
        Two images by legend label.

    Returns
    -------
    Figure
        With 64 bins.
    """
    bars = [
        go.Bar(
            x=np.arange(2, 256, 4),
            y=np.bincount(gray.ravel() // 4, minlength=64),
            name=name,
            marker_color=color,
        )
        for (name, gray), color in zip(
            images.items(), (get_class_color("neutral"), ACCENT), strict=True
        )
    ]
    return create_chart(bars, 240, xaxis={"title": "Grey level"}, yaxis={"title": "Pixels"})
