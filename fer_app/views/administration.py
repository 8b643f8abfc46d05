"""The sections of the Staff page."""

from functools import partial

import segno
import streamlit as st

from fer_app.camera.capacity import CameraSlot, get_camera_limit
from fer_app.hosting import addresses, certificates
from fer_app.hosting.access import MIN_PASSWORD_LENGTH, NetworkAccess
from fer_app.hosting.health import measure_health
from fer_app.runtime.registry import get_registry
from fer_app.ui import inputs, staff, widgets
from fer_app.ui.session import get_workspace
from fer_core.common.errors import MienError

_REFRESH_INTERVAL_S = 3
_UNDO_KEY = "join code"


@st.fragment(run_every=_REFRESH_INTERVAL_S)
def render_server_load() -> None:
    """Show the cameras, workspaces and resource usage, refreshed periodically."""
    if not staff.is_staff():
        st.rerun()
    health, usage = measure_health(), get_registry().measure_usage()
    slots = CameraSlot.list_active()
    celsius = health.temperature_celsius
    metrics = {
        "Cameras": f"{len(slots)} of {get_camera_limit()}",
        "Workspaces": str(usage.workspace_count),
        "Workspace memory": f"{usage.used_bytes / 1e6:.0f} of {usage.budget_bytes / 1e6:.0f} MB",
        "Jobs": str(usage.job_count),
        "CPU": f"{health.cpu_percent:.0f}%",
        "Mien's memory": f"{health.process_memory_mb:.0f} MB",
        "All memory": f"{health.system_memory_percent:.0f}%",
        "Free disk": f"{health.free_disk_gb:.1f} GB",
        "Temperature": "–" if celsius is None else f"{celsius:.0f} °C",
    }
    with st.container(horizontal=True, gap="medium"):
        for label, value in metrics.items():
            st.metric(label, value, width="content")
    for number, slot in enumerate(slots, start=1):
        st.write(
            f"Camera {number}: {slot.fps:.0f} frames per second, "
            f"{slot.delay_s * 1000:.0f} ms behind"
        )


def _renew_join_code(policy: NetworkAccess) -> None:
    workspace = get_workspace()
    if not staff.is_staff() or workspace.get_undo_action(_UNDO_KEY):
        return
    previous_code = policy.code
    restore_code = policy.renew_code(exempt_cookies=st.context.cookies)
    workspace.offer_undo(
        _UNDO_KEY, f"{previous_code} no longer works. Other devices are signed out.", restore_code
    )


@st.fragment(run_every=_REFRESH_INTERVAL_S)
def render_invitation(policy: NetworkAccess) -> None:
    """Show the join code, its renewal button, and the certificate's fingerprints.

    Parameters
    ----------
    policy : NetworkAccess
        The server's policy.
    """
    if not staff.is_staff():
        st.rerun()
    st.subheader("Invite the room")
    code = policy.code
    st.image(segno.make(addresses.get_join_url(code)).png_data_uri(scale=7), alt="QR code to join")
    st.write(f"Or open {addresses.get_app_urls()[0]} and type:  \n**{code}**")
    st.button(
        "Make a new join code",
        on_click=partial(_renew_join_code, policy),
        disabled=get_workspace().get_undo_action(_UNDO_KEY) is not None,
    )
    st.caption("A new code signs out every other device at once, and stops its camera.")
    inputs.render_undo_notice(_UNDO_KEY)
    if setup_url := addresses.get_setup_url():
        st.write(f"To set a device up: {setup_url}")
        for label, fingerprint in certificates.format_fingerprints().items():
            st.caption(f"The certificate's fingerprint, {label}: {fingerprint}")


def render_password_form(policy: NetworkAccess) -> None:
    """Show the sign-out button and the form that changes the staff password.

    Parameters
    ----------
    policy : NetworkAccess
        The server's policy.
    """
    session, client = staff.get_staff_session(), staff.get_client_address()
    st.subheader("Staff password")
    st.button("Sign out", on_click=session.sign_out)
    with st.form("password", clear_on_submit=True), widgets.render_errors():
        current_password, new_password, repeated_password = (
            st.text_input(label, type="password")
            for label in (
                "Current",
                f"New, at least {MIN_PASSWORD_LENGTH} characters",
                "New, once more",
            )
        )
        if st.form_submit_button("Change the password"):
            if not policy.is_password(current_password, client):
                raise MienError("That is not the current password.")
            if new_password != repeated_password:
                raise MienError("The two new passwords differ.")
            policy.set_password(new_password)
            session.sign_in(new_password, client)
            st.success("The password is changed.")
