from datetime import UTC, datetime

from playwright.sync_api import expect

from benchmarks import harness
from tests.browser.steps import click_button, complete_round, expect_text, fill_field, open_page
from tests.records import create_store, save_round


def test_password_saves_one_round_with_the_browsers_time(playwright, hosts, camera, tmp_path):
    save_round("kestrel")
    with (
        harness.start_server(hosts[0], [*harness.MIEN, "serve"], tmp_path, 8501) as server,
        harness.launch_chromium(playwright, hosts[1], tmp_path, camera) as browser,
    ):
        page = browser.new_page(ignore_https_errors=True, timezone_id="America/Lima")
        page.clock.set_system_time(datetime(2031, 3, 4, 2, 0, tzinfo=UTC))
        page.goto(server.read_printed_value("Open") + "&then=/practice")
        complete_round(page)
        page.reload()
        fill_field(page, "Alias", "wren")
        for password, outcome in (
            ("wrong", "not the staff password"),
            (server.read_printed_value("Staff password"), "Saved under wren"),
        ):
            assert len(create_store().load_rounds()) == 1
            page.get_by_label("Staff password, to save this round").fill(password)
            click_button(page, "Save")
            expect_text(page, outcome)
        for name in ("Records", "Lessons"):
            open_page(page, name)
            expect(page.get_by_role("button", name="Sign in")).to_be_visible()
            assert "kestrel" not in page.content()
    record = create_store().load_rounds()[-1]
    assert f"{record.time:%Y-%m-%d %H %z}" == "2031-03-03 21 -0500"
