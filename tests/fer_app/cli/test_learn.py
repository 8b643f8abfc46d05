import json
from pathlib import Path

import pytest

from fer_core.classifiers.recipes import RECIPES
from fer_core.datasets.dataset import BUILT_IN, load_built_in
from fer_core.datasets.dataset_file import encode_dataset
from tests.images import ASTRONAUT, encode_as


def read_report():
    return json.loads(Path("report.json").read_text())


def test_train_then_evaluate_and_analyze(mien, class_directories):
    mien("train", class_directories, "--report", "report.json", "--features", "features.csv")
    report = read_report()
    assert (report["labels"], report["skipped"]) == (["glum", "happiness"], [])
    assert report["confusion"] == [[6, 0], [0, 6]]
    assert len(Path("features.csv").read_text().splitlines()) == 13
    assert "best-2.mien" in mien("train", class_directories).out  # the first is not overwritten
    assert "happiness" in mien("analyze", "=a.jpg", "--model", "best.mien").out

    Path("wall.jpg").write_bytes(encode_as(ASTRONAUT * 0))
    Path("index.csv").write_text("path,label\n=a.jpg,Happy\nwall.jpg,happy\n")
    mien("evaluate", "index.csv", "--model", "best.mien", "--report", "report.json")
    assert read_report()["accuracy"] == 0.5
    error = mien("evaluate", "index.csv", "--model", "best.mien", "--report", "best.mien", status=1)
    assert "would replace the input" in error.err


def test_full_network_runs_only_for_a_model_that_reads_it(mien, class_directories, monkeypatch):
    monkeypatch.delattr("fer_core.features.appearance.compute_embedding")
    mien("train", class_directories, "--recipe", "pose-network", "--features", "features.csv")
    assert "Accuracy" in mien("evaluate", class_directories, "--model", "pose-network.mien").out
    assert "Accuracy" in mien("evaluate", class_directories).out


def test_train_opens_dataset_file(mien):
    Path("faces.MIENDATA").write_bytes(encode_dataset(load_built_in("london")))
    confusions = []
    for source in ("faces.MIENDATA", "builtin:london"):
        mien("train", source, "--recipe", "levels-knn", "--report", "report.json")
        confusions.append(read_report()["confusion"])
    assert confusions[0] == confusions[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train set/index.csv --features set/index.csv", "would replace the input"),
        ("train set --features set/../set/index.csv", "would replace the input"),
        ("train set --report link.csv", "would replace the input"),
        ("train set/index.csv --out set/photo", "would replace the input"),
        ("evaluate set/index.csv --report set/index.csv", "would replace the input"),
        ("train set --out =a.jpg", "would replace a photo"),
        ("train set --out x --report ./x", "both write to"),
        ("train set --features best.mien", "both write to"),
        ("train set --out set", "would replace the input"),
        ("train set --report link.csv/report.json", "not a writable folder"),
    ],
)
def test_output_cannot_replace_input_or_output(mien, tmp_path, arguments, cause):
    Path("set").mkdir()
    Path("set/photo").write_bytes(encode_as(ASTRONAUT))
    Path("set/index.csv").write_text("path,label\nphoto,happy\n")
    Path("link.csv").symlink_to("set/index.csv")

    def read_files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = read_files()
    assert cause in mien(*arguments.split(), status=1).err
    assert read_files() == before


def test_ambiguous_layout_requires_option(mien):
    for name in ("set/ann/up/1.jpg", "set/bob/down/1.jpg"):
        Path(name).parent.mkdir(parents=True)
        Path(name).write_bytes(encode_as(ASTRONAUT))
    error = mien("train", "set", status=1).err
    assert "not clear which folders" in error and "--layout person/class" in error
    assert "Faces: down 1, up 1" in mien("evaluate", "set", "--layout", "person/class").out


def test_help_lists_recipes_and_built_in_sets(mien):
    words = mien("train", "--help").out.replace(",", " ").split()
    assert {*RECIPES, *(f"builtin:{key}" for key in BUILT_IN)} <= set(words)
    assert "london" in mien("train", "builtin:paris", status=1).err
    assert "pose-network" in mien("train", "builtin:london", "--recipe", "x", status=2).err
