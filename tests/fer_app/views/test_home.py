import json
from itertools import groupby

import pytest

from fer_app.views.home import clip_results
from fer_core.common.errors import MienError
from fer_core.features.movements import MOVEMENTS


def test_clip_results_stream_every_expression_and_are_computed_once():
    results = clip_results.ClipResults()
    unread_chunk = next(results.iterate_chunks())
    text = "".join(results.iterate_chunks())
    assert unread_chunk.count("\n") == 1 and text.startswith(unread_chunk)
    assert list(results.iterate_chunks()) == [text]
    labels = [json.loads(line)["label"].partition(" (")[0] for line in text.splitlines()]
    expressions = [
        label for label, _ in groupby(labels) if label not in ("Looks neutral", "Unsure")
    ]
    assert expressions == ["Looks happy", "Looks surprised", "Looks sad", "Looks angry"]


def test_clip_results_hold_only_movements_under_the_movements_wording(setting):
    setting("WORDING", "movements")
    result = json.loads(next(clip_results.ClipResults().iterate_chunks()))
    assert [name for name, _, _ in result["bars"]] == list(MOVEMENTS)


def test_clip_results_are_recomputed_after_a_failure(monkeypatch, tmp_path):
    clip_results.get_clip_results.cache_clear()
    with monkeypatch.context() as patch, pytest.raises(MienError):
        patch.setattr(clip_results.gallery, "CLIP_PATH", tmp_path / "missing.mp4")
        next(clip_results.get_clip_results().iterate_chunks())
    assert json.loads(next(clip_results.get_clip_results().iterate_chunks()))["time"] == 0
