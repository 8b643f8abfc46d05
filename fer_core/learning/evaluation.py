"""Metrics from true and predicted labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn import metrics

from fer_core.classifiers.model_file import TrainedModel
from fer_core.classifiers.scoring import Model
from fer_core.common.errors import MienError
from fer_core.common.types import Array
from fer_core.datasets.dataset import Dataset

NO_FACE = "(no face)"
AGE_GROUPS = ("under 19", "19 to 39", "40 to 59", "60 and over")
"""The pose paper's."""
_AGE_GROUP_ENDS_YEARS = (19, 40, 60, np.inf)
_YAW_STEP_DEGREES = 15


def compute_balanced_accuracy(y_true: Array, y_pred: Array) -> float:
    """Compute the mean recall over the classes in `y_true`.

    Parameters
    ----------
    y_true, y_pred : ndarray of shape (sample_count,)
        Class names. `y_pred` may hold classes that `y_true` lacks.

    Returns
    -------
    float
        From 0 to 1.
    """
    return float(metrics.recall_score(y_true, y_pred, labels=np.unique(y_true), average="macro"))


class Conditions(NamedTuple):
    """One entry in each array for each scored row."""

    is_correct: Array
    yaw_degrees: Array
    """Rounded to the pose paper's steps of 15 degrees."""
    light: Array
    age_group: Array
    """One of `AGE_GROUPS`, or empty."""


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Predictions for some rows of a data set.

    Attributes
    ----------
    dataset : Dataset
        The source of the true labels.
    rows : ndarray of shape (scored_count,)
        Row indices.
    predictions : ndarray of shape (scored_count,), dtype str
        The predicted class of each of `rows`.
    split : str
        How training and test rows were separated, for the user.
    missed_labels : tuple of str
        True classes of images in which no face was found. They count as errors.
    """

    dataset: Dataset
    rows: Array
    predictions: Array
    split: str
    missed_labels: tuple[str, ...] = ()

    @cached_property
    def y_true(self) -> Array:
        """True classes of `rows`, then `missed_labels`."""
        return np.array([*self.dataset.label[self.rows], *self.missed_labels])

    @cached_property
    def y_pred(self) -> Array:
        """`predictions`, then `NO_FACE` for each of `missed_labels`."""
        return np.array([*self.predictions, *[NO_FACE] * len(self.missed_labels)])

    @cached_property
    def accuracy(self) -> float:
        """The fraction of correct predictions."""
        return float(metrics.accuracy_score(self.y_true, self.y_pred))

    @cached_property
    def balanced_accuracy(self) -> float:
        """The mean recall over the true classes."""
        return compute_balanced_accuracy(self.y_true, self.y_pred)

    @property
    def majority_baseline(self) -> float:
        """The accuracy of always predicting the largest class."""
        return float(np.unique(self.y_true, return_counts=True)[1].max() / len(self.y_true))

    @cached_property
    def labels(self) -> list[str]:
        """The sorted true and predicted classes, then `NO_FACE` if it occurs."""
        names = {*self.y_true.tolist(), *self.predictions.tolist()}
        return sorted(names) + [NO_FACE] * bool(self.missed_labels)

    @cached_property
    def confusion(self) -> Array:
        """Counts, with a row for each true and a column for each predicted one of `labels`."""
        return metrics.confusion_matrix(self.y_true, self.y_pred, labels=self.labels)

    def compute_precision_and_recall(self) -> tuple[Array, Array]:
        """Return the precision and the recall of each of `labels`; 0 where undefined."""
        precision, recall, _, _ = metrics.precision_recall_fscore_support(
            self.y_true, self.y_pred, labels=self.labels, average=None, zero_division=0
        )
        return precision, recall

    def get_cell_rows(self, true_label: str, predicted_label: str) -> Array:
        """Return the rows that one cell of the confusion matrix counts.

        Parameters
        ----------
        true_label, predicted_label : str
            The cell's row and column.

        Returns
        -------
        ndarray of int
            Row indices into `dataset`.
        """
        has_label = self.dataset.label[self.rows] == true_label
        return np.asarray(self.rows[has_label & (self.predictions == predicted_label)])

    def get_conditions(self) -> Conditions:
        """Return the outcome and the pose, light and age group of each scored row."""
        dataset, rows = self.dataset, self.rows
        return Conditions(
            dataset.label[rows] == self.predictions,
            (np.round(dataset.yaw[rows] / _YAW_STEP_DEGREES) * _YAW_STEP_DEGREES).astype(int),
            dataset.light[rows],
            np.array([*AGE_GROUPS, ""])[np.digitize(dataset.age[rows], _AGE_GROUP_ENDS_YEARS)],
        )


def create_report(dataset: Dataset, evaluation: Evaluation | None) -> dict[str, Any]:
    """Build the JSON report of ``mien train`` and ``mien evaluate``.

    Parameters
    ----------
    dataset : Dataset
        The source of the counts and the skipped files.
    evaluation : Evaluation or None
        None if the data is too small to score; the scores are then null.

    Returns
    -------
    dict
        JSON-serializable. The keys are documented names.
    """
    return {
        "accuracy": evaluation and evaluation.accuracy,
        "balanced_accuracy": evaluation and evaluation.balanced_accuracy,
        "majority_baseline": evaluation and evaluation.majority_baseline,
        "labels": evaluation.labels if evaluation else list(dataset.count_labels()),
        "confusion": evaluation and evaluation.confusion.tolist(),
        "split": evaluation.split if evaluation else "none",
        "counts": dataset.count_labels(),
        "skipped": [{"source": entry.source, "reason": entry.reason} for entry in dataset.skipped],
    }


def create_empty_dataset_error(dataset: Dataset) -> MienError:
    """Build the error for a data set without rows.

    Parameters
    ----------
    dataset : Dataset
        Its first skipped file is quoted.

    Returns
    -------
    MienError
        For the caller to raise.
    """
    details = "".join(f" The first: {skip.source}: {skip.reason}" for skip in dataset.skipped[:1])
    return MienError(f"No face could be read from {dataset.name}.{details}")


def evaluate_model(model: Model, dataset: Dataset) -> Evaluation:
    """Score a fitted model on all of a data set. An image without a detected face is an error.

    Parameters
    ----------
    model : Model
        If it reads the embedding, `dataset` must come from its extractor.
    dataset : Dataset
        Rows that are a neutral baseline of the model's differences are not scored.

    Returns
    -------
    Evaluation
        The predictions.
    """
    missed_labels = tuple(entry.label for entry in dataset.skipped if entry.label)
    rows, predictions = np.arange(len(dataset)), np.array([], str)
    if len(dataset):
        if (
            isinstance(model, TrainedModel)
            and model.uses_embedding
            and model.extractor_id != dataset.extractor_id
        ):
            raise MienError(
                f"{model.name} was trained on another feature extractor than {dataset.name} was "
                "measured with. Evaluate it on the photos."
            )
        neutral_shapes, is_baseline = dataset.find_own_neutrals()
        if model.uses_neutral:
            rows = rows[~is_baseline]
        class_indices = model.compute_scores(dataset, neutral_shapes).argmax(axis=1)
        predictions = np.array(model.classes)[class_indices[rows]]
    if not len(rows) and not missed_labels:
        raise create_empty_dataset_error(dataset)
    split = "all faces, without a split"
    return Evaluation(dataset, rows, predictions, split, missed_labels)
