"""The words that staff and parents read for plans, goals and dates."""

from datetime import date

from fer_app.stores.entities import Goal, Plan
from fer_app.stores.progress import GoalStatus
from fer_core.analysis.practice_results import PromptLevel
from fer_core.analysis.practice_targets import get_available_prompt_levels, get_available_targets

PROMPT_LABELS: dict[PromptLevel, str] = {
    "copy": "Copy a face",
    "name": "From its name",
    "situation": "For a situation",
}
PROMPT_PHRASES: dict[PromptLevel, str] = {
    "copy": "copying a face",
    "name": "on request",
    "situation": "for a situation",
}
SIDE_METHOD_LABELS = {"mesh": "face mesh", "flow": "pixels"}


def format_count(count: int, singular: str, plural: str = "") -> str:
    """Join a number and its noun.

    Parameters
    ----------
    count : int
        The number.
    singular, plural : str
        The noun. `plural` defaults to `singular` with an "s".

    Returns
    -------
    str
        For example "1 round" or "3 rounds".
    """
    return f"{count} {singular if count == 1 else plural or singular + 's'}"


def format_date(iso_date: str) -> str:
    """Spell a date so that day and month cannot be confused.

    Parameters
    ----------
    iso_date : str
        For example "2026-09-04".

    Returns
    -------
    str
        For example "4 Sep 2026".
    """
    day = date.fromisoformat(iso_date)
    return f"{day.day} {day:%b %Y}"


def restrict_plan(plan: Plan) -> Plan:
    """Leave out what the wording setting does not allow.

    Parameters
    ----------
    plan : Plan
        As stored.

    Returns
    -------
    Plan
        It may have no target.
    """
    targets, levels = get_available_targets(), get_available_prompt_levels()
    return plan.model_copy(
        update={
            "targets": tuple(target for target in plan.targets if target in targets),
            "prompt_level": plan.prompt_level if plan.prompt_level in levels else levels[-1],
        }
    )


def describe_plan(plan: Plan) -> str:
    """Summarize a plan in one line.

    Parameters
    ----------
    plan : Plan
        As stored.

    Returns
    -------
    str
        Its targets, repeats and prompt level.
    """
    plan = restrict_plan(plan)
    if not plan.targets:
        return "No target"
    attempts = format_count(plan.repeat_count, "try", "tries")
    return (
        f"{', '.join(plan.targets).capitalize()}; {attempts}, {PROMPT_PHRASES[plan.prompt_level]}"
    )


def describe_goal(goal: Goal) -> str:
    """State a goal as a sentence.

    Parameters
    ----------
    goal : Goal
        The criterion.

    Returns
    -------
    str
        For example "Smile on request, 4 of 5 tries, in 3 lessons running".
    """
    lessons = "one lesson" if goal.lesson_count == 1 else f"{goal.lesson_count} lessons running"
    return (
        f"{goal.target.capitalize()} {PROMPT_PHRASES[goal.prompt_level]}, {goal.success_count} of "
        f"{format_count(goal.attempt_count, 'try', 'tries')}, in {lessons}"
        + ", with tries that the teacher counts"
        * goal.includes_overrides
    )


def describe_goal_status(goal: Goal, status: GoalStatus) -> str:
    """Say whether a goal is met.

    Parameters
    ----------
    goal : Goal
        The criterion.
    status : GoalStatus
        Its evaluation.

    Returns
    -------
    str
        The date on which it was met, or the progress towards it.
    """
    if status.met_date:
        regression_note = "; not kept up since" * (status.consecutive_count == 0)
        return f"Met on {format_date(status.met_date)}{regression_note}"
    return f"Not met yet: {status.consecutive_count} of {format_count(goal.lesson_count, 'lesson')}"
