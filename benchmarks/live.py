"""Live's cost to the server: one browser beside a baseline checkout, then concurrent viewers."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import av
import psutil
from playwright.sync_api import sync_playwright

from benchmarks import harness, options
from benchmarks.options import print_row
from fer_app.camera.profile import LOW_BITRATE_VIDEO
from fer_core.common.types import Array
from fer_core.media.videos import Video
from fer_core.workflows.timing import estimate_camera_limit, measure_timings

_WARM_UP_S = 5
_INTERVAL_COUNT = 3
# Assumed, not measured: how many times slower one core is than a current x86 server core.
_PI_SLOWDOWNS = {"Pi 5": 2.5, "Pi 4": 6.0}
_PI_CORE_COUNT = 4


def _get_cpu_s(pid: int) -> float:
    return float(sum(psutil.Process(pid).cpu_times()[:2]))


def _write_vp8(path: Path, images: Sequence[Array]) -> Path:
    """Encode as a browser does on Live."""
    with av.open(path, "w") as container:
        stream = container.add_stream("libvpx", LOW_BITRATE_VIDEO.frame_rate_hz)
        assert isinstance(stream, av.VideoStream)
        stream.cctx.height, stream.cctx.width = images[0].shape[:2]
        stream.cctx.bit_rate = LOW_BITRATE_VIDEO.bitrate_bps
        limits = dict.fromkeys(("minrate", "maxrate"), str(LOW_BITRATE_VIDEO.bitrate_bps))
        stream.cctx.options = {"deadline": "realtime", "lag-in-frames": "0", **limits}
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        container.mux(stream.encode())
    return path


def _measure_viewer_cost(
    host: harness.Host, directory: Path, camera: Path, baseline: Path | None, interval_s: float
) -> None:
    """Run each server with one Chromium tab, all at the same time, so that they share any load."""
    checkouts = {"This checkout": (harness.ROOT, sys.executable)}
    if baseline:
        checkouts["Baseline"] = baseline, str(baseline / ".venv" / "bin" / "python")
    with ExitStack() as stack:
        playwright = stack.enter_context(sync_playwright())
        browser = stack.enter_context(harness.launch_chromium(playwright, host, directory, camera))
        pids = []
        for index, (root, python) in enumerate(checkouts.values()):
            port, server_directory = 8501 + 2 * index, directory / f"server-{index}"
            server_directory.mkdir()
            command = [python, "-m", "fer_app", "serve", "--port", str(port)]
            server = stack.enter_context(
                harness.start_server(host, command, server_directory, port, root, PYTHONPATH="")
            )
            page = browser.new_page(ignore_https_errors=True)
            page.goto(server.read_printed_value("Open") + "&then=/live")
            harness.start_live(page)
            pids.append(server.process.pid)
        time.sleep(_WARM_UP_S)
        print_row("Server CPU for a second of Live", *checkouts, *["Ratio"] * bool(baseline))
        for index in range(_INTERVAL_COUNT):
            start_cpu_s = [_get_cpu_s(pid) for pid in pids]
            time.sleep(interval_s)
            costs_ms = [
                (_get_cpu_s(pid) - start_s) / interval_s * 1000
                for pid, start_s in zip(pids, start_cpu_s, strict=True)
            ]
            cells = [f"{cost_ms:.0f} ms" for cost_ms in costs_ms]
            ratios = [f"{costs_ms[0] / cost_ms:.2f}" for cost_ms in costs_ms[1:]]
            print_row(f"Interval {index + 1}", *cells, *ratios)
        pages = [context.pages[0] for context in browser.contexts]
        rates = [page.get_by_text("frames per second").inner_text().split()[-4] for page in pages]
        print_row("Results a second", *rates)


def _measure_class(
    host: harness.Host, directory: Path, video: Path, viewer_count: int, interval_s: float
) -> None:
    with harness.start_server(
        host, [*harness.MIEN, "serve"], directory, 8501, MIEN_MAX_CAMERAS=str(viewer_count)
    ) as server:
        authority = directory / "home" / "certificates" / "authority.pem"
        arguments = [server.read_printed_value("Open"), authority, video, viewer_count, interval_s]
        command = [sys.executable, "-m", "benchmarks.live_clients", *map(str, arguments)]
        with subprocess.Popen([*host.prefix, *command], stdout=subprocess.PIPE) as clients:
            try:
                _report_class(server.process.pid, clients, viewer_count, interval_s)
            finally:
                clients.kill()


def _report_class(
    server_pid: int, clients: subprocess.Popen[bytes], viewer_count: int, interval_s: float
) -> None:
    assert clients.stdout and clients.stdout.readline(), "the clients did not connect"
    print_row(
        f"{viewer_count} viewers",
        *("Results a second, each", "Median delay", "95th percentile"),
        *("Server CPU", "Clients' CPU", "Server memory"),
    )
    for index in range(_INTERVAL_COUNT):
        start_cpu_s = {pid: _get_cpu_s(pid) for pid in (server_pid, clients.pid)}
        delays_by_viewer = json.loads(clients.stdout.readline())
        rates_hz = [len(delays_s) / interval_s for delays_s in delays_by_viewer]
        percentiles_s = statistics.quantiles([d for ds in delays_by_viewer for d in ds], n=100)
        print_row(
            f"Interval {index + 1}",
            f"{min(rates_hz):.1f} to {max(rates_hz):.1f}",
            *(f"{percentiles_s[percent - 1] * 1000:.0f} ms" for percent in (50, 95)),
            *(f"{(_get_cpu_s(pid) - s) / interval_s:.2f} cores" for pid, s in start_cpu_s.items()),
            f"{psutil.Process(server_pid).memory_info().rss / 1e6:.0f} MB",
        )


def _report_camera_limits() -> None:
    timings = measure_timings()
    print_row("Default camera limit", "Tracked frame", "Cameras")
    print_row("This machine", f"{timings.tracked_frame:.1f} ms", timings.cameras)
    for name, slowdown in _PI_SLOWDOWNS.items():
        frame_ms = timings.tracked_frame * slowdown
        limit = estimate_camera_limit(frame_ms, _PI_CORE_COUNT)
        print_row(f"{name}, an estimate at {slowdown:g}x the time", f"{frame_ms:.1f} ms", limit)


def main() -> None:
    """Run the parts that the command line selects."""
    parser = options.create_parser(__doc__)
    parser.add_argument("--baseline", type=Path, help="an older checkout with its own .venv")
    parser.add_argument("--viewers", type=int, default=12)
    parser.add_argument("--interval", type=float, default=20, metavar="SECONDS")
    parser.add_argument("--only", choices=["cost", "class"])
    arguments = parser.parse_args()
    # A speaking actor, at 15 frames a second, played forwards and backwards.
    images = [frame.rgb for frame in Video(arguments.data / "video" / "disgust.mp4").frames()][::2]
    images += images[::-1]
    with tempfile.TemporaryDirectory() as name, harness.create_two_hosts() as (host, _):
        directory = Path(name)
        if arguments.only != "class":
            camera = harness.write_camera_file(directory / "camera.y4m", images)
            _measure_viewer_cost(host, directory, camera, arguments.baseline, arguments.interval)
        if arguments.only != "cost":
            video = _write_vp8(directory / "camera.webm", images)
            _measure_class(host, directory, video, arguments.viewers, arguments.interval)
            _report_camera_limits()


if __name__ == "__main__":
    main()
