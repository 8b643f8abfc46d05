"""The layout and navigation that all pages share."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import streamlit as st

from fer_app.hosting.access import AccessPolicy, check_policy
from fer_app.runtime import preloading
from fer_app.runtime.registry import get_registry
from fer_app.theme import assets
from fer_core.common.errors import MienError
from fer_core.common.settings import get_settings
from fer_core.detection import download

_PACKAGE = Path(__file__).parents[1]
# The wheel carries pages/ and .streamlit/ inside the package; a checkout has them at the top level.
ROOT = _PACKAGE if (_PACKAGE / "pages").is_dir() else _PACKAGE.parent
# Page names by user. Registering a page takes its name here and its script in pages/.
PAGE_GROUPS = {
    "": ("home",),
    "Try": ("live",),
    "Learn": ("explain", "train", "papers"),
    "Teach": ("practice", "lessons", "records"),
    "Clinic": ("assess",),
    "Host": ("staff",),
}
_EXPRESSION_PAGES = ("train", "papers")


def get_page_path(name: str) -> str:
    """Return the path of a page's script, for `st.page_link` and `st.switch_page`.

    Parameters
    ----------
    name : str
        A page name in `PAGE_GROUPS`.
    """
    return str(ROOT / "pages" / f"{name}.py")


def list_page_names() -> list[str]:
    """List the pages that this server offers, in the order of the navigation."""
    hidden = _EXPRESSION_PAGES if get_settings().wording == "movements" else ()
    return [name for names in PAGE_GROUPS.values() for name in names if name not in hidden]


@cache
def _build_style() -> str:
    """Label the groups with CSS: Streamlit's own sections would hide each link in a menu."""
    rules = [
        f':is([data-testid="stTopNavLinkContainer"], li):has(a[href$="/{names[0]}"]) '
        f'{{ --group-name: "{group}"; --group-gap: 1.25rem }}'
        for group, names in PAGE_GROUPS.items()
        if group
    ]
    paths = assets.DIRECTORY / "app.css", _PACKAGE / "ui" / "busy_bar.css"
    return f"<style>{''.join([*map(Path.read_text, paths), *rules])}</style>"


@st.cache_resource(show_spinner=False)
def _fetch_face_models() -> None:
    if not download.are_models_installed():
        with st.spinner(download.ANNOUNCEMENT, show_time=True):
            download.ensure_models()


def _wait_for_libraries() -> None:
    if get_registry().is_serving and not preloading.are_libraries_loaded():
        with st.spinner("Mien has just started. This page is nearly ready.", show_time=True):
            preloading.load_libraries()


def create_entrypoint(policy: AccessPolicy) -> Callable[[], None]:
    """Create the zero-argument callable that `st.App` runs.

    Parameters
    ----------
    policy : LocalAccess or NetworkAccess
        The policy that the middleware enforces.

    Returns
    -------
    callable
        Renders the app under `policy`.
    """
    return partial(render_app, check_policy(policy))


def render_app(policy: AccessPolicy) -> None:
    """Render the navigation and the current page.

    Parameters
    ----------
    policy : LocalAccess or NetworkAccess
        The policy that the middleware enforces.
    """
    from fer_app.ui import session, staff, widgets

    staff.bind_policy(policy)
    st.set_page_config(page_icon=str(assets.ICON_PATH), layout="wide")
    st.logo(str(assets.ICON_PATH), size="large")
    st.html(_build_style())
    pages = [
        st.Page(get_page_path(name), title=name.title(), url_path=name, default=name == "home")
        for name in list_page_names()
    ]
    page = st.navigation(pages, position="top")
    st.set_page_config(page_title=f"{page.title} · Mien")
    if not session.attach_workspace():
        return
    try:
        _fetch_face_models()
        if page.url_path:  # empty for Home, which needs none of the libraries
            _wait_for_libraries()
        page.run()
    except MienError as error:
        widgets.render_error(error)
