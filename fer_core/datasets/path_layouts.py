"""Inference of which part of a set's paths holds the class: a directory level or the file name.

Each level gets a score: the fraction of its names that are expressions, or -1 if they are numbered
subjects, clips or sessions. The best level is certain only if it is highest by a margin.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from fer_core.common.classes import CLASSES, get_class_name, normalize_text
from fer_core.datasets.path_metadata import (
    SampleMetadata,
    classify_identifiers,
    compute_expression_fraction,
    find_split_names,
    is_condition_level,
    is_expression_name,
    is_generic_level,
    parse_descriptive_name,
    parse_file_name,
    split_compound_names,
    split_words,
)

type _Directories = tuple[str, ...]

FILE_NAME_KEY = "file-name"
_IDENTIFIER_SCORE = -1.0
_MIN_SCORE_MARGIN = 0.5
_MIN_COVERAGE = 0.5


class PathLayout(NamedTuple):
    """One interpretation of a list of paths.

    Attributes
    ----------
    key : str
        The role of each directory level, such as ``person/class``, or `FILE_NAME_KEY`.
    metadata : list of SampleMetadata
        One entry for each path. The label is empty where the layout gives none.
    score : float
        Evidence that the labels are classes, from -1 to 1.
    """

    key: str
    metadata: list[SampleMetadata]
    score: float

    @property
    def labels(self) -> list[str]:
        """The label of each path."""
        return [entry.label for entry in self.metadata]

    @property
    def coverage(self) -> float:
        """The fraction of paths that have a label."""
        return sum(map(bool, self.labels)) / len(self.metadata)


def _list_children(directories: list[_Directories]) -> dict[_Directories, set[str]]:
    children: dict[_Directories, set[str]] = defaultdict(set)
    for parts in set(directories):
        for depth, name in enumerate(parts):
            children[parts[:depth]].add(name)
    return children


def _expand_compound_names(directories: list[_Directories]) -> list[_Directories]:
    """Turn a level such as ``train_happy`` into the two levels ``train/happy``."""
    pairs = {p: split_compound_names(names) for p, names in _list_children(directories).items()}
    return [
        tuple(
            part
            for depth, name in enumerate(parts)
            for part in pairs[parts[:depth]].get(name, (name,))
        )
        for parts in directories
    ]


def _remove_splits(directories: list[_Directories]) -> list[_Directories]:
    splits = {p: find_split_names(names) for p, names in _list_children(directories).items()}
    return [
        tuple(name for depth, name in enumerate(parts) if name not in splits[parts[:depth]])
        for parts in directories
    ]


def _remove_outer_directories(directories: list[_Directories]) -> list[_Directories]:
    """Drop leading levels with a single name, unless that name may be the only class."""
    while len(names := _get_names(directories, 0)) == 1 and _get_names(directories, 1):
        deeper_names = {name for parts in set(directories) for name in parts[1:]}
        if is_expression_name(*names) and not any(map(is_expression_name, deeper_names)):
            break
        directories = [parts[1:] for parts in directories]
    return directories


def _get_names(directories: Sequence[_Directories], depth: int) -> set[str]:
    return {parts[depth] for parts in directories if depth < len(parts)}


def _find_class_depths(directories: set[_Directories], depth: int) -> dict[_Directories, int]:
    """Locate the classes of level `depth` in each path; branches may nest them differently."""
    names = {get_class_name(name) for name in _get_names(list(directories), depth)}
    names = set(filter(is_expression_name, names))
    matches = {
        parts: [index for index, name in enumerate(parts) if get_class_name(name) in names]
        for parts in directories
    }
    parents = {parts[: indices[0]] for parts, indices in matches.items() if indices}
    return {
        parts: indices[0]
        if indices
        else max((i for i in range(len(parts)) if parts[:i] in parents), default=depth)
        for parts, indices in matches.items()
    }


def _find_grouping_depths(directories: list[_Directories]) -> tuple[int | None, int | None]:
    """Return the levels that hold subjects and clips, in paths without their class level."""
    levels = [_get_names(directories, depth) for depth in range(max(map(len, directories)))]
    kinds = [classify_identifiers(names) for names in levels]
    subject_depths = [
        depth
        for depth, kind in enumerate(kinds)
        if kind in ("subject", "number", None)
        and not (is_generic_level(levels[depth]) or is_condition_level(levels[depth]))
    ]
    subject_depth = max(
        subject_depths, key=lambda d: (kinds[d] == "subject", len(levels[d])), default=None
    )
    return subject_depth, kinds.index("clip") if "clip" in kinds else None


def _score_labels(labels: set[str]) -> float:
    if classify_identifiers(labels):
        return _IDENTIFIER_SCORE
    if len(labels) == 1 and not labels <= set(CLASSES):  # may be an outer directory
        return 0.0
    return compute_expression_fraction(labels)


def _read_level(
    directories: list[_Directories], codes: list[SampleMetadata | None], depth: int
) -> PathLayout:
    class_depths = _find_class_depths(set(directories), depth)
    remainders = {parts: parts[:d] + parts[d + 1 :] for parts, d in class_depths.items()}
    subject_depth, clip_depth = _find_grouping_depths(list(remainders.values()))

    def get_name(parts: _Directories, index: int | None) -> str:
        return parts[index] if index is not None and index < len(parts) else ""

    by_directory = {
        parts: SampleMetadata(
            get_class_name(get_name(parts, class_depths[parts])),
            normalize_text(get_name(remainder, subject_depth)),
            clip="/".join(parts) if get_name(remainder, clip_depth) else "",
        )
        for parts, remainder in remainders.items()
    }
    metadata = [
        code._replace(label=by_directory[parts].label or code.label)
        if code
        else by_directory[parts]
        for parts, code in zip(directories, codes, strict=True)
    ]
    roles = ["other"] * max(depth, 0 if subject_depth is None else subject_depth + 1)
    if subject_depth is not None:
        roles[subject_depth] = "person"
    roles.insert(depth, "class")
    labels = {entry.label for entry in by_directory.values()} - {""}
    return PathLayout("/".join(roles), metadata, _score_labels(labels))


def _find_recurring_stems(file_names: list[str], directories: list[_Directories]) -> list[str]:
    """Return each name without its number, if most directories have it, as in ``ann/puff2.jpg``."""
    stems = [
        " ".join(split_words(name.rpartition(".")[0])).rstrip("0123456789 ") for name in file_names
    ]
    counts = Counter(stem for stem, _ in set(zip(stems, directories, strict=True)))
    min_count = max(len(set(directories)) / 2, 1)
    return [s if counts[s] > min_count and not is_generic_level([s]) else "" for s in stems]


def _read_file_names(
    file_names: list[str], directories: list[_Directories], codes: list[SampleMetadata | None]
) -> PathLayout:
    unlabeled = SampleMetadata("")
    if any(codes):
        metadata = [
            code or SampleMetadata(get_class_name(next(filter(is_expression_name, parts), "")))
            for code, parts in zip(codes, directories, strict=True)
        ]
        return PathLayout(FILE_NAME_KEY, metadata, 1.0)
    metadata = [parse_descriptive_name(name) or unlabeled for name in file_names]
    if any(entry.label for entry in metadata):
        stems = _find_recurring_stems(file_names, directories)
        metadata = [
            e if e.label else SampleMetadata(s) for e, s in zip(metadata, stems, strict=True)
        ]
    subject_depth, _ = _find_grouping_depths(directories)
    if subject_depth is not None:
        subjects = [normalize_text("".join(p[subject_depth:][:1])) for p in directories]
    else:
        subjects = [entry.subject for entry in metadata]
    if len(set(subjects) - {""}) < 2:  # a constant prefix such as "IMG"
        subjects = [""] * len(subjects)
    metadata = [e._replace(subject=s) for e, s in zip(metadata, subjects, strict=True)]
    return PathLayout(FILE_NAME_KEY, metadata, 1.0)


def _is_certain(layouts: list[PathLayout]) -> bool:
    best, *others = layouts
    if best.score == _IDENTIFIER_SCORE or (others and best.coverage < _MIN_COVERAGE):
        return False
    other_scores = [other.score for other in others if other.coverage >= _MIN_COVERAGE]
    return all(
        score < best.score and (score <= 0 or best.score - score >= _MIN_SCORE_MARGIN)
        for score in other_scores
    )


def _rank_levels(
    directories: list[_Directories], codes: list[SampleMetadata | None]
) -> list[PathLayout]:
    layouts: list[PathLayout] = []
    for depth in range(max(map(len, directories))):
        names = _get_names(directories, depth)
        if is_generic_level(names) or (depth and len(names) < 2):
            continue
        layout = _read_level(directories, codes, depth)
        if all(layout.labels != other.labels for other in layouts):
            layouts.append(layout)
    return sorted(layouts, key=lambda layout: -layout.score)


def infer_path_layouts(paths: Sequence[str]) -> tuple[list[PathLayout], bool]:
    """Find the interpretations of a set's directory and file names.

    Outer directories and splits such as ``train_set`` are ignored.

    Parameters
    ----------
    paths : sequence of str
        Relative paths of photos and videos, with forward slashes.

    Returns
    -------
    layouts : list of PathLayout
        Most probable first. Empty if nothing in the paths gives a label.
    is_certain : bool
        Whether the first layout may be used without asking.
    """
    if not paths:
        return [], False
    file_names = [path.rpartition("/")[2] for path in paths]
    directories = _expand_compound_names([tuple(path.split("/")[:-1]) for path in paths])
    directories = _remove_outer_directories(_remove_splits(directories))
    codes = [parse_file_name(name) for name in file_names]
    layouts = _rank_levels(directories, codes)
    by_name = _read_file_names(file_names, directories, codes)
    if not any(codes) and (by_name.coverage < _MIN_COVERAGE or len(set(by_name.labels) - {""}) < 2):
        return layouts, bool(layouts) and _is_certain(layouts)
    if not layouts or by_name.labels == layouts[0].labels:
        return (layouts if layouts and layouts[0].score > 0 else [by_name]), True

    best = layouts[0]
    pairs = {pair for pair in zip(best.labels, by_name.labels, strict=True) if all(pair)}
    mixes_expressions = len(pairs) > len(dict(pairs))
    repeats_name = any(codes) and all(
        label in name.casefold() for label, name in zip(best.labels, file_names, strict=True)
    )
    is_not_class = best.score < 0 or repeats_name or len(set(best.labels) - {""}) == 1
    if best.score <= 0 and (mixes_expressions or is_not_class):
        return [by_name, *layouts], is_not_class or any(codes)
    return [*layouts, by_name], _is_certain(layouts)
