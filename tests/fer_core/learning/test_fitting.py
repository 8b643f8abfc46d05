from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from fer_core.classifiers.design_matrix import build_design_matrix, describe_columns
from fer_core.classifiers.model_file import TrainedModel, read_model
from fer_core.classifiers.predictors import transform_columns
from fer_core.classifiers.recipes import Classifier, Feature, Recipe
from fer_core.datasets.dataset import load_built_in
from fer_core.learning.adaboost import AdaBoostMM
from fer_core.learning.fitting import fit_predictor
from fer_core.learning.splits import create_grouped_folds
from fer_core.learning.trial import Trial

LONDON = load_built_in("london")
ESTIMATORS = {
    "logistic": LogisticRegression(max_iter=300, class_weight="balanced"),
    "forest": RandomForestClassifier(50, max_depth=3, class_weight="balanced", random_state=0),
    "adaboost-mm": AdaBoostMM(balance_classes=True, random_state=0),
    "knn": KNeighborsClassifier(2),
}


@pytest.mark.parametrize("classifier", ESTIMATORS)
def test_predictor_scores_equal_estimator_scores(classifier):
    recipe, dataset = Recipe(classifier=classifier), load_built_in("ferplus")
    matrix, labels = build_design_matrix(recipe, dataset)[:400], dataset.label[:300]
    predictor = fit_predictor(recipe, matrix[:300], labels)
    x = transform_columns(matrix, predictor.arrays)
    expected = ESTIMATORS[classifier].fit(x[:300], labels).predict_proba(x[300:])
    assert predictor.predict_proba(matrix[300:]) == pytest.approx(expected, abs=0.01)


def test_knn_breaks_tie_by_nearest_neighbor():
    matrix = np.zeros((2, 52), np.float32)
    matrix[1] = 1
    predictor = fit_predictor(Recipe(classifier="knn"), matrix, np.array(["a", "b"]))
    assert predictor.predict(matrix * 0.2 + 0.4).tolist() == ["a", "b"]


@pytest.mark.parametrize("classifier", get_args(Classifier.__value__))
def test_classifier_learns_deterministically_and_round_trips(classifier, face):
    recipe = Recipe(
        features=get_args(Feature.__value__),
        classifier=classifier,
        selected_column_count=60,
        estimator_count=10,
        project_columns=True,
        tune_regularization=True,
        seed=3,
    )
    trial = Trial(LONDON, recipe)
    train, test = trial.folds[0]
    model = TrainedModel("model", recipe, trial.fit(train), {"split": "x"}, LONDON.extractor_id)
    assert np.mean(model.predictor.predict(trial.matrix[test]) == LONDON.label[test]) > 0.75
    assert replace(model, predictor=trial.fit(train)).to_bytes() == model.to_bytes()
    loaded = read_model(model.to_bytes())
    assert (loaded.recipe, loaded.results) == (recipe, model.results)
    assert loaded.compute_scores(face.observation) == pytest.approx(
        model.compute_scores(face.observation)
    )
    assert len(describe_columns(recipe)) == build_design_matrix(recipe, face.observation).size


@pytest.mark.parametrize("unit", ["subject", "clip"])
def test_folds_have_disjoint_groups(unit):
    swapped = replace(LONDON, subject=LONDON.clip, clip=LONDON.subject)
    folds = create_grouped_folds(LONDON if unit == "subject" else swapped, seed=1).folds
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(LONDON)))
    for train, test in folds:
        assert not set(LONDON.subject[train]) & set(LONDON.subject[test])


def test_mirrored_columns_of_left_turn_match_right_turn():
    recipe = Recipe(features=("coordinates", "gradients"), correct_pose=False)
    left, right = (LONDON.select_rows(LONDON.yaw == yaw) for yaw in (-45, 45))
    expected = build_design_matrix(recipe, right).mean(axis=0)
    unmirrored, mirrored = (
        np.abs(build_design_matrix(recipe, left, mirrored=flag).mean(axis=0) - expected)
        for flag in (False, True)
    )
    for block in (np.s_[:52], np.s_[52:]):
        assert mirrored[block].mean() < unmirrored[block].mean() / 4


def test_embedding_root_is_off_by_default_and_squares_to_the_embedding():
    recipe = Recipe(features=("embedding",))
    np.testing.assert_array_equal(build_design_matrix(recipe, LONDON), LONDON.embedding)
    roots = build_design_matrix(recipe.model_copy(update={"use_embedding_root": True}), LONDON)
    np.testing.assert_allclose(roots**2, LONDON.embedding, atol=1e-4)
