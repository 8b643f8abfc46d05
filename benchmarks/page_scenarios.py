"""The actions that `benchmarks.pages` times, in the order in which a user takes them."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
from playwright.sync_api import Locator, Page

from benchmarks.page_timing import wait_for_element, wait_until_idle
from fer_app.views.lab.paper_texts import PAPERS
from fer_core.common.types import Array
from fer_core.media.photos import encode_image, read_photo
from fer_core.media.videos import Video, write_mp4
from tests.assessments import create_movement_frames, locate_landmarks
from tests.images import create_class_files, create_zip

_VIDEO_FRAME_COUNT = 120
_PHOTOS_PER_CLASS = 10
_PUPIL_COUNT = 12
_CHART_POINT = ".scatterlayer .point"
_PAGE_RESULTS = {
    "Live": "iframe[title*=webrtc_streamer]",
    "Explain": _CHART_POINT,
    "Train": ".heatmaplayer image",
    "Papers": ".lab-step",
    "Practice": "button:has-text('Set my neutral face')",
    "Lessons": "input[type=password]",
    "Assess": "[data-task=smile]",
    "Records": "input[type=password]",
    "Home": ".demo .bar",
    "Staff": "input[type=password]",
}


class Action(NamedTuple):
    """A title, and a function that returns once the action's result is on the page."""

    title: str
    run: Callable[[], object]


class Context(NamedTuple):
    """A tab on Home, and the factor by which the scenario's inputs exceed the usual size."""

    page: Page
    scale: int
    data_directory: Path
    input_directory: Path
    staff_password: str


def _click_and_wait(target: Locator, result: Locator) -> None:
    target.first.dispatch_event("click")  # `click` would first wait for animations
    wait_for_element(result)


def _create_click(title: str, target: Locator, result: Locator) -> Action:
    return Action(title, partial(_click_and_wait, target, result))


def _find_button(page: Page, name: str) -> Locator:
    return page.locator("button:visible", has_text=name)


def _create_upload(
    title: str, context: Context, files: dict[str, bytes], result: Locator, uploader_index: int = 0
) -> Action:
    """Playwright passes paths to the browser at once, but encodes contents for seconds."""
    paths = [context.input_directory / name for name in files]
    for path in paths:
        path.write_bytes(files[path.name])

    def upload_files() -> None:
        context.page.locator("input[type=file]").nth(uploader_index).set_input_files(paths)
        wait_for_element(result)

    return Action(title, upload_files)


def _download_file(page: Page, name: str) -> None:
    with page.expect_download() as download:
        _find_button(page, name).click()
    download.value.path()


def _open_page(page: Page, name: str, result: str = "") -> None:
    link = page.get_by_test_id("stTopNavLink").filter(has_text=name)
    _click_and_wait(link, page.locator("h1", has_text="Mien" if name == "Home" else name))
    wait_for_element(page.locator(result or _PAGE_RESULTS[name]))


def _select_source(page: Page, *labels: str) -> None:
    for label in labels:
        page.get_by_text(label, exact=True).first.click()
    wait_for_element(page.locator("input[type=file]"))
    wait_until_idle(page)


def _create_sign_in(context: Context, result: Locator) -> Action:
    wait_until_idle(context.page)
    context.page.get_by_label("Staff password").first.fill(context.staff_password)
    return _create_click("sign in", _find_button(context.page, "Sign in"), result)


def _encode_video(images: list[Array], frame_count: int) -> bytes:
    times_s = (index / 30 for index in range(frame_count))
    frames = zip(times_s, itertools.cycle(images), strict=False)
    return write_mp4(frames, options={"preset": "ultrafast"})


def _generate_navigation_actions(context: Context) -> Iterator[Action]:
    for name in _PAGE_RESULTS:
        yield Action(f"open {name}", partial(_open_page, context.page, name))


def _generate_photo_actions(context: Context) -> Iterator[Action]:
    page = context.page
    image = read_photo(context.data_directory / "photos" / "woman_portrait.jpg").rgb
    photo = encode_image(cv2.resize(image, (3024, 4032)))
    files = {f"{index}.jpg": photo for index in range(context.scale)}
    _open_page(page, "Explain")
    _select_source(page, "Photos")
    yield _create_upload("a 12-megapixel photo", context, files, page.locator(_CHART_POINT))
    more_traces = page.locator(".scatterlayer .trace:nth-child(6)")
    yield _create_click("switch a layer", _find_button(page, "Distances"), more_traces)
    why_chart = page.locator(".st-key-why .main-svg")
    yield _create_click("open Why", page.get_by_role("tab", name="Why"), why_chart)
    page.get_by_role("tab", name="Compare").click()
    wait_for_element(page.get_by_text("with a resting face"))
    changes = page.locator(".st-key-changes .main-svg")
    yield _create_upload("compare with a resting face", context, {"rest.jpg": photo}, changes, 1)


def _generate_video_actions(context: Context) -> Iterator[Action]:
    page, video = context.page, Video(context.data_directory / "video" / "disgust.mp4")
    images = [frame.rgb for frame in video.frames()]
    mp4 = _encode_video(images + images[::-1], _VIDEO_FRAME_COUNT * context.scale)
    headline = page.locator(".headline")
    _open_page(page, "Explain")
    _select_source(page, "Video")
    yield _create_upload("analyse 4 s", context, {"video.mp4": mp4}, headline)

    def seek_video() -> None:
        page.get_by_label("Position in the video").fill("3")
        wait_for_element(headline.filter(has_text="at 3.00 s"))

    yield Action("open a frame", seek_video)
    marker = page.locator(".marker.event")
    yield _create_click("mark an event", _find_button(page, "Mark event"), marker)
    yield Action("CSV", partial(_download_file, page, "All frames"))
    neutral = page.locator("body:has-text('Remove the neutral'):not(:has([role=progressbar]))")
    yield _create_click("set a neutral frame", _find_button(page, "as neutral"), neutral)
    download = _find_button(page, "Annotated video (MP4)")
    yield _create_click("annotate", _find_button(page, "Make an annotated video"), download)
    _open_page(page, "Papers")
    yield Action("return from another page", partial(_open_page, page, "Explain"))


def _generate_train_actions(context: Context) -> Iterator[Action]:
    page, photo_count = context.page, _PHOTOS_PER_CLASS * context.scale
    files = {"faces.zip": create_zip(create_class_files(photo_count))}
    _open_page(page, "Train")
    _select_source(page, "My faces", "ZIP or files")
    card = page.locator(".st-key-lab-card-1").filter(has_text=f"{photo_count} faces")
    yield _create_upload("a ZIP of 20 photos", context, files, card)
    last_run = page.get_by_role("radiogroup", name="Your runs").get_by_role("radio").nth(3)
    yield _create_click("all four recipes", _find_button(page, "Train all four"), last_run)


def _generate_paper_actions(context: Context) -> Iterator[Action]:
    page = context.page
    _open_page(page, "Papers")

    def change_image(target: Locator) -> None:
        page.locator(".lab-step").evaluate("image => image.classList.add('previous')")
        _click_and_wait(target, page.locator(".lab-step:not(.previous)"))

    steps = page.locator(".st-key-lab-pipeline button:has(img)")
    yield Action("open a step", partial(change_image, steps.first))
    yield Action("choose a face", partial(change_image, _find_button(page, "surprise")))
    run_button, result = (
        _find_button(page, "Run the experiment"),
        page.locator(".heatmaplayer image"),
    )
    for index, (key, paper) in enumerate(PAPERS.items()):
        if index:
            yield _create_click(f"open {key}", _find_button(page, paper.title), run_button)
        yield _create_click(f"run {key}", run_button, result)


def _generate_practice_actions(context: Context) -> Iterator[Action]:
    page = context.page
    _open_page(page, "Practice")
    start_button = page.frame_locator("iframe[title*=webrtc_streamer]").get_by_text("Start camera")
    start_button.wait_for()
    begin_button = _find_button(page, "Set my neutral face").and_(page.locator(":enabled"))
    yield _create_click("start the camera", start_button, begin_button)
    yield _create_click("begin a round", begin_button, page.get_by_text("Relax your face"))
    wait_for_element(page.get_by_text("try 1 of 3"))
    next_prompt = page.locator("h3").filter(has_not_text=page.locator("h3").last.inner_text())
    yield _create_click("count a try", _find_button(page, "Count it"), next_prompt)
    yield _create_click("finish", _find_button(page, "Finish"), page.get_by_text("Summary"))


def _generate_lesson_actions(context: Context) -> Iterator[Action]:
    page, group = context.page, f"Group {context.scale}"
    aliases = [f"P{context.scale}-{index:03}" for index in range(_PUPIL_COUNT * context.scale)]
    _open_page(page, "Records")
    form = page.locator("details", has_text="Add people")
    yield _create_sign_in(context, form)
    if form.get_attribute("open") is None:
        form.locator("summary").click()
    page.get_by_label("Aliases, one on each line", exact=True).fill("\n".join(aliases))
    page.get_by_label("Their group").fill(group)
    last_row = page.locator(".roster", has_text=aliases[-1])
    yield _create_click("add 12 pupils", _find_button(page, "Add to the roster"), last_row)
    _open_page(page, "Lessons", "button:has-text('Start the lesson')")
    last_card = page.frame_locator("iframe").locator("section", has_text=aliases[-1])
    yield _create_click("start, with the codes", _find_button(page, "Start the lesson"), last_card)
    _click_and_wait(
        _find_button(page, "End the lesson"), end_button := _find_button(page, "Yes, end")
    )
    yield _create_click("end", end_button, page.get_by_text("Every try is saved"))


def _generate_assess_actions(context: Context) -> Iterator[Action]:
    page = context.page
    images = create_movement_frames(locate_landmarks(), 10, repeat_count=3, hold_frame_count=30)
    mp4 = _encode_video(images, len(images) * context.scale)
    _open_page(page, "Assess")
    password_field = page.locator("input[type=password]")
    yield _create_upload("3 smiles in 7 s of video", context, {"visit.mp4": mp4}, password_field)
    save_button = _find_button(page, "Save the visit")
    _create_sign_in(context, save_button).run()
    handle = page.get_by_role("button", name="right mouth corner at the peak")

    def correct_point() -> None:
        handle.press("ArrowUp")
        wait_for_element(page.locator("[data-task=smile] [data-side=right]", has_text="*"))

    yield Action("correct a point", correct_point)
    page.get_by_role("combobox", name="Person").fill(f"Patient {context.scale}")
    page.keyboard.press("Enter")
    trend_button = _find_button(page, "Show the trend")
    yield _create_click("save the visit", save_button, trend_button)
    yield _create_click("show the trend", trend_button, _find_button(page, "Delete this visit"))


class Scenario(NamedTuple):
    """A sequence of actions, and the input scales at which it is timed."""

    generate_actions: Callable[[Context], Iterator[Action]]
    scales: tuple[int, ...] = (1, 10)


SCENARIOS = {
    "navigation": Scenario(_generate_navigation_actions, (1,)),
    "photos": Scenario(_generate_photo_actions),
    "video": Scenario(_generate_video_actions),
    "train": Scenario(_generate_train_actions),
    "papers": Scenario(_generate_paper_actions, (1,)),
    "practice": Scenario(_generate_practice_actions, (1,)),
    "lessons": Scenario(_generate_lesson_actions),
    "assess": Scenario(_generate_assess_actions),
}
