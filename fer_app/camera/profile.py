"""The video that a page requests from the browser."""

from typing import NamedTuple


class VideoProfile(NamedTuple):
    """Upper limits of the stream that is sent to the server."""

    max_side_px: int
    frame_rate_hz: int
    bitrate_bps: int


LOW_BITRATE_VIDEO = VideoProfile(640, 11, 200_000)
"""For labels and scores, which compression hardly changes."""
STANDARD_VIDEO = VideoProfile(640, 11, 800_000)
"""For landmarks that are scored or stored: a low bitrate doubles their jitter on a moving face."""
DETAILED_VIDEO = VideoProfile(1280, 12, 2_000_000)
"""For measurements on the pixels."""
