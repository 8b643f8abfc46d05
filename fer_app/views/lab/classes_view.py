"""The first column of Train: one card for each class, which opens into its gallery."""

from functools import partial
from html import escape

import numpy as np
import streamlit as st

from fer_app.ui import inputs, widgets
from fer_app.views.lab import gallery, sources_view
from fer_app.views.lab.state import Lab
from fer_core.common.classes import get_class_name
from fer_core.common.types import Array
from fer_core.datasets.dataset import Dataset
from fer_core.datasets.dataset_file import DATASET_SUFFIX, encode_dataset
from fer_core.datasets.editing import EditableDataset
from fer_core.drawing.palette import get_class_color

_STRIP_FACE_COUNT = 8
_PAGE_FACE_COUNT = 100


def _toggle_gallery(lab: Lab, label: str) -> None:
    lab.state.open_class = None if lab.state.open_class == label else label
    lab.state.gallery_page = 1


def _rename_class(lab: Lab, label: str, key: str) -> None:
    # Streamlit repeats a callback if the next rerun starts before the widget is replaced.
    text = st.session_state.pop(key, None)
    if text is None or label not in lab.own.class_names:
        return
    new_label = get_class_name(text)
    message_template = (
        "Merged {} into {}." if new_label in lab.own.class_names else "Renamed {} to {}."
    )
    lab.offer_undo(message_template.format(label, new_label), lab.own.rename_class(label, text))
    if new_label:
        sources_view.rename_burst(label, new_label)
        if lab.state.open_class == label:
            lab.state.open_class = new_label


def _remove_class(lab: Lab, label: str) -> None:
    count = gallery.format_face_count(len(lab.own.get_face_ids(label)))
    lab.offer_undo(f"Removed the class {label} and its {count}.", lab.own.remove_class(label))


def _remove_all(lab: Lab, count: str) -> None:
    lab.offer_undo(f"Removed all {count}.", lab.own.remove_all())


def _describe_rows(dataset: Dataset | None, rows: Array) -> str:
    text = gallery.format_face_count(len(rows))
    subject_count = len(set(dataset.subject[rows]) - {""}) if dataset else 0
    return f"{text}, {subject_count} people" if subject_count > 1 else text


def _render_strip(dataset: Dataset, rows: Array) -> None:
    shown = rows[np.linspace(0, len(rows) - 1, min(len(rows), _STRIP_FACE_COUNT)).astype(int)]
    st.html(gallery.format_thumbnails_html(dataset, shown, "lab-faces lab-strip"))


def _render_page_selector(lab: Lab, rows: Array) -> Array:
    page_count = -(-len(rows) // _PAGE_FACE_COUNT)
    lab.state.gallery_page = min(lab.state.gallery_page, page_count)
    if page_count > 1:
        label, pages = f"Page, of {page_count}", range(1, page_count + 1)
        inputs.bind_widget(lab.state, "gallery_page", st.selectbox, label, pages, width=140)
    return rows[(lab.state.gallery_page - 1) * _PAGE_FACE_COUNT :][:_PAGE_FACE_COUNT]


def _render_own_gallery(lab: Lab, faces: EditableDataset, label: str, rows: Array) -> None:
    """Show the faces by burst, video or person, with a menu for each such group."""
    dataset = faces.dataset
    groups: dict[tuple[str, str], list[int]] = {}
    for row in rows.tolist():
        groups.setdefault((dataset.clip[row], dataset.subject[row]), []).append(row)
    shown = _render_page_selector(lab, np.concatenate(list(groups.values())))
    st.caption("Tap faces to move or remove them.")
    clips = list(dict.fromkeys(clip for clip, _ in groups if clip))
    for (clip, subject), group_rows in groups.items():
        if not len(visible := np.intersect1d(group_rows, shown)):
            continue
        name = f"burst {clips.index(clip) + 1}" if clip else "photos"
        count = gallery.format_face_count(len(group_rows))
        with st.container(horizontal=True, vertical_alignment="center"):
            person = widgets.escape_markdown(subject) or "no person given"
            st.markdown(f"**{name.capitalize()}** · {person}", width="stretch")
            face_ids = faces.face_ids[group_rows].tolist()
            description = f"{name} of {label} ({count})"
            gallery.render_face_menu(lab, faces, face_ids, f"Edit {name}", description)
        gallery.render_face_picker(lab, faces, visible, "group")


def _render_own_header(lab: Lab, label: str, index: int, face_count: int) -> None:
    key = f"class name {label}"
    st.text_input(
        f"Name of class {index + 1}",
        label,
        max_chars=gallery.MAX_NAME_LENGTH,
        key=key,
        on_change=_rename_class,
        args=(lab, label, key),
        label_visibility="collapsed",
        width="stretch",
    )
    with st.popover("Remove", key=f"class menu {label}", type="tertiary"):
        st.caption("To merge two classes, give one the name of the other.")
        st.button(
            f"Remove {widgets.escape_markdown(label)} and its "
            + gallery.format_face_count(face_count),
            key=f"remove class {label}",
            on_click=_remove_class,
            args=(lab, label),
        )


def _render_card(lab: Lab, dataset: Dataset | None, label: str, labels: list[str]) -> None:
    rows = np.flatnonzero(dataset.label == label) if dataset else np.array([], int)
    is_open, faces = lab.state.open_class == label, lab.own.faces
    swatch = (
        f'<span class="lab-swatch" style="background:{get_class_color(label, sorted(labels))}">'
    )
    summary = f"<small>{_describe_rows(dataset, rows)}</small>"
    with st.container(border=True, gap="xsmall", key=f"lab-card-{labels.index(label)}"):
        if lab.is_own_source:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                _render_own_header(lab, label, labels.index(label), len(rows))
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            name = "" if lab.is_own_source else f"<b>{escape(label)}</b> "
            st.html(f"{swatch}</span>{name}{summary}", width="stretch")
            if lab.is_own_source:
                with st.popover("Upload", key=f"upload menu {label}", type="tertiary"):
                    sources_view.render_class_uploader(lab, label)
            if len(rows):
                st.button(
                    "Close" if is_open else "See all",
                    key=f"open class {label}",
                    type="tertiary",
                    on_click=_toggle_gallery,
                    args=(lab, label),
                )
        if not dataset or not len(rows):
            return
        if not is_open:
            _render_strip(dataset, rows)
        elif lab.is_own_source and faces and faces.dataset is dataset:
            _render_own_gallery(lab, faces, label, rows)
        else:
            st.html(gallery.format_thumbnails_html(dataset, _render_page_selector(lab, rows)))


def _render_dataset_menu(lab: Lab, dataset: Dataset) -> None:
    count = gallery.format_face_count(len(dataset))
    with st.popover("Save or clear" if lab.is_own_source else "Save", key="data set menu"):
        if len(dataset):
            st.caption(
                "The file holds measurements, classes, people and file names. Open it under "
                "**My faces**, or with `mien train`."
            )
            includes_thumbnails = bool(dataset.thumbnails) and inputs.bind_widget(
                lab.state, "includes_thumbnails", st.checkbox, "Include the small pictures"
            )
            encode = partial(encode_dataset, dataset, include_thumbnails=includes_thumbnails)
            widgets.render_download_button(
                "Download the data set", encode, dataset.name, DATASET_SUFFIX
            )
        if lab.is_own_source:
            st.button(
                f"Remove all {count}",
                key=f"remove all {lab.own.revision}",
                on_click=_remove_all,
                args=(lab, count),
            )


def render_classes(lab: Lab) -> None:
    """Draw the class cards of the chosen data set, its menu and its skipped files.

    Parameters
    ----------
    lab : Lab
        The page's actions.
    """
    dataset = lab.get_dataset()
    labels = list(
        lab.own.class_names if lab.is_own_source or not dataset else dataset.count_labels()
    )
    for label in labels:
        _render_card(lab, dataset, label, labels)
    with st.container(horizontal=True):
        if lab.is_own_source:
            st.button("Add a class", on_click=lab.own.add_class)
        if dataset is not None:
            _render_dataset_menu(lab, dataset)
    if dataset is None:
        return
    for note in dataset.notes:
        st.caption(widgets.escape_markdown(note))
    if dataset.skipped:
        with st.expander(f"Skipped: {len(dataset.skipped)}", expanded=not len(dataset)):
            st.dataframe([{"File": entry.source, "Why": entry.reason} for entry in dataset.skipped])
