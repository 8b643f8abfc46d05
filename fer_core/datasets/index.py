"""The CSV index: a row for each file, with its label and optional metadata."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from charset_normalizer import from_bytes

from fer_core.common.classes import get_class_name, normalize_text
from fer_core.common.errors import MienError
from fer_core.datasets.path_metadata import (
    SampleMetadata,
    compute_expression_fraction,
    parse_file_name,
    split_words,
)
from fer_core.media.file_types import is_media

MAX_BYTES = 20_000_000
_MAX_TITLE_ROWS = 50
_MAX_LABEL_COLUMNS = 6
_MAX_INDEX_COLUMNS = 16
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_MISSING_VALUES = {"", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "-", "?"}
_COLUMN_PATTERNS = {
    "path": r"(relative|full)?(path|pth|name|id|(file|image|img|photo|picture|video)s?"
    r"(file)?(path|name|id)?)",
    "label": r"(true|facial)?(label|class|emotion|expression|category|target|groundtruth)s?"
    r"(label|class|name|id)?",
    "subject": r"(subject|subj|person|participant|pupil|student|patient|actor|identity)"
    r"(id|name|code|number|no)?",
    "yaw": r"(head)?yaw(angle)?(deg|degrees)?",
    "light": r"light(ing)?(condition)?|illumination",
    "age": r"age(in)?(years)?",
}
"""The spellings of each column, in lower case and without separators."""
_METADATA_COLUMNS = ("subject", "yaw", "light", "age")


class ResultTableError(MienError):
    """The table is an output of ``mien analyze`` or ``--features``."""


def _find_columns(header: Sequence[str], role: str) -> list[int]:
    """Return the indices of the columns with a role, the one with its standard name first."""
    indices = [
        index
        for index, name in enumerate(header)
        if re.fullmatch(_COLUMN_PATTERNS[role], "".join(split_words(name)))
    ]
    return sorted(indices, key=lambda index: header[index] != role)


def _parse_text(cell: str) -> str:
    text = normalize_text(cell)
    return "" if text in _MISSING_VALUES else text


def _parse_number(cell: str, column: str, location: str, low: float, high: float) -> float | None:
    if not (text := _parse_text(cell)):
        return None
    try:
        number = float(text.replace(",", ".").replace("\u2212", "-").strip("°' "))
    except ValueError:
        number = math.nan
    if not low <= number <= high:
        raise MienError(
            f'{location}: the {column} "{cell}" is not a number from {low} to {high}. '
            "Correct it or leave it empty."
        )
    return number


@dataclass
class IndexTable:
    """A parsed table that lists files.

    Attributes
    ----------
    name : str
        File name, for messages.
    separator : str
        Delimiter of the cells.
    header : list of str
        Normalized column names. A column without a name is called by its number, from 1.
    rows : list of (int, list of str)
        Line number and cells of each row, padded to the length of `header`.
    """

    name: str
    separator: str
    header: list[str]
    rows: list[tuple[int, list[str]]]

    @property
    def is_standard(self) -> bool:
        """Whether the header has the standard names ``path`` and ``label``."""
        return {"path", "label"} <= set(self.header)

    @cached_property
    def _path_column(self) -> int:
        if "path" in self.header:
            return self.header.index("path")
        named = _find_columns(self.header, "path")
        return max(
            range(len(self.header)),
            key=lambda i: (sum(is_media(cells[i]) for _, cells in self.rows), i in named),
        )

    @cached_property
    def paths(self) -> list[str]:
        """The path of each row, with forward slashes."""
        return [cells[self._path_column].replace("\\", "/") for _, cells in self.rows]

    @cached_property
    def _label_ranks(self) -> dict[str, tuple[bool, ...]]:
        """The evidence that each remaining column holds the labels, strongest first."""
        named = _find_columns(self.header, "label")
        used = {i for role in _METADATA_COLUMNS for i in _find_columns(self.header, role)}
        ranks: dict[str, tuple[bool, ...]] = {}
        for index, name in enumerate(self.header):
            values = {cells[index] for _, cells in self.rows} - {""}
            if index not in used | {self._path_column} and (values or name == "label"):
                ranks[name] = (
                    self.is_standard and name == "label",
                    compute_expression_fraction(values) >= 0.5,
                    index in named,
                    name == "label",
                )
        return dict(sorted(ranks.items(), key=lambda entry: entry[1], reverse=True))

    @property
    def label_columns(self) -> list[str]:
        """The columns that may hold the labels, most probable first."""
        probable = [name for name, rank in self._label_ranks.items() if any(rank)]
        return (probable or list(self._label_ranks))[:_MAX_LABEL_COLUMNS]

    @property
    def has_label_column(self) -> bool:
        """Whether a column is marked as the labels by its name or its values."""
        return any(map(any, self._label_ranks.values()))

    @property
    def is_certain(self) -> bool:
        """Whether the first of `label_columns` may be used without asking."""
        ranks = list(self._label_ranks.values())
        return self.has_label_column and ranks.count(ranks[0]) == 1

    def parse_entries(self, label_column: str | None = None) -> list[tuple[str, SampleMetadata]]:
        """Validate the rows and convert their cells.

        Parameters
        ----------
        label_column : str, optional
            A name in `header`. Defaults to the first of `label_columns`.

        Returns
        -------
        list of (str, SampleMetadata)
            Each row's path and metadata. A row with a label but no path has its location as the
            path, so that it is reported as a missing file.
        """
        label_column = label_column or self.label_columns[0]
        for name in ("path", label_column, *_METADATA_COLUMNS):
            if self.header.count(name) > 1:
                raise MienError(f"{self.name} has two columns named {name}. Remove one.")
        label_index = self.header.index(label_column)
        indices = {role: _find_columns(self.header, role) for role in _METADATA_COLUMNS}
        entries = []
        for path, (line_number, cells) in zip(self.paths, self.rows, strict=True):
            location = f"{self.name}, line {line_number}"
            if any(cells[len(self.header) :]):
                raise MienError(
                    f"{location} has more cells than the header. "
                    f'Put quotes around a value that contains "{self.separator}".'
                )
            if label := get_class_name(cells[label_index]):
                values = {role: cells[found[0]] if found else "" for role, found in indices.items()}
                entries.append((path or location, _parse_metadata(label, path, values, location)))
            elif path:
                entries.append((path, SampleMetadata("")))
        return entries


def _parse_metadata(label: str, path: str, cells: dict[str, str], location: str) -> SampleMetadata:
    code = parse_file_name(path.rpartition("/")[2]) or SampleMetadata("")
    yaw = _parse_number(cells["yaw"], "yaw", location, -180, 180)
    subject = _parse_text(cells["subject"]) or code.subject.casefold()
    if number := re.fullmatch(r"0*(\d+)([.,]0+)?", subject):  # Excel saves 007 as 7, pandas as 7.0
        subject = number[1]
    return SampleMetadata(
        label,
        subject,
        code.yaw if yaw is None else yaw,
        _parse_text(cells["light"]),
        _parse_number(cells["age"], "age", location, 0, 130),
    )


def _read_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        if any(stripped := [cell.strip() for cell in cells]):
            yield reader.line_num, stripped


def _find_header(text: str) -> tuple[str, list[str], int] | None:
    """Return the separator, the header's cells and the index of the first data row."""
    previews = {
        separator: [cells for _, cells in islice(_read_rows(text, separator), _MAX_TITLE_ROWS)]
        for separator in ",;\t| "
    }
    for separator in ",;\t|":
        for index, cells in enumerate(previews[separator]):
            header = [normalize_text(cell) for cell in cells]
            if _find_columns(header, "path") and _find_columns(header, "label"):
                return separator, header, index + 1
    # Without known column names, the data starts at the first row that names a media file.
    for separator, rows in previews.items():
        for index, cells in enumerate(rows):
            if len(cells) > 1 and any(map(is_media, cells)):
                if index and sum(map(bool, rows[index - 1])) >= sum(map(bool, cells)):
                    return separator, [normalize_text(cell) for cell in rows[index - 1]], index
                return separator, [""] * len(cells), index
    return None


def _is_own_export(header: list[str]) -> bool:
    """Recognize the tables of ``mien analyze`` and ``--features``, often saved beside photos."""
    return header[:1] == ["source"] and ("time_s" in header or len(header) > _MAX_INDEX_COLUMNS)


def read_index(content: bytes, name: str) -> IndexTable:
    """Parse a table of files, with any usual separator, encoding, title rows and column names.

    Parameters
    ----------
    content : bytes
        Content of the file, at most `MAX_BYTES`.
    name : str
        File name, for messages.

    Returns
    -------
    IndexTable
        A table with at least one possible label column.

    Raises
    ------
    MienError
        If the table has no column of files or none of labels.
    """
    if len(content) > MAX_BYTES:
        raise MienError(f"{name} is larger than {MAX_BYTES // 10**6} MB, too large for an index.")
    text = str(from_bytes(content, threshold=1, cp_isolation=_ENCODINGS).best() or "")
    try:
        if found := _find_header(text):
            separator, names, start = found
            if _is_own_export(names):
                raise ResultTableError(f"{name} holds Mien's own results, not an index.")
            rows = [
                (line_number, cells + [""] * (len(names) - len(cells)))
                for line_number, cells in islice(_read_rows(text, separator), start, None)
                if normalize_text(cells[0]) != names[0]
                or [normalize_text(cell) for cell in cells] != names
            ]
            header = [column or str(number) for number, column in enumerate(names, start=1)]
            if (table := IndexTable(name, separator, header, rows)).label_columns:
                return table
    except csv.Error as error:
        raise MienError(f"{name} cannot be read as CSV: {error}.") from error
    raise MienError(f'{name} needs a header row with the columns "path" and "label".')
