from playwright.sync_api import expect

from benchmarks import harness
from tests.browser.steps import expect_text, wait_until_idle
from tests.records import save_round


def tab_to(page, role, name):
    target = page.get_by_role(role, name=name).first
    for _ in range(60):
        if target.evaluate("element => element === document.activeElement"):
            break
        page.keyboard.press("Tab")
    expect(target).to_be_focused()


def activate_by_keyboard(page, role, name, text=""):
    tab_to(page, role, name)
    page.keyboard.type(text, delay=20)
    page.keyboard.press("Enter")
    wait_until_idle(page)


def test_records_and_password_forms_work_with_keyboard_only(browser, hosts, tmp_path):
    save_round("Robin")
    with harness.start_server(hosts[0], [*harness.MIEN, "serve"], tmp_path, 8501) as server:
        page, password = (
            browser.new_page(ignore_https_errors=True),
            server.read_printed_value("Staff password"),
        )
        page.goto(server.read_printed_value("Open") + "&then=/records")
        activate_by_keyboard(page, "textbox", "Staff password", password)
        activate_by_keyboard(page, "combobox", "Person", "Rob")
        tab_to(page, "tab", "Plan")
        page.keyboard.press("End")
        with page.expect_download() as started:
            activate_by_keyboard(page, "button", "Export everything")
        assert b"Robin" in started.value.path().read_bytes()
        activate_by_keyboard(page, "button", "Erase this person")
        activate_by_keyboard(page, "button", "Yes, erase")
        expect_text(page, "Erased Robin")

        activate_by_keyboard(page, "link", "Staff")
        for label, text in (("Current", password), ("New", "a longer one")):
            tab_to(page, "textbox", label)
            page.keyboard.type(text)
        activate_by_keyboard(page, "textbox", "New, once more", "a longer one")
        expect_text(page, "The password is changed")
        activate_by_keyboard(page, "button", "Sign out")
        expect(page.get_by_label("Staff password, to manage")).to_be_visible()
