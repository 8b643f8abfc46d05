"""The report of one person, and the grid of a group."""

from collections.abc import Sequence
from datetime import date
from functools import partial

import streamlit as st

from fer_app.stores import exports
from fer_app.stores.entities import MAX_REPORT_NOTE_LENGTH, Person, PracticeRecord
from fer_app.stores.records import RecordStore
from fer_app.ui import inputs, people, widgets
from fer_app.views.records import grid, labels, report
from fer_app.views.records.state import (
    get_records_state,
    render_group_choice,
    render_person_choice,
    rerun_with_notice,
)
from fer_core.drawing import svg

_MAX_LISTED_ROUND_COUNT = 100
_EMPTY_ROSTER = "Nobody is on the roster. Add people there, or save a round on Practice."


def _render_date_range() -> tuple[date, date]:
    state = get_records_state()
    with st.container(horizontal=True):
        for field_name, label in (("start_date", "From"), ("end_date", "To")):
            inputs.bind_widget(
                state,
                field_name,
                st.date_input,
                label,
                value=None,
                min_value=date(2000, 1, 1),
                max_value=date(2100, 1, 1),
                format="YYYY-MM-DD",
            )
    start, end = sorted((state.start_date or date.min, state.end_date or date.max))
    return start, end


def _render_note_form(store: RecordStore, person: Person) -> None:
    with st.popover("Teacher's note"), st.form(f"note {person.id}", border=False):
        note = st.text_area(
            "Printed on the report", person.report_note, max_chars=MAX_REPORT_NOTE_LENGTH
        )
        if st.form_submit_button("Save the note", type="primary"):
            store.update_people([person.id], report_note=note.strip())
            rerun_with_notice("The note is saved.")


def _render_side_trends(rounds: Sequence[PracticeRecord]) -> None:
    """Plot only the latest method: values of two methods are not comparable."""
    method = rounds[-1].side_method
    points: dict[str, list[tuple[PracticeRecord, float, float]]] = {}
    for record in (record for record in rounds if record.side_method == method):
        for result in record.results:
            if result.left is not None and result.right is not None:
                points.setdefault(result.target, []).append((record, result.left, result.right))
    with st.container(horizontal=True):
        for target, own in points.items():
            records, left, right = zip(*own, strict=True)
            chart = svg.draw_trend(
                [record.time.timestamp() for record in records],
                {"left": left, "right": right},
                (f"{records[0].time:%Y-%m-%d}", f"{records[-1].time:%Y-%m-%d}"),
            )
            with st.container(width=340):
                st.caption(f"{target.capitalize()}, from the {labels.SIDE_METHOD_LABELS[method]}")
                st.html(widgets.format_svg_html(chart))


def _render_rounds(store: RecordStore, person: Person, start: date, end: date) -> None:
    numbered = {
        record.id: (number, record)
        for number, record in enumerate(store.load_rounds(person.id, include_attempts=False), 1)
        if start <= record.time.date() <= end
    }
    rounds = [record for _, record in numbered.values()]
    if not rounds:
        return
    st.subheader("Rounds")
    st.html(report.render_round_table(rounds[-_MAX_LISTED_ROUND_COUNT:]))
    truncation_note = f"The latest {_MAX_LISTED_ROUND_COUNT} are listed; the CSV has all. "
    st.caption(truncation_note * (len(rounds) > _MAX_LISTED_ROUND_COUNT) + report.SIDES_NOTE)
    with st.expander("Left and right over time"):
        _render_side_trends(rounds)
    names = {id_: f"Round {n} of {r.time:%Y-%m-%d %H:%M}" for id_, (n, r) in numbered.items()}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        round_id = st.selectbox(
            "Round to delete", list(names)[::-1], None, names.__getitem__, width=320
        )
        if round_id:
            name = f"{person.alias}'s {names[round_id].lower()}"
            people.render_removal_button(
                "Delete this round",
                key=f"round {round_id}",
                question=people.describe_deletion(f"Delete {name}"),
                done_message=f"Deleted {name}.",
                remove=partial(store.delete_entries, person.id, [round_id]),
            )


def render_person_report(store: RecordStore) -> None:
    """Draw the report section.

    Parameters
    ----------
    store : RecordStore
        This tab's store.
    """
    roster = store.list_people(include_archived=True)
    if not roster:
        st.info(_EMPTY_ROSTER)
        return
    person_column, date_column = st.columns(2)
    with person_column:
        person = render_person_choice(roster)
    if person is None:
        return
    with date_column:
        start, end = _render_date_range()
    document = report.render_report(person, store.load_tallies([person.id]), start, end)
    name = f"practice {person.alias}"
    with st.container(horizontal=True):
        _render_note_form(store, person)
        widgets.render_download_button("Report to print", lambda: document, name, ".html")
        widgets.render_download_button(
            "CSV", partial(exports.export_csv, store, person.id), name, ".csv"
        )
    st.iframe(document, height="content")
    _render_rounds(store, person, start, end)


def render_group_grid(store: RecordStore) -> None:
    """Draw the group section.

    Parameters
    ----------
    store : RecordStore
        This tab's store.
    """
    roster = store.list_people()
    if not roster:
        st.info(_EMPTY_ROSTER)
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        members = render_group_choice(roster)
        widgets.render_download_button(
            "CSV of all rounds", partial(exports.export_csv, store), "practice", ".csv"
        )
    st.caption(
        f"The share of tries that the camera saw succeed, in each pupil's last "
        f"{grid.RECENT_LESSON_COUNT} lessons with their latest prompt."
    )
    with st.spinner("Counting"):
        table = grid.render_grid(members, store.load_tallies([person.id for person in members]))
    st.html(table)
