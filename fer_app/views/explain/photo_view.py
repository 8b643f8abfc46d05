"""Adding photos on Explain, and choosing one face."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fer_app.runtime.memory import analysis_slots, measure_bytes
from fer_app.ui import inputs, job_view, widgets
from fer_app.ui.inputs import Upload
from fer_app.ui.session import get_workspace
from fer_app.views.explain import photos
from fer_app.views.explain.file_list_view import create_toolbar, render_file_selector
from fer_app.views.explain.photos import Comparison, RejectedPhoto, StoredPhoto
from fer_app.views.explain.state import ExplainState, Subject
from fer_core.analysis import exports
from fer_core.analysis.analyzer import Analyzer

_JOB_KEY = "explain photos"
_MAX_SHORT_JOB_PHOTO_COUNT = 10

type StoredPhotos = list[StoredPhoto | RejectedPhoto]


def submit_photos(
    key: str, analyzer: Analyzer, store: Callable[[StoredPhotos], object], uploads: list[Upload]
) -> None:
    """Queue the analysis of uploaded photos.

    Parameters
    ----------
    key : str
        The job's key.
    analyzer : Analyzer
        Supplies the model and the detector.
    store : callable
        Receives the results on the worker thread, if they fit in the memory budget.
    uploads : list of Upload
        Released when the job ends.
    """
    workspace, upload_bytes = get_workspace(), sum(len(upload.content) for upload in uploads)

    def store_within_budget(stored: StoredPhotos) -> None:
        workspace.require_capacity(measure_bytes(stored) - upload_bytes)
        store(stored)

    workspace.submit_job(
        key,
        partial(photos.store_uploads, uploads, analyzer),
        on_result=store_within_budget,
        reserved_bytes=upload_bytes,
        long_running=len(uploads) > _MAX_SHORT_JOB_PHOTO_COUNT,
    )


def render_face_selector(
    stored: StoredPhoto,
    analyzer: Analyzer,
    label: str = "Face",
    container: DeltaGenerator | None = None,
) -> Subject | None:
    """Let the user choose among a photo's faces, or say that it has none.

    Parameters
    ----------
    stored : StoredPhoto
        The photo.
    analyzer : Analyzer
        Supplies the model and the detector.
    label : str, default="Face"
        The selector's label.
    container : DeltaGenerator, optional
        Where the selector is drawn. Defaults to the current position.

    Returns
    -------
    Subject or None
        None if there is no face.
    """
    with st.spinner("Looking for faces…"), analysis_slots:
        photo = stored.analyze(analyzer)
    if not photo.faces:
        st.warning(
            f"No face was found in {widgets.escape_markdown(photo.name)}. Try a photo in which the "
            "face is larger, lighter or seen more from the front."
        )
        st.image(photo.jpeg, width=360, alt="The photo")
        rows = exports.flatten_record(exports.create_record(photo.name, photo.frame, []))
        encode = partial(exports.encode_csv, exports.get_column_names(analyzer.model), rows)
        widgets.render_download_button("Result (CSV)", encode, f"{photo.name} mien", ".csv")
        return None
    stored.face_id = min(stored.face_id, len(photo.faces))
    if len(photo.faces) > 1:
        inputs.bind_widget(
            stored,
            "face_id",
            (container or st).selectbox,
            f"{label} ({len(photo.faces)} found, largest first)",
            [face.id for face in photo.faces],
            key=f"{label} {id(stored)} {id(photo)}",
            format_func=lambda face_id: f"{face_id}: {photo.faces[face_id - 1].label}",
            width=230,
        )
    comparison = stored.comparisons.setdefault((analyzer.detector, stored.face_id), Comparison())
    return Subject(photo, photo.faces[stored.face_id - 1], comparison)


def render_snapshot(state: ExplainState, analyzer: Analyzer) -> None:
    """Draw the camera. A snapshot joins the photos, and is shown there.

    Parameters
    ----------
    state : ExplainState
        Receives the snapshot.
    analyzer : Analyzer
        Supplies the model and the detector.
    """

    def add_snapshot(uploads: list[Upload]) -> None:
        upload = Upload(f"snapshot {len(state.photos.items) + 1}", uploads[0].content)
        submit_photos(_JOB_KEY, analyzer, state.photos.add_items, [upload])
        state.source = "Photos"

    inputs.render_uploader(
        "Take a snapshot", "snapshot", add_snapshot, widget=st.camera_input, width=480
    )


def render_photos(state: ExplainState, analyzer: Analyzer) -> Subject | None:
    """Draw the uploader and the choice of photo and face.

    Parameters
    ----------
    state : ExplainState
        Holds the photos.
    analyzer : Analyzer
        Supplies the model and the detector.

    Returns
    -------
    Subject or None
        None if there is no photo, or it has no face.
    """
    files, toolbar = state.photos, create_toolbar()
    with toolbar:
        inputs.render_uploader(
            "Add photos: JPEG, PNG, HEIC and others. They stay in this tab's memory only.",
            "photos",
            partial(submit_photos, _JOB_KEY, analyzer, files.add_items),
            accept_multiple_files=True,
            max_upload_size=photos.MAX_PHOTO_MB,
        )
    job_view.poll_jobs(_JOB_KEY)
    inputs.render_undo_notice("explain photo")
    if not (items := files.items):
        return None
    with toolbar:
        render_file_selector(files, "photo")
        if len(items) > 1:
            export = partial(photos.export_photos, items, analyzer)
            label = f"All {len(items)} photos (CSV)"
            widgets.render_download_button(label, export, "mien photos", ".csv")
    selected = items[min(files.index, len(items) - 1)]
    if isinstance(selected, RejectedPhoto):
        widgets.render_error(selected.error)
        return None
    if rejected := [item.name for item in items if isinstance(item, RejectedPhoto)]:
        st.warning(widgets.escape_markdown(f"Could not be read: {', '.join(rejected)}."))
    return render_face_selector(selected, analyzer, container=toolbar)
