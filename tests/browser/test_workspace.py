from contextlib import contextmanager

from playwright.sync_api import expect

from tests.browser.steps import (
    click_button,
    click_option,
    complete_round,
    download_file,
    expect_text,
    open_page,
    upload_file,
    wait_until_idle,
)
from tests.images import ASTRONAUT, create_class_files, create_zip, encode_as, write_video

OFFLINE_DURATION_S = 62  # the server drops an idle socket within 60 s


@contextmanager
def take_offline(host):
    """Chromium's offline emulation would leave the server's sockets intact."""
    host.run_command("ip", "link", "set", "lo", "down")
    try:
        yield
    finally:
        host.run_command("ip", "link", "set", "lo", "up")


def create_work(page, mp4):
    page.goto("/practice")
    complete_round(page)

    open_page(page, "Train")
    click_option(page, "My faces")
    click_option(page, "ZIP or files")
    upload_file(page, "ours.zip", create_zip(create_class_files()))
    expect(page.locator(".st-key-lab-card-1")).to_contain_text("6 faces")
    click_button(page, "Train all four")  # the jobs finish while other pages are open

    open_page(page, "Explain")
    click_option(page, "Photos")
    upload_file(page, "portrait.jpg", encode_as(ASTRONAUT))
    expect_text(page, "Looks happy")
    click_option(page, "Distances")
    click_option(page, "Video")
    upload_file(page, "clip.mp4", mp4)
    page.get_by_label("Event name").fill("blink")
    click_button(page, "Mark event")
    expect_text(page, "blink at 0.00 s")


def expect_work(page):
    """Start and end on Explain's video."""
    assert b"blink,clip.mp4" in download_file(page, "Events (CSV)")
    expect(page.locator(".player canvas")).to_be_visible()
    click_option(page, "Photos")
    expect(page.get_by_role("combobox", name="Photo")).to_have_value("1. portrait.jpg")
    page.wait_for_function(
        "document.querySelector('.js-plotly-plot')?.data?.some(({name}) => name == 'distances')"
    )
    click_option(page, "Video")
    open_page(page, "Practice")
    expect_text(page, "Summary")
    open_page(page, "Train")
    expect(page.locator(".st-key-lab-card-1")).to_contain_text("6 faces")
    expect(page.get_by_role("radiogroup", name="Your runs").get_by_role("radio")).to_have_count(4)
    open_page(page, "Explain")


def expect_no_work(page):
    expect_text(page, "Eileen Collins")
    click_option(page, "Video")
    expect(page.get_by_role("button", name="Try the sample clip")).to_be_visible()


def test_workspace_persists_across_reload_and_outage_and_is_tab_scoped(
    browser, local_app, hosts, tmp_path
):
    with local_app():
        context = browser.new_context(base_url="http://localhost:8501")
        page = context.new_page()
        create_work(page, write_video(tmp_path / "a.mp4", [ASTRONAUT] * 3).read_bytes())
        page.reload()
        expect_work(page)

        with take_offline(hosts[0]):
            page.wait_for_timeout(OFFLINE_DURATION_S * 1000)
        # The page reconnects by itself, so the user's first click is not lost.
        page.wait_for_event("websocket", lambda socket: socket.url.endswith("/stream"))
        app = page.get_by_test_id("stApp")
        expect(app).to_have_attribute("data-test-connection-state", "CONNECTED")
        wait_until_idle(page)
        expect_work(page)

        with context.new_page() as copied_url:
            copied_url.goto(page.url)
            expect_no_work(copied_url)
        with context.expect_page() as opened:
            page.evaluate("window.open(location.href)")  # copies sessionStorage, as Duplicate does
        with opened.value as duplicate:
            expect_no_work(duplicate)

        click_button(page, "Clear my work")
        click_button(page, "Erase it all")
        expect_no_work(page)
        open_page(page, "Practice")
        expect(page.get_by_text("Summary")).to_have_count(0)


def test_upload_past_budget_is_refused_and_reopened_tab_gets_no_work(browser, local_app):
    with local_app(MIEN_WORKSPACE_MEMORY_MB="3"):
        page = browser.new_page(base_url="http://localhost:8501")
        page.goto("/explain")
        click_option(page, "Photos")
        # Four files of 0.8 MB fit only if Streamlit's copy of each one is released.
        for index in range(1, 5):
            upload_file(page, "a.bmp", encode_as(ASTRONAUT, "BMP"))
            expect(page.get_by_role("combobox", name="Photo")).to_have_value(f"{index}. a.bmp")
            wait_until_idle(page)
        upload_file(page, "large.bmp", bytes(4_000_000))
        expect_text(page, "not enough memory for this upload")
        expect_text(page, "All 4 photos")

        # Like a reopened tab, Back restores sessionStorage after the document has been closed.
        page.goto("/healthz")
        page.wait_for_function("Date.now() - sessionStorage['mien.unloadTime'] > 1000")
        page.go_back()
        expect_no_work(page)
