"""Folds that are disjoint in people, clips and bursts."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from fer_core.common.types import Array
from fer_core.datasets.dataset import Dataset

MAX_FOLD_COUNT = 5


class Split(NamedTuple):
    """Cross-validation folds, with their description and caveats for the user."""

    folds: list[tuple[Array, Array]]
    """Training row indices and test row indices. Empty if no class can be scored."""
    description: str
    notes: list[str]


def get_groups(dataset: Dataset) -> tuple[Array, str]:
    """Assign each row to the group that must be in one partition of a split.

    Parameters
    ----------
    dataset : Dataset
        Rows are grouped by subject if there are several, else by clip, else by exact copies.

    Returns
    -------
    groups : ndarray of shape (row_count,), dtype int
        Group indices.
    unit : {"people", "clips", "photos"}
        What a group is.
    """
    has_subjects = len(set(dataset.subject) - {""}) > 1
    keys = [
        f"person {subject}" if subject and has_subjects else clip or shape.tobytes()
        for subject, clip, shape in zip(dataset.subject, dataset.clip, dataset.shape, strict=True)
    ]
    indices = {key: index for index, key in enumerate(dict.fromkeys(keys))}
    unit = "people" if has_subjects else "clips" if any(dataset.clip) else "photos"
    return np.array([indices[key] for key in keys]), unit


def create_grouped_folds(dataset: Dataset, seed: int) -> Split:
    """Create stratified folds whose training and test sets share no group.

    Parameters
    ----------
    dataset : Dataset
        At least one row.
    seed : int
        Seed of the shuffle.

    Returns
    -------
    Split
        Each row of a class with at least two groups is tested once.
    """
    groups, unit = get_groups(dataset)
    labels = dataset.label
    group_counts = Counter(label for label, _ in set(zip(labels.tolist(), groups, strict=True)))
    notes = [
        f'"{label}" comes from just one of the {unit}, so it is learned but cannot be scored. '
        "Add another."
        for label, group_count in sorted(group_counts.items())
        if group_count < 2
    ]
    if unit != "people":
        notes.append("People could not be kept apart, so new people may score lower than this.")
    elif not all(dataset.subject):
        notes.append("Some faces have no subject, so their people could not be kept apart.")
    scorable_counts = sorted(count for count in group_counts.values() if count > 1)
    if len(scorable_counts) < 2:
        return Split([], "none", notes)
    rows = np.flatnonzero([group_counts[label] > 1 for label in labels])
    is_ungrouped = len(set(groups[rows])) == len(rows)
    splitter = (StratifiedKFold if is_ungrouped else StratifiedGroupKFold)(
        min(MAX_FOLD_COUNT, scorable_counts[-2]), shuffle=True, random_state=seed
    )
    splits = splitter.split(rows, labels[rows], None if is_ungrouped else groups[rows])
    tests = [rows[test] for _, test in splits if len(test)]
    folds = [(np.flatnonzero(~np.isin(groups, groups[test])), test) for test in tests]
    folds = [(train, test) for train, test in folds if len(set(labels[train])) > 1]
    method = "stratified by class" if unit == "photos" else f"{unit} kept apart"
    if unit == "people":
        method += " (grouped by subject)"
    return Split(folds, f"{len(folds)} folds, {method}", notes)


def create_random_split(labels: Array, test_fraction: float, seed: int) -> tuple[Array, Array]:
    """Create the papers' split: stratified, but with a person's rows in both partitions.

    Parameters
    ----------
    labels : ndarray of shape (row_count,)
        Class names.
    test_fraction : float
        Fraction of each class to test on. At least one row of each class is trained on.
    seed : int
        Seed of the shuffle.

    Returns
    -------
    train, test : ndarray of int
        Row indices.
    """
    order = np.random.default_rng(seed).permutation(len(labels))
    class_rows = [order[labels[order] == label] for label in np.unique(labels)]
    test = np.concatenate(
        [rows[: min(round(len(rows) * test_fraction), len(rows) - 1)] for rows in class_rows]
    )
    return np.setdiff1d(order, test), test


def select_balanced_rows(order: Array, labels: Array, count: int) -> Array:
    """Select rows round-robin from the classes.

    Parameters
    ----------
    order : ndarray of int
        Candidate indices into `labels`, in order of preference.
    labels : ndarray of shape (row_count,)
        Class of each row.
    count : int
        Maximum number of rows. Each class in `order` gets at least one.

    Returns
    -------
    ndarray of int
        A subset of `order`.
    """
    ranks, classes = np.empty(len(order), int), np.unique(labels[order])
    for label in classes:
        mask = labels[order] == label
        ranks[mask] = np.arange(mask.sum())
    return np.asarray(order[np.argsort(ranks, kind="stable")[: max(count, len(classes))]])
