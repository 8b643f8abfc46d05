"""Thumbnails of training faces, and the controls that correct or remove them."""

from collections.abc import Sequence
from functools import partial
from html import escape

import numpy as np
import streamlit as st

from fer_app.ui import widgets
from fer_app.views.lab.state import Lab
from fer_core.classifiers.scoring import compute_short_hash
from fer_core.common.classes import get_class_name, normalize_text
from fer_core.common.types import Array
from fer_core.datasets.dataset import Dataset
from fer_core.datasets.editing import EditableDataset
from fer_core.drawing import svg
from fer_core.drawing.face_figures import encode_data_url

MAX_NAME_LENGTH = 40


def format_face_count(count: int) -> str:
    """Format a number of faces.

    Parameters
    ----------
    count : int
        Not negative.

    Returns
    -------
    str
        Such as "1 face" or "1,200 faces".
    """
    return f"{count:,} face{'s' * (count != 1)}"


def _create_image_url(dataset: Dataset, row: int) -> str:
    if dataset.thumbnails and dataset.thumbnails[row]:
        return encode_data_url(dataset.thumbnails[row])
    return encode_data_url(svg.draw_sketch(dataset.shape[row]).encode(), "image/svg+xml")


def format_thumbnails_html(dataset: Dataset, rows: Array, css_class: str = "lab-faces") -> str:
    """Format faces as images: thumbnails where the data set has them, else sketches.

    Parameters
    ----------
    dataset : Dataset
        The source of the faces.
    rows : ndarray of int
        Row indices.
    css_class : str, default "lab-faces"
        A container class of ``lab.css``.

    Returns
    -------
    str
        HTML for `st.html`.
    """
    images = (
        f'<img alt="A face" title="{escape(dataset.source[row])}" '
        f'src="{_create_image_url(dataset, row)}">'
        for row in rows
    )
    return f'<div class="{css_class}">{"".join(images)}</div>'


def _create_key(prefix: str, face_ids: Sequence[int]) -> str:
    """Name widgets after their faces, so that a late second click cannot reach other faces."""
    return f"{prefix}-{compute_short_hash(np.array(face_ids).tobytes())}"


def _remove_faces(lab: Lab, face_ids: Sequence[int], description: str) -> None:
    lab.offer_undo(f"Removed {description}.", lab.own.remove_faces(face_ids))


def _move_faces(lab: Lab, face_ids: Sequence[int], description: str, label: str) -> None:
    restore = lab.own.assign_column(face_ids, "label", get_class_name(label))
    lab.offer_undo(f"Moved {description} to {label}.", restore)


def _assign_person(lab: Lab, face_ids: Sequence[int], description: str, key: str) -> None:
    subject = normalize_text(st.session_state[key])
    restore = lab.own.assign_column(face_ids, "subject", subject)
    lab.offer_undo(f"Changed the person of {description}.", restore)


def render_face_menu(
    lab: Lab, faces: EditableDataset, face_ids: Sequence[int], title: str, description: str
) -> None:
    """Draw a menu that relabels, reassigns or removes some own faces.

    Parameters
    ----------
    lab : Lab
        The page's actions.
    faces : EditableDataset
        The current own faces.
    face_ids : sequence of int
        The faces to act on.
    title : str
        The menu button's label. With `face_ids`, it is unique on the page.
    description : str
        Names the faces in the menu and in the undo notice.
    """
    key, mask = _create_key(title, face_ids), faces.get_mask(face_ids)
    labels, subjects = set(faces.dataset.label[mask]), set(faces.dataset.subject[mask])
    arguments = (lab, face_ids, description)
    menu = st.container(key=key, width="content").popover(
        title, key=f"{key} menu", on_change="rerun"
    )
    if not menu.open:  # a gallery page can hold a hundred menus
        return
    with menu:
        for label in lab.own.class_names:
            if {label} != labels:
                st.button(
                    f"Move to {widgets.escape_markdown(label)}",
                    key=f"{key} move {label}",
                    on_click=_move_faces,
                    args=(*arguments, label),
                    width="stretch",
                )
        person = str(subjects.pop()) if len(subjects) == 1 else ""
        person_key = f"{key} person {person}"
        st.text_input(
            "Person in these faces",
            person,
            max_chars=MAX_NAME_LENGTH,
            key=person_key,
            on_change=_assign_person,
            args=(*arguments, person_key),
        )
        st.button(
            f"Remove {widgets.escape_markdown(description)}",
            key=f"{key} remove",
            on_click=_remove_faces,
            args=arguments,
            width="stretch",
        )


def _format_option(faces: EditableDataset, rows_by_id: dict[int, int], face_id: int) -> str:
    row = rows_by_id[face_id]
    return f"![Face {face_id + 1}]({_create_image_url(faces.dataset, row)})"


def render_face_picker(lab: Lab, faces: EditableDataset, rows: Array, prefix: str) -> None:
    """Draw own faces as toggles, with a menu for the chosen ones.

    Parameters
    ----------
    lab : Lab
        The page's actions.
    faces : EditableDataset
        The current own faces.
    rows : ndarray of int
        Row indices of faces of one class.
    prefix : str
        Distinguishes pickers of the same faces on one page.
    """
    rows_by_id = dict(zip(faces.face_ids[rows].tolist(), rows.tolist(), strict=True))
    selected = widgets.render_pills(
        "Choose faces to move or remove",
        list(rows_by_id),
        selection_mode="multi",
        format_func=partial(_format_option, faces, rows_by_id),
        key=_create_key(f"lab-picker-{prefix}", list(rows_by_id)),
        label_visibility="collapsed",
    )
    if selected:
        count = format_face_count(len(selected))
        description = f"{count} of {faces.dataset.label[rows[0]]}"
        st.caption(widgets.escape_markdown(faces.dataset.source[rows_by_id[selected[-1]]]))
        render_face_menu(lab, faces, selected, f"Edit {count} of this {prefix}", description)
