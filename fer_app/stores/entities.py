"""The values that the record store holds. Their stored names are mapped in `schema`."""

import unicodedata
import uuid
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, JsonValue

from fer_core.analysis.practice_results import PromptLevel, SideMethod, TargetSummary
from fer_core.common.classes import normalize_text
from fer_core.common.errors import MienError

MAX_ALIAS_LENGTH = 40
MAX_NOTES_LENGTH = 2000
MAX_REPORT_NOTE_LENGTH = 600


def create_id() -> str:
    """Return a random identifier of 32 hexadecimal digits."""
    return uuid.uuid4().hex


class _Entity(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Plan(_Entity):
    """The parameters of a person's rounds. `difficulty` is a fraction of their own best."""

    targets: tuple[str, ...] = ("smile", "brow raise")
    repeat_count: int = Field(default=5, ge=1, le=10)
    hold_s: float = Field(default=2.0, ge=0.5, le=10)
    difficulty: float = Field(default=0.6, ge=0.2, le=0.9)
    prompt_level: PromptLevel = "copy"


class Goal(_Entity):
    """`success_count` of `attempt_count` attempts, in `lesson_count` consecutive lessons.

    Attempts count if they were made at `prompt_level` or with less support. Successes that an
    adult awarded count only with `includes_overrides`.
    """

    target: str
    prompt_level: PromptLevel = "name"
    success_count: int = Field(default=4, ge=1)
    attempt_count: int = Field(default=5, ge=1)
    lesson_count: int = Field(default=3, ge=1)
    includes_overrides: bool = False


class Person(_Entity):
    """A pupil or patient, known by an alias.

    `notes` are for staff only, while `report_note` is printed on the report. `former_ids` are the
    IDs of people who were merged into this one.
    """

    id: str = Field(default_factory=create_id)
    alias: str
    group: str = ""
    notes: str = ""
    report_note: str = ""
    plan: Plan = Plan()
    goals: tuple[Goal, ...] = ()
    archived: bool = False
    former_ids: tuple[str, ...] = ()

    def merge_profile(self, other: Person) -> Self:
        """Combine two profiles of the same person. This one's values take precedence.

        Parameters
        ----------
        other : Person
            Supplies further notes and goals, and the group and plan where this one has none.

        Returns
        -------
        Person
            A copy with this person's `id` and `alias`.
        """
        targets = {goal.target for goal in self.goals}
        notes = (self.notes,) if other.notes in self.notes else (self.notes, other.notes)
        return self.model_copy(
            update={
                "group": self.group or other.group,
                "notes": "\n".join(filter(None, notes)),
                "report_note": self.report_note or other.report_note,
                "plan": other.plan if self.plan == Plan() else self.plan,
                "goals": self.goals + tuple(g for g in other.goals if g.target not in targets),
                "archived": self.archived and other.archived,
                "former_ids": tuple(sorted({*self.former_ids, other.id, *other.former_ids})),
            }
        )


class PracticeRecord(_Entity):
    """One round. `time` carries the UTC offset of the browser that started it."""

    id: str = Field(default_factory=create_id)
    person_id: str = ""
    time: AwareDatetime
    model_version: str
    difficulty: float
    hold_goal_s: float
    prompt_level: PromptLevel = "copy"
    side_method: SideMethod = "mesh"
    lesson_id: str | None = None
    results: tuple[TargetSummary, ...]


class Assessment(_Entity):
    """One visit's measurements. The writer defines `document` and its `version`."""

    id: str = Field(default_factory=create_id)
    person_id: str
    time: AwareDatetime
    version: int
    document: dict[str, JsonValue]


class Tally(NamedTuple):
    """The counts of one target in one round. `lesson_key` is the date for a round on its own."""

    person_id: str
    target: str
    lesson_key: str
    iso_date: str
    prompt_level: PromptLevel
    min_difficulty: float
    attempt_count: int
    success_count: int
    override_count: int


class Activity(NamedTuple):
    """The record counts of one person."""

    round_count: int = 0
    assessment_count: int = 0
    last_round_time: datetime | None = None


@dataclass
class Contents:
    """Any subset of a database's rows.

    If `changed_attributes` is set, `people` are the profiles before an update of those attributes.
    """

    people: list[Person] = field(default_factory=list)
    rounds: list[PracticeRecord] = field(default_factory=list)
    assessments: list[Assessment] = field(default_factory=list)
    changed_attributes: tuple[str, ...] = ()


def clean_name(text: str, *, required: bool = True) -> str:
    """Normalize the whitespace and Unicode form of an alias or a group name.

    Parameters
    ----------
    text : str
        The name as typed.
    required : bool, default True
        Whether an empty name is an error.

    Returns
    -------
    str
        At most `MAX_ALIAS_LENGTH` characters.
    """
    visible = "".join(" " if unicodedata.category(char) == "Cc" else char for char in text)
    name = unicodedata.normalize("NFC", " ".join(visible.split()))
    if required and not normalize_text(name):
        raise MienError(f"Give an alias of 1 to {MAX_ALIAS_LENGTH} characters.")
    if len(name) > MAX_ALIAS_LENGTH:
        raise MienError(
            f'"{name[:MAX_ALIAS_LENGTH]}…" is longer than {MAX_ALIAS_LENGTH} characters.'
        )
    return name
