"""Page actions through a real browser, at the usual input size and at ten times that."""

import tempfile
import time
from argparse import Namespace
from collections import defaultdict
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks import harness, options
from benchmarks.options import print_row
from benchmarks.page_scenarios import SCENARIOS, Context
from benchmarks.page_timing import TIMEOUT_S, Timing, measure_action, wait_for_element
from tests.images import ASTRONAUT, create_webcam_frame

_COLUMNS = ("Action", "Usual", "No progress", "10x", "No progress", "Server CPU", "CPU at 10x")


def _open_home(browser: Browser, server: harness.Server) -> Page:
    page = browser.new_page(ignore_https_errors=True)
    page.set_default_timeout(TIMEOUT_S * 1000)
    page.goto(server.read_printed_value("Open"))
    wait_for_element(page.locator(".demo .bar"))
    return page


def _print_timings(title: str, usual: Timing, tenfold: Timing | None = None) -> None:
    print_row(
        title,
        f"{usual.duration_s:.2f} s",
        f"{usual.no_progress_s:.2f} s",
        f"{tenfold.duration_s:.2f} s" if tenfold else "",
        f"{tenfold.no_progress_s:.2f} s" if tenfold else "",
        f"{usual.server_cpu_s:.2f} s",
        f"{tenfold.server_cpu_s / max(usual.server_cpu_s, 0.01):.1f}x" if tenfold else "",
    )


def _run_scenario(
    name: str, browser: Browser, server: harness.Server, data_directory: Path
) -> None:
    """Each scale gets a new tab, with an empty workspace and an empty browser cache."""
    process = psutil.Process(server.process.pid)
    password = server.read_printed_value("Staff password")
    timings: dict[str, list[Timing]] = defaultdict(list)
    for scale in SCENARIOS[name].scales:
        with _open_home(browser, server) as page:
            context = Context(page, scale, data_directory, server.log.parent, password)
            for title, action in SCENARIOS[name].generate_actions(context):
                timings[title].append(measure_action(page, process, action))
    for title, scale_timings in timings.items():
        _print_timings(f"{name.title()}: {title}", *scale_timings)


def run_benchmark(arguments: Namespace) -> None:
    """Print the start-up time, and a row for each action.

    Parameters
    ----------
    arguments : Namespace
        `data` is the research data directory. `scenarios`, if present, selects the actions.
    """
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        frames = [create_webcam_frame(ASTRONAUT)] * 15
        camera = harness.write_camera_file(directory / "camera.y4m", frames)
        with (
            harness.create_two_hosts() as (host, _),
            sync_playwright() as playwright,
            harness.launch_chromium(playwright, host, directory, camera) as browser,
        ):
            start_s = time.perf_counter()
            with harness.start_server(host, [*harness.MIEN, "serve"], directory, 8501) as server:
                with _open_home(browser, server):
                    duration_s = time.perf_counter() - start_s
                print_row("Start to first page, with its face read", f"{duration_s:.1f} s")
                print_row(*_COLUMNS)
                for name in getattr(arguments, "scenarios", SCENARIOS):
                    _run_scenario(name, browser, server, arguments.data)


def main() -> None:
    """Run the selected scenarios."""
    parser = options.create_parser(__doc__)
    parser.add_argument("--scenarios", choices=SCENARIOS, nargs="+", default=SCENARIOS)
    run_benchmark(parser.parse_args())


if __name__ == "__main__":
    main()
