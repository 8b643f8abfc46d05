"""Results for many files as a pandas DataFrame."""

import os
from array import array
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fer_core.analysis.analyzer import Analyzer
from fer_core.analysis.exports import Record, flatten_record, get_column_names
from fer_core.analysis.neutral import Neutral
from fer_core.classifiers.scoring import Model
from fer_core.detection.search import Detector
from fer_core.workflows.file_analysis import (
    BatchAnalyzer,
    PathLike,
    list_input_files,
    read_neutral,
)
from fer_core.workflows.progress_bar import show_progress

_TEXT_COLUMNS = ("source", "expression", "warnings", "error")
_DTYPES = {
    **dict.fromkeys(_TEXT_COLUMNS, "str"),
    "id": "Int64",
    "level": "Int64",
    "unsure": "boolean",
}
"""Every other column is float64."""


def analyze_files(
    paths: PathLike | Iterable[PathLike],
    *,
    model: Model | PathLike | None = None,
    detector: Detector = "mesh",
    neutral: Neutral | PathLike | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Analyze photos, videos and directories on all cores.

    Parameters
    ----------
    paths : path-like or iterable of path-like
        Photos, videos, and directories, which are searched recursively.
    model : Model or path-like, optional
        A ``.mien`` file. Defaults to the built-in model.
    detector : {"mesh", "haar"}
        The face detector.
    neutral : path-like or Neutral, optional
        A photo of the person at rest. It applies to the largest face of each photo and to face 1
        of each video, and adds the ``change_`` columns.
    progress : bool, optional
        Whether to show a progress bar. Defaults to true in a terminal or a notebook.

    Returns
    -------
    pandas.DataFrame
        One row for each face in each photo or frame, with the columns and values of
        ``mien analyze --format csv``. An image without a face has one row whose ``warnings`` is
        ``"no face"``; an unreadable file has one row with its ``error``. ``attrs["skipped"]``
        maps the hidden and non-media paths under the directories to the reason.

    Examples
    --------
    >>> table = analyze_files("photos/")
    >>> table.groupby("expression")["mouth_width"].mean()
    """
    analyzer = Analyzer(Path(model) if isinstance(model, os.PathLike) else model, detector)
    if neutral is not None and not isinstance(neutral, Neutral):
        neutral = read_neutral(neutral, analyzer)
    files = list_input_files([paths] if isinstance(paths, str | os.PathLike) else paths)
    names = get_column_names(analyzer.model, displacements=neutral is not None)
    with show_progress(enabled=progress) as update_progress:
        records = BatchAnalyzer(analyzer, neutral).generate_records(files.entries, update_progress)
        columns = _collect_columns(records, names)
    for name in _DTYPES.keys() & columns.keys():
        columns[name] = pd.array(columns[name], dtype=_DTYPES[name])
    table = pd.DataFrame({name: columns[name] for name in names})
    table.attrs["skipped"] = {str(entry.path): entry.skip_reason for entry in files.skipped}
    return table


def _collect_columns(records: Iterable[Record], names: list[str]) -> dict[str, Any]:
    """Return a list for each text column, and a float64 array for each other, NaN where missing."""
    texts: dict[str, list[str | None]] = {name: [] for name in names if name in _TEXT_COLUMNS}
    numeric_names = [name for name in names if name not in texts]
    numbers = array("d")  # rows as dicts would take ten times the memory
    for record in records:
        for row in flatten_record(record):
            numbers.frombytes(np.array([*map(row.get, numeric_names)], float).tobytes())
            for name, cells in texts.items():
                cells.append(_convert_text(row.get(name)))
    matrix = np.frombuffer(numbers).reshape(-1, len(numeric_names))
    return texts | dict(zip(numeric_names, matrix.T, strict=True))


def _convert_text(text: str | None) -> str | None:
    """Treat text as the CSV does: empty is missing, and undecodable file names are escaped."""
    return text.encode(errors="backslashreplace").decode() if text else None
