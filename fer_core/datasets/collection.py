"""Conversion of a directory, a ZIP archive, an index or uploads into a list of labeled files."""

import re
import zipfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from fer_core.common.errors import MienError
from fer_core.datasets.dataset import Skipped
from fer_core.datasets.file_sources import DiskResolver, Opener, list_zip_members
from fer_core.datasets.index import IndexTable
from fer_core.datasets.index_layouts import (
    create_index_layouts,
    create_indexed_items,
    describe_unclear_columns,
    find_indexes,
    load_index,
)
from fer_core.datasets.layout import Item, Layout, create_layout
from fer_core.datasets.path_layouts import FILE_NAME_KEY, PathLayout, infer_path_layouts
from fer_core.media import file_types


class Collection(NamedTuple):
    """Labeled files that are not yet decoded.

    Attributes
    ----------
    name : str
        Name of the directory, archive or index.
    items, skipped : list
        As in `layout`.
    layouts : tuple of Layout
        The possible layouts, most probable first.
    layout : Layout or None
        The layout in use. None if the caller supplied the labels.
    ambiguity : str
        Why `layout` needs confirmation through `select_layout`. Empty if it is certain.
    """

    name: str
    items: list[Item]
    skipped: list[Skipped]
    layouts: tuple[Layout, ...] = ()
    layout: Layout | None = None
    ambiguity: str = ""

    def select_layout(self, key: str) -> Collection:
        """Choose or confirm a layout.

        Parameters
        ----------
        key : str
            The `Layout.key` of one of `layouts`.

        Returns
        -------
        Collection
            The same files under that layout, with no ambiguity.
        """
        for layout in self.layouts:
            if layout.key == key:
                return Collection(self.name, layout.items, layout.skipped, self.layouts, layout)
        keys = ", ".join(layout.key for layout in self.layouts)
        raise MienError(f'{self.name} has no layout "{key}". Its layouts are: {keys}.')


def collect_path(path: Path) -> Collection:
    """List a directory, a ZIP archive or an index on this machine.

    Parameters
    ----------
    path : Path
        If it is an index, its rows may name any file on this machine.

    Returns
    -------
    Collection
    """
    if not path.exists():
        raise MienError(f"{path} does not exist.")
    if path.is_dir():
        entries = {e.path.relative_to(path).as_posix(): e for e in file_types.list_directory(path)}
        files = {name: partial(Path, e.path) for name, e in entries.items() if not e.skip_reason}
        skipped = [Skipped(name, e.skip_reason) for name, e in entries.items() if e.skip_reason]
        return _collect_files(path.resolve().name, files, skipped)
    if path.suffix.lower() == ".zip" or zipfile.is_zipfile(path):
        if path.suffix.lower() in (".xlsx", ".ods", ".numbers"):
            raise MienError(f"{path.name} is a spreadsheet. Save it as CSV.")
        return _collect_files(path.name, list_zip_members(path, path.name))
    table = load_index(path, path.name)
    resolver = DiskResolver(path.parent)

    def create_items(table: IndexTable, column: str) -> list[Item]:
        entries = table.parse_entries(column)
        return [Item(p, metadata, partial(resolver.resolve_path, p)) for p, metadata in entries]

    layouts = create_index_layouts([table], create_items, lambda items: [])
    return _create_collection(path.name, layouts, describe_unclear_columns([table]))


def collect_uploads(uploads: Mapping[str, bytes]) -> Collection:
    """List uploaded ZIP archives, photos, videos and indexes.

    Parameters
    ----------
    uploads : mapping of str to bytes
        Content by relative path. An index can name only files among these.

    Returns
    -------
    Collection
    """
    files: dict[str, Opener] = {}
    archive_names = [name for name in uploads if name.lower().endswith(".zip")]
    for name, content in uploads.items():
        if name in archive_names:
            prefix = f"{name[:-4]}/" if len(archive_names) > 1 else ""
            members = list_zip_members(content, name)
            files |= {prefix + member: opener for member, opener in members.items()}
        elif not file_types.is_system_file(PurePosixPath(name)):
            files[name] = partial(bytes, content)
    roots = {name.split("/")[0] for name in archive_names or uploads}
    return _collect_files(roots.pop() if len(roots) == 1 else "your files", files)


def _describe_origin(layout: PathLayout, paths: Sequence[str]) -> str:
    example = next((path for path, label in zip(paths, layout.labels, strict=True) if label), "")
    if layout.key == FILE_NAME_KEY:
        return f"the file names, as in {example}"
    return f"the folders ({layout.key}), as in {example}"


def _get_labels(layout: Layout) -> dict[str, str]:
    return {item.source: item.metadata.label for item in layout.items}


def _collect_files(
    name: str, all_files: Mapping[str, Opener], unread: Sequence[Skipped] = ()
) -> Collection:
    hidden = {path for path in all_files if re.search(r"(^|/)\.", path)}
    files = {path: opener for path, opener in all_files.items() if path not in hidden}
    unread = [*unread, *(Skipped(path, file_types.HIDDEN_REASON) for path in sorted(hidden))]
    tables, unread_tables = find_indexes(files)

    def list_skipped(items: list[Item], used_tables: Sequence[IndexTable] = ()) -> list[Skipped]:
        used = {item.source for item in items} | {table.name for table in used_tables}
        return [
            *unread,
            *(
                Skipped(path, "It is not listed in the index.")
                if file_types.is_media(path)
                else Skipped(path, file_types.describe_non_media(path))
                for path in files
                if path not in used
            ),
        ]

    paths = list(filter(file_types.is_media, files))
    path_layouts, is_certain = infer_path_layouts(paths)
    layouts = []
    for found in path_layouts:
        items = [Item(p, entry, files[p]) for p, entry in zip(paths, found.metadata, strict=True)]
        origin = _describe_origin(found, paths)
        layouts.append(create_layout(found.key, origin, items, list_skipped(items)))
    names_expressions = is_certain and path_layouts[0].score > 0

    if tables and (tables[0].has_label_column or not names_expressions):
        indexed = create_index_layouts(
            tables, partial(create_indexed_items, files), partial(list_skipped, used_tables=tables)
        )
        layouts = [other for other in layouts if _get_labels(other) != _get_labels(indexed[0])]
        ambiguity = describe_unclear_columns(tables)
        disagrees = names_expressions and path_layouts[0].key in [other.key for other in layouts]
        if disagrees and not tables[0].is_standard:
            ambiguity = f"{tables[0].name} and the folders of {name} give different classes."
        return _create_collection(name, [*indexed, *layouts], ambiguity)

    ambiguity = ""
    if unread_tables and not names_expressions:
        table_name, reason = next(iter(unread_tables.items()))
        if not layouts:
            raise MienError(reason)
        ambiguity = f"The classes may be in {table_name} rather than in the folders. {reason}"
    elif not is_certain and len(layouts) > 1:
        ambiguity = f"It is not clear which folders or names in {name} are the classes."
    elif not is_certain:
        ambiguity = f"The folders of {name} look like people or sessions, not like classes."
    return _create_collection(name, layouts, ambiguity)


def _create_collection(name: str, layouts: Sequence[Layout], ambiguity: str) -> Collection:
    if not layouts or not layouts[0].items:
        raise MienError(
            f"There are no labelled photos in {name}. Use a folder for each class, an index with "
            "path and label columns, or JAFFE or KDEF file names."
        )
    best = layouts[0]
    usable = tuple(layout for layout in layouts if layout.items)
    return Collection(name, best.items, best.skipped, usable, best, ambiguity)
