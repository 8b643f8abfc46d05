"""What Explain keeps in the workspace, and the entry points for other pages."""

from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import NamedTuple

from fer_app.ui.session import get_workspace
from fer_app.views.explain import photos
from fer_app.views.explain.photos import Comparison, Photo, RejectedPhoto, StoredPhoto
from fer_app.views.explain.videos import StoredVideo
from fer_core.analysis.face import Face
from fer_core.analysis.neutral import Neutral
from fer_core.common.types import Array
from fer_core.drawing import steps
from fer_core.features.atlas import SLIDERS

LAYERS_KEY = "explain_layers"


class Subject(NamedTuple):
    """The face that the views explain."""

    photo: Photo
    face: Face
    comparison: Comparison
    credit: str = ""


@dataclass
class FileList[Item]:
    """Uploaded files, of which the one at `index` is shown."""

    items: list[Item] = field(default_factory=list)
    index: int = 0

    @property
    def selected(self) -> Item | None:
        """The item that is shown, or None if the list is empty."""
        items = self.items
        return items[min(self.index, len(items) - 1)] if items else None

    def add_items(self, items: list[Item]) -> None:
        """Append items and select the first of them.

        Parameters
        ----------
        items : list
            The new items.
        """
        self.items, self.index = [*self.items, *items], len(self.items)

    def remove_items(self, items: list[Item]) -> list[Item]:
        """Remove items, if they are still present.

        Parameters
        ----------
        items : list
            The items to remove.

        Returns
        -------
        list
            Those that were present.
        """
        removed = [item for item in self.items if item in items]
        self.items = [item for item in self.items if item not in items]
        self.index = max(min(self.index, len(self.items) - 1), 0)
        return removed


@dataclass
class ExplainState:
    """Explain's files and choices."""

    source: str = "Sample"
    view: str = "Measures"
    measure: str | None = None
    step: str = "Grey"
    haar_top_px: int = steps.SIDE_PX * 7 // 24
    shows_whole_photo: bool = False
    exports_all_faces: bool = False
    sample_name: str = "portrait"
    samples: dict[str, StoredPhoto] = field(default_factory=dict)
    live_frame: StoredPhoto | None = None
    photos: FileList[StoredPhoto | RejectedPhoto] = field(default_factory=FileList)
    videos: FileList[StoredVideo] = field(default_factory=FileList)
    playground: SimpleNamespace = field(
        default_factory=lambda: SimpleNamespace(**dict.fromkeys(SLIDERS, 0.0))
    )


def get_explain_state() -> ExplainState:
    """Return this tab's Explain state."""
    return get_workspace().get_state(ExplainState)


def open_live_frame(image: Array, face: Face | None, neutral: Neutral | None) -> None:
    """Make a camera frame the source that Explain shows next.

    Parameters
    ----------
    image, face, neutral
        See `photos.store_tracked_frame`.
    """
    state = get_explain_state()
    state.live_frame = photos.store_tracked_frame("frozen frame", image, face, neutral)
    state.source = "From Live"
