import pytest

from fer_core.datasets.path_layouts import infer_path_layouts
from fer_core.datasets.path_metadata import SampleMetadata

CERTAIN_LAYOUTS = [
    {"jaffe/KA.HA1.29.tiff": ("happiness", "KA", 0), "jaffe/NA.FE2.217.tiff": ("fear", "NA", 0)},
    {
        "KDEF/AF01/AF01HAHL.JPG": ("happiness", "F01", -45),
        "KDEF/BF01/bf01affr.jpg": ("fear", "F01", 90),
    },
    {"grin/AM02HAS.JPG": ("grin", "M02", 0), "glum/AM02SAS.JPG": ("glum", "M02", 0)},
    {"set/Happy/1.jpg": "happiness", "set/happy /2.jpg": "happiness", "set/happy_2/3": "happy_2"},
    {"train/Tongue Out/1.jpg": "tongue out", "test/sad/1.jpg": "sadness"},
    {"train_set/up/1.jpg": "up", "TestSet/down/1.jpg": "down", "val/up/1.jpg": "up"},
    {"fer/Training/0/1.jpg": "0", "fer/PublicTest/1/1.jpg": "1"},
    {"up/train/1.jpg": "up", "down/test/1.jpg": "down"},
    {"fold1/up/1.jpg": "up", "fold2/down/1.jpg": "down"},
    {"2026-01-05/up/1.jpg": "up", "2026-02-11/down/1.jpg": "down"},
    {"ann/happy/1.jpg": ("happiness", "ann"), "Val/sad/1.jpg": ("sadness", "val")},
    {"ann/neutral/1.jpg": ("neutral", "ann"), "ann/up/1": ("up", "ann"), "joy/up/1": ("up", "joy")},
    {"p01/up/1.jpg": ("up", "p01"), "p02/down/1.jpg": ("down", "p02")},
    {"up/Subject 1/1.jpg": ("up", "subject 1"), "down/Subject 2/1.jpg": ("down", "subject 2")},
    {"wink/ann/1.jpg": ("wink", "ann"), "rest/ann/1.jpg": ("rest", "ann"), "stray.jpg": ""},
    {"happy/ann/1.jpg": ("happiness", "ann"), "happy/bob/1.jpg": ("happiness", "bob")},
    {"wink/images/1.jpg": "wink", "rest/images/1.jpg": "rest"},
    {"smile study/smile/1.jpg": "smile", "smile study/other/1.jpg": "other"},
    {"p1/day1/wink/1.jpg": ("wink", "p1"), "p2/day2/rest/1.jpg": ("rest", "p2")},
    {"sad/1.jpg": "sadness", "up/1.jpg": "up", "day1/sad/1.jpg": "sadness", "day1/up/1.jpg": "up"},
    {"up/1.jpg": "up", "up/2.jpg": "up", "down/1.jpg": "down", "down/old/1.jpg": ("down", "old")},
    {"ann_happy.jpg": ("happiness", "ann"), "bob-Sad-2.jpg": ("sadness", "bob")},
    {"p1/smile.jpg": ("smile", "p1"), "p1/rest.jpg": ("rest", "p1"), "p2/rest.jpg": ("rest", "p2")},
    {"trainval/up/1.jpg": "up", "test/down/1.jpg": "down"},
    {"dev/up/1.jpg": "up", "eval/down/1.jpg": "down"},
    {"train_happy/1.jpg": "happiness", "train_up/1.jpg": "up", "test_up/1.jpg": "up"},
    {"up_train_set/1.jpg": "up", "up_test_set/1.jpg": "up", "lip_out_test_set/1.jpg": "lip_out"},
    {"p1_up/1.jpg": ("up", "p1"), "p2_up/1.jpg": ("up", "p2"), "p2_down/1.jpg": ("down", "p2")},
    {"happy_1/1.jpg": "happy_1", "happy_2/1.jpg": "happy_2", "sad_1/1.jpg": "sad_1"},
    {"sad/left/1.jpg": "sadness", "sad/front/1.jpg": "sadness", "happy/left/1.jpg": "happiness"},
    {"left/1.jpg": "left", "right/1.jpg": "right"},
    {"p1/rest.jpg": ("rest", "p1"), "p1/up2.jpg": ("up", "p1"), "p2/up.jpg": ("up", "p2")},
    {"up/happy_1.jpg": "up", "down/sad_1.jpg": "down"},
    {
        "up/clip1/1.jpg": ("up", "", None, "", None, "up/clip1"),
        "down/clip2/1.jpg": ("down", "", None, "", None, "down/clip2"),
    },
]


@pytest.mark.parametrize("expected", CERTAIN_LAYOUTS, ids=lambda paths: next(iter(paths)))
def test_infer_path_layouts_certain(expected):
    layouts, is_certain = infer_path_layouts(list(expected))
    assert layouts[0].metadata == [
        SampleMetadata(fields) if isinstance(fields, str) else SampleMetadata(*fields)
        for fields in expected.values()
    ]
    assert is_certain


@pytest.mark.parametrize(
    ("paths", "expected_keys"),
    [
        (["ann/up/1.jpg", "bob/down/1.jpg"], ["class/person", "person/class"]),
        (["happy/grin/1.jpg", "sad/pout/1.jpg"], ["class/person", "person/class"]),
        (["ann/neutral.jpg", "ann/puff.jpg", "bob/puff.jpg"], ["file-name", "class"]),
        (["day1/1.jpg", "day2/1.jpg"], ["class"]),
        (["S005/001/1.png", "S010/002/1.png"], ["class/person", "person/class"]),
        (["posed/happy.jpg", "posed/sad.jpg", "real/sad.jpg"], ["file-name", "class"]),
    ],
)
def test_infer_path_layouts_ambiguous(paths, expected_keys):
    layouts, is_certain = infer_path_layouts(paths)
    assert ([layout.key for layout in layouts], is_certain) == (expected_keys, False)
