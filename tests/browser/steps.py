import csv
import io

from playwright.sync_api import expect

from benchmarks import harness


def wait_until_idle(page):
    page.wait_for_timeout(300)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def click_button(page, name):
    page.get_by_role("button", name=name).first.click()


def click_option(page, text):
    page.get_by_text(text, exact=True).first.click()
    wait_until_idle(page)


def select_option(page, label, option):
    combobox = page.get_by_role("combobox", name=label)
    combobox.scroll_into_view_if_needed()
    wait_until_idle(page)  # a scroll event that arrives late closes the list
    combobox.click()
    page.get_by_role("option", name=option).first.click()
    wait_until_idle(page)


def fill_field(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Tab")
    wait_until_idle(page)


def open_page(page, name):
    page.get_by_test_id("stTopNavLink").filter(has_text=name).click()
    expect(
        page.get_by_role("heading", name="Mien" if name == "Home" else name, level=1)
    ).to_be_visible()
    wait_until_idle(page)


def upload_file(page, name, content):
    page.locator("input[type=file]").first.set_input_files(
        {"name": name, "mimeType": "", "buffer": content}
    )


def download_file(page, name):
    with page.expect_download() as started:
        click_button(page, name)
    return started.value.path().read_bytes()


def download_rows(page, label):
    return list(csv.DictReader(io.StringIO(download_file(page, label).decode("utf-8-sig"))))


def expect_text(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def sign_in(page, password):
    page.get_by_label("Staff password").first.fill(password)
    click_button(page, "Sign in")


def complete_round(page):
    """Finish a round on Practice after one attempt, which is counted manually."""
    harness.press_in_camera(page, "Start camera")
    click_button(page, "Set my neutral face and begin")
    expect(page.get_by_text("try 1 of 3")).to_be_visible(timeout=60_000)
    click_button(page, "Count it")
    expect_text(page, "try 2 of 3")
    click_button(page, "Finish")
    expect_text(page, "Summary")


def wait_for_font(page):
    page.wait_for_function(
        "() => [...document.fonts].some(f => /Atkinson/.test(f.family) && f.status == 'loaded')"
    )
