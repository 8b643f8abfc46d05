"""The buttons under Live's camera preview."""

import streamlit as st

from fer_app.camera.session import CameraSession
from fer_app.ui import navigation
from fer_app.views.explain.state import open_live_frame


def render_buttons(camera: CameraSession, *, is_started: bool) -> None:
    """Show the buttons for the neutral face, and the one that opens the frame on Explain.

    Parameters
    ----------
    camera : CameraSession
        Live's session.
    is_started : bool
        Whether the camera has been started. The sample clip has no neutral face to set.
    """
    with st.container(horizontal=True):
        st.button(
            "Set my neutral face",
            on_click=camera.start_calibration,
            disabled=not is_started,
        )
        snapshot = camera.get_snapshot()
        if snapshot.neutral or snapshot.status in ("calibrating", "track_ended"):
            st.button("Forget it", on_click=camera.clear_neutral)
        if st.button("Freeze and explain"):
            image, face = snapshot.image, snapshot.primary_face
            if image is None:
                st.toast("No picture has arrived yet.")
                return
            open_live_frame(image, face, snapshot.neutral)
            st.switch_page(navigation.get_page_path("explain"))
