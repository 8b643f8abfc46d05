"""The camera on a page."""

from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import streamlit as st

from fer_app.camera.feed import CameraFeed
from fer_app.camera.profile import STANDARD_VIDEO, VideoProfile
from fer_app.camera.session import CameraSession, PanelFactory
from fer_app.hosting.addresses import is_loopback
from fer_app.ui.session import get_workspace
from fer_app.views.live import components
from fer_core.analysis.analyzer import Analyzer

_SLOT_POLL_INTERVAL_S = 2


@dataclass
class CameraState:
    """A workspace's cameras. Each page has one, so an ending stream cannot disturb the next."""

    feeds: dict[str, CameraFeed] = field(default_factory=dict)

    @property
    def nbytes(self) -> int:
        """The size of the latest images."""
        return sum(feed.session.image_bytes for feed in list(self.feeds.values()))

    def close(self) -> None:
        """End every camera."""
        for feed in list(self.feeds.values()):
            feed.close_connection()


def _get_feed(page: str) -> CameraFeed:
    feeds = get_workspace().get_state(CameraState).feeds
    if page not in feeds:
        feeds[page] = CameraFeed()
    return feeds[page]


def get_camera_session(page: str) -> CameraSession:
    """Return the current workspace's camera session for a page.

    Parameters
    ----------
    page : str
        Name of the page.

    Returns
    -------
    CameraSession
        The same object until the workspace is erased.
    """
    return _get_feed(page).session


@st.fragment(run_every=_SLOT_POLL_INTERVAL_S)
def _wait_for_slot(camera: CameraSession) -> None:
    if camera.slot.available:
        st.rerun()
    st.info("All cameras are in use. Please wait: this page goes on when one is free.")


def _render_streamer(page: str, feed: CameraFeed) -> bool:
    # Imported in a script run only: from the launcher, the component is not registered.
    from streamlit_webrtc import VideoSinkTrack, WebRtcMode, webrtc_streamer

    side_px = feed.session.video_profile.max_side_px
    # Only `ideal`: a camera that cannot meet a `min`, `max` or `exact` constraint fails to open.
    constraints = {
        "width": {"ideal": side_px},
        "height": {"ideal": side_px * 3 // 4},
        "facingMode": {"ideal": "user"},
    }
    context = webrtc_streamer(
        key=f"stream {page} {id(feed)}",
        mode=WebRtcMode.SENDONLY,
        rtc_configuration={"iceServers": []},  # if omitted, Google's STUN server is contacted
        media_stream_constraints={"video": constraints, "audio": False},
        sink_video_track=VideoSinkTrack(feed.submit_frame),
        translations={
            "start": "Start camera",  # frontend/ finds these two buttons by their labels
            "stop": "Stop",
            "select_device": "Choose camera",
        },
        media_toggle_controls=False,
    )
    return bool(context.state.playing or context.state.signalling)


def render_camera(
    page: str,
    analyzer: Analyzer,
    *,
    layers: Collection[str] | None = None,
    video_profile: VideoProfile = STANDARD_VIDEO,
    auto_start: bool = False,
    plays_clip: bool = False,
    create_panel: PanelFactory | None = None,
) -> bool:
    """Show the camera preview with its buttons, its error messages and the "Same person" prompt.

    Parameters
    ----------
    page : str
        Name of the page, as passed to `get_camera_session`.
    analyzer, layers, video_profile, create_panel
        See `CameraSession.set_options`.
    auto_start : bool
        Whether to start the camera without a click.
    plays_clip : bool
        Whether to play the sample clip until the camera starts.

    Returns
    -------
    bool
        Whether the camera has been started.
    """
    feed = _get_feed(page)
    feed.session.set_options(analyzer, layers, video_profile, create_panel)
    components.render_mirror(feed, auto_start=auto_start, plays_clip=plays_clip)
    url = urlsplit(st.context.url or "")
    if url.scheme == "http" and not is_loopback(url.hostname or ""):
        st.warning(
            "Browsers allow the camera only at an https address, or at localhost. Open the address "
            "that `mien serve` prints, or ask the host for it. Photos on Explain work here."
        )
        return False
    if not feed.session.slot.available:
        _wait_for_slot(feed.session)
        return False
    is_started = _render_streamer(page, feed)
    if not is_started:
        st.caption("No video is saved.")
    return is_started
