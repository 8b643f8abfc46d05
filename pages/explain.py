"""One face, with every measure behind its reading."""

import streamlit as st

from fer_app.ui import inputs, model_choice
from fer_app.views.explain import (
    header_view,
    photo_view,
    playground,
    sample_view,
    subject_view,
    video_view,
)
from fer_app.views.explain.state import get_explain_state
from fer_core.analysis.analyzer import Analyzer

state = get_explain_state()
sources = ["Sample", "Photos", "Snapshot", "Video", "Playground"]
sources += ["From Live"] if state.live_frame else []

with header_view.create_header():
    st.title("Explain", width="content")
    source = inputs.bind_widget(
        state,
        "source",
        st.segmented_control,
        "Look at",
        sources,
        required=True,
        wrap=True,
        label_visibility="collapsed",
    )
    with st.popover("Model and detector"):
        analyzer = Analyzer(model_choice.render_model_selector(), inputs.render_detector_selector())

subject = None
with st.container(key=f"source-{source}"):
    if source == "Sample":
        subject = sample_view.render_samples(state, analyzer)
    elif source == "Photos":
        subject = photo_view.render_photos(state, analyzer)
    elif source == "Snapshot":
        photo_view.render_snapshot(state, analyzer)
    elif source == "Video":
        subject = video_view.render_videos(state, analyzer)
    elif source == "Playground":
        playground.render_playground(state, analyzer)
    elif state.live_frame:
        subject = photo_view.render_face_selector(state.live_frame, analyzer)
if subject:
    subject_view.render_subject(state, subject, analyzer)
