"""The shipped faces, which give Explain a result before anything is uploaded."""

import streamlit as st

from fer_app.runtime.memory import analysis_slots
from fer_app.ui import inputs
from fer_app.views.explain.photo_view import render_face_selector
from fer_app.views.explain.photos import StoredPhoto, store_frame
from fer_app.views.explain.state import ExplainState, Subject
from fer_core.analysis.analyzer import Analyzer
from fer_core.common.classes import CLASSES
from fer_core.features.movements import MOVEMENTS
from fer_core.media import gallery
from fer_core.media.photos import load_sample_photo, read_photo

_PORTRAIT = "portrait"
_PORTRAIT_CREDIT = "Eileen Collins (NASA, public domain)"
_SCENES = ("head turn", "group")


def _get_sample(state: ExplainState, name: str, analyzer: Analyzer) -> StoredPhoto:
    if name not in state.samples:
        is_portrait = name == _PORTRAIT
        with analysis_slots:
            frame = load_sample_photo() if is_portrait else read_photo(gallery.get_photo_path(name))
            state.samples[name] = store_frame(f"sample {name}", frame, analyzer)
    return state.samples[name]


def render_samples(state: ExplainState, analyzer: Analyzer) -> Subject | None:
    """Draw the choice of sample. Each is analyzed when it is first chosen.

    Parameters
    ----------
    state : ExplainState
        Keeps the choice and the analyzed samples.
    analyzer : Analyzer
        Supplies the model and the detector. Without a model, no sample names an expression.

    Returns
    -------
    Subject or None
        None if the detector finds no face.
    """
    targets = CLASSES if analyzer.model else tuple(MOVEMENTS)
    name = inputs.bind_widget(
        state,
        "sample_name",
        st.pills,
        "Sample face",
        [_PORTRAIT, *targets, *_SCENES],
        format_func=str.capitalize,
        required=True,
        label_visibility="collapsed",
        wrap=False,
    )
    subject = render_face_selector(_get_sample(state, name, analyzer), analyzer)
    if subject is None:
        return None
    if name in targets and state.view == "Compare":
        subject.comparison.default_photo = _get_sample(state, "neutral", analyzer)
    return subject._replace(credit=_PORTRAIT_CREDIT if name == _PORTRAIT else gallery.CREDIT)
