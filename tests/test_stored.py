"""Files written by released versions. Never regenerate them: they represent users' data."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from fer_app.hosting.access import NetworkAccess
from fer_app.stores.backups import BackupStore
from fer_core import Analyzer
from fer_core.classifiers.model_file import read_model
from tests.images import ASTRONAUT
from tests.records import create_store

STORED = Path(__file__).parent / "stored" / "9aee51d"
EXPECTED_MODELS = json.loads((STORED / "models.json").read_text())
EXPECTED_RECORDS = json.loads((STORED / "records.json").read_text())


@pytest.mark.parametrize("name", EXPECTED_MODELS)
def test_stored_model_scores_as_before(name):
    model, expected = read_model(STORED / f"{name}.mien"), EXPECTED_MODELS[name]
    assert (list(model.classes), model.results) == (expected["classes"], expected["results"])
    features = SimpleNamespace(**np.load(STORED / "features.npz"))
    np.testing.assert_allclose(model.compute_scores(features), expected["features"], atol=1e-3)
    [face] = Analyzer(STORED / f"{name}.mien").analyze(ASTRONAUT)
    assert list(face.scores.values()) == pytest.approx(expected["sample"], abs=0.05)


def read_all_records():
    """Return the stored rounds under the names of schema 1."""
    store = create_store()
    aliases = {person.id: person.alias for person in store.list_people()}
    shared_names = {"id", "time", "model_version", "difficulty", "hold_goal_s"}
    assert all(record.side_method == "mesh" for record in store.load_rounds())
    return {
        record.id: record.model_dump(mode="json", include=shared_names)
        | {
            "alias": aliases[record.person_id],
            "results": [
                {
                    "target": result.target,
                    "attempts": result.attempt_count,
                    "successes": result.success_count,
                    "overridden": result.override_count,
                    "peak": result.peak,
                    "hold_s": result.longest_hold_s,
                    "left": result.left,
                    "left_spread": result.left_spread,
                    "right": result.right,
                    "right_spread": result.right_spread,
                }
                for result in record.results
            ],
        }
        for record in store.load_rounds()
    }


def test_stored_records_load_without_loss(home):
    home.mkdir()
    shutil.copy(STORED / "records.sqlite", home)
    assert read_all_records() == {record["id"]: record for record in EXPECTED_RECORDS}


def test_stored_backup_restores_without_loss():
    restored = BackupStore(lambda: None).restore_records((STORED / "backup.sqlite").read_bytes())
    assert len(restored.rounds) == 3
    assert read_all_records() == {record["id"]: record for record in EXPECTED_RECORDS[:3]}


def test_stored_access_file_keeps_code_and_password(home):
    home.mkdir()
    shutil.copy(STORED / "access.json", home)
    access = NetworkAccess()
    assert access.code == "U252-93RM"
    assert access.is_password("stored test password", "client")
    assert not access.is_password("another password", "client")
