from playwright.sync_api import expect

from tests.browser.steps import click_button, expect_text, open_page, wait_for_font

HAS_PIXELS = "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(Boolean)"


def test_demo_shows_face_ellipses_and_confusion_matrix_within_five_clicks(
    page, browser, playwright
):
    page.goto("/")
    heading = page.locator(".demo h2")
    expect(heading).to_contain_text("Looks happy")
    expect(heading).to_have_text("Looks surprised")
    assert page.locator(".demo canvas").evaluate(HAS_PIXELS)
    wait_for_font(page)

    click_button(page, "Explain this face")  # click 1
    expect(page.locator(".katex").first).to_contain_text("minor")
    open_page(page, "Train")  # click 2
    expect(page.locator(".heatmaplayer image").first).to_be_visible(timeout=90_000)

    phone = browser.new_page(**playwright.devices["Pixel 7"], reduced_motion="reduce")
    phone.goto("http://localhost:8501")
    video = phone.locator(".demo video")
    expect(phone.locator(".demo h2")).to_contain_text("Looks happy")
    assert video.evaluate("v => v.paused && v.played.length == 0")
    phone.get_by_role("button", name="Play").tap()
    expect(phone.locator(".demo h2")).to_have_text("Looks surprised")
    phone.get_by_role("button", name="Pause").tap()
    expect(video).to_have_js_property("paused", True)

    phone.get_by_test_id("stExpandSidebarButton").tap()
    phone.get_by_role("link", name="Staff").tap()
    expect_text(phone, "Free disk")
    expect(phone.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
