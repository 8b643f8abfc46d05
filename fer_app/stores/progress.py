"""Success rates by lesson, and whether a goal is met."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fer_app.stores.entities import Goal, Tally
from fer_core.analysis.practice_results import PROMPT_LEVELS


class GoalStatus(NamedTuple):
    """`consecutive_count` counts the latest consecutive lessons that reached the goal's rate.

    `met_date` is the ISO date on which the goal was first met, or None.
    """

    consecutive_count: int
    met_date: str | None


def group_by_target(tallies: Iterable[Tally]) -> dict[tuple[str, str], list[Tally]]:
    """Sum tallies by lesson and prompt level.

    Parameters
    ----------
    tallies : iterable of Tally
        Each person's in chronological order.

    Returns
    -------
    dict
        For each (person ID, target), one tally for each lesson and prompt level, oldest first.
    """
    groups: defaultdict[tuple[str, str], dict[tuple[str, str], Tally]] = defaultdict(dict)
    for tally in tallies:
        lessons = groups[tally.person_id, tally.target]
        key = (tally.lesson_key, tally.prompt_level)
        if earlier := lessons.get(key):
            tally = earlier._replace(
                min_difficulty=min(earlier.min_difficulty, tally.min_difficulty),
                attempt_count=earlier.attempt_count + tally.attempt_count,
                success_count=earlier.success_count + tally.success_count,
                override_count=earlier.override_count + tally.override_count,
            )
        lessons[key] = tally
    return {key: list(lessons.values()) for key, lessons in groups.items()}


def compute_measured_rate(tallies: Sequence[Tally]) -> float:
    """Compute the fraction of attempts that succeeded without an adult's override.

    Parameters
    ----------
    tallies : sequence of Tally
        At least one, with at least one attempt.

    Returns
    -------
    float
        From 0 to 1.
    """
    measured_count = sum(tally.success_count - tally.override_count for tally in tallies)
    return measured_count / max(sum(tally.attempt_count for tally in tallies), 1)


def evaluate_goal(goal: Goal, tallies: Iterable[Tally]) -> GoalStatus:
    """Count consecutive lessons that reach a goal.

    A lesson with more support than the goal allows, or one that ended before its outcome was
    decided, neither increments nor resets the count.

    Parameters
    ----------
    goal : Goal
        The criterion.
    tallies : iterable of Tally
        One person's tallies of `goal.target`, in chronological order.

    Returns
    -------
    GoalStatus
        After the last tally.
    """
    allowed_levels = PROMPT_LEVELS[PROMPT_LEVELS.index(goal.prompt_level) :]
    lessons: dict[str, tuple[str, int, int]] = {}
    for tally in tallies:
        if tally.prompt_level in allowed_levels:
            iso_date, attempts, successes = lessons.get(tally.lesson_key, (tally.iso_date, 0, 0))
            successes += tally.success_count - (
                0 if goal.includes_overrides else tally.override_count
            )
            lessons[tally.lesson_key] = (iso_date, attempts + tally.attempt_count, successes)
    consecutive_count, met_date = 0, None
    for iso_date, attempts, successes in lessons.values():
        if successes * goal.attempt_count >= goal.success_count * max(attempts, goal.attempt_count):
            consecutive_count += 1
        elif attempts - successes > goal.attempt_count - goal.success_count:
            consecutive_count = 0
        if consecutive_count >= goal.lesson_count:
            met_date = met_date or iso_date
    return GoalStatus(consecutive_count, met_date)
