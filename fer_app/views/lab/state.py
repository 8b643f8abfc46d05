"""Workspace state of the Train page: the chosen data, the queued recipes and the runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from fer_app.runtime.jobs import Job
from fer_app.runtime.workspace import Workspace
from fer_app.ui.model_choice import ModelChoice
from fer_app.views.lab.own_faces import OwnFaces
from fer_core.classifiers.model_file import TrainedModel
from fer_core.classifiers.recipes import RECIPES, Recipe
from fer_core.common.types import Array, Progress
from fer_core.datasets.dataset import Dataset, load_built_in
from fer_core.learning.experiment import Run, run_experiment

OWN_SOURCE = "own"
TRAINING_JOB_KEY = "train"
UNDO_KEY = "train"
SOURCE_NAMES = {
    "acted": "Acted",
    "london": "London",
    "ferplus": "FER+",
    "levels": "Levels",
    OWN_SOURCE: "My faces",
}
_EXAMPLE_RECIPE_NAMES = {
    "acted": "best",
    "london": "best",
    "ferplus": "pose-network",  # the largest set; this recipe is the quickest on it
    "levels": "levels-knn",
}
_LONG_JOB_ROW_COUNT = 2000
_RUN_BYTES = 2_000_000  # the largest model of `RECIPES`

_built_in_runs: dict[tuple[str, Recipe], Run] = {}
"""Runs of `RECIPES` on built-in sets, for all visitors. They are deterministic and public."""


class RunKey(NamedTuple):
    """The inputs that determine a run's result."""

    source: str
    revision: int
    recipe: Recipe

    @property
    def name(self) -> str:
        """The recipe's name and, for a built-in set, the set's."""
        suffix = "" if self.source == OWN_SOURCE else f" on {SOURCE_NAMES[self.source]}"
        return self.recipe.name + suffix


@dataclass(eq=False)
class RunEntry:
    """A run, with the ids of its rows if it was trained on the visitor's own faces."""

    key: RunKey
    run: Run
    face_ids: Array | None
    point_sweep: dict[str, list[float]] | None = None
    boosting_curves: dict[str, list[float]] | None = None

    @property
    def nbytes(self) -> int | None:
        """0 on a built-in set, which is shared; else None, so that the fields are measured."""
        return 0 if self.face_ids is None else None


@dataclass
class LabState:
    """The visitor's runs and choices.

    Attributes
    ----------
    source : str
        A key of `SOURCE_NAMES`.
    entries : dict of str to RunEntry
        By model name. An uploaded model is in `ModelChoice` but has no entry.
    selected_name : str or None
        The model that the results, the use buttons, the downloads and publishing refer to.
    selected_cell : tuple of str or None
        The true and the predicted class of the open confusion cell.
    """

    source: str = next(iter(SOURCE_NAMES))
    entries: dict[str, RunEntry] = field(default_factory=dict)
    selected_name: str | None = None
    selected_cell: tuple[str, str] | None = None
    detail_view: str | None = None
    shows_percent: bool = False
    open_class: str | None = None
    gallery_page: int = 1
    includes_thumbnails: bool = False
    example_sources: set[str] = field(default_factory=set)
    jobs: dict[RunKey, Job] = field(default_factory=dict)


def _train_recipe(key: RunKey, dataset: Dataset, progress: Progress) -> Run:
    if key.source == OWN_SOURCE or key.recipe not in RECIPES.values():
        return run_experiment(dataset, key.recipe, progress)
    if (key.source, key.recipe) not in _built_in_runs:
        _built_in_runs[key.source, key.recipe] = run_experiment(dataset, key.recipe, progress)
    return _built_in_runs[key.source, key.recipe]


class Lab:
    """The actions of the Train page on one workspace. Its methods call no Streamlit function.

    Parameters
    ----------
    workspace : Workspace
        Holds all state.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.state = workspace.get_state(LabState)
        self.own = workspace.get_state(OwnFaces)
        self.models = workspace.get_state(ModelChoice)

    @property
    def is_own_source(self) -> bool:
        """Whether the page shows the visitor's own faces."""
        return self.state.source == OWN_SOURCE

    def get_dataset(self) -> Dataset | None:
        """Return the chosen data set; None if the visitor has added nothing."""
        if not self.is_own_source:
            return load_built_in(self.state.source)
        return faces.dataset if (faces := self.own.faces) else None

    def list_models(self) -> dict[str, TrainedModel]:
        """Return the models of the chosen data set, oldest first. Uploads count as own."""
        entries = self.state.entries
        return {
            name: model
            for name, model in self.models.own_models.copy().items()
            if (entries[name].key.source if name in entries else OWN_SOURCE) == self.state.source
        }

    def get_selected_model(self) -> TrainedModel | None:
        """Return the selected model, after selecting the newest if the selection is not listed."""
        models = self.list_models()
        if self.state.selected_name not in models:
            self.select_model(next(reversed(models), None))
        return models.get(self.state.selected_name or "")

    def select_model(self, name: str | None) -> None:
        """Select a model and close the open confusion cell.

        Parameters
        ----------
        name : str or None
            A key of `list_models`.
        """
        self.state.selected_name, self.state.selected_cell = name, None

    def is_outdated(self, entry: RunEntry) -> bool:
        """Check whether the faces have changed since a run.

        Parameters
        ----------
        entry : RunEntry
            The run.

        Returns
        -------
        bool
            Always False on a built-in set.
        """
        return entry.key.source == OWN_SOURCE and entry.key.revision != self.own.revision

    def queue_example(self) -> None:
        """Train one recipe the first time that a built-in set is shown."""
        if not self.is_own_source and self.state.source not in self.state.example_sources:
            self.state.example_sources.add(self.state.source)
            self.queue_recipes([RECIPES[_EXAMPLE_RECIPE_NAMES[self.state.source]]])

    def queue_recipes(self, recipes: Sequence[Recipe]) -> None:
        """Queue recipes on the chosen data. One that is queued or trained is not repeated.

        Parameters
        ----------
        recipes : sequence of Recipe
            The first one is selected when it finishes.
        """
        revision, faces = (self.own.revision, self.own.faces) if self.is_own_source else (0, None)
        dataset = faces.dataset if faces else self.get_dataset()
        if dataset is None:
            return
        self.state.jobs = {
            k: job for k, job in self.state.jobs.items() if job.work and not job.cancelled
        }
        trained = {entry.key: name for name, entry in self.state.entries.copy().items()}
        for index, recipe in enumerate(recipes):
            key = RunKey(self.state.source, revision, recipe)
            if key in trained and index == 0:
                self.select_model(trained[key])
            if key not in trained and key not in self.state.jobs:
                face_ids = faces.face_ids if faces else None
                self.state.jobs[key] = self.workspace.submit_job(
                    TRAINING_JOB_KEY,
                    partial(_train_recipe, key, dataset),
                    title=key.name,
                    on_result=partial(self._add_run, key, face_ids, select=index == 0),
                    reserved_bytes=_RUN_BYTES,
                    long_running=len(dataset) > _LONG_JOB_ROW_COUNT,
                )

    def _add_run(self, key: RunKey, face_ids: Array | None, run: Run, *, select: bool) -> None:
        model = self.models.add_model(replace(run.model, name=key.name))
        self.state.entries[model.name] = RunEntry(key, replace(run, model=model), face_ids)
        if select and key.source == self.state.source:
            self.select_model(model.name)

    def add_uploaded_model(self, model: TrainedModel) -> None:
        """Store and select an uploaded model.

        Parameters
        ----------
        model : TrainedModel
            The content of a ``.mien`` file.
        """
        self.workspace.require_capacity(model.nbytes)
        self.state.source = OWN_SOURCE
        self.select_model(self.models.add_model(model).name)

    def remove_model(self, name: str) -> None:
        """Remove a model and its run, and offer to undo that.

        Parameters
        ----------
        name : str
            The model's name. Nothing happens if it has been removed already.
        """
        if model := self.models.own_models.pop(name, None):
            entry = self.state.entries.pop(name, None)
            self.offer_undo(
                f'Removed the model "{name}".', partial(self._restore_model, model, entry)
            )

    def _restore_model(self, model: TrainedModel, entry: RunEntry | None) -> None:
        model = self.models.add_model(model)
        if entry:
            self.state.entries[model.name] = replace(entry, run=replace(entry.run, model=model))
        self.select_model(model.name)

    def offer_undo(self, message: str, restore: Callable[[], object] | None) -> None:
        """Show an undo notice on the page.

        Parameters
        ----------
        message : str
            Plain text that names what changed.
        restore : callable or None
            Reverts the change. None, for an action that changed nothing, keeps the last notice.
        """
        if restore:
            self.workspace.offer_undo(UNDO_KEY, message, restore)
