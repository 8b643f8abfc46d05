"""Files as people save them, through Explain's and Train's uploaders."""

import struct
import unicodedata

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from fer_core import Analyzer, read_photo
from fer_core.media import gallery
from tests.browser.steps import (
    click_button,
    click_option,
    download_rows,
    expect_text,
    open_page,
    upload_file,
    wait_until_idle,
)
from tests.images import ASTRONAUT, PORTRAIT, create_zip, encode_as, write_files, write_video

PHOTO = encode_as(PORTRAIT)
OTHER_PORTRAIT = cv2.resize(read_photo(gallery.get_photo_path("neutral")).rgb, (240, 240))


def create_scene(*portraits_and_lefts):
    image = np.full((240, 640, 3), 200, np.uint8)
    for portrait, left in portraits_and_lefts:
        image[:, left : left + 160] = portrait[:, 40:200]
    return image


def open_source(page, option, input_label):
    """Wait for the source's own input, so that no file goes to the previous uploader."""
    click_option(page, option)
    expect_text(page, input_label)
    wait_until_idle(page)


def analyze_video(page, name, content):
    upload_file(page, name, content)
    expect(page.get_by_role("combobox", name="Video", exact=True)).to_have_value(f"1. {name}")
    wait_until_idle(page)
    rows = download_rows(page, "All frames (CSV)")
    click_button(page, "Remove")
    click_button(page, f"Remove {name}")
    expect_text(page, "Try the sample clip")
    wait_until_idle(page)
    return rows


def check_explain(page, directory):
    page.goto("/explain")
    open_source(page, "Photos", "Add photos")
    upload_file(page, "no-end-marker.jpg", PHOTO[:-2])
    expect_text(page, "Picture (PNG)")
    expect_text(page, "Looks happy")
    open_source(page, "Video", "Add a video")

    # Two faces cross, and the scene then cuts to the other person at the front one's position.
    frames = [
        create_scene((OTHER_PORTRAIT, 440 - x), (PORTRAIT, 40 + x)) for x in range(0, 401, 16)
    ]
    frames += [create_scene((OTHER_PORTRAIT, 440))] * 3
    times_ms = range(0, 40 * len(frames), 40)
    path = write_video(directory / "a.mkv", frames, times_ms, output_ts_offset="3600")
    rows = analyze_video(page, "offset.mkv", path.read_bytes())
    [front_id] = {row["id"] for row in rows if row["expression"] == "happiness"}
    front_times = [float(row["time_s"]) for row in rows if row["id"] == front_id]
    assert front_times == pytest.approx(np.arange(26) * 0.04)
    assert (rows[-1]["expression"], float(rows[-1]["time_s"])) == ("neutral", 1.12)

    content = bytearray(write_video(directory / "a.mov", [ASTRONAUT] * 2).read_bytes())
    struct.pack_into(">i", content, content.rindex(b"tkhd") + 44, -1 << 16)  # negates the x axis
    row = analyze_video(page, "mirrored.mov", bytes(content))[0]
    [expected] = Analyzer().analyze(np.ascontiguousarray(ASTRONAUT[:, ::-1]))
    assert float(row["box_x"]) == pytest.approx(expected.box[0], abs=3)


def expect_classes(page, face_counts):
    cards = page.locator("[class*=st-key-lab-card-]")
    expect(cards).to_have_count(len(face_counts))
    for index, (label, count) in enumerate(face_counts.items()):
        expect(cards.nth(index).get_by_role("textbox").first).to_have_value(label)
        expect(cards.nth(index).locator("small")).to_contain_text(f"{count} face")
    wait_until_idle(page)


def check_train(page, directory):
    open_page(page, "Train")
    click_option(page, "My faces")
    open_source(page, "Folder", "A folder that holds")
    files = dict.fromkeys(["train_set/rest/1.jpg", "test_set/wink/1.jpg"], PHOTO)
    files["test_set/wink/2.wmv"] = write_video(
        directory / "a.wmv", [PORTRAIT], codec="wmv2"
    ).read_bytes()
    write_files(directory / "splits", files | {"train_set/rest/2.NEF": b"x"})
    page.locator("input[type=file]").first.set_input_files(directory / "splits")
    expect_classes(page, {"rest": 1, "wink": 2})
    expect_text(page, "Skipped: 1")

    # macOS writes decomposed UTF-8 names without the UTF-8 flag.
    open_source(page, "ZIP or files", "A ZIP with a folder")
    name = unicodedata.normalize("NFD", "Zärtlich").encode()
    files = dict.fromkeys([f"ann/{'Q' * len(name)}/1.jpg", "bob/up/1.jpg"], PHOTO)
    upload_file(page, "macos.zip", create_zip(files).replace(b"Q" * len(name), name))
    expect_text(page, "It is not clear which folders")
    page.get_by_text("(person/class)").click()
    wait_until_idle(page)
    click_button(page, "Add these faces")
    expect_classes(page, {"rest": 1, "wink": 2, "up": 1, "zärtlich": 1})

    files = dict.fromkeys(["day1/a.jpg", "day2/b.jpg"], PHOTO)
    index = "filename,label\nday1/a.jpg,zärtlich\nday2/b.jpg,rest".encode()
    upload_file(page, "indexed.zip", create_zip(files | {"labels.csv": index}))
    expect_text(page, "How to read indexed.zip")
    wait_until_idle(page)
    click_button(page, "Add these faces")
    expect_classes(page, {"rest": 2, "wink": 2, "up": 1, "zärtlich": 2})

    open_source(page, "On the server", "Folders, ZIPs and data sets")
    click_button(page, "Add these faces")
    expect_classes(page, {"rest": 3, "wink": 3, "up": 1, "zärtlich": 2})


def test_pages_read_videos_photos_and_directory_layouts(page, home, tmp_path):
    write_files(tmp_path, dict.fromkeys(["home/data/set/wink/1.jpg", "target/1.jpg"], PHOTO))
    (home / "data" / "set" / "rest").symlink_to(tmp_path / "target")
    check_explain(page, tmp_path)
    check_train(page, tmp_path)
