"""One assignment of classes to the files of a set."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from fer_core.common.errors import MienError
from fer_core.datasets.dataset import Skipped
from fer_core.datasets.file_sources import Opener
from fer_core.datasets.path_metadata import SampleMetadata

_MAX_LISTED_CLASSES = 8


class Item(NamedTuple):
    """A labeled file: its name in reports, its metadata, and a function that opens it."""

    source: str
    metadata: SampleMetadata
    open: Opener


class Layout(NamedTuple):
    """One way to assign classes to a set's files.

    Attributes
    ----------
    key : str
        Value of ``--layout``, such as ``person/class`` or ``column:emotion``.
    origin : str
        Where the labels come from, in plain words.
    items : list of Item
        The files that get a label.
    skipped : list of Skipped
        All other files, each with the reason.
    index_names : tuple of str
        Relative paths of the indexes that give the labels.
    """

    key: str
    origin: str
    items: list[Item]
    skipped: list[Skipped]
    index_names: tuple[str, ...] = ()

    @property
    def description(self) -> str:
        """A plain sentence with the origin, the classes and their file counts."""
        counts = sorted(Counter(item.metadata.label for item in self.items).items())
        classes = ", ".join(f"{label} ({count})" for label, count in counts[:_MAX_LISTED_CLASSES])
        if len(counts) > _MAX_LISTED_CLASSES:
            classes += f" and {len(counts) - _MAX_LISTED_CLASSES} more"
        subject_count = len({item.metadata.subject for item in self.items} - {""})
        people = f", from {subject_count} people" if subject_count > 1 else ""
        return f"Classes from {self.origin}: {classes}{people}."


def create_layout(key: str, origin: str, items: list[Item], skipped: Iterable[Skipped]) -> Layout:
    """Build a layout, skipping the items that have no label or repeat an earlier one.

    Parameters
    ----------
    key, origin : str
        As in `Layout`.
    items : list of Item
        The candidate files.
    skipped : iterable of Skipped
        The files that are already excluded.

    Returns
    -------
    Layout

    Raises
    ------
    MienError
        If a file has two different labels.
    """
    labels: dict[str, str] = {}
    layout = Layout(key, origin, [], list(skipped))
    for item in items:
        if not item.metadata.label:
            layout.skipped.append(Skipped(item.source, "It has no label or class folder."))
        elif item.source not in labels:
            labels[item.source] = item.metadata.label
            layout.items.append(item)
        elif labels[item.source] == item.metadata.label:
            layout.skipped.append(Skipped(item.source, "It is listed twice; once is used."))
        else:
            raise MienError(f"{item.source} has two different labels in {origin}. Remove one.")
    return layout
