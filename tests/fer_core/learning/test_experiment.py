import json
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks.recipes import LOGISTIC_BASELINE
from fer_core import MienError
from fer_core.classifiers.recipes import RECIPES
from fer_core.common.errors import Cancelled
from fer_core.datasets.dataset import load_built_in
from fer_core.datasets.dataset_file import encode_dataset
from fer_core.learning.evaluation import NO_FACE, Evaluation, evaluate_model
from fer_core.learning.experiment import run_experiment
from fer_core.learning.trial import Trial

LONDON = load_built_in("london")
TEN_SUBJECTS = LONDON.select_rows(np.isin(LONDON.subject, np.unique(LONDON.subject)[:10]))


@cache
def run_recipe(name):
    return run_experiment(LONDON, RECIPES[name])


def compute_mean_accuracy(dataset, recipe):
    trial = Trial(dataset, recipe)
    return np.mean([trial.compute_accuracy(train, test) for train, test in trial.folds])


def test_best_recipe_has_highest_accuracy_on_same_rows():
    names = ("pose-network", "levels-knn")
    accuracies = [run_recipe(name).evaluation.balanced_accuracy for name in names]
    assert run_recipe("best").evaluation.balanced_accuracy > max(accuracies)


@pytest.mark.parametrize("key", ["london", "acted"])
def test_pose_adaboost_is_within_three_points_of_logistic_regression(key):
    dataset = load_built_in(key)
    expected = compute_mean_accuracy(dataset, LOGISTIC_BASELINE)
    assert compute_mean_accuracy(dataset, RECIPES["pose-adaboost"]) > expected - 0.03


def test_neutral_baseline_is_not_scored():
    rows = run_recipe("haar-displacements").evaluation.rows
    assert len(rows) == len(LONDON) - len(set(LONDON.subject))
    assert not ((LONDON.label[rows] == "neutral") & (LONDON.yaw[rows] == 0)).any()


def test_user_classes_with_a_side_are_not_mirrored():
    turned = LONDON.select_rows(LONDON.yaw != 0)
    dataset = replace(turned, label=np.where(turned.yaw < 0, "turn left", "turn right"))
    assert compute_mean_accuracy(dataset, RECIPES["pose-network"]) > 0.98


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_experiment_handles_insufficient_data(recipe):
    dataset = TEN_SUBJECTS
    with pytest.raises(MienError, match="only one class"):
        run_experiment(dataset.select_rows(dataset.label == "neutral"), recipe)
    labels = np.where(np.arange(len(dataset)) == 20, "wink", dataset.label)
    run = run_experiment(replace(dataset, label=labels), recipe)
    assert "wink" in run.model.classes and any('"wink"' in note for note in run.notes)
    pair = dataset.select_rows((dataset.subject == dataset.subject[0]) & (dataset.yaw == 0))
    run = run_experiment(pair, recipe)
    assert (
        run.create_report()["accuracy"] is None
        and np.isfinite(run.model.compute_scores(dataset)).all()
    )


def test_experiment_stops_when_cancelled():
    def raise_cancelled(fraction_done, step):
        if fraction_done > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        run_experiment(TEN_SUBJECTS, RECIPES["best"], raise_cancelled)


def test_evaluation_counts_missed_faces_as_errors():
    dataset = replace(TEN_SUBJECTS, label=np.array(["a", "a", "b"] * 20))
    evaluation = Evaluation(dataset, np.arange(3), np.array(["a", "c", "b"]), "", ("b", "b"))
    assert evaluation.labels == ["a", "b", "c", NO_FACE]
    assert evaluation.confusion.tolist()[:2] == [[1, 0, 1, 0], [0, 1, 0, 2]]
    assert evaluation.accuracy == pytest.approx(2 / 5)
    assert evaluation.balanced_accuracy == pytest.approx((1 / 2 + 1 / 3) / 2)


def test_evaluate_model_refuses_embedding_of_another_extractor():
    dataset = replace(TEN_SUBJECTS, extractor_id="other")
    assert evaluate_model(run_recipe("pose-network").model, dataset).accuracy > 0.8
    with pytest.raises(MienError, match="another feature extractor"):
        evaluate_model(run_recipe("best").model, dataset)


def test_command_on_data_set_file_gives_equal_scores_and_no_warning(tmp_path):
    (tmp_path / "set.miendata").write_bytes(encode_dataset(TEN_SUBJECTS))
    command = ["train", tmp_path / "set.miendata", "--recipe", "pose-network"]
    command += ["--out", tmp_path / "model.mien", "--report", tmp_path / "report.json"]
    result = subprocess.run([sys.executable, "-m", "fer_app", *command], capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")
    expected = run_experiment(TEN_SUBJECTS, RECIPES["pose-network"]).create_report()
    assert json.loads((tmp_path / "report.json").read_text()) == json.loads(json.dumps(expected))
