"""What a tab holds for the Assess page, and the actions on it."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cache, partial

from fer_app.runtime.workspace import Workspace
from fer_app.stores.entities import Assessment, Person, create_id
from fer_app.stores.records import RecordStore
from fer_core.assessment import sources
from fer_core.assessment.examination import Examination, Repeat
from fer_core.assessment.protocol import TASKS
from fer_core.assessment.selection import Selection
from fer_core.assessment.visit import DOCUMENT_VERSION
from fer_core.common.errors import MienError
from fer_core.common.types import Progress
from fer_core.media.file_types import is_video
from fer_core.media.videos import Video

JOB_KEY = UNDO_KEY = "assess"
REST = "rest"
_get_shared_example = cache(sources.examine_example)


@dataclass(eq=False)
class Review:
    """An examination, the part of it that is on screen, and where it is saved.

    Attributes
    ----------
    task : str
        A key of `TASKS`, or `REST`.
    repeat_index : int
        Index into that task's repeats.
    saved : Assessment or None
        The last version that was written to the records, under `saved_alias`.
    """

    examination: Examination
    task: str = REST
    repeat_index: int = 0
    id: str = field(default_factory=create_id)
    alias: str | None = None
    visit_date: date | None = None
    saved: Assessment | None = None
    saved_alias: str = ""
    error: str = ""

    def __post_init__(self) -> None:
        tasks = [repeat.task for repeat in self.examination.repeats]
        self.task = "smile" if "smile" in tasks else next(iter(tasks), REST)

    @property
    def is_example(self) -> bool:
        """Whether it shows the built-in example, which cannot be saved."""
        return self.examination.source == "example"

    @property
    def is_saved(self) -> bool:
        """Whether the records hold the current results, under the current alias and date."""
        return (
            self.saved is not None
            and self.alias == self.saved_alias
            and self.visit_date in (None, self.saved.time.date())
            and self.saved.document == self.examination.create_visit().model_dump(mode="json")
        )

    @property
    def repeat(self) -> Repeat | None:
        """The repeat on screen."""
        repeats = self.examination.get_repeats(self.task)
        return repeats[min(self.repeat_index, len(repeats) - 1)] if repeats else None

    def show_first_repeat(self) -> None:
        """Select the first repeat of the current task."""
        self.repeat_index = 0

    def show_repeat(self, repeat: Repeat) -> None:
        """Select a repeat and its task.

        Parameters
        ----------
        repeat : Repeat
            One of the examination's repeats.
        """
        self.task = repeat.task
        self.repeat_index = self.examination.get_repeats(repeat.task).index(repeat)

    def add_repeat(self) -> None:
        """Add a repeat of the current task, for which the user then chooses the peak."""
        examination = self.examination
        if self.task in TASKS and len(examination.repeats) < sources.MAX_REPEAT_COUNT:
            if not any(r.rest_index == r.peak_index for r in examination.get_repeats(self.task)):
                examination.add_repeats([Selection(self.task, *[examination.rest_index] * 2)])
            self.show_repeat(examination.get_repeats(self.task)[-1])

    def select_rest_frame(self, index: int) -> None:
        """Use another frame for the measures at rest, or set `error` if it is unsuitable.

        Parameters
        ----------
        index : int
            Index into the examination's frames.
        """
        try:
            self.examination.select_rest_frame(index)
        except MienError as error:
            self.error = str(error)

    def move_point(
        self, site: str, side: str, position: tuple[float, float], *, at_rest: bool
    ) -> None:
        """Correct a point of the images on screen.

        Parameters
        ----------
        site, side, position, at_rest
            See `Comparison.move_point`.
        """
        if self.task == REST:
            face = self.examination.resting_face
            self.examination.resting_face = face.move_point(site, side, position)
        elif (repeat := self.repeat) and repeat.comparison:
            repeat.comparison = repeat.comparison.move_point(site, side, position, at_rest=at_rest)

    def save_visit(self, store: RecordStore, now: datetime) -> None:
        """Write the results under `alias`. Saving again replaces the same record.

        Parameters
        ----------
        store : RecordStore
            The records.
        now : datetime
            The browser's time. Its date is used unless `visit_date` is set.
        """
        if not (self.alias or "").strip():
            raise MienError("Choose a person first, or type a new alias and press Enter.")
        [person] = store.add_people([Person(alias=self.alias or "")])
        time = self.saved.time if self.saved else now
        assessment = Assessment(
            id=self.id,
            person_id=person.id,
            time=datetime.combine(self.visit_date or time.date(), time.timetz()),
            version=DOCUMENT_VERSION,
            document=self.examination.create_visit().model_dump(mode="json"),
        )
        store.save_assessment(assessment)
        self.saved, self.saved_alias, self.alias = assessment, person.alias, person.alias

    def reload_saved_visit(self, store: RecordStore) -> None:
        """Follow a change that was made in the records: a deletion, a renaming or a merge.

        Parameters
        ----------
        store : RecordStore
            The records.
        """
        if not self.saved_alias:
            return
        aliases = {person.id: person.alias for person in store.list_people(include_archived=True)}
        self.saved = next((a for a in store.load_assessments() if a.id == self.id), None)
        if self.saved:
            alias = aliases[self.saved.person_id]
            self.alias = alias if self.alias == self.saved_alias else self.alias
            self.saved_alias = alias


@dataclass
class AssessState:
    """The page's state. Its images stay in memory and are never stored."""

    review: Review | None = None
    section: str = "Measure"
    is_recording: bool = False
    person_id: str | None = None

    def get_review(self) -> Review:
        """Return the current review, which is the example until something is measured."""
        if self.review is None:
            self.review = Review(copy.deepcopy(_get_shared_example()))
        return self.review

    def replace_review(self, workspace: Workspace, examination: Examination | None) -> None:
        """Show another examination, and offer to undo the loss of the current one.

        Parameters
        ----------
        workspace : Workspace
            Holds the undo offer.
        examination : Examination or None
            None returns to the example.
        """
        earlier, self.review = self.review, Review(examination) if examination else None
        if earlier and not earlier.is_example and not (examination and earlier.is_saved):
            message = f"Removed the {'' if earlier.is_saved else 'unsaved '}assessment's pictures."
            workspace.offer_undo(UNDO_KEY, message, partial(setattr, self, "review", earlier))

    def _examine_photos(
        self, workspace: Workspace, files: Sequence[tuple[str, bytes]], progress: Progress
    ) -> None:
        review = self.review
        if review and review.examination.source == "photos" and review.saved is None:
            examination = sources.examine_photos(files, review.examination, progress)
            self.review = Review(examination, alias=review.alias, visit_date=review.visit_date)
            earlier = review.examination
            if earlier.repeats and examination.rest_index != earlier.rest_index:
                message = "A new photo shows rest, so the review of the earlier ones was reset."
                workspace.offer_undo(UNDO_KEY, message, partial(setattr, self, "review", review))
            if examination.repeats:
                self.review.show_repeat(examination.repeats[-1])
        else:
            self.replace_review(workspace, sources.examine_photos(files, None, progress))

    def submit_uploads(self, workspace: Workspace, files: Sequence[tuple[str, bytes]]) -> None:
        """Queue the measurement of one video, or of photos that extend unsaved earlier ones.

        Parameters
        ----------
        workspace : Workspace
            Runs the job.
        files : sequence of (str, bytes)
            Names and contents.
        """
        has_video = any(is_video(name) for name, _ in files)
        if has_video and len(files) > 1:
            raise MienError("Choose either one video or several photos.")
        options = {"title": "Measuring", "reserved_bytes": sum(len(data) for _, data in files)}
        if has_video:
            [(name, content)] = files
            workspace.submit_job(
                JOB_KEY,
                partial(sources.examine_video, Video(content, name)),
                on_result=partial(self.replace_review, workspace),
                long_running=True,
                **options,  # type: ignore[arg-type]
            )
        else:
            work = partial(self._examine_photos, workspace, files)
            workspace.submit_job(JOB_KEY, work, **options)  # type: ignore[arg-type]
