"""The camera or the sample clip, analyzed as it plays."""

import streamlit as st

from fer_app.camera.profile import LOW_BITRATE_VIDEO
from fer_app.ui import inputs, model_choice
from fer_app.views.live import components, panel, readings, view
from fer_core.analysis.analyzer import Analyzer

st.title("Live")
mirror_column, readings_column = st.columns([3, 2], gap="medium")
with readings_column:
    components.render_readings()
buttons = st.container()
layers = inputs.render_layer_selector("live_layers")
with st.expander("Model and detector"):
    analyzer = Analyzer(model_choice.render_model_selector(), inputs.render_detector_selector())
with mirror_column:
    is_started = view.render_camera(
        "live",
        analyzer,
        layers=layers,
        video_profile=LOW_BITRATE_VIDEO,
        plays_clip=True,
        create_panel=readings.create_panel,
    )
with buttons:
    panel.render_buttons(view.get_camera_session("live"), is_started=is_started)
