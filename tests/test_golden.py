"""Pinned results of the whole pipeline. The tolerances leave room for differences between CPUs."""

import json
from pathlib import Path

import numpy as np
import pytest

from fer_core import CLASSES, Analyzer, read_photo
from fer_core.classifiers.recipes import RECIPES
from fer_core.classifiers.scoring import get_default_model
from fer_core.datasets.dataset import load_built_in
from fer_core.learning.experiment import run_experiment
from tests.images import ASTRONAUT, FROWN, displace_pixels

GOLDEN = json.loads(Path(__file__).with_name("golden.json").read_text())
SYNTHETIC_IMAGES = {
    "sample": ASTRONAUT,
    "frown": FROWN,
    "one_sided": displace_pixels(ASTRONAUT, [(243, 146, 8, 3, -7), (250, 86, 10, 0, -5)]),
}
LANDMARK_STRIDE = 3
LANDMARK_TOLERANCE = 0.005  # of the face box width
MEASURE_TOLERANCE = 0.01
MOVEMENT_TOLERANCE = 0.05
EMBEDDING_RELATIVE_TOLERANCE = 0.06  # of the vector's norm
SCORE_TOLERANCE = 0.03
MIN_RECALL = {
    "anger": 0.72,
    "disgust": 0.79,
    "fear": 0.80,
    "happiness": 0.92,
    "neutral": 0.69,
    "sadness": 0.66,
    "surprise": 0.83,
}
MIN_BALANCED_ACCURACY = {
    "best": 0.89,
    "pose-network": 0.87,
    "pose-adaboost": 0.72,
    "levels-knn": 0.79,
}


@pytest.mark.parametrize("name", GOLDEN)
def test_analyze_matches_golden_vectors(name, request):
    image = SYNTHETIC_IMAGES.get(name)
    if image is None:
        image = read_photo(request.getfixturevalue("shared_data") / name).rgb
    face, expected = Analyzer().analyze(image)[0], GOLDEN[name]
    np.testing.assert_allclose(
        face.landmarks[::LANDMARK_STRIDE],
        expected["landmarks"],
        atol=LANDMARK_TOLERANCE * face.box[2],
    )
    assert face.measures == pytest.approx(expected["measures"], abs=MEASURE_TOLERANCE)
    assert face.movements == pytest.approx(expected["movements"], abs=MOVEMENT_TOLERANCE)
    error = np.linalg.norm(face.observation.embedding - expected["embedding"])
    assert error < EMBEDDING_RELATIVE_TOLERANCE * np.linalg.norm(expected["embedding"])
    assert face.scores == pytest.approx(expected["scores"], abs=SCORE_TOLERANCE)


@pytest.mark.parametrize("label", CLASSES)
def test_default_model_recall_on_ferplus(label):
    dataset, model = load_built_in("ferplus"), get_default_model()
    y_pred = np.array(model.classes)[model.compute_scores(dataset).argmax(axis=1)]
    assert np.mean(y_pred[dataset.label == label] == label) >= MIN_RECALL[label]


@pytest.mark.parametrize("name", MIN_BALANCED_ACCURACY)
def test_recipe_balanced_accuracy_on_london(name):
    report = run_experiment(load_built_in("london"), RECIPES[name]).create_report()
    assert report["balanced_accuracy"] >= MIN_BALANCED_ACCURACY[name]
