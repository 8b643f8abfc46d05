"""Long runs that check whether the server's memory and threads return to their idle level."""

import asyncio
import itertools
import json
import socket
import subprocess
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import cv2
import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks import harness, options
from benchmarks.options import print_row
from benchmarks.tab_client import TabClient
from fer_core.media.videos import Video, write_mp4
from tests.images import create_class_files, create_zip

_VIDEO_FRAME_COUNT = 240
_VIDEO_OPTIONS = {"crf": "10", "preset": "ultrafast", "maxrate": "12M", "bufsize": "12M"}
_PHOTOS_PER_CLASS = 50
_COLLECTION_WAIT_S = 50  # the start-up, and two of the server's collection intervals
_CLOSED_WAIT_S = 180


def _print_usage(label: str, process: psutil.Process) -> int:
    """Print a row, and return the resident memory in bytes."""
    memory_bytes: int = process.memory_info().rss
    threads, files = process.num_threads(), process.num_fds()
    print_row(label, f"{memory_bytes / 1e6:.0f} MB", f"{threads} threads", f"{files} files")
    return memory_bytes


def _print_peak_memory(label: str, process: psutil.Process) -> None:
    """Print the kernel's high-water mark of resident memory since the process started."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    print_row(label, f"{int(status.partition('VmHWM:')[2].split()[0]) * 1024 / 1e6:.0f} MB")


def _create_phone_video(data_directory: Path) -> bytes:
    """Encode 8 s at 1080p and 12 Mbit/s."""
    frames = Video(data_directory / "video" / "disgust.mp4").frames()
    images = itertools.cycle([frame.rgb[60:420] for frame in frames])
    resized = (cv2.resize(image, (1920, 1080)) for image in images)
    times_s = (index / 30 for index in range(_VIDEO_FRAME_COUNT))
    return write_mp4(zip(times_s, resized, strict=False), options=_VIDEO_OPTIONS)


async def _fill_tab(address: str, video: bytes, dataset: bytes) -> TabClient:
    await (tab := TabClient(address)).open_tab()
    await tab.open_page("explain")
    await tab.click_option("Video")
    await tab.upload_file("video.mp4", video)
    await tab.open_page("train")
    await tab.click_option("My faces")
    await tab.click_option("ZIP or files")
    await tab.upload_file("faces.zip", dataset)
    await tab.wait_until(lambda: str(tab.elements).count(f"{_PHOTOS_PER_CLASS} faces") >= 2)
    await tab.open_page("explain")
    await tab.wait_until(lambda: tab.find_elements("plotly_chart"))
    player = json.loads(tab.find_elements("bidi_component")[-1].json)
    for path in (f"video/{player['videoId']}", "overlays/0"):
        assert await tab.fetch_resource(path), f"Resource {path!r} is missing."
    return tab


async def _print_staff_metrics(label: str, staff: TabClient) -> None:
    await staff.open_page("staff")
    metrics = {metric.label: metric.body for metric in staff.find_elements("metric")}
    names = ("Workspaces", "Workspace memory", "Jobs")
    print_row(label, *(f"{name}: {metrics[name]}" for name in names))


async def _print_lifetime(label: str, tab: TabClient) -> None:
    start_s = time.monotonic()
    while await tab.fetch_resource("overlays/1000") is not None:
        await asyncio.sleep(1)
    print_row(label, f"{time.monotonic() - start_s:.0f} s")


async def _soak_tabs(address: str, process: psutil.Process, arguments: Namespace) -> None:
    video = _create_phone_video(arguments.data)
    dataset = create_zip(create_class_files(_PHOTOS_PER_CLASS))
    # The default executor would send only a few uploads at a time.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(arguments.tabs + 1))
    await asyncio.sleep(_COLLECTION_WAIT_S)
    idle_bytes = _print_usage("Idle, before any request", process)
    await (staff := TabClient(address)).open_tab()

    tabs = await asyncio.gather(
        *(_fill_tab(address, video, dataset) for _ in range(arguments.tabs))
    )
    _print_usage(f"{len(tabs)} tabs, each with a {len(video) / 1e6:.0f} MB video", process)
    _print_peak_memory("Peak, all uploading at once", process)
    await _print_staff_metrics("Staff page, tabs open", staff)

    for tab in tabs:  # each tab closes with a job queued
        await tab.upload_file("second.mp4", video)
    await asyncio.gather(*(tab.close_tab() for tab in tabs))
    await asyncio.gather(
        _print_lifetime("Erased after the tab closed", tabs[0]), asyncio.sleep(_CLOSED_WAIT_S)
    )
    closed_bytes = _print_usage(f"{_CLOSED_WAIT_S} s after closing, with jobs queued", process)
    print_row("Above idle", f"{(closed_bytes - idle_bytes) / 1e6:.0f} MB")
    _print_peak_memory("Peak, with each tab's second video", process)
    await _print_staff_metrics("Staff page, tabs closed", staff)


async def _measure_lost_link(address: str, arguments: Namespace) -> None:
    dataset = create_zip(create_class_files(_PHOTOS_PER_CLASS))
    tab = await _fill_tab(address, _create_phone_video(arguments.data), dataset)
    tab.drop_connection()
    await _print_lifetime("Erased after a lost link", tab)


@contextmanager
def _start_local_server(directory: Path) -> Iterator[tuple[str, psutil.Process]]:
    with socket.create_server(("localhost", 0)) as listener:
        port = listener.getsockname()[1]
    command = [
        "env",
        f"MIEN_HOME={directory}",
        *harness.STREAMLIT,
        f"--server.port={port}",
        "app.py",
    ]
    with subprocess.Popen(command, cwd=harness.ROOT, stdout=subprocess.DEVNULL) as server:
        try:
            while not psutil.Process(server.pid).net_connections():
                assert server.poll() is None, "The server did not start."
                time.sleep(0.2)
            yield f"localhost:{port}", psutil.Process(server.pid)
        finally:
            server.terminate()


def _run_tab_soak(directory: Path, arguments: Namespace) -> None:
    with _start_local_server(directory) as (address, process):
        asyncio.run(_soak_tabs(address, process, arguments))


def _run_lost_link_soak(directory: Path, arguments: Namespace) -> None:
    with _start_local_server(directory) as (address, _):
        asyncio.run(_measure_lost_link(address, arguments))


def _stop_camera(page: Page) -> None:
    harness.press_in_camera(page, "Stop")
    page.get_by_text("frames per second").wait_for(state="hidden")


def _run_camera_soak(directory: Path, arguments: Namespace) -> None:
    images = [frame.rgb for frame in Video(arguments.data / "video" / "disgust.mp4").frames()][::2]
    camera = harness.write_camera_file(directory / "camera.y4m", images + images[::-1])
    with (
        harness.create_two_hosts() as (host, _),
        sync_playwright() as playwright,
        harness.launch_chromium(playwright, host, directory, camera) as browser,
        harness.start_server(host, [*harness.MIEN, "serve"], directory, 8501) as server,
    ):

        def open_viewer() -> Page:
            page = browser.new_page(ignore_https_errors=True)
            page.goto(server.read_printed_value("Open") + "&then=/live")
            harness.start_live(page)  # raises unless a frame is analyzed and painted
            return page

        process, page = psutil.Process(server.process.pid), open_viewer()
        _stop_camera(page)
        time.sleep(arguments.pause_s / 2)
        _print_usage("Idle after one start", process)
        for _ in range(arguments.starts):
            harness.start_live(page)
            _stop_camera(page)
        _print_usage(f"After {arguments.starts} starts, all with frames", process)
        harness.start_live(page)
        with open_viewer() as second_page:
            for minute in range(1, arguments.minutes + 1):
                time.sleep(60)
                for viewer in (page, second_page):
                    viewer.get_by_text("frames per second").wait_for()
                _print_usage(f"Two viewers, minute {minute}", process)
            _stop_camera(page)
        time.sleep(arguments.pause_s)  # a closed tab's stream ends when WebRTC times out
        _print_usage("Idle again", process)
        harness.start_live(page)
        start_s = time.perf_counter()
        server.process.terminate()
        server.process.wait()
        print_row("SIGTERM with a camera running", f"{time.perf_counter() - start_s:.1f} s")


def main() -> None:
    """Run the selected soaks."""
    soaks = {"tabs": _run_tab_soak, "lost-link": _run_lost_link_soak, "cameras": _run_camera_soak}
    parser = options.create_parser(__doc__)
    parser.add_argument("--only", choices=soaks, nargs="+", default=soaks)
    parser.add_argument("--tabs", type=int, default=30)
    parser.add_argument("--starts", type=int, default=50)
    parser.add_argument("--minutes", type=int, default=20)
    parser.add_argument("--pause-s", type=int, default=60)
    arguments = parser.parse_args()
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as directory:
            soaks[name](Path(directory), arguments)


if __name__ == "__main__":
    main()
