"""``mien train`` and ``mien evaluate``."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from fer_app.cli.outputs import check_outputs
from fer_core.analysis.analyzer import Analyzer, require_expressions
from fer_core.analysis.exports import encode_csv
from fer_core.classifiers.model_file import SUFFIX, TrainedModel
from fer_core.classifiers.recipes import RECIPES
from fer_core.common.errors import MienError
from fer_core.common.storage import MODEL_DIRECTORY, write_atomically
from fer_core.datasets.collection import Collection, collect_path
from fer_core.datasets.dataset import BUILT_IN, Dataset, load_built_in
from fer_core.datasets.dataset_file import DATASET_SUFFIX, read_dataset
from fer_core.datasets.extraction import extract_dataset
from fer_core.detection.search import Detector
from fer_core.workflows.progress_bar import show_progress

_BUILT_IN_PREFIX = "builtin:"
_MAX_LISTED_REASONS = 10


def _resolve_layout(collection: Collection, layout_key: str | None) -> Collection:
    if layout_key is not None:
        return collection.select_layout(layout_key)
    if collection.ambiguity:
        choices = [
            f"  --layout {layout.key}: {layout.description}" for layout in collection.layouts
        ]
        raise MienError("\n".join([f"{collection.ambiguity} Choose with:", *choices]))
    return collection


def _list_input_files(path: Path, collection: Collection) -> Iterator[Path]:
    if zipfile.is_zipfile(path):
        return
    for layout in collection.layouts:
        yield from (path / name for name in layout.index_names)
    for item in collection.items:
        with suppress(MienError):  # a missing file is reported later, as skipped
            if isinstance(file := item.open(), Path):
                yield file


def _load_dataset(
    source: str,
    layout_key: str | None,
    detector: Detector,
    outputs: Mapping[str, Path | None],
    *,
    embed: bool,
) -> Dataset:
    """Load or extract `source`, after checking that no output replaces a file of it."""
    path = Path(source)
    if source.startswith(_BUILT_IN_PREFIX):
        if (key := source.removeprefix(_BUILT_IN_PREFIX)) not in BUILT_IN:
            raise MienError(f"There is no {source}. The built-in sets are: {', '.join(BUILT_IN)}.")
        check_outputs(outputs, (MODEL_DIRECTORY / "data").glob("*"))
        return load_built_in(key)
    check_outputs(outputs, [path])
    if path.suffix.lower() == DATASET_SUFFIX:
        return read_dataset(path)
    collection = _resolve_layout(collect_path(path), layout_key)
    check_outputs(outputs, _list_input_files(path, collection))
    if collection.layout and len(collection.layouts) > 1:
        print(collection.layout.description)
    with show_progress() as progress:
        return extract_dataset(collection, progress, detector=detector, embed=embed)


def _print_skipped(entries: list[dict[str, str]]) -> None:
    for entry in entries[:_MAX_LISTED_REASONS]:
        print(f"Skipped {entry['source']}: {entry['reason']}")
    if (remaining_count := len(entries) - _MAX_LISTED_REASONS) > 0:
        print(f"Skipped {remaining_count} more; --report lists them all.")


def _print_report(report: dict[str, Any]) -> None:
    print("Faces:", ", ".join(f"{label} {total}" for label, total in report["counts"].items()))
    _print_skipped(report["skipped"])
    if report["confusion"]:
        print(
            f"Accuracy {report['accuracy']:.1%}, balanced {report['balanced_accuracy']:.1%}, "
            f"majority baseline {report['majority_baseline']:.1%} ({report['split']})"
        )
        width = max(6, *map(len, report["labels"])) + 1
        print(" " * width + "".join(f"{label:>{width}}" for label in report["labels"]))
        for label, row in zip(report["labels"], report["confusion"], strict=True):
            print(f"{label:<{width}}" + "".join(f"{cell:>{width}}" for cell in row))
    for name, accuracy in report.get("random_split_accuracy", {}).items():
        print(f"Random {name} split, as in the papers: {accuracy:.1%}")
    for note in report["notes"]:
        print(note)


def _write_report(report: dict[str, Any], path: Path | None) -> None:
    if path:
        write_atomically(path, json.dumps(report, indent=1).encode())


def _find_unused_path(stem: str) -> Path:
    paths = (Path(f"{stem}-{n}{SUFFIX}" if n > 1 else stem + SUFFIX) for n in count(1))
    return next(path for path in paths if not path.exists())


def train_model(
    source: str,
    *,
    recipe_name: str,
    layout_key: str | None,
    out: Path | None,
    features: Path | None,
    seed: int,
    report: Path | None,
) -> None:
    """Train a model, print its out-of-fold scores and save it.

    Parameters
    ----------
    source : str
        Path of a directory, ZIP archive, index or data set file, or ``builtin:NAME``.
    recipe_name : str
        A key of `RECIPES`.
    layout_key : str or None
        Layout of `source`; required where it is ambiguous.
    out, features, report : Path or None
        Output paths of the model, the feature table and the JSON report.
    seed : int
        Seed of the folds and the classifier.
    """
    from fer_core.learning import experiment

    if not 0 <= seed < 2**32:
        raise MienError(f"--seed must be from 0 to {2**32 - 1}.")
    require_expressions()
    recipe = RECIPES[recipe_name].model_copy(update={"seed": seed})
    outputs = {
        "--out": out or _find_unused_path(recipe.name),
        "--features": features,
        "--report": report,
    }
    dataset = _load_dataset(
        source, layout_key, recipe.detector, outputs, embed="embedding" in recipe.features
    )
    try:
        with show_progress() as progress:
            run = experiment.run_experiment(dataset, recipe, progress)
    except MienError:
        _print_skipped([entry._asdict() for entry in dataset.skipped])
        raise
    out = out or _find_unused_path(recipe.name)  # a concurrent run may have taken the first name
    write_atomically(out, run.model.to_bytes())
    _write_report(scores := run.create_report(), report)
    if features:
        write_atomically(features, encode_csv(*experiment.build_feature_table(dataset, recipe)))
    _print_report(scores)
    print(f"Saved the model as {out}")


def evaluate_model(
    source: str, *, layout_key: str | None, model: Path | None, report: Path | None
) -> None:
    """Print a model's scores on labeled faces.

    Parameters
    ----------
    source, layout_key : str
        As for `train_model`.
    model : Path or None
        Model file. Defaults to the built-in model.
    report : Path or None
        Output path of the JSON report.
    """
    from fer_core.learning import evaluation

    require_expressions()
    check_outputs({"--report": report}, [model] if model else [])
    classifier = Analyzer(model).model
    assert classifier is not None
    detector = classifier.recipe.detector if isinstance(classifier, TrainedModel) else "mesh"
    embed = isinstance(classifier, TrainedModel) and classifier.uses_embedding
    dataset = _load_dataset(source, layout_key, detector, {"--report": report}, embed=embed)
    notes = [*dataset.notes]
    if unknown := sorted(set(dataset.count_labels()) - set(classifier.classes)):
        notes.append(
            f"The model has no class for {', '.join(unknown)}; those faces count as wrong."
        )
    scores = evaluation.create_report(dataset, evaluation.evaluate_model(classifier, dataset))
    scores["notes"] = notes
    _write_report(scores, report)
    _print_report(scores)
