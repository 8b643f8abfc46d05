"""The sample clip's results, computed once per process and streamed as JSON lines."""

import json
import threading
from collections.abc import Iterator
from functools import cache

from starlette.requests import Request
from starlette.responses import StreamingResponse
from starlette.routing import BaseRoute, Route

from fer_app.ui import widgets
from fer_core.analysis.analyzer import Analyzer
from fer_core.detection.tracking import Tracker
from fer_core.drawing.json_overlay import JsonOverlay
from fer_core.drawing.palette import get_class_color
from fer_core.features.observation import create_observation
from fer_core.media import gallery
from fer_core.media.videos import Video

RESULTS_URL = "/sample-clip.jsonl"


def _analyze_clip() -> Iterator[str]:
    """Score each frame alone: temporal smoothing would delay the label."""
    analyzer = Analyzer()
    tracker = Tracker(analyzer.detector, map)
    for frame in Video(gallery.CLIP_PATH).frames():
        time_s = frame.time_s or 0.0
        for track in tracker.update_tracks(frame.rgb, time_s):
            observation = create_observation(frame.rgb, track.compute_landmarks(frame.rgb))
            face = analyzer.create_face(observation, frame.rgb, track.id)
            overlay = JsonOverlay(frame.rgb.shape[1], frame.rgb.shape[0])
            overlay.draw_layers(face, ["ellipses"])
            result = {
                "time": time_s,
                "label": widgets.format_label(face),
                "bars": [
                    (name, round(value * 100), get_class_color(name))
                    for name, value in face.bars.items()
                ],
                "overlay": overlay.to_dict(),
            }
            yield json.dumps(result, separators=(",", ":")) + "\n"


class ClipResults:
    """Analyzes each frame when its first reader needs it, so that no reader waits for the end."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._pending_lines = _analyze_clip()
        self._lock = threading.Lock()

    def iterate_chunks(self) -> Iterator[str]:
        """Yield every frame's line in order. Lines that are already computed come as one chunk."""
        sent_count = 0
        while lines := self._read_lines(sent_count):
            sent_count += len(lines)
            yield "".join(lines)

    def _read_lines(self, start_index: int) -> list[str]:
        with self._lock:
            try:
                if start_index == len(self._lines) and (line := next(self._pending_lines, None)):
                    self._lines.append(line)
            except Exception:
                get_clip_results.cache_clear()  # the next request starts again
                raise
            return self._lines[start_index:]


@cache
def get_clip_results() -> ClipResults:
    """Return the results that all visitors share."""
    return ClipResults()


async def _stream_results(_: Request) -> StreamingResponse:
    # The identity encoding bypasses the gzip middleware, which would compress on every visit.
    headers = {"Cache-Control": "no-store", "Content-Encoding": "identity"}
    return StreamingResponse(get_clip_results().iterate_chunks(), 200, headers, "application/jsonl")


ROUTES: list[BaseRoute] = [Route(RESULTS_URL, _stream_results)]
