"""Timing of one action in a browser: its duration, its CPU time, and the progress that it shows."""

import time
from collections.abc import Callable
from typing import NamedTuple

import psutil
from playwright.sync_api import Locator, Page

TIMEOUT_S = 180
_POLL_INTERVAL_MS = 40
_INITIAL_WAIT_MS = 400
_PROGRESS_OBSERVER_SCRIPT = """() => {
  const app = document.querySelector("[data-testid=stApp]");
  let startMs = performance.now(), longestMs = 0;
  const sample = () => {
    if (startMs !== null) longestMs = Math.max(longestMs, performance.now() - startMs);
    const bar = getComputedStyle(app, "::after");
    const isShown = (bar.animationName !== "none" && bar.opacity > 0)
      || document.querySelector("[role=progressbar], .stSpinner");
    startMs = isShown ? null : (startMs ?? performance.now());
  };
  const timer = setInterval(sample, 40);
  window.stopProgressObserver = () => (clearInterval(timer), sample(), longestMs);
}"""


class Timing(NamedTuple):
    """An action's duration, the server's CPU time, and the longest time with no progress shown."""

    duration_s: float
    server_cpu_s: float
    no_progress_s: float


def wait_for_element(locator: Locator) -> None:
    """Wait until an element exists. `Locator.wait_for` backs off, which would add up to 0.5 s.

    Parameters
    ----------
    locator : Locator
        Matches the element.
    """
    deadline = time.monotonic() + TIMEOUT_S
    while not locator.count():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{locator} matched nothing within {TIMEOUT_S} s.")
        locator.page.wait_for_timeout(_POLL_INTERVAL_MS)


def wait_until_idle(page: Page) -> None:
    """Wait until no script is running.

    Parameters
    ----------
    page : Page
        A page of the app.
    """
    wait_for_element(page.locator("[data-test-script-state=notRunning]"))


def measure_action(page: Page, server: psutil.Process, action: Callable[[], object]) -> Timing:
    """Time an action on an idle page, until its result is shown and its script run has ended.

    Parameters
    ----------
    page : Page
        A page of the app.
    server : psutil.Process
        The server's process.
    action : callable
        Returns once its result is on the page.

    Returns
    -------
    Timing
        In seconds.
    """
    page.wait_for_timeout(_INITIAL_WAIT_MS)
    wait_until_idle(page)
    page.evaluate(_PROGRESS_OBSERVER_SCRIPT)
    start_s, start_cpu_s = time.perf_counter(), sum(server.cpu_times()[:2])
    action()
    wait_until_idle(page)
    duration_s, cpu_s = time.perf_counter() - start_s, sum(server.cpu_times()[:2]) - start_cpu_s
    return Timing(duration_s, cpu_s, page.evaluate("stopProgressObserver()") / 1000)
