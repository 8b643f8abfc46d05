import json

import numpy as np
from playwright.sync_api import expect

from fer_core import read_photo
from fer_core.features.measures import format_title
from fer_core.media.videos import Video
from tests.browser.steps import (
    click_button,
    click_option,
    download_file,
    download_rows,
    expect_text,
    upload_file,
    wait_until_idle,
)
from tests.images import ASTRONAUT, encode_as, write_video

# The horizontal center, in video pixels, of the overlay and of the image inside its black border.
MEASURE_ALIGNMENT = """async (player) => {
  const [video, overlay] = player.querySelectorAll("video, canvas");
  const findCenter = (source, channel) => {
    const context = new OffscreenCanvas(video.videoWidth, video.videoHeight).getContext("2d");
    context.drawImage(source, 0, 0, video.videoWidth, video.videoHeight);
    const { data } = context.getImageData(0, 130, video.videoWidth, 1);
    const columns = [...Array(video.videoWidth).keys()].filter((x) => data[4 * x + channel] > 12);
    return (columns[0] + columns.at(-1)) / 2;
  };
  if (!video.paused) await new Promise((resolve) => video.requestVideoFrameCallback(resolve));
  return findCenter(overlay, 3) - findCenter(video, 0);
}"""
BUSY_BAR_OPACITY = "getComputedStyle(document.querySelector('.stApp'), '::after').opacity"


def test_photo_measures_open_by_tap_and_download(browser, local_app):
    with local_app():
        page = browser.new_page(
            base_url="http://localhost:8501",
            viewport={"width": 390, "height": 1200},
            has_touch=True,
            is_mobile=True,
        )
        page.goto("/explain")
        expect_text(page, "Looks happy")
        wait_until_idle(page)
        for script_state, expected_opacity in (("running", 1), ("notRunning", 0)):
            page.get_by_test_id("stApp").evaluate(
                "(app, state) => { app.dataset.testScriptState = state }", script_state
            )
            page.wait_for_function(f"() => {BUSY_BAR_OPACITY} == {expected_opacity}")
        click_option(page, "Photos")
        upload_file(page, "Zoë.HEIC", encode_as(ASTRONAUT, "HEIF"))
        expect_text(page, "Looks happy")
        expect(page.locator(".scatterlayer .trace").first.locator(".js-line")).to_have_count(8)
        chart = page.locator(".js-plotly-plot").first
        names = chart.evaluate("chart => chart.data[1].customdata")
        for index in (1, 6, 0):
            wait_until_idle(page)
            box = chart.locator(".point").nth(index).bounding_box()
            page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
            measure = page.get_by_role("combobox", name="Measure")
            expect(measure).to_have_value(format_title(names[index]))
        expect(page.locator(".katex").first).to_contain_text("minor")
        assert json.loads(download_file(page, "JSON"))["faces"][0]["expression"] == "happiness"
        assert read_photo(download_file(page, "PNG")).width == 900
        upload_file(page, "empty.jpg", b"")
        assert b"empty.jpg is empty" in download_file(page, "All 2 photos")


def test_video_editor_plays_trims_and_exports(page, tmp_path):
    portrait = np.maximum(ASTRONAUT[:256, 96:352], 40)
    frames = [np.pad(portrait, ((0, 0), (8 * n + 8, 248 - 8 * n), (0, 0))) for n in range(30)]
    page.goto("/explain")
    click_option(page, "Video")
    upload_file(page, "a.mkv", write_video(tmp_path / "a.mkv", frames).read_bytes())
    player, clock, headline = map(page.locator, (".player", ".clock", ".headline"))
    expect(headline).to_contain_text("at 0.00 s")
    expect(player.get_by_role("img", name="Smile, left and right over time")).to_be_visible()

    def seek_player(time_s):
        page.get_by_label("Position in the video").fill(str(time_s))
        expect(headline).to_contain_text(f"at {time_s:.2f} s")
        expect(player.locator("canvas")).to_be_visible()

    seek_player(2.9)
    offset_px = player.evaluate(MEASURE_ALIGNMENT)
    seek_player(0.5)
    assert abs(player.evaluate(MEASURE_ALIGNMENT) - offset_px) < 4  # half of one frame's shift
    click_button(page, "Trim: start here")
    click_button(page, "Play")
    expect(clock).not_to_have_text("0.50 s")
    assert abs(player.evaluate(MEASURE_ALIGNMENT) - offset_px) < 12
    expect(headline).to_contain_text("at 2.90 s")

    seek_player(1.5)
    page.get_by_label("Event name").fill("<b>wink")
    click_button(page, "Mark event")
    click_button(page, "Next frame")
    click_button(page, "Trim: end here")
    click_button(page, "Use this frame as neutral")
    expect(player.locator(".marker span")).to_have_text(["<b>wink", "Neutral frame"])
    expect(headline).to_have_text("Looks neutral at 1.60 s")
    assert [(row["event"], row["time_s"]) for row in download_rows(page, "Events (CSV)")] == [
        ("<b>wink", "1.5")
    ]
    assert len(download_rows(page, "0.50 to 1.60 s (CSV)")) == 12
    click_button(page, "Make an annotated video")
    assert len(list(Video(download_file(page, "Annotated video (MP4)")).frames())) == 12
    click_button(page, "Remove the neutral frame")
    expect(headline).to_contain_text("Looks happy")
    expect(player.locator(".marker span")).to_have_text(["<b>wink"])
