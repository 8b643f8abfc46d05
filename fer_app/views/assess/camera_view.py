"""The camera beside the protocol's prompts."""

from base64 import b64encode
from functools import cache, partial

import streamlit as st

from fer_app.camera.profile import DETAILED_VIDEO
from fer_app.camera.session import CameraSession
from fer_app.ui.components import load_component
from fer_app.ui.session import get_workspace
from fer_app.views.assess.guided_mode import GuidedProtocol
from fer_app.views.assess.state import JOB_KEY, AssessState
from fer_app.views.live import view
from fer_core.assessment.protocol import TASKS
from fer_core.assessment.recording import create_analyzer
from fer_core.media.gallery import get_photo_path

_PAGE = "assess"
_POLL_INTERVAL_S = 1


@cache
def _load_gallery() -> dict[str, str]:
    names = {"rest": "neutral"} | {name: task.gallery_name for name, task in TASKS.items()}
    return {
        name: f"data:image/jpeg;base64,{b64encode(get_photo_path(photo).read_bytes()).decode()}"
        for name, photo in names.items()
    }


def start_recording(state: AssessState) -> None:
    """Show the camera, with a new protocol.

    Parameters
    ----------
    state : AssessState
        The page's state.
    """
    if not state.is_recording:
        view.get_camera_session(_PAGE).set_mode(GuidedProtocol())
        state.is_recording = True


def _end_recording(state: AssessState, camera: CameraSession) -> None:
    """Leave the camera, and measure the movements that are recorded."""
    workspace, protocol = get_workspace(), camera.get_mode(GuidedProtocol)
    camera.set_mode(None)
    state.is_recording = False
    if protocol and protocol.has_movements:
        workspace.submit_job(
            JOB_KEY,
            protocol.create_examination,
            title="Measuring",
            on_result=partial(state.replace_review, workspace),
        )


@st.fragment(run_every=_POLL_INTERVAL_S)
def _wait_until_finished(state: AssessState, camera: CameraSession) -> None:
    protocol = camera.get_mode(GuidedProtocol)
    if protocol is None or protocol.is_finished:
        _end_recording(state, camera)
        st.rerun()


def render_recording(state: AssessState) -> None:
    """Draw the camera preview and the prompts until the protocol ends.

    Parameters
    ----------
    state : AssessState
        The page's state.
    """
    camera = view.get_camera_session(_PAGE)
    prompt_column, mirror_column = st.columns([2, 3], gap="medium")
    with prompt_column:
        sources = [f"views/assess/frontend/prompts.{suffix}" for suffix in ("html", "css", "js")]
        load_component("assess_prompts", *sources)(data=_load_gallery(), key="assess_prompts")
        st.button(
            "Close the camera",
            on_click=_end_recording,
            args=(state, camera),
            help="Movements that are already recorded are measured.",
        )
    with mirror_column:
        view.render_camera(
            _PAGE, create_analyzer(), layers=(), video_profile=DETAILED_VIDEO, auto_start=True
        )
    _wait_until_finished(state, camera)
