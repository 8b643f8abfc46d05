import csv
import io
import json
from pathlib import Path

import pandas as pd
import pytest

from fer_core import CLASSES, analyze_files
from tests.images import ASTRONAUT, BROWS_UP, encode_as, write_video


def parse_csv(output):
    return list(csv.DictReader(io.StringIO(output.out)))


def test_analyze_jsonl_continues_after_unreadable_file(mien, tmp_path):
    Path("b.PNG").write_bytes(b"")
    write_video(tmp_path / "c.mp4", [ASTRONAUT] * 2)
    lines = mien("analyze", ".", "--format", "jsonl", status=1).out.splitlines()
    photo, failure, *frames = map(json.loads, lines)
    assert failure == {"source": "b.PNG", "error": "b.PNG is empty."}
    assert [record["time_s"] for record in (photo, *frames)] == [None, 0, 0.1]
    [face] = photo["faces"]
    assert {"id", "box", "level", "yaw", "pitch", "roll", "measures", "warnings"} <= set(face)
    assert (face["expression"], tuple(face["scores"])) == ("happiness", CLASSES)
    assert "landmarks" not in face


def test_analyze_table_and_csv(mien):
    assert "happiness" in mien("analyze", "=a.jpg", "--detector", "haar").out
    Path("wall.jpg").write_bytes(encode_as(ASTRONAUT * 0))
    row, faceless_row = parse_csv(mien("analyze", "=a.jpg", "wall.jpg", "--format", "csv"))
    assert (row["source"], row["expression"]) == ("'=a.jpg", "happiness")
    assert float(row["lower_mouth_curve"]) < 0
    assert min(float(row["movement_smile_left"]), float(row["movement_smile_right"])) > 0.2
    filled_cells = {name: cell for name, cell in faceless_row.items() if cell}
    assert filled_cells == {"source": "wall.jpg", "warnings": "no face"}


def test_analyze_accounts_for_every_file_in_directory(mien, tmp_path):
    for name in ("set", "target"):
        Path(name).mkdir()
    write_video(tmp_path / "target/a.wmv", [ASTRONAUT] * 2, codec="wmv2")
    Path("set/linked").symlink_to("../target")
    Path("set/broken").symlink_to("../missing")
    for name in ("notes.txt", ".hidden.jpg", "raw.CR2", ".DS_Store"):
        Path("set", name).write_bytes(b"x")
    output = mien("analyze", "set", "--format", "csv", status=1)
    broken, first, second, raw = parse_csv(output)
    assert "link" in broken["error"] and "CR2" in raw["error"]
    assert (first["source"], second["expression"]) == ("set/linked/a.wmv", "happiness")
    assert "skipped set/notes.txt" in output.err and "skipped set/.hidden.jpg" in output.err
    assert "DS_Store" not in output.err
    Path("target/a.wmv").rename("no_suffix")
    assert mien("analyze", "no_suffix").out.count("happiness") == 2


def test_analyze_files_equals_csv_output(mien, tmp_path):
    Path("set").mkdir()
    Path("set/brows.png").write_bytes(encode_as(BROWS_UP, "PNG"))
    Path("set/empty.jpg").write_bytes(b"")
    Path("set/notes.txt").write_bytes(b"x")
    Path("set/wall.jpg").write_bytes(encode_as(ASTRONAUT * 0))
    write_video(tmp_path / "set/clip.mp4", [BROWS_UP] * 3)
    output = mien("analyze", "set", "--format", "csv", "--neutral", "=a.jpg", status=1)
    table = analyze_files("set", neutral="=a.jpg")
    expected = pd.read_csv(io.StringIO(output.out), dtype=table.dtypes.to_dict())
    pd.testing.assert_frame_equal(table, expected, atol=1e-9, rtol=0)
    assert list(table["error"].notna()) == [False] * 4 + [True, False]
    assert (table["change_left_outer_brow_height"][:4] > 0.01).all()
    assert table.attrs["skipped"] == {"set/notes.txt": "Not a photo or video."}
    dtypes = table.dtypes[["source", "time_s", "id", "unsure", "score_happiness"]]
    assert list(map(str, dtypes)) == ["str", "float64", "Int64", "boolean", "float64"]
    assert "shows no face" in mien("analyze", "set", "--neutral", "set/wall.jpg", status=1).err


def test_analyze_files_without_paths_has_columns():
    table = analyze_files([])
    assert table.empty and table["score_happiness"].dtype == float


def test_analyze_files_shows_progress(mien, capsys, monkeypatch):
    monkeypatch.setattr("fer_core.workflows.progress_bar._DELAY_S", 0)
    assert len(analyze_files([Path("=a.jpg")], progress=True)) == 1
    assert "%|" in capsys.readouterr().err


@pytest.mark.parametrize("output_format", ["table", "csv", "jsonl"])
def test_movements_wording_names_no_expression(mien, setting, output_format):
    setting("WORDING", "movements")
    output = mien("analyze", "=a.jpg", "--format", output_format).out
    assert "smile" in output and not any(word in output for word in (*CLASSES, "expression"))
    assert "movements" in mien("train", "builtin:london", status=1).err


def test_invalid_setting_in_file_is_reported(mien, home):
    home.mkdir()
    (home / "mien.env").write_text("MIEN_WORDING=feelings\n")
    assert "MIEN_WORDING" in mien("analyze", "=a.jpg", status=1).err
