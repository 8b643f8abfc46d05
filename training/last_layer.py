"""Fit models/expression_head.npz, the default model's last layer, for acted expressions."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from fer_core.classifiers.scoring import HAPPINESS_INDEX, HEAD_FILE, NEUTRAL_INDEX, Head
from fer_core.common.classes import CLASSES
from fer_core.common.types import Array
from fer_core.features.embedding import EMBEDDING_SIZE, compute_compact_embedding
from training import slight_smiles, sources
from training.aligned import AlignedFace, AlignedSet, load_aligned_set
from training.augment import sample_view
from training.composites import find_class_rows, find_weighted_class_rows, generate_composites

COMPOSITES_PER_RULE = 770
CALIBRATION_COMPOSITES_PER_RULE = 300
REAL_FACES_PER_CLASS = 1200
REAL_WEIGHT = 0.25
"""The weight of all real faces together. Composites get the rest."""
MIN_INTENSITY = 0.4
INVERSE_REGULARIZATION = 2
"""With sample weights that sum to 1."""
NEUTRAL_PERCENTILE = 99
"""The percentage of the London training people's resting faces, in any light, to stay neutral."""


class Samples(NamedTuple):
    """Embeddings of shape (sample_count, 512), and class weights of shape (sample_count, 7)."""

    embeddings: Array
    weights: Array


def _embed_views(faces: Iterable[tuple[AlignedFace, Array]], rng: Generator) -> Samples:
    """Embed one random view of each face. Each class gets the same weight, and all sum to 1."""
    rows = [(compute_compact_embedding(sample_view(face, rng)), shares) for face, shares in faces]
    embeddings, shares = map(np.array, zip(*rows, strict=True))
    return Samples(embeddings, shares / shares.sum(axis=0) / len(CLASSES))


def _embed_composites(
    faces: AlignedSet, class_rows: dict[str, Array], count_per_rule: int, rng: Generator
) -> Samples:
    composites = generate_composites(faces, class_rows, count_per_rule, rng)
    return _embed_views(((face, np.eye(len(CLASSES))[label]) for face, label in composites), rng)


def _collect_samples(faces: AlignedSet, rng: Generator) -> Samples:
    """Embed real faces and composites, and move each expression part of the way to neutral."""
    labels = faces.shares.argmax(axis=1)
    rows = [
        row
        for label in range(len(CLASSES))
        for row in np.resize(rng.permutation(np.flatnonzero(labels == label)), REAL_FACES_PER_CLASS)
    ]
    real = _embed_views(((faces.get_face(row), faces.shares[row]) for row in rows), rng)
    composites = _embed_composites(faces, find_weighted_class_rows(faces), COMPOSITES_PER_RULE, rng)
    embeddings = np.concatenate([real.embeddings, composites.embeddings])
    weights = np.concatenate([real.weights * REAL_WEIGHT, composites.weights * (1 - REAL_WEIGHT)])
    is_neutral = np.r_[labels[rows], composites.weights.argmax(axis=1)] == NEUTRAL_INDEX
    neutrals = rng.choice(embeddings[is_neutral], len(embeddings))
    intensities = np.where(is_neutral, 1, rng.uniform(MIN_INTENSITY, 1, len(embeddings)))
    return Samples(neutrals + np.float32(intensities[:, None]) * (embeddings - neutrals), weights)


def fit_softmax_layer(samples: Samples, inverse_regularization: float) -> tuple[Array, Array]:
    """Fit a logistic regression in which a face counts towards several classes.

    Parameters
    ----------
    samples : Samples
    inverse_regularization : float
        For features that are centred and divided by one common standard deviation.

    Returns
    -------
    weights : ndarray of shape (class_count, feature_count)
    bias : ndarray of shape (class_count,)
    """
    rows, labels = np.nonzero(samples.weights)
    mean, deviation = samples.embeddings.mean(axis=0), samples.embeddings.std(axis=0).mean()
    model = LogisticRegression(alpha=1 / inverse_regularization, max_iter=1000)
    model.fit((samples.embeddings[rows] - mean) / deviation, labels, samples.weights[rows, labels])
    weights = model.coef_ / deviation
    return weights, model.intercept_ - weights @ mean


def _fit_neutral_offset(resting_logits: Array) -> float:
    others = np.delete(resting_logits, NEUTRAL_INDEX, axis=1).max(axis=1)
    return float(np.percentile(others - resting_logits[:, NEUTRAL_INDEX], NEUTRAL_PERCENTILE))


def _fit_calibration(logits: Array, weights: Array) -> tuple[float, Array]:
    """Return the inverse temperature and the class offsets that minimise the cross-entropy.

    The network has seen the few disgusted training faces often, so the layer underrates new ones.
    """

    def compute_loss(parameters: Array) -> float:
        calibrated = logits * parameters[0] + parameters[1:]
        return float(-np.sum(log_softmax(calibrated, axis=1) * weights))

    parameters = minimize(compute_loss, np.r_[1.0, np.zeros(len(CLASSES))]).x
    return float(parameters[0]), parameters[1:]


def main() -> None:
    """Fit the layer, its calibration, the neutral offset and the smile regression."""
    cv2.setNumThreads(1)
    data_directory, rng = sources.create_parser(__doc__).parse_args().data, np.random.default_rng(0)
    samples = _collect_samples(load_aligned_set("train"), rng)
    weights, bias = fit_softmax_layer(samples, INVERSE_REGULARIZATION)
    faces = load_aligned_set("validation")
    views = _embed_composites(faces, find_class_rows(faces), CALIBRATION_COMPOSITES_PER_RULE, rng)
    factor, offsets = _fit_calibration(views.embeddings @ weights.T + bias, views.weights)
    weights, bias = weights * factor, bias * factor
    examples = list(slight_smiles.collect_examples(data_directory))
    resting = [e.observation.compact_embedding for e in examples if e.subject and not e.is_smiling]
    offsets[NEUTRAL_INDEX] += _fit_neutral_offset(np.array(resting) @ weights.T + bias + offsets)
    print(f"Inverse temperature {factor:.2f}, class offsets {offsets.round(2)}")
    # The smile regression knows only 50 people, so the layer's own margin is added to half of it.
    smile_weights, smile_bias = slight_smiles.fit_smile_regression(examples)
    smile_weights, smile_bias = smile_weights / 2, smile_bias / 2
    smile_weights[:EMBEDDING_SIZE] += weights[HAPPINESS_INDEX] - weights[NEUTRAL_INDEX]
    smile_bias += bias[HAPPINESS_INDEX] - bias[NEUTRAL_INDEX]  # without the class offsets
    arrays = weights, bias + offsets, smile_weights, smile_bias
    head = Head(*(np.asarray(array, np.float32) for array in arrays))
    np.savez(HEAD_FILE, allow_pickle=False, **head._asdict())


if __name__ == "__main__":
    main()
