"""``mien analyze``."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

from fer_core.analysis import exports
from fer_core.analysis.analyzer import Analyzer
from fer_core.analysis.exports import Record
from fer_core.detection.search import Detector
from fer_core.features.levels import LEVEL_NAMES
from fer_core.features.movements import describe_movements
from fer_core.workflows.file_analysis import BatchAnalyzer, list_input_files, read_neutral
from fer_core.workflows.progress_bar import show_progress


def _print_table_lines(record: Record) -> None:
    if "error" in record:
        return
    time_s = record["time_s"]
    location = record["source"] + ("" if time_s is None else f" {time_s:7.2f} s")
    if not record["faces"]:
        print(f"{location}  {exports.NO_FACE_WARNING}")
    for face in record["faces"]:
        notes = face["warnings"]
        movements = describe_movements(face["movements"], calibrated="displacements" in face)
        if name := face.get("expression"):
            summary = f"{name:<10} {face['scores'][name]:4.0%}"
            notes = [LEVEL_NAMES.get(face["level"]), "unsure" * face["unsure"], *notes]
            notes += [movements] * ("displacements" in face)
        else:
            summary = movements
        print(
            f"{location}  face {face['id']}  {summary}  {', '.join(filter(None, notes))}".rstrip()
        )


def _create_writer(output_format: str, column_names: list[str]) -> Callable[[Record], None]:
    if output_format == "csv":
        csv_writer = exports.CsvWriter(sys.stdout, column_names)
        return lambda record: csv_writer.write_rows(exports.flatten_record(record))
    if output_format == "jsonl":
        return lambda record: print(json.dumps(record))
    return _print_table_lines


def analyze_paths(
    paths: list[Path],
    *,
    output_format: str,
    detector: Detector,
    landmarks: bool,
    model: Path | None,
    neutral_path: Path | None,
) -> int:
    """Print the faces in photos, videos and directories.

    Parameters
    ----------
    paths : list of Path
        The inputs.
    output_format : {"table", "csv", "jsonl"}
        Format of standard output.
    detector : {"mesh", "haar"}
        The face detector.
    landmarks : bool
        Whether JSON lines include the landmarks.
    model, neutral_path : Path or None
        A model file, and a photo of the person at rest.

    Returns
    -------
    int
        Exit status: 1 if any file was unreadable, else 0.
    """
    analyzer = Analyzer(model, detector)
    neutral = read_neutral(neutral_path, analyzer) if neutral_path else None
    batch = BatchAnalyzer(analyzer, neutral, landmarks=landmarks)
    files = list_input_files(paths)
    for entry in files.skipped:
        print(f"mien: skipped {entry.path}: {entry.skip_reason}", file=sys.stderr)
    column_names = exports.get_column_names(analyzer.model, displacements=neutral is not None)
    write_record, error_count = _create_writer(output_format, column_names), 0
    # Results that scroll through a terminal show the progress themselves.
    has_bar = sys.stderr.isatty() and not sys.stdout.isatty()
    with show_progress(enabled=has_bar) as progress:
        for record in batch.generate_records(files.entries, progress):
            write_record(record)
            if "error" in record:
                error_count += 1
                print("\r\033[K" * has_bar + f"mien: {record['error']}", file=sys.stderr)
    return int(error_count > 0)
