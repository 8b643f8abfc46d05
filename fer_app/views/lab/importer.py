"""Import of uploads and server directories as a visitor's own faces, in background jobs."""

from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path

from fer_app.runtime.workspace import Workspace
from fer_app.ui.inputs import Upload
from fer_app.views.lab.own_faces import MAX_FACE_COUNT, OWN_DATASET_NAME, OwnFaces
from fer_core.common.classes import normalize_text
from fer_core.common.errors import MienError
from fer_core.datasets.collection import Collection, collect_path, collect_uploads
from fer_core.datasets.dataset import Dataset
from fer_core.datasets.dataset_file import DATASET_SUFFIX, read_dataset
from fer_core.datasets.extraction import extract_dataset
from fer_core.datasets.layout import Item
from fer_core.datasets.path_metadata import SampleMetadata

EXTRACTION_JOB_KEY = "extract"
_BYTES_PER_FACE = 7_000
_LONG_JOB_FILE_COUNT = 30


@dataclass
class ImportState:
    """Workspace state of the panel that adds faces.

    Attributes
    ----------
    method : str or None
        The open panel.
    person : str
        As typed; the subject of the next burst or class upload.
    pending : Collection or None
        Files that wait for the visitor to confirm their layout.
    pending_bytes : int
        The size of the uploads that `pending` holds.
    layout_description : str
        How the latest set's classes were read.
    """

    method: str | None = None
    person: str = ""
    pending: Collection | None = None
    pending_bytes: int = 0
    layout_key: str = ""
    layout_description: str = ""

    @property
    def nbytes(self) -> int:
        """The size that counts against the workspace budget."""
        return self.pending_bytes

    def create_metadata(self, label: str) -> SampleMetadata:
        """Describe a face of the current person.

        Parameters
        ----------
        label : str
            The class.

        Returns
        -------
        SampleMetadata
            With the normalized `person` as the subject.
        """
        return SampleMetadata(label, normalize_text(self.person))

    def discard_pending(self) -> None:
        """Release the files that wait for confirmation."""
        self.pending, self.pending_bytes = None, 0


class FaceImporter:
    """The actions that add faces to one workspace.

    Parameters
    ----------
    workspace : Workspace
        Holds all state.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.state = workspace.get_state(ImportState)
        self.own = workspace.get_state(OwnFaces)

    def add_dataset(self, dataset: Dataset) -> None:
        """Store measured faces, if they fit in the memory budget.

        Parameters
        ----------
        dataset : Dataset
            The new faces.
        """
        self.workspace.require_capacity(dataset.nbytes)
        self.own.add_dataset(dataset)

    def add_uploads(self, uploads: list[Upload]) -> None:
        """Add data set files at once, and other files by the layout of their paths.

        Parameters
        ----------
        uploads : list of Upload
            Data set files, ZIP archives, photos, videos and indexes.
        """
        files = [u for u in uploads if not u.name.casefold().endswith(DATASET_SUFFIX)]
        if len(dict(files)) < len(files):
            raise MienError("Two files have the same name. Add them in turn, or as a ZIP.")
        for upload in uploads:
            if upload.name.casefold().endswith(DATASET_SUFFIX):
                self.add_dataset(read_dataset(upload.content, upload.name))
        if files:
            self._add_collection(collect_uploads(dict(files)), sum(len(u.content) for u in files))

    def add_class_uploads(self, label: str, uploads: list[Upload]) -> None:
        """Measure photos or videos of one class and of the current person.

        Parameters
        ----------
        label : str
            The class.
        uploads : list of Upload
            Photos and videos.
        """
        metadata = self.state.create_metadata(label)
        items = [Item(name, metadata, BytesIO(content).getvalue) for name, content in uploads]
        byte_count = sum(len(upload.content) for upload in uploads)
        self._submit_extraction(Collection(OWN_DATASET_NAME, items, []), byte_count)

    def add_path(self, path: Path) -> None:
        """Add a directory, a ZIP archive or a data set file on the server.

        Parameters
        ----------
        path : Path
            The caller has checked the staff role.
        """
        if path.suffix.casefold() == DATASET_SUFFIX:
            self.add_dataset(read_dataset(path))
        else:
            self._add_collection(collect_path(path), 0)
        self.state.method = None

    def confirm_layout(self) -> None:
        """Measure the pending files under the chosen layout. A second call does nothing."""
        collection, byte_count = self.state.pending, self.state.pending_bytes
        self.state.discard_pending()
        if collection:
            self._submit_extraction(collection.select_layout(self.state.layout_key), byte_count)

    def _add_collection(self, collection: Collection, byte_count: int) -> None:
        if len(collection.items) > MAX_FACE_COUNT:
            raise MienError(
                f"That is more than {MAX_FACE_COUNT:,} files. "
                "Use the command mien train for so many."
            )
        if collection.layout and (collection.ambiguity or len(collection.layouts) > 1):
            self.state.pending, self.state.pending_bytes = collection, byte_count
            self.state.layout_key = collection.layout.key
        else:
            self._submit_extraction(collection, byte_count)

    def _submit_extraction(self, collection: Collection, byte_count: int) -> None:
        self.state.layout_description = collection.layout.description if collection.layout else ""
        self.workspace.submit_job(
            EXTRACTION_JOB_KEY,
            partial(extract_dataset, collection),
            on_result=self.add_dataset,
            reserved_bytes=byte_count + len(collection.items) * _BYTES_PER_FACE,
            long_running=len(collection.items) > _LONG_JOB_FILE_COUNT or byte_count > 10**7,
        )
