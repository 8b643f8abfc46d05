"""The link from a browser tab, through its current Streamlit session, to its workspace."""

import secrets

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from fer_app.runtime.registry import get_registry
from fer_app.runtime.routes import TOKEN_PATTERN
from fer_app.runtime.workspace import Workspace
from fer_app.ui.components import load_component

_STYLE = """<style>
div:has(> .st-key-tab-frame) { display: contents; }
.st-key-tab-frame { position: fixed; top: .6rem; right: 3.5rem; width: auto; z-index: 999990; }
.st-key-tab-frame .st-key-tab-script { display: none; }
/* Streamlit shows the connection's status at the same position. */
.stApp:not([data-test-connection-state=CONNECTED]) .st-key-tab-frame { visibility: hidden; }
</style>"""


def get_workspace() -> Workspace:
    """Return the workspace of the tab whose script is running."""
    if "workspace" not in st.session_state:
        if get_registry().is_serving:  # a fragment of a page that `_clear_workspace` has ended
            st.rerun()
        st.session_state["workspace"] = Workspace(get_registry())
    return st.session_state["workspace"]


def _clear_workspace() -> None:
    get_workspace().erase_contents()
    if get_registry().is_serving and (context := get_script_run_ctx()):
        context.uploaded_file_mgr.remove_session_files(context.session_id)
        # The next run draws no page, so the browser also drops the values of all widgets.
        st.session_state.clear()


def _receive_token() -> str | None:
    """Ask the tab for its token. The nonce distinguishes a reply from a resent older value."""
    nonce = st.session_state.setdefault("tab nonce", secrets.token_hex(8))
    component = load_component("tab", "ui/tab.js", "ui/chart_touch.js")
    reply = component(key="tab-script", data=nonce, on_reply_change=lambda: None).get("reply")
    if reply and reply.get("nonce") == nonce and TOKEN_PATTERN.fullmatch(str(reply.get("token"))):
        st.session_state["tab token"] = reply["token"]
    return st.session_state.get("tab token")


def attach_workspace() -> bool:
    """Attach the tab's workspace to this session, and draw "Clear my work". Call on every run.

    Returns
    -------
    bool
        False until the browser has sent its token, which causes another run. Draw no page then.
    """
    registry, context = get_registry(), get_script_run_ctx()
    st.html(_STYLE)
    with st.container(key="tab-frame", width="content"):
        if registry.is_serving and context:
            if (token := _receive_token()) is None:
                return False
            st.session_state["workspace"] = registry.open_workspace(token, context.session_id)
        with st.popover("Clear my work", type="tertiary"):
            st.write(
                "This erases this tab's photos, videos, recorded faces, models and unsaved "
                "results at once, for good. Saved records and published models stay."
            )
            st.button("Erase it all", type="primary", on_click=_clear_workspace)
    return True
