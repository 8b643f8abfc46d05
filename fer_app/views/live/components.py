"""The browser components in ``frontend/``."""

import time

from fer_app.camera.clip import CLIP_URL
from fer_app.camera.feed import CameraFeed
from fer_app.ui.components import load_component


def _list_sources(*names: str) -> list[str]:
    return [f"views/live/frontend/{name}" for name in names]


def render_mirror(feed: CameraFeed, *, auto_start: bool, plays_clip: bool) -> None:
    """Show the browser's own video under the overlay, so that the server encodes nothing.

    Parameters
    ----------
    feed : CameraFeed
        The source of the results.
    auto_start : bool
        Whether to start the camera once, without a click.
    plays_clip : bool
        Whether to play the sample clip until the camera starts.
    """
    sources = _list_sources("mirror.html", "mirror.css", "animator.js", "camera.js", "mirror.js")
    component = load_component("mirror", "ui/overlay_painter.js", *sources)
    options = {
        "path": feed.path,
        "video": feed.session.video_profile._asdict(),
        "autoStart": auto_start,
        "clipUrl": CLIP_URL if plays_clip else None,
        "autoPlayClip": not feed.has_used_camera,
        "renderTime": time.monotonic(),  # changes `data`, so that a paused clip is analyzed again
    }
    component(data=options, key=f"mirror-{id(feed)}")


def render_readings() -> None:
    """Show the panel that arrives with the preview's results. It needs no script rerun."""
    sources = _list_sources("readings.html", "readings.css", "readings.js")
    load_component("readings", *sources)(key="readings")
