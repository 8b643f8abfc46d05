"""The image with its layers, one measure's formula, and the downloads."""

import json
from collections.abc import Sequence
from functools import partial

import streamlit as st

from fer_app.ui import inputs, widgets
from fer_app.views.explain.photos import Photo
from fer_app.views.explain.state import LAYERS_KEY, ExplainState, Subject
from fer_core.analysis import exports
from fer_core.analysis.analyzer import Analyzer
from fer_core.analysis.explanation import describe_formula
from fer_core.analysis.face import Face
from fer_core.common.types import Array
from fer_core.drawing import charts, face_figures
from fer_core.drawing.canvas import annotate_image
from fer_core.features.measures import MEASURES, format_title, get_unit
from fer_core.media.photos import encode_image

_MIN_PNG_SIDE_PX = 900


def render_measure_selector(state: ExplainState) -> str | None:
    """Draw the choice of measure, which a click on a chart's handle also sets.

    Parameters
    ----------
    state : ExplainState
        Holds the choice.

    Returns
    -------
    str or None
        One of `MEASURES`.
    """
    return inputs.bind_widget(
        state,
        "measure",
        st.selectbox,
        "Measure",
        MEASURES,
        index=None,
        format_func=format_title,
        placeholder="Click a dot in the picture, or choose one",
    )


def render_formula(name: str, shape: Array) -> None:
    """Show how a measure is computed from a face's own numbers.

    Parameters
    ----------
    name : str
        One of `MEASURES`.
    shape : ndarray of shape (landmark_count, 3)
        Frontal key landmarks, in eye distances.
    """
    definition, lines = describe_formula(name, shape)
    st.caption(f"{definition} Measured with the head turned to the front.")
    for line in lines:
        st.latex(line)


def export_faces(
    photo: Photo, faces: Sequence[Face], layers: Sequence[str], analyzer: Analyzer, suffix: str
) -> bytes:
    """Encode some of a photo's faces as a file.

    Parameters
    ----------
    photo : Photo
        The photo or frame.
    faces : sequence of Face
        Some of `photo.faces`. They keep their ids.
    layers : sequence of str
        The overlay layers of a PNG.
    analyzer : Analyzer
        Determines the columns of a CSV.
    suffix : {".png", ".csv", ".json"}
        The format.

    Returns
    -------
    bytes
        The file.
    """
    if suffix == ".png":
        scale = max(_MIN_PNG_SIDE_PX / max(photo.size), 1)
        return encode_image(annotate_image(photo.decode_image(), faces, layers, scale), "PNG")
    record = exports.create_record(photo.name, photo.frame, faces, landmarks=suffix == ".json")
    if suffix == ".json":
        return json.dumps(record).encode()
    has_displacements = any(face.displacements for face in faces)
    column_names = exports.get_column_names(analyzer.model, displacements=has_displacements)
    return exports.encode_csv(column_names, exports.flatten_record(record))


def _render_downloads(
    state: ExplainState, subject: Subject, layers: list[str], analyzer: Analyzer
) -> None:
    photo, faces = subject.photo, [subject.face]
    time_s, scope = photo.frame.time_s, "mien"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(photo.faces) > 1:
            scopes = {False: f"Face {subject.face.id}", True: f"All {len(photo.faces)} faces"}
            if inputs.bind_widget(
                state,
                "exports_all_faces",
                st.segmented_control,
                "Download",
                scopes,
                key=f"download scope {scopes}",
                format_func=scopes.__getitem__,
                required=True,
            ):
                faces = photo.faces
            scope = scopes[state.exports_all_faces].lower()
        # `create_file_name` truncates, and the scope must not be truncated.
        stem = " ".join([photo.name[:30], *[f"{time_s or 0:.2f} s"] * (time_s is not None), scope])
        for label, suffix in (("Picture", ".png"), ("Measures", ".csv"), ("Everything", ".json")):
            export = partial(export_faces, photo, faces, layers, analyzer, suffix)
            widgets.render_download_button(f"{label} ({suffix[1:].upper()})", export, stem, suffix)


@st.fragment
def render_measures(state: ExplainState, subject: Subject, analyzer: Analyzer) -> None:
    """Draw the Measures view. It is a fragment, so switching a layer analyzes nothing.

    Parameters
    ----------
    state : ExplainState
        Holds the choices.
    subject : Subject
        The face to show.
    analyzer : Analyzer
        Supplies the model.
    """
    photo, face, name = subject.photo, subject.face, state.measure
    left, right = st.columns([3, 2], gap="medium")
    with right:
        st.html(widgets.format_reading_html(face, has_heading=False))
        if render_measure_selector(state) and name:
            render_formula(name, face.observation.shape)
            if face.displacements:
                change = face.displacements[name]
                st.write(f"From the neutral face: {change:+.3f} ({get_unit(name)})")
            if analyzer.model:
                widgets.render_chart(charts.plot_class_ranges(name, face.measures[name]), "range")
        if state.source == "Video":  # the video view draws the selector beside its player
            layers = inputs.get_layer_choice(LAYERS_KEY).layers
        else:
            layers = inputs.render_layer_selector(LAYERS_KEY)
        zoom = not inputs.bind_widget(state, "shows_whole_photo", st.toggle, "Whole photo")
    with left:
        highlighted = [name] if name else []
        figure = face_figures.plot_face(photo.url, photo.size, face, layers, highlighted, zoom=zoom)
        widgets.render_chart(figure, "picture", on_click=partial(setattr, state, "measure"))
    _render_downloads(state, subject, layers, analyzer)
