"""Time the Records page in Chromium, the store and the export command, at two database sizes."""

import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks import harness
from benchmarks.options import print_row
from benchmarks.page_timing import Timing, measure_action, wait_for_element, wait_until_idle
from fer_app.stores import schema
from fer_app.stores.database import Database
from fer_app.stores.entities import Contents, Goal, Person, Plan, PracticeRecord
from fer_app.stores.records import RecordStore
from fer_core.analysis.practice_results import PROMPT_LEVELS, Attempt, summarize_attempts
from fer_core.analysis.practice_targets import TARGETS
from fer_core.common.settings import get_settings

PERSON_COUNTS = (20, 200)
ROUNDS_PER_PERSON, TARGETS_PER_ROUND, ATTEMPTS_PER_TARGET = 100, 3, 5
_REPEAT_COUNT = 3
type Timings = dict[str, tuple[float, ...]]


def _create_round(person: Person, index: int, rng: random.Random) -> PracticeRecord:
    level, success_rate = PROMPT_LEVELS[index * 3 // ROUNDS_PER_PERSON], 0.4 + index / 200

    def create_attempt() -> Attempt:
        values = (round(rng.uniform(1, 15), 2) for _ in range(4))
        return Attempt(rng.random() < success_rate, False, level, 0.6, *values)

    return PracticeRecord(
        person_id=person.id,
        time=datetime(2026, 1, 5, 9, tzinfo=UTC) + timedelta(days=3 * index),
        model_version="benchmark",
        difficulty=0.6,
        hold_goal_s=2,
        prompt_level=level,
        results=tuple(
            summarize_attempts(target, [create_attempt() for _ in range(ATTEMPTS_PER_TARGET)])
            for target in person.plan.targets
        ),
    )


def _create_database(home: Path, person_count: int) -> None:
    rng, people = random.Random(0), []
    for index in range(person_count):
        targets = tuple(rng.sample(list(TARGETS), TARGETS_PER_ROUND))
        plan, goals = Plan(targets=targets), tuple(Goal(target=target) for target in targets)
        people.append(Person(alias=f"P-{index:03}", group=str(index // 10), plan=plan, goals=goals))
    rounds = [_create_round(p, index, rng) for index in range(ROUNDS_PER_PERSON) for p in people]
    with Database(home).open_transaction(write=True) as connection:
        schema.write_contents(connection, Contents(people, rounds))


def _time_action(action: Callable[[], object], process: psutil.Process) -> tuple[float, float]:
    """Return the wall time, and the CPU time of `process` and its children, in seconds."""
    start_s, start_cpu_s = time.perf_counter(), sum(process.cpu_times()[:4])
    action()
    return time.perf_counter() - start_s, sum(process.cpu_times()[:4]) - start_cpu_s


def _time_page(page: Page, server: psutil.Process) -> Timings:
    def open_section(name: str, selector: str) -> None:
        page.get_by_role("radio", name=name).click()
        wait_for_element(page.locator(selector))

    page.goto("http://localhost:8501/records")
    page.get_by_role("combobox", name="Person").scroll_into_view_if_needed()
    page.wait_for_timeout(2000)  # scrolling closes an open list
    page.get_by_role("combobox", name="Person").click()
    page.get_by_role("option", name="P-000").click()
    page.get_by_role("tab", name="Plan").wait_for()
    wait_until_idle(page)
    selectors = {"Report": "td[data-name=Date] >> nth=0", "Group": ".progress-grid"}
    samples: dict[str, list[Timing]] = {}
    for _ in range(_REPEAT_COUNT):
        for name, selector in (*selectors.items(), ("Roster", ".roster")):
            timing = measure_action(page, server, partial(open_section, name, selector))
            samples.setdefault(f"Page: {name}", []).append(timing)
    return {
        name: tuple(map(statistics.median, zip(*timings, strict=True)))
        for name, timings in samples.items()
    }


def _time_store() -> Timings:
    store = RecordStore(authorize=lambda: None)
    person = store.list_people()[0]
    record, command = _create_round(person, 0, random.Random(1)), ["records", "export"]
    actions: dict[str, Callable[[], object]] = {
        "Save a try": lambda: store.delegate_practice(person.id).save_round(record),
        "Save a plan, with its backup": lambda: store.update_people([person.id], plan=Plan()),
        "Erase a person": lambda: store.delete_person(person.id),
        "mien records export": lambda: subprocess.check_output([*harness.MIEN, *command]),
    }
    return {name: _time_action(action, psutil.Process()) for name, action in actions.items()}


def _time_size(person_count: int, directory: Path) -> Timings:
    os.environ["MIEN_HOME"] = str(directory / "home")
    get_settings.cache_clear()
    _create_database(directory / "home", person_count)
    with (
        harness.create_two_hosts() as (host, _),
        harness.start_server(host, [*harness.STREAMLIT, "app.py"], directory, 8501) as server,
        sync_playwright() as playwright,
        harness.launch_chromium(playwright, host, directory, None) as browser,
    ):
        timings = _time_page(browser.new_page(), psutil.Process(server.process.pid))
    return timings | _time_store()


def main() -> None:
    """Print each action's wall time, Mien's CPU time, and the longest time without progress."""
    columns = []
    for person_count in PERSON_COUNTS:
        with tempfile.TemporaryDirectory() as directory:
            columns.append(_time_size(person_count, Path(directory)))
    print_row(
        "Seconds: wall / CPU / no progress",
        *(f"{n} people, {n * ROUNDS_PER_PERSON:,} rounds" for n in PERSON_COUNTS),
    )
    print_row(*["---"] * (len(columns) + 1))
    for name in columns[0]:
        print_row(name, *(" / ".join(f"{s:.2f}" for s in column[name]) for column in columns))


if __name__ == "__main__":
    main()
