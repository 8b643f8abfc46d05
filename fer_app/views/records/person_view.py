"""One person's plan, goals and details, and the actions on all their data."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from fer_app.stores import exports
from fer_app.stores.entities import (
    MAX_ALIAS_LENGTH,
    MAX_NOTES_LENGTH,
    Activity,
    Contents,
    Goal,
    Person,
)
from fer_app.stores.records import RecordStore
from fer_app.ui import people, widgets
from fer_app.views.records import labels
from fer_app.views.records.plan_form import render_plan_fields
from fer_app.views.records.state import rerun_with_notice
from fer_core.analysis.practice_targets import get_available_prompt_levels, get_available_targets
from fer_core.common.errors import MienError


def _render_plan_form(store: RecordStore, person: Person, roster: Sequence[Person]) -> None:
    members = [p.id for p in roster if p.group == person.group and not p.archived]
    key = f"plan {person.id} {hash(person.plan)}"
    with st.form(key, border=False, enter_to_submit=False), widgets.render_errors():
        plan = render_plan_fields(person.plan, key)
        is_shared = (
            bool(person.group)
            and len(members) > 1
            and st.checkbox(
                f"Replace the plans of all {len(members)} people in "
                f"{widgets.escape_markdown(person.group)}"
            )
        )
        if st.form_submit_button("Save the plan", type="primary"):
            if not plan.targets:
                raise MienError("Choose at least one thing to practise.")
            if is_shared:
                previous = store.update_people({person.id, *members}, plan=plan)
                people.offer_undo(f"Replaced the plans of {person.group}.", previous)
            else:
                store.update_people([person.id], plan=plan)
            rerun_with_notice("The plan is saved.")


def _remove_goal(store: RecordStore, person: Person, goal: Goal) -> Contents:
    return store.update_people([person.id], goals=[g for g in person.goals if g != goal])


def _render_goals(store: RecordStore, person: Person) -> None:
    targets, levels = get_available_targets(), get_available_prompt_levels()
    for goal in (goal for goal in person.goals if goal.target in targets):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(labels.describe_goal(goal))
            people.render_removal_button(
                "Remove goal",
                key=f"goal {person.id} {goal.target}",
                question=f"Remove {person.alias}'s goal for {goal.target}?",
                done_message=f"Removed {person.alias}'s goal for {goal.target}.",
                remove=partial(_remove_goal, store, person, goal),
            )
        if goal.target not in person.plan.targets:
            st.caption(f"The plan does not include {goal.target} yet.")
        elif goal.prompt_level not in levels[: levels.index(person.plan.prompt_level) + 1]:
            st.caption("Lessons count towards this goal once the plan has the same prompt.")
        elif person.plan.repeat_count < goal.success_count:
            st.caption("With the plan's repeats, this takes more than one round in a lesson.")
    with st.form(f"goal {person.id}", enter_to_submit=False), widgets.render_errors():
        with st.container(horizontal=True):
            target = st.selectbox(
                "Target",
                sorted(targets, key=lambda name: name not in person.plan.targets),
                format_func=str.capitalize,
            )
            level = st.selectbox("Asked for", levels, 1, labels.PROMPT_LABELS.__getitem__)
        with st.container(horizontal=True):
            success_count = st.number_input("Successes", 1, 20, 4)
            attempt_count = st.number_input("Out of tries", 1, 20, 5)
            lesson_count = st.number_input("Lessons running", 1, 20, 3)
        includes_overrides = st.checkbox("Include tries that the teacher counts")
        if st.form_submit_button("Set the goal", type="primary"):
            if success_count > attempt_count:
                raise MienError(f"{success_count} successes do not fit in {attempt_count} tries.")
            goal = Goal(
                target=target,
                prompt_level=level,
                success_count=success_count,
                attempt_count=attempt_count,
                lesson_count=lesson_count,
                includes_overrides=includes_overrides,
            )
            others = [other for other in person.goals if other.target != target]
            previous = store.update_people([person.id], goals=[*others, goal])
            if len(others) < len(person.goals) and goal not in person.goals:
                people.offer_undo(f"Replaced {person.alias}'s goal for {target}.", previous)
            rerun_with_notice("The goal is set.")


def _render_details_form(store: RecordStore, person: Person) -> None:
    with st.form(f"details {person.id}", border=False), widgets.render_errors():
        options = {"max_chars": MAX_ALIAS_LENGTH, "autocomplete": "off"}
        alias = st.text_input("Alias", person.alias, **options)  # type: ignore[call-overload]
        group = st.text_input("In group", person.group, **options)  # type: ignore[call-overload]
        notes = st.text_area(
            "Notes, for staff only",
            person.notes,
            max_chars=max(MAX_NOTES_LENGTH, len(person.notes)),  # a merge joins two notes
        )
        is_archived = st.checkbox(
            "Archived: keep the records, but leave this person out of lessons", person.archived
        )
        if st.form_submit_button("Save the details", type="primary"):
            store.update_people(
                [person.id], alias=alias, group=group, notes=notes, archived=is_archived
            )
            rerun_with_notice("The details are saved.")


def _render_data_actions(
    store: RecordStore, person: Person, roster: Sequence[Person], activity: Activity
) -> None:
    record_summary = (
        f"{labels.format_count(activity.round_count, 'round')}, "
        f"{labels.format_count(activity.assessment_count, 'assessment')}, the goals and the notes"
    )
    with st.container(horizontal=True):
        widgets.render_download_button(
            "Export everything",
            partial(exports.export_person, store, person),
            f"records {person.alias}",
            ".json",
        )
        people.render_removal_button(
            "Erase this person",
            key=f"person {person.id}",
            question=people.describe_deletion(f"Erase {person.alias} with {record_summary}"),
            done_message=f"Erased {person.alias}.",
            remove=partial(store.delete_person, person.id),
        )
    others = [other for other in roster if other.id != person.id]
    label = "The same person under another alias"
    if others and (other := people.render_person_selector(label, others, None, f"to {person.id}")):
        people.render_removal_button(
            "Merge",
            key=f"merge {person.id} {other.id}",
            question=f"Move {record_summary} from {person.alias} to {other.alias}, "
            f"and remove the alias {person.alias}?",
            done_message=f"Merged {person.alias} into {other.alias}.",
            remove=partial(store.merge_people, person.id, other.id),
        )


def render_person(
    store: RecordStore, person: Person, roster: Sequence[Person], activity: Activity
) -> None:
    """Draw the editor of one person.

    Parameters
    ----------
    store : RecordStore
        This tab's store.
    person : Person
        The person to edit.
    roster : sequence of Person
        The whole roster, for a merge and for the group's plan.
    activity : Activity
        What is stored about `person`, to name it before a removal.
    """
    plan, goals, details, data = st.tabs(["Plan", "Goals", "Details", "Export, merge, erase"])
    with plan:
        _render_plan_form(store, person, roster)
    with goals:
        _render_goals(store, person)
    with details:
        _render_details_form(store, person)
    with data:
        _render_data_actions(store, person, roster, activity)
