import numpy as np
import pytest

from fer_core.classifiers.scoring import Head, build_smile_features, get_default_model
from fer_core.common.classes import CLASSES
from fer_core.datasets.dataset import load_built_in

MIN_ACTED_RECALL = dict(zip(CLASSES, (0.66, 0.43, 0.6, 0.95, 0.7, 0.71, 0.78), strict=True))


@pytest.mark.parametrize(("smile_logit", "happiness", "neutral"), [(2, 4, 2), (-3, 1, 4)])
def test_smile_logit_only_orders_happiness_and_neutral(face, smile_logit, happiness, neutral):
    smile_weights = np.zeros_like(build_smile_features(face.observation))
    head = Head(np.zeros((7, 512)), np.arange(7.0), smile_weights, np.array(smile_logit))
    assert head.compute_logits(face.observation).tolist() == [0, 1, 2, happiness, neutral, 5, 6]


@pytest.mark.parametrize("label", CLASSES)
def test_default_model_recall_on_acted_faces(label):
    dataset = load_built_in("acted")
    y_pred = np.array(CLASSES)[get_default_model().compute_scores(dataset).argmax(axis=1)]
    assert np.mean(y_pred[dataset.label == label] == label) >= MIN_ACTED_RECALL[label]


def test_default_model_keeps_resting_faces_neutral():
    dataset = load_built_in("london")
    y_pred = np.array(CLASSES)[get_default_model().compute_scores(dataset).argmax(axis=1)]
    is_held_out = dataset.subject.astype(int) % 2 == 0
    assert np.mean((y_pred == dataset.label)[is_held_out]) >= 0.89
    assert np.mean(y_pred[is_held_out & (dataset.label == "neutral")] == "neutral") >= 0.96
