"""A visitor who continues past the certificate warning, on a server with a non-default port."""

import json
import re
import subprocess

import pytest
from playwright.sync_api import expect

from benchmarks import harness
from tests.browser.steps import (
    click_button,
    click_option,
    expect_text,
    open_page,
    sign_in,
    upload_file,
)
from tests.images import ASTRONAUT, encode_as

PORT = 9100
KEEP_ALIVE_TIMEOUT_MS = 5000  # uvicorn's default
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def server(hosts, tmp_path):
    command = [*harness.MIEN, "serve", "--port", str(PORT)]
    with harness.start_server(hosts[0], command, tmp_path, PORT) as running_server:
        yield running_server
    assert "Traceback" not in running_server.log.read_text()


def open_past_warning(browser, url):
    page = browser.new_page()
    with pytest.raises(Exception, match="ERR_CERT_AUTHORITY_INVALID"):
        page.goto(url)
    page.click("#details-button")
    page.click("#proceed-link")
    return page


def upload_photo(page):
    click_option(page, "Photos")
    upload_file(page, "Zoë.jpg", encode_as(ASTRONAUT))
    expect_text(page, "Picture (PNG)")


def check_download(page):
    with page.expect_download() as download:
        click_button(page, "Picture (PNG)")
    assert download.value.path().read_bytes().startswith(b"\x89PNG")
    assert re.fullmatch(r"Zoë.*\.png", download.value.suggested_filename)
    page.close()


def test_untrusted_certificate_allows_downloads_or_links_to_setup(
    playwright, hosts, server, tmp_path
):
    url = server.read_printed_value("Open") + "&then=/explain"
    with harness.launch_chromium(playwright, hosts[1], tmp_path, None) as browser:
        pages = [open_past_warning(browser, url), browser.new_page(ignore_https_errors=True)]
        pages[1].goto(url)
        for page in pages:
            upload_photo(page)
        # Either exception covers the page only. After the keep-alive timeout, the download manager
        # would need a TLS handshake of its own, which fails.
        pages[1].wait_for_timeout(KEEP_ALIVE_TIMEOUT_MS + 2000)
        for page in pages:
            check_download(page)

        # Safari's behavior: the exception covers HTTP, and every websocket fails.
        page = browser.new_page(ignore_https_errors=True, **PHONE)
        page.route_web_socket("**/*", lambda websocket: websocket.close())
        page.goto(server.read_printed_value("Open"))
        page.get_by_role("link", name="Set up this device").tap()
        expect_text(page, "the thumbprint on Windows")
        assert page.url == f"http://{harness.SERVER_ADDRESS}:{PORT + 1}/"


def test_new_join_code_ends_open_tabs(playwright, hosts, camera, server, home, tmp_path):
    with harness.launch_chromium(playwright, hosts[1], tmp_path, camera) as browser:
        visitor = browser.new_page(ignore_https_errors=True, **PHONE)
        visitor.goto(server.read_printed_value("Open") + "&then=/live")
        harness.start_live(visitor)
        teacher = browser.new_page(ignore_https_errors=True)
        teacher.goto(server.read_printed_value("Open"))
        open_page(teacher, "Staff")
        sign_in(teacher, server.read_printed_value("Staff password"))
        expect_text(teacher, "Camera 1:")
        assert (home / "certificates" / "browser-time.json").exists()

        teacher.get_by_role("button", name="Make a new join code").dblclick()
        expect_text(visitor, "This device needs the current join code")
        expect_text(teacher, f"{server.read_printed_value('Join code')} no longer works")
        expect(teacher.get_by_text("Camera 1:")).to_be_hidden()
        expect_text(teacher, json.loads((home / "access.json").read_text())["code"])

        invitation = subprocess.check_output(
            [*hosts[0].prefix, *harness.MIEN, "invite", "--new-code"], text=True
        )
        assert f"https://{harness.SERVER_ADDRESS}:{PORT}/join" in invitation
        expect(teacher.get_by_role("heading", name="Join Mien")).to_be_visible()
