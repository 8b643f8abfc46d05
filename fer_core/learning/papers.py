"""Each paper's experiment on the built-in sets, tabulated beside its published figures."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from fer_core.classifiers.predictors import Predictor
from fer_core.classifiers.recipes import RECIPES
from fer_core.common.storage import MODEL_DIRECTORY
from fer_core.common.types import Array, Progress, ignore_progress
from fer_core.datasets.dataset import Dataset, load_built_in
from fer_core.learning.evaluation import Evaluation
from fer_core.learning.experiment import cross_validate, evaluate_random_split, scale_progress
from fer_core.learning.sweeps import sweep_boosting
from fer_core.learning.trial import Trial

HAAR_LONDON_FILE = MODEL_DIRECTORY / "data" / "haar_london.npz"

# Published figures, in percent.
_POSE_LIVE_RECALLS = {
    "anger": 92.24,
    "disgust": 96.3,
    "happiness": 97.36,
    "neutral": 98.9,
    "surprise": 95.44,
}
"""The diagonal of the pose paper's Table 2."""
_POSE_ACCURACY_BY_YAW = {-45: 96.0, 0: 95.0, 45: 95.0}
"""The last row of its Table 1, at the yaws that London has."""
_POSE_OFFLINE_ACCURACY, _POSE_LIVE_ACCURACY = 95.0, 96.0
_LEVEL_RECALLS = {"80:20": (76.0, 85.0, 92.0, 84.0), "70:30": (72.0, 80.0, 85.0, 79.0)}
"""The levels paper's recall of happiness levels 1 to 3, and its total, by split."""


class Table(NamedTuple):
    """Percentages by column name and row name. None where a paper gives no figure."""

    title: str
    row_names: list[str]
    columns: dict[str, list[float | None]]


@dataclass(frozen=True)
class PaperResult:
    """The outcome of one paper's experiment."""

    tables: list[Table]
    evaluation: Evaluation
    """The predictions whose confusion matrix is shown."""
    boosting_curves: dict[str, list[float]] = field(default_factory=dict)


def _compute_recalls(evaluation: Evaluation, labels: list[str]) -> list[float | None]:
    """Return the recall of each of `labels`, then the balanced accuracy, in percent."""
    recalls = dict(
        zip(evaluation.labels, evaluation.compute_precision_and_recall()[1], strict=True)
    )
    return [*(100 * float(recalls[label]) for label in labels), 100 * evaluation.balanced_accuracy]


def _compute_rates(is_success: Array, masks: Mapping[str, Array]) -> list[float | None]:
    return [100 * float(is_success[mask].mean()) for mask in masks.values()]


def _create_yaw_masks(yaws: Array) -> dict[str, Array]:
    masks = {f"{yaw}°": yaws == yaw for yaw in _POSE_ACCURACY_BY_YAW}
    return masks | {"All": np.ones(len(yaws), bool)}


def _compute_accuracy_by_yaw(evaluation: Evaluation) -> list[float | None]:
    conditions = evaluation.get_conditions()
    return _compute_rates(conditions.is_correct, _create_yaw_masks(conditions.yaw_degrees))


def _load_five_classes() -> Dataset:
    acted = load_built_in("acted")
    return acted.select_rows(np.isin(acted.label, list(_POSE_LIVE_RECALLS)))


@cache
def fit_paper_predictor(recipe_name: str) -> Predictor:
    """Fit a paper's recipe, to show its scores for one face.

    Parameters
    ----------
    recipe_name : str
        A key of `RECIPES`. ``levels-knn`` learns the levels set, and the others the pose paper's
        five classes of the acted set.

    Returns
    -------
    Predictor
        Fitted on all rows. Cached.
    """
    dataset = load_built_in("levels") if recipe_name == "levels-knn" else _load_five_classes()
    return Trial(dataset, RECIPES[recipe_name]).fit(np.arange(len(dataset)))


def _evaluate_recipe(dataset: Dataset, name: str, progress: Progress) -> Evaluation:
    return cross_validate(Trial(dataset, RECIPES[name]), progress)


def run_pose_paper(progress: Progress = ignore_progress) -> PaperResult:
    """Run both stages on the paper's five classes of the acted set, and the first on London.

    Parameters
    ----------
    progress : Progress, optional
        Called before each fit.

    Returns
    -------
    PaperResult
        With the confusion matrix of ``pose-adaboost``.
    """
    acted, london, labels = _load_five_classes(), load_built_in("london"), [*_POSE_LIVE_RECALLS]
    network = _evaluate_recipe(acted, "pose-network", scale_progress(progress, 0, 0.15))
    turned = _evaluate_recipe(london, "pose-network", scale_progress(progress, 0.15, 0.25))
    boosted = _evaluate_recipe(acted, "pose-adaboost", scale_progress(progress, 0.25, 0.4))
    literal = _evaluate_recipe(acted, "pose-adaboost-literal", scale_progress(progress, 0.4, 0.5))
    best = _evaluate_recipe(acted, "best", scale_progress(progress, 0.5, 0.65))
    curves = sweep_boosting(acted, scale_progress(progress, 0.65, 1))
    by_class = Table(
        "Stage 2, AdaBoost: the paper's Table 2. Ours is on the acted set",
        [*map(str.capitalize, labels), "Mean"],
        {
            "Paper": [*_POSE_LIVE_RECALLS.values(), _POSE_LIVE_ACCURACY],
            "Ours": _compute_recalls(boosted, labels),
            "Ours, to the letter": _compute_recalls(literal, labels),
            "Ours, with best": _compute_recalls(best, labels),
        },
    )
    by_yaw = Table(
        "Stage 1, the network: the paper's Table 1, by head turn",
        list(_create_yaw_masks(london.yaw)),
        {
            "Paper": [*_POSE_ACCURACY_BY_YAW.values(), _POSE_OFFLINE_ACCURACY],
            "Ours, London (2 classes)": _compute_accuracy_by_yaw(turned),
            "Ours, acted (5)": [None, None, None, 100 * network.balanced_accuracy],
        },
    )
    return PaperResult([by_class, by_yaw], boosted, curves)


def run_levels_paper(progress: Progress = ignore_progress) -> PaperResult:
    """Classify the three levels of happiness, and of sadness, under the paper's splits and folds.

    Parameters
    ----------
    progress : Progress, optional
        Called before each fit.

    Returns
    -------
    PaperResult
        With the out-of-fold confusion matrix of the happiness levels.
    """
    levels, tables, evaluations = load_built_in("levels"), [], []
    for index, expression in enumerate(("happiness", "sadness")):
        labels = [f"{expression}_{level}" for level in (1, 2, 3)]
        trial = Trial(levels.select_rows(np.isin(levels.label, labels)), RECIPES["levels-knn"])
        evaluations.append(
            cross_validate(trial, scale_progress(progress, index / 2, (index + 1) / 2))
        )
        columns: dict[str, list[float | None]] = {}
        for name, published in _LEVEL_RECALLS.items():
            if expression == "happiness":
                columns[f"Paper, {name}"] = list(published)
            if evaluation := evaluate_random_split(trial, name):
                columns[f"Ours, {name}"] = _compute_recalls(evaluation, labels)
        columns["Ours, 5 folds"] = _compute_recalls(evaluations[-1], labels)
        title = f"Levels of {expression}" + ", for which the paper gives no figure" * index
        tables.append(Table(title, ["1, slight", "2, clear", "3, full", "Mean"], columns))
    return PaperResult(tables, evaluations[0])


def run_haar_paper(progress: Progress = ignore_progress) -> PaperResult:
    """Classify displacements in the London faces that the Haar cascades detect.

    Parameters
    ----------
    progress : Progress, optional
        Called before each fit.

    Returns
    -------
    PaperResult
        With the confusion matrix of ``haar-displacements``.
    """
    london = load_built_in("london")
    with np.load(HAAR_LONDON_FILE) as file:
        sources, shapes, rotations = file["source"], file["shape"], file["rotation"]
    rows = np.array([london.source.tolist().index(source) for source in sources])
    detected = replace(
        london.select_rows(rows), shape=shapes.astype("f4"), rotation=rotations.astype("f4")
    )
    haar = _evaluate_recipe(detected, "haar-displacements", scale_progress(progress, 0, 0.5))
    default = _evaluate_recipe(london, "haar-displacements", scale_progress(progress, 0.5, 1))
    masks = _create_yaw_masks(london.yaw)
    table = Table(
        "Smiling or neutral in London, by head turn",
        list(masks),
        {
            "Paper": [None] * len(masks),
            "Found by the cascades": _compute_rates(np.isin(london.source, sources), masks),
            "Of those, read rightly": _compute_accuracy_by_yaw(haar),
            "Read rightly with Mien's detector": _compute_accuracy_by_yaw(default),
        },
    )
    return PaperResult([table], haar)


EXPERIMENTS: dict[str, Callable[[Progress], PaperResult]] = {
    "pose": run_pose_paper,
    "levels": run_levels_paper,
    "haar": run_haar_paper,
}
