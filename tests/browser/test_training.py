import json
import subprocess
import sys

from playwright.sync_api import expect

from benchmarks import harness
from fer_core.classifiers.model_file import read_model
from fer_core.classifiers.recipes import MAIN_RECIPE_NAMES
from tests.browser.steps import (
    click_button,
    click_option,
    download_file,
    expect_text,
    fill_field,
    open_page,
    select_option,
    upload_file,
    wait_until_idle,
)
from tests.images import create_class_files, create_zip


def get_card(page, index):
    return page.locator(f".st-key-lab-card-{index}")


def close_menu(page):
    page.keyboard.press("Escape")
    expect(page.get_by_test_id("stPopoverBody")).to_have_count(0)


def click_twice(page, name):
    """Click a button, then the same position again once the page has changed."""
    button = page.get_by_role("button", name=name)
    button.hover()
    box = button.bounding_box()
    button.click()
    expect(button).to_have_count(0)
    wait_until_idle(page)
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    wait_until_idle(page)


def test_recorded_faces_persist_across_reload_and_score_equally_in_command(page, tmp_path):
    page.goto("/train")
    expect_text(page, "Results of best on Acted")
    click_option(page, "My faces")
    click_option(page, "Webcam")
    fill_field(page, "Name of class 1", "Happy")
    fill_field(page, "Name of class 2", "<b>brows</b>")
    harness.press_in_camera(page, "Start camera")
    page.locator(".mirror canvas").wait_for()
    # A stall of the test machine ends the track.
    page.add_locator_handler(page.get_by_role("button", name="Same person"), lambda b: b.click())
    for index, label, burst_count in ((0, "happiness", 3), (1, "<b>brows</b>", 2)):
        for count in range(1, burst_count + 1):
            click_button(page, f"Record {label}")
            expect(get_card(page, index)).to_contain_text(f"{20 * count} faces")
    click_option(page, "Webcam")

    click_button(page, "See all")
    click_button(page, "Edit burst 2")
    click_twice(page, "Remove burst 2 of happiness (20 faces)")
    expect(get_card(page, 0)).to_contain_text("40 faces")
    click_button(page, "Train all four")
    runs = page.get_by_role("radiogroup", name="Your runs").get_by_role("radio")
    expect(runs).to_have_count(len(MAIN_RECIPE_NAMES))
    click_option(page, "levels-knn")

    open_page(page, "Home")
    open_page(page, "Train")
    page.reload()
    expect(runs).to_have_count(len(MAIN_RECIPE_NAMES))
    expect_text(page, "Results of levels-knn")
    expect(get_card(page, 0)).to_contain_text("40 faces")
    click_button(page, "Save or clear")
    (tmp_path / "set.miendata").write_bytes(download_file(page, "Download the data set"))
    close_menu(page)
    click_button(page, "Keep or remove")
    expected = json.loads(download_file(page, "Report (JSON)"))
    assert read_model(download_file(page, "Download the model")).name == "levels-knn"
    command = ["train", tmp_path / "set.miendata", "--recipe", "levels-knn"]
    command += ["--out", tmp_path / "model.mien", "--report", tmp_path / "report.json"]
    subprocess.run([sys.executable, "-m", "fer_app", *command], check=True)
    assert json.loads((tmp_path / "report.json").read_text()) == expected
    assert expected["counts"] == {"<b>brows</b>": 40, "happiness": 40} and expected["confusion"]


def test_tapped_cell_leads_to_correction_then_model_is_published(browser, local_app):
    files = create_class_files()
    files["Happy/wrong.jpg"] = files.pop("glum/5.jpg")
    with local_app():
        page = browser.new_page(base_url="http://localhost:8501", has_touch=True)
        page.goto("/train")
        click_option(page, "My faces")
        click_option(page, "ZIP or files")
        upload_file(page, "ours.zip", create_zip(files | {"glum/x.jpg": b""}))
        expect(get_card(page, 1)).to_contain_text("7 faces")
        expect_text(page, "Skipped: 1")
        click_button(page, "Train all four")
        expect_text(page, "levels-knn")
        expect(page.get_by_role("progressbar")).to_have_count(0)
        wait_until_idle(page)
        selector = page.get_by_role("combobox", name="The faces behind a cell")
        for index, cell in ((0, "glum, read as glum"), (2, "happiness, read as glum")):
            marker = page.locator(".scatterlayer .point").nth(index)
            marker.scroll_into_view_if_needed()
            marker.tap(force=True)
            expect(selector).to_have_value(cell)
            wait_until_idle(page)
        face = page.locator(".st-key-lab-results").get_by_alt_text("Face").last
        expect(face).to_be_in_viewport()
        face.tap()
        click_button(page, "Edit 1 face")
        click_button(page, "Move to glum")
        expect(get_card(page, 0)).to_contain_text("6 faces")
        expect_text(page, "Your faces have changed since this run")

        click_option(page, "Publish on this server")
        for name in ("<b>Year 9</b>", "Year 10"):
            fill_field(page, "Name for everyone", name)
            page.get_by_role("button", name="Publish", exact=True).click()
            expect_text(page, f"{name} is now in everyone's list")
        menus = page.get_by_role("button", name="Delete")
        expect(menus).to_have_count(2)
        menus.first.click()
        click_twice(page, "for everyone")
        expect(menus).to_have_count(1)
        close_menu(page)
        click_button(page, "Undo")
        expect(menus).to_have_count(2)

        click_button(page, "Use on Explain")
        expect(page.locator(".reading")).to_contain_text("glum")
        other = browser.new_page()
        other.goto("http://localhost:8501/explain")
        click_button(other, "Model and detector")
        select_option(other, "Model", "<b>Year 9</b>")
        expect(other.locator(".reading")).to_contain_text("glum")
