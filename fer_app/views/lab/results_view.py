"""The third column of Train: the selected run's score, its confusion matrix and its uses."""

from functools import partial

import numpy as np
import streamlit as st

from fer_app.ui import inputs, widgets
from fer_app.ui.components import load_component
from fer_app.views.lab import gallery, models_view
from fer_app.views.lab.state import Lab, RunEntry
from fer_core.drawing import evaluation_charts
from fer_core.learning.evaluation import Evaluation

_MAX_CELL_FACE_COUNT = 24


def _render_scores(entry: RunEntry, evaluation: Evaluation) -> None:
    st.html(
        f'<p class="lab-score"><strong>{evaluation.balanced_accuracy:.1%}</strong> '
        "of each class read rightly, on average (balanced accuracy). "
        f"Guessing scores {1 / len(set(evaluation.y_true)):.0%}.</p>"
    )
    random_splits = "".join(
        f" · Random\xa0{name}\xa0split\xa0{split.accuracy:.1%}"
        for name, split in entry.run.random_splits.items()
    )
    st.caption(
        f"Accuracy {evaluation.accuracy:.1%} · Majority baseline "
        f"{evaluation.majority_baseline:.1%}{random_splits}".replace(":", r"\:"),
        help="Accuracy is the share of all test faces read rightly. The majority baseline always "
        "answers the largest class. The random splits are the papers': one person or burst may "
        "be on both sides.",
    )


def _select_cell(lab: Lab, labels: list[str], indices: list[int]) -> None:
    lab.state.selected_cell = (labels[indices[0]], labels[indices[1]])


def _render_cell_faces(lab: Lab, entry: RunEntry, rows: np.ndarray, true_label: str) -> None:
    faces = lab.own.faces
    limit = f"; the first {_MAX_CELL_FACE_COUNT} are shown" * (len(rows) > _MAX_CELL_FACE_COUNT)
    if entry.face_ids is None:
        st.caption(f"{gallery.format_face_count(len(rows))} in this cell{limit}.")
        st.html(gallery.format_thumbnails_html(entry.run.dataset, rows[:_MAX_CELL_FACE_COUNT]))
        return
    current_rows = np.array([], int)
    if faces:
        is_in_cell = faces.get_mask(entry.face_ids[rows].tolist())
        current_rows = np.flatnonzero(is_in_cell & (faces.dataset.label == true_label))
    changed_count = len(rows) - len(current_rows)
    changed = f" You have since moved or removed {changed_count}." * bool(changed_count)
    hint = " Tap a face to correct it." * bool(len(current_rows))
    st.caption(f"{gallery.format_face_count(len(rows))} in this cell{limit}.{changed}{hint}")
    if faces and len(current_rows):
        gallery.render_face_picker(lab, faces, current_rows[:_MAX_CELL_FACE_COUNT], "cell")


def _render_confusion(lab: Lab, entry: RunEntry, evaluation: Evaluation) -> None:
    labels, state = evaluation.labels, lab.state
    widgets.render_chart(
        evaluation_charts.plot_confusion_matrix(evaluation, as_percent=state.shows_percent),
        f"confusion {entry.run.model.name}",
        on_click=partial(_select_cell, lab, labels),
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        cell = inputs.bind_widget(
            state,
            "selected_cell",
            st.selectbox,
            "The faces behind a cell",
            [(true, predicted) for true in labels for predicted in labels],
            index=None,
            format_func=lambda cell: f"{cell[0]}, read as {cell[1]}",
            placeholder="Tap a cell to see its faces",
            label_visibility="collapsed",
            width="stretch",
        )
        inputs.bind_widget(state, "shows_percent", st.toggle, "Percent")
    with st.container(gap="xsmall"):
        with st.container():
            if cell:
                _render_cell_faces(lab, entry, evaluation.get_cell_rows(*cell), cell[0])
        # On a laptop the faces are below the viewport, where a tap would seem to have no effect.
        load_component("scroll_anchor", "views/lab/scroll_anchor.js")(
            key="cell-anchor", data={"anchor": repr(cell) if cell else ""}
        )


def _render_run(lab: Lab, entry: RunEntry) -> None:
    run = entry.run
    if evaluation := run.evaluation:
        _render_scores(entry, evaluation)
        _render_confusion(lab, entry, evaluation)
        st.caption(
            f"{evaluation.split}. The folds scored from {min(run.fold_scores):.0%} to "
            f"{max(run.fold_scores):.0%}."
        )
    else:
        st.warning(
            "The model is trained and can be used, but there is too little data to score it."
        )
    for note in run.notes:
        if note not in run.dataset.notes:
            st.caption(widgets.escape_markdown(note))
    if lab.is_outdated(entry):
        st.info("Your faces have changed since this run. Train again to use the changes.")


def render_results(lab: Lab) -> None:
    """Draw the selected model's results and actions.

    Parameters
    ----------
    lab : Lab
        The page's actions.
    """
    with st.container(border=True, key="lab-results"):
        if model := lab.get_selected_model():
            st.markdown(f"**Results of {widgets.escape_markdown(model.name)}**")
            if entry := lab.state.entries.get(model.name):
                _render_run(lab, entry)
            else:
                classes = widgets.escape_markdown(", ".join(model.classes))
                st.caption(f"An uploaded model. Its classes: {classes}.")
            models_view.render_model_actions(lab, model)
        else:
            st.markdown("**Results**")
            st.caption("The score and the confusion matrix appear here as soon as a run ends.")
    models_view.render_model_library(lab)
