"""The panel of Train that adds faces: from the webcam, from files or from the server."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from fer_app.camera.burst_mode import BurstMode
from fer_app.camera.session import CameraSession
from fer_app.ui import inputs, job_view, staff, widgets
from fer_app.views.lab.importer import EXTRACTION_JOB_KEY, FaceImporter
from fer_app.views.lab.state import Lab
from fer_app.views.live import view
from fer_core.analysis.analyzer import Analyzer
from fer_core.common.settings import get_settings
from fer_core.datasets.dataset_file import DATASET_SUFFIX
from fer_core.datasets.extraction import create_burst_dataset

_MAX_PERSON_LENGTH = 40
_BURST_POLL_INTERVAL_S = 0.5


def _render_person_field(importer: FaceImporter, key: str) -> None:
    inputs.bind_widget(
        importer.state,
        "person",
        st.text_input,
        "Person (optional)",
        key=key,
        max_chars=_MAX_PERSON_LENGTH,
        placeholder="A made-up name",
        help="With two people or more, each is tested on a model that has not seen them.",
    )


def render_class_uploader(lab: Lab, label: str) -> None:
    """Draw an uploader for photos and videos of one class.

    Parameters
    ----------
    lab : Lab
        The page's actions.
    label : str
        The class.
    """
    importer = FaceImporter(lab.workspace)
    _render_person_field(importer, f"person of {label}")
    inputs.render_uploader(
        f"Add photos or short videos of {widgets.escape_markdown(label)}",
        f"class upload {label}",
        partial(importer.add_class_uploads, label),
        accept_multiple_files=True,
    )


def rename_burst(label: str, new_label: str) -> None:
    """Follow a class's rename in the burst that is being recorded.

    Parameters
    ----------
    label, new_label : str
        The class's former and present name.
    """
    if (burst := view.get_camera_session("train").get_mode(BurstMode)) and burst.label == label:
        burst.label = new_label


def _store_finished_burst(importer: FaceImporter, camera: CameraSession) -> None:
    if (burst := camera.get_mode(BurstMode)) and burst.is_finished:
        camera.set_mode(None)
        metadata = importer.state.create_metadata(burst.label)._replace(subject=burst.subject)
        importer.add_dataset(create_burst_dataset(burst.observations, metadata))


@st.fragment(run_every=_BURST_POLL_INTERVAL_S)
def _wait_for_burst(camera: CameraSession) -> None:
    if (burst := camera.get_mode(BurstMode)) and burst.is_finished:
        st.rerun()


def _render_webcam(lab: Lab, importer: FaceImporter) -> None:
    camera, model = view.get_camera_session("train"), lab.get_selected_model()
    left, right = st.columns([2, 3], gap="medium")
    with left:
        is_started = view.render_camera("train", Analyzer(model), layers=() if model else None)
    with right:
        _render_person_field(importer, "person of burst")
        burst = camera.get_mode(BurstMode)
        with st.container(horizontal=True):
            for index, label in enumerate(lab.own.class_names):
                # Not a callback: the class name and the person may arrive in the same run.
                if (
                    st.button(
                        f"Record {widgets.escape_markdown(label)}",
                        key=f"record {index}",
                        type="primary",
                        disabled=not is_started or burst is not None,
                    )
                    and not burst
                ):
                    subject = importer.state.create_metadata(label).subject
                    camera.set_mode(BurstMode(label=label, subject=subject))
                    st.rerun()
            if burst:
                st.button("Stop this burst", on_click=camera.set_mode, args=(None,))
        st.caption(
            "Name your classes below, start the camera and record. A burst takes four seconds. "
            "Record at least two of each class, so that one can test the other. Once you have "
            "trained, the camera shows your model's answer."
        )
        if burst:
            _wait_for_burst(camera)


def _render_file_uploader(lab: Lab, importer: FaceImporter) -> None:
    inputs.render_uploader(
        f"A ZIP with a folder for each class, photos with a CSV index, or a saved {DATASET_SUFFIX}",
        "set upload",
        importer.add_uploads,
        accept_multiple_files=True,
    )


def _render_directory_uploader(lab: Lab, importer: FaceImporter) -> None:
    inputs.render_uploader(
        "A folder that holds a folder for each class, or photos with a CSV index",
        "directory upload",
        importer.add_uploads,
        accept_multiple_files="directory",
    )
    st.caption("Browsers leave out linked folders and shortcuts. Add those in a ZIP.")


def _render_server_directory(lab: Lab, importer: FaceImporter) -> None:
    if not staff.render_sign_in("use a folder on the server"):
        return
    root = get_settings().data_folder or get_settings().home / "data"
    suffixes = (".zip", DATASET_SUFFIX)
    paths = sorted(p for p in root.glob("*") if p.is_dir() or p.suffix.casefold() in suffixes)
    label = f"Folders, ZIPs and data sets in {widgets.escape_markdown(root)}"
    path = st.selectbox(label, paths, format_func=lambda path: path.name)
    if st.button("Add these faces", disabled=path is None) and path:
        staff.require_staff()
        importer.add_path(path)
        st.rerun()


_METHODS: dict[str, Callable[[Lab, FaceImporter], None]] = {
    "Webcam": _render_webcam,
    "ZIP or files": _render_file_uploader,
    "Folder": _render_directory_uploader,
    "On the server": _render_server_directory,
}


def _render_layout_choice(importer: FaceImporter) -> None:
    if (collection := importer.state.pending) is None:
        return
    descriptions = {layout.key: layout.description for layout in collection.layouts}
    with st.container(border=True):
        if collection.ambiguity:
            st.warning(widgets.escape_markdown(collection.ambiguity))
        inputs.bind_widget(
            importer.state,
            "layout_key",
            st.radio,
            f"How to read {widgets.escape_markdown(collection.name)}",
            list(descriptions),
            format_func=lambda key: widgets.escape_markdown(descriptions[key]),
        )
        with st.container(horizontal=True):
            st.button(
                "Add these faces", type="primary", on_click=importer.confirm_layout, key="confirm"
            )
            st.button("Do not add them", on_click=importer.state.discard_pending)


def render_sources(lab: Lab) -> None:
    """Draw the ways to add faces, the layout question and the progress of extraction.

    Parameters
    ----------
    lab : Lab
        The page's actions.
    """
    importer = FaceImporter(lab.workspace)
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("**Add faces from**", width="content")
            method = inputs.bind_widget(
                importer.state,
                "method",
                widgets.render_pills,
                "Add faces from",
                list(_METHODS),
                label_visibility="collapsed",
            )
        with st.container(), widgets.render_errors():
            _store_finished_burst(importer, view.get_camera_session("train"))
        with st.container(), widgets.render_errors():
            if method and importer.state.pending is None:
                _METHODS[method](lab, importer)
        _render_layout_choice(importer)
        job_view.poll_jobs(EXTRACTION_JOB_KEY)
        if importer.state.layout_description and lab.own.faces:
            st.caption(widgets.escape_markdown(importer.state.layout_description))
