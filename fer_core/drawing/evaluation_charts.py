"""Plotly charts of an evaluation."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from fer_core.drawing.charts import (
    CATEGORY_AXIS,
    PERCENT_AXIS,
    REVERSED_CATEGORY_AXIS,
    create_chart,
    escape_names,
)
from fer_core.drawing.palette import ACCENT, SELECTION_COLOR, get_class_color, parse_hex_color
from fer_core.learning.evaluation import AGE_GROUPS, Evaluation
from fer_core.learning.sweeps import ROUND_COUNTS


def _create_heatmap(**arguments: Any) -> go.Heatmap:
    """Shade cells by the accent's opacity, which keeps the theme's text color legible on them."""
    rgb = ",".join(map(str, parse_hex_color(ACCENT)))
    return go.Heatmap(
        colorscale=[[0, f"rgba({rgb},0.06)"], [1, f"rgba({rgb},0.6)"]],
        showscale=False,
        texttemplate="%{text}",
        hoverinfo="skip",
        zmin=0,
        zmax=1,
        xgap=2,
        ygap=2,
        **arguments,
    )


def plot_confusion_matrix(evaluation: Evaluation, *, as_percent: bool = False) -> go.Figure:
    """Plot the confusion matrix, shaded by the fraction of each true class.

    Parameters
    ----------
    evaluation : Evaluation
        The predictions.
    as_percent : bool, default False
        Print that fraction in place of the count.

    Returns
    -------
    Figure
        Each cell's `customdata` is its row and column index into `evaluation.labels`.
    """
    counts, names = evaluation.confusion, escape_names(evaluation.labels)
    fractions = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    rows, columns = np.indices(counts.shape).reshape(2, -1).tolist()
    texts = [[f"{f:.0%}" for f in row] for row in fractions] if as_percent else counts.astype(str)
    markers = go.Scatter(  # a heat map reports no selection, so transparent markers overlay it
        x=[names[column] for column in columns],
        y=[names[row] for row in rows],
        text=np.ravel(texts),
        mode="markers+text",
        textfont={"size": 14, "weight": 600},
        marker={"size": 30, "symbol": "square", "color": SELECTION_COLOR, "opacity": 0},
        customdata=list(zip(rows, columns, strict=True)),
        hovertemplate="%{y}, read as %{x}<extra></extra>",
        selected={"marker": {"opacity": 0.4}},
        unselected={"marker": {"opacity": 0}},
    )
    extent = [-0.5, len(names) - 0.5]
    axis = CATEGORY_AXIS | {"showgrid": False}
    return create_chart(
        [_create_heatmap(z=fractions, x=names, y=names).update(texttemplate=""), markers],
        height=130 + 36 * max(len(names), 4),
        hoverdistance=-1,  # any position in a cell selects its marker
        xaxis=axis | {"title": "Read as", "range": extent},
        yaxis=axis | {"title": "Labelled", "range": extent[::-1]},
    )


def plot_precision_and_recall(evaluation: Evaluation) -> go.Figure:
    """Plot the precision and the recall of each class.

    Parameters
    ----------
    evaluation : Evaluation
        The predictions.

    Returns
    -------
    Figure
        A bar chart.
    """
    names = escape_names(evaluation.labels)
    marker = {"color": [get_class_color(name, evaluation.labels) for name in evaluation.labels]}
    precision, recall = evaluation.compute_precision_and_recall()
    bars = [
        go.Bar(x=names, y=recall, name="Recall", marker=marker),
        go.Bar(x=names, y=precision, name="Precision", marker=marker | {"pattern_shape": "/"}),
    ]
    return create_chart(bars, xaxis=CATEGORY_AXIS, yaxis=PERCENT_AXIS)


def plot_pose_by_light(evaluation: Evaluation) -> go.Figure:
    """Plot accuracy by yaw and light, as in the pose paper's Table 1.

    Parameters
    ----------
    evaluation : Evaluation
        The predictions.

    Returns
    -------
    Figure
        A heat map with the face count in each cell.
    """
    is_correct, yaws, lights, _ = evaluation.get_conditions()
    total_masks = {"all": np.ones(len(is_correct), bool)}
    yaw_masks = {f"{yaw}°": yaws == yaw for yaw in np.unique(yaws)} | total_masks
    light_masks = {light: lights == light for light in np.unique(lights).tolist()} | total_masks
    cells = [
        [is_correct[yaw & light] for yaw in yaw_masks.values()] for light in light_masks.values()
    ]
    heatmap = _create_heatmap(
        z=[[cell.mean() if len(cell) else None for cell in row] for row in cells],
        text=[[f"{c.mean():.0%}<br>({len(c)})" if len(c) else "" for c in row] for row in cells],
        x=list(yaw_masks),
        y=escape_names(light_masks),
    )
    return create_chart(
        [heatmap],
        110 + 48 * len(light_masks),
        xaxis=CATEGORY_AXIS | {"title": "Yaw"},
        yaxis=REVERSED_CATEGORY_AXIS | {"showgrid": False},
    )


def plot_accuracy_by_age(evaluation: Evaluation) -> go.Figure | None:
    """Plot accuracy by the pose paper's age groups.

    Parameters
    ----------
    evaluation : Evaluation
        The predictions.

    Returns
    -------
    Figure or None
        A bar chart; None if no age is known.
    """
    is_correct, _, _, age_groups = evaluation.get_conditions()
    outcomes = {name: is_correct[age_groups == name] for name in AGE_GROUPS if name in age_groups}
    if not outcomes:
        return None
    bar = go.Bar(
        x=list(outcomes),
        y=[values.mean() for values in outcomes.values()],
        text=[f"{values.mean():.0%} of {len(values)}" for values in outcomes.values()],
        marker_color=ACCENT,
    )
    return create_chart([bar], xaxis=CATEGORY_AXIS | {"title": "Age"}, yaxis=PERCENT_AXIS)


def plot_fold_scores(folds: Mapping[str, Sequence[float]], x_title: str, y_title: str) -> go.Figure:
    """Plot means over folds, with one standard deviation.

    Parameters
    ----------
    folds : mapping of str to sequence of float
        The score in each fold, from 0 to 1, by bar name.
    x_title, y_title : str
        Axis titles.

    Returns
    -------
    Figure
        A bar chart.
    """
    bar = go.Bar(
        x=escape_names(folds),
        y=[np.mean(scores) for scores in folds.values()],
        error_y={"array": [np.std(scores) for scores in folds.values()]},
        marker_color=ACCENT,
        texttemplate="%{y:.1%}",
        insidetextanchor="start",
    )
    return create_chart(
        [bar], xaxis=CATEGORY_AXIS | {"title": x_title}, yaxis=PERCENT_AXIS | {"title": y_title}
    )


def plot_boosting_curves(curves: Mapping[str, Sequence[float]]) -> go.Figure:
    """Plot balanced accuracy against boosting rounds.

    Parameters
    ----------
    curves : mapping of str to sequence of float
        The result of `sweep_boosting`.

    Returns
    -------
    Figure
        One line for each series, with the paper's setting marked on the first.
    """
    lines = [
        go.Scatter(
            x=ROUND_COUNTS,
            y=scores,
            name=name,
            line={"color": get_class_color(name, list(curves)), "width": 3},
            marker={"symbol": index, "size": 8},
        )
        for index, (name, scores) in enumerate(curves.items())
    ]
    figure = create_chart(
        lines,
        380,
        xaxis={"title": "Rounds", "type": "log", "tickvals": ROUND_COUNTS},
        yaxis={"title": "Balanced accuracy", "tickformat": ".0%"},
    )
    literal_score = next(iter(curves.values()))[ROUND_COUNTS.index(3)]
    return figure.add_annotation(
        x=np.log10(3), y=literal_score, text="The paper's setting", ax=70, ay=30
    )
