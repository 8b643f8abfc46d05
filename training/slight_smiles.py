"""The regression that separates a slight smile from a resting face.

FER+'s voters call many slight smiles neutral, so the last layer alone misses them.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from fer_core.analysis.analyzer import observe_photo
from fer_core.classifiers.scoring import HAPPINESS_INDEX, NEUTRAL_INDEX, build_smile_features
from fer_core.common.types import Array
from fer_core.features.embedding import EMBEDDING_SIZE
from fer_core.features.observation import Observation
from training import sources
from training.photo_degradation import degrade_photo, relight_photo

FERPLUS_WEIGHT = 0.2
"""Of all FER+ faces together, where London's weigh 1."""
INVERSE_REGULARIZATION = 5000
NEUTRAL_PERCENTILE = 97.5
"""The percentage of the London training people's resting faces that must stay neutral."""
_DEGRADED_COPY_COUNT = 3


class Example(NamedTuple):
    """A smiling or resting face. `subject` is empty for FER+."""

    observation: Observation
    is_smiling: bool
    subject: str
    is_clean: bool


def _generate_copies(image: Array, rng: np.random.Generator) -> Iterator[tuple[Array, bool]]:
    yield image, True
    yield cv2.flip(cv2.pyrDown(image), 1), True
    yield relight_photo(image, observe_photo(image)[0].landmarks, rng), False
    for _ in range(_DEGRADED_COPY_COUNT):
        yield degrade_photo(image, rng), False


def collect_examples(data_directory: Path) -> Iterator[Example]:
    """Observe London's training people under several conditions, and a tenth of FER+.

    Parameters
    ----------
    data_directory : Path

    Yields
    ------
    Example
    """
    rng = np.random.default_rng(0)
    for photo in sources.load_london(data_directory):
        if not photo.held_out:
            for image, is_clean in _generate_copies(photo.read_image(), rng):
                for observation in observe_photo(image, max_face_count=1):
                    yield Example(observation, photo.label == "happiness", photo.subject, is_clean)
    faces = sources.load_ferplus(data_directory, "train")
    for row in np.flatnonzero(np.isin(faces.labels, [HAPPINESS_INDEX, NEUTRAL_INDEX]))[::10]:
        for observation in observe_photo(sources.pad_face(faces.images[row]), max_face_count=1):
            yield Example(observation, faces.labels[row] == HAPPINESS_INDEX, "", False)


def fit_smile_regression(examples: list[Example]) -> tuple[Array, float]:
    """Fit the regression, and set its threshold on out-of-fold people.

    Parameters
    ----------
    examples : list of Example

    Returns
    -------
    weights : ndarray
        For `build_smile_features`.
    bias : float
    """
    features = np.array([build_smile_features(example.observation) for example in examples])
    labels, subjects, is_clean = map(np.array, list(zip(*examples, strict=True))[1:])
    is_london = subjects != ""
    sample_weights = np.where(is_london, 1 / is_london.sum(), FERPLUS_WEIGHT / (~is_london).sum())
    # The embedding and the measures get a total variance of 1 each. The measures' units differ.
    embedding_variances, measure_variances = np.split(features.var(axis=0), [EMBEDDING_SIZE])
    variances = np.r_[
        np.full(EMBEDDING_SIZE, embedding_variances.sum()),
        measure_variances * len(measure_variances),
    ]
    mean = features.mean(axis=0)
    inputs = (features - mean) / np.sqrt(variances)

    def fit_rows(rows: Array) -> LogisticRegression:
        model = LogisticRegression(alpha=1 / INVERSE_REGULARIZATION, max_iter=1000)
        return model.fit(inputs[rows], labels[rows], sample_weights[rows])

    london_rows, logits = np.flatnonzero(is_london), np.zeros(len(labels))
    for _, fold in GroupKFold(5).split(london_rows, groups=subjects[london_rows]):
        rows = london_rows[fold]
        logits[rows] = fit_rows(np.delete(np.arange(len(labels)), rows)).decision_function(
            inputs[rows]
        )
    threshold = np.percentile(logits[is_clean & ~labels], NEUTRAL_PERCENTILE)
    accuracy = np.mean((logits > threshold)[is_clean] == labels[is_clean])
    print(f"Slight smiles: threshold {threshold:.2f}, accuracy out of fold {accuracy:.3f}")
    model = fit_rows(np.arange(len(labels)))
    weights = model.coef_[0] / np.sqrt(variances)
    return weights, float(model.intercept_[0] - weights @ mean - threshold)
