"""The layouts that indexes give: which tables label a set's files, and by which column."""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from fer_core.common.errors import MienError
from fer_core.datasets.dataset import Skipped
from fer_core.datasets.file_sources import Opener, match_paths
from fer_core.datasets.index import MAX_BYTES, IndexTable, ResultTableError, read_index
from fer_core.datasets.layout import Item, Layout, create_layout
from fer_core.media.file_types import is_media

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_LABEL_FILE_PATTERN = re.compile(
    r"\.([ct]sv|xlsx?|ods|numbers)$|(label|annotation|index|metadata)[^/]*$", re.IGNORECASE
)


def load_index(source: Path | bytes, name: str) -> IndexTable:
    """Parse an index, reading no more of a file than the size limit requires.

    Parameters
    ----------
    source : Path or bytes
        Path or content of the file.
    name : str
        Its path within the set.

    Returns
    -------
    IndexTable
    """
    if isinstance(source, bytes):
        return read_index(source, name)
    try:
        with source.open("rb") as file:
            return read_index(file.read(MAX_BYTES + 1), name)
    except OSError as error:
        raise MienError(f"{source.name} cannot be opened: {error.strerror}.") from error


def _match_rows(
    paths: Sequence[str], index_name: str, files: Mapping[str, Opener]
) -> list[str | None]:
    """Match from the index's directory, or from its namesake: ``train/`` for ``train.csv``."""
    bases = (posixpath.dirname(index_name), posixpath.splitext(index_name)[0])
    matches = match_paths(paths, bases[0], files)
    if all(matches):
        return matches
    return min(matches, match_paths(paths, bases[1], files), key=lambda found: found.count(None))


def find_indexes(files: Mapping[str, Opener]) -> tuple[list[IndexTable], dict[str, str]]:
    """Select the tables that label a set's files.

    Parameters
    ----------
    files : mapping of str to Opener
        The set's files, by relative path.

    Returns
    -------
    tables : list of IndexTable
        Only those with a label column, if there are any.
    unread : dict of str to str
        The other files that may hold labels, by path, each with the reason why it is not used.
    """
    tables, unread = [], {}
    for name, open_file in files.items():
        reason = f"Save {name} as CSV with the columns path and label."
        if name.lower().endswith(_TABLE_SUFFIXES):
            try:
                table = load_index(open_file(), name)
            except ResultTableError:
                continue
            except MienError as error:
                reason = str(error)
            else:
                matches = _match_rows(table.paths, name, files)
                if table.is_standard or 2 * sum(map(bool, matches)) >= max(len(matches), 1):
                    tables.append(table)
                    continue
                reason = f"{name} lists files that did not come with it."
        if _LABEL_FILE_PATTERN.search(name) and not is_media(name):
            unread[name] = reason
    # Beside a standard index, another table adds only files that it does not list.
    standard = [table for table in tables if table.is_standard]
    listed = {file for table in standard for file in _match_rows(table.paths, table.name, files)}
    labeled = standard + [
        table
        for table in tables
        if table.has_label_column
        and not table.is_standard
        and listed.isdisjoint(filter(None, _match_rows(table.paths, table.name, files)))
    ]
    return labeled or tables, unread


def _raise_missing(path: str) -> bytes:
    raise MienError(f"{path} is not among the files that came with the index.")


def create_indexed_items(files: Mapping[str, Opener], table: IndexTable, column: str) -> list[Item]:
    """Pair the rows of an index with the files that came with it.

    Parameters
    ----------
    files : mapping of str to Opener
        The set's files, by relative path.
    table : IndexTable
        The index.
    column : str
        Name of the label column.

    Returns
    -------
    list of Item
        One for each row. Opening an item without a file raises `MienError`.
    """
    entries, base = table.parse_entries(column), posixpath.dirname(table.name)
    matches = _match_rows([path for path, _ in entries], table.name, files)
    return [
        Item(file, metadata, files[file])
        if file
        else Item(posixpath.join(base, path), metadata, partial(_raise_missing, path))
        for (path, metadata), file in zip(entries, matches, strict=True)
    ]


def create_index_layouts(
    tables: Sequence[IndexTable],
    create_items: Callable[[IndexTable, str], list[Item]],
    list_skipped: Callable[[list[Item]], list[Skipped]],
) -> list[Layout]:
    """Build a layout for each column that may hold the labels.

    Parameters
    ----------
    tables : sequence of IndexTable
        The indexes. The first one's columns name the layouts.
    create_items : callable
        Returns a table's items under a label column.
    list_skipped : callable
        Returns the files that a list of items leaves out.

    Returns
    -------
    list of Layout
        Most probable first.
    """
    layouts: list[Layout] = []
    index_names = tuple(table.name for table in tables)
    for column in tables[0].label_columns:
        origin = f'the column "{column}" of {", ".join(index_names)}'
        try:
            items = [
                item
                for table in tables
                for item in create_items(
                    table, column if column in table.header else table.label_columns[0]
                )
            ]
            layout = create_layout(f"column:{column}", origin, items, list_skipped(items))
            layouts.append(layout._replace(index_names=index_names))
        except MienError:
            if not layouts:  # an invalid alternative is merely not offered
                raise
    return layouts


def describe_unclear_columns(tables: Sequence[IndexTable]) -> str:
    """Return the message for the first table whose label column is uncertain.

    Parameters
    ----------
    tables : sequence of IndexTable
        The indexes.

    Returns
    -------
    str
        Empty if all are certain.
    """
    for table in tables:
        if not table.is_certain:
            return (
                f"It is not clear which column of {table.name} holds the classes: "
                'it has no columns named "path" and "label".'
            )
    return ""
