import unicodedata

import pytest

from fer_core import MienError
from fer_core.datasets import file_sources
from fer_core.datasets.collection import collect_path, collect_uploads
from fer_core.datasets.extraction import extract_dataset
from tests.images import ASTRONAUT, create_zip, encode_as, write_files, write_video

PHOTO = encode_as(ASTRONAUT)


def get_labels(collection):
    return {item.source: item.metadata.label for item in collection.items}


def test_index_paths_ignore_case_and_composition(tmp_path):
    index = "path,label\nphotos/zoe\u0308.jpg,happy\ngone/a.jpg,sad\nb.jpg,happy"
    files = {"Photos/Zoë.JPG": PHOTO, "Photos/b.jpg": PHOTO, "index.csv": index.encode()}
    write_files(tmp_path, files)
    dataset = extract_dataset(collect_path(tmp_path / "index.csv"))
    assert dataset.count_labels() == {"happiness": 2}
    assert "does not exist" in dataset.skipped[0].reason


@pytest.mark.parametrize(
    "index",
    [
        "filename,label\nday1/a.jpg,happy\nday2/b.jpg,sad",
        "image,emotion\na.jpg,happy\nb.jpg,sad",
        "image_id,class\na,happy\nb,sad",
        "Bild;Ausdruck\nC:\\study\\day1\\a.jpg;happy\nC:\\study\\day2\\b.jpg;sad",
    ],
)
def test_index_with_other_column_names_overrides_directories(index):
    files = dict.fromkeys(["day1/a.jpg", "day2/b.jpg", "day2/c.jpg"], b"x")
    collection = collect_uploads(files | {"labels.csv": index.encode()})
    assert get_labels(collection) == {"day1/a.jpg": "happiness", "day2/b.jpg": "sadness"}
    assert [entry[:2] for entry in collection.skipped] == [
        ("day2/c.jpg", "It is not listed in the index.")
    ]
    assert not collection.ambiguity


@pytest.mark.parametrize(
    ("directories", "name", "content", "cause"),
    [
        (("sad", "happy"), "t.csv", "file,emotion\na.jpg,happy\nb.jpg,sad", "different classes"),
        (("am", "pm"), "t.csv", "Bild,Ausdruck\na.jpg,froh\nb.jpg,ernst", "which column"),
        (("am", "pm"), "data.csv", "key,mood\na,happy\nb,sad", 'columns "path" and "label"'),
        (("am", "pm"), "metadata.jsonl", '{"file_name": "am/a.jpg"}', "may be in metadata.jsonl"),
        (("am", "pm"), "study.xlsx", "x", "may be in study.xlsx"),
        (("am", "pm"), "labels.csv", "file,label\ny.jpg,sad\nz.jpg,sad", "did not come with it"),
    ],
)
def test_unclear_index_is_ambiguous(directories, name, content, cause):
    files = {f"{directories[0]}/a.jpg": b"x", f"{directories[1]}/b.jpg": b"x"}
    collection = collect_uploads(files | {name: content.encode()})
    with pytest.raises(MienError, match=cause):
        extract_dataset(collection)
    assert list(get_labels(collection.select_layout("class"))) == list(files)


@pytest.mark.parametrize(
    "table",
    ["file,camera\na.jpg,x\nb.jpg,y", "source,time_s,id,expression\nsad/a.jpg,,1,fear"],
    ids=["metadata", "analyze output"],
)
def test_other_tables_do_not_override_class_directories(table):
    collection = collect_uploads({"sad/a.jpg": b"x", "happy/b.jpg": b"x", "t.csv": table.encode()})
    assert get_labels(collection) == {"sad/a.jpg": "sadness", "happy/b.jpg": "happiness"}
    assert ([entry.source for entry in collection.skipped], collection.ambiguity) == (["t.csv"], "")


def test_result_table_beside_custom_classes_is_no_ambiguity():
    files = {"up/a.jpg": b"x", "down/b.jpg": b"x", "t.csv": b"source,time_s,id\nup/a.jpg,,1"}
    assert not collect_uploads(files).ambiguity


@pytest.mark.parametrize("header", ["path,label", "filename,emotion"])
def test_index_of_each_split_names_files_in_its_directory(header):
    indexes = {"train.csv": f"{header}\n0.jpg,happy".encode(), "test.csv": b"file,label\n0.jpg,sad"}
    collection = collect_uploads({"train/0.jpg": b"x", "test/0.jpg": b"x"} | indexes)
    assert get_labels(collection) == {"train/0.jpg": "happiness", "test/0.jpg": "sadness"}


def test_select_layout_switches_labels():
    collection = collect_uploads({"ann/up/1.jpg": PHOTO, "bob/down/1.jpg": PHOTO})
    assert "ann (1), bob (1)" in collection.layout.description
    dataset = extract_dataset(collection.select_layout("person/class"))
    assert (list(dataset.label), list(dataset.subject)) == (["up", "down"], ["ann", "bob"])
    with pytest.raises(MienError, match="layouts are: class/person, person/class"):
        collection.select_layout("class")


def test_collect_path_follows_links_and_lists_skipped(tmp_path):
    names = ["set/happy/a.jpg", "set/happy/.b.jpg", "set/happy/c.NEF", "set/.DS_Store", "x/a.jpg"]
    write_files(tmp_path, dict.fromkeys(names, b"x"))
    for name, target in {"sad": "../x", "broken": "../missing", "happy/loop": "../.."}.items():
        (tmp_path / "set" / name).symlink_to(target)
    collection = collect_path(tmp_path / "set")
    assert get_labels(collection) == {"happy/a.jpg": "happiness", "sad/a.jpg": "sadness"}
    reasons = {entry.source: entry.reason for entry in collection.skipped}
    assert set(reasons) == {"broken", "happy/loop", "happy/.b.jpg", "happy/c.NEF"}
    assert "NEF" in reasons["happy/c.NEF"]


@pytest.mark.parametrize(
    "encoded_name",
    [
        unicodedata.normalize("NFD", "Étonné").encode(),
        "Étonné".encode(),
        "Étonné".encode("cp437"),
    ],
    ids=["macOS", "Info-ZIP", "Windows"],
)
def test_zip_names_without_utf8_flag(encoded_name):
    placeholder = "Q" * len(encoded_name)
    content = create_zip({f"{placeholder}/a.jpg": b"photo", "sad/a.jpg": b"x"})
    collection = collect_uploads({"a.zip": content.replace(placeholder.encode(), encoded_name)})
    assert get_labels(collection) == {"Étonné/a.jpg": "étonné", "sad/a.jpg": "sadness"}
    assert collection.items[1].open() == b"photo"


def test_zip_names_in_western_windows_code_page():
    content = create_zip({"QQQ/a.jpg": b"x"}).replace(b"QQQ", "não".encode("cp850"))
    assert get_labels(collect_uploads({"a.zip": content})) == {"não/a.jpg": "não"}


def test_zip_with_system_files_and_invalid_files(tmp_path):
    files = {
        "outer/happy/a.JPG": PHOTO,
        "outer/sad/clip.mp4": write_video(tmp_path / "a.mp4", [ASTRONAUT] * 9).read_bytes(),
        "outer/sad/empty.png": b"",
        "outer/sad/wall.jpg": encode_as(ASTRONAUT * 0),
        "outer/notes.txt": b"hello",
        "outer/.DS_Store": b"x",
        "__MACOSX/outer/happy/._a.JPG": b"x",
        "../../escape.jpg": b"x",
    }
    dataset = extract_dataset(collect_uploads({"set.zip": create_zip(files)}))
    assert dataset.count_labels() == {"happiness": 1, "sadness": 3}
    assert len(set(dataset.clip[dataset.label == "sadness"])) == 1
    skipped_names = {entry.source.split("/")[-1] for entry in dataset.skipped}
    assert skipped_names == {"notes.txt", "empty.png", "wall.jpg", "escape.jpg"}


def test_uploaded_index_cannot_name_server_files(tmp_path, monkeypatch):
    (tmp_path / "private.jpg").write_bytes(PHOTO)
    monkeypatch.chdir(tmp_path)
    index = f"path,label\n{tmp_path}/private.jpg,sad\nprivate.jpg,sad\nphotos/A.jpg,happy\n"
    dataset = extract_dataset(collect_uploads({"index.csv": index.encode(), "a.jpg": PHOTO}))
    assert dataset.count_labels() == {"happiness": 1}
    assert ["not among the files" in entry.reason for entry in dataset.skipped] == [True, True]


@pytest.mark.parametrize(
    ("limit", "cause"), [("MAX_ZIP_ENTRIES", "holds more than"), ("MAX_ZIP_BYTES", "unpacks to")]
)
def test_zip_limits(monkeypatch, limit, cause):
    monkeypatch.setattr(file_sources, limit, 2)
    with pytest.raises(MienError, match=cause):
        collect_uploads({"a.zip": create_zip({f"sad/{n}.jpg": b"xx" for n in range(3)})})


def test_truncated_zip():
    content = create_zip({"sad/a.jpg": b"x"})
    with pytest.raises(MienError, match=r"a\.zip is not a ZIP file, or is cut off"):
        collect_uploads({"a.zip": content[:40]})
