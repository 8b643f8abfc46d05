"""The roster: adding people, listing them, and choosing one to edit."""

from collections.abc import Sequence

import streamlit as st

from fer_app.stores import roster_import
from fer_app.stores.entities import MAX_ALIAS_LENGTH, Person
from fer_app.stores.records import RecordStore
from fer_app.ui import inputs, widgets
from fer_app.views.records import grid, labels, person_view
from fer_app.views.records.example import render_example_report
from fer_app.views.records.state import (
    get_records_state,
    render_group_choice,
    render_person_choice,
    rerun_with_notice,
)


def _render_add_form(store: RecordStore, roster: Sequence[Person]) -> None:
    # The key changes with the roster, which empties the form after a success but not an error.
    with (
        st.expander("Add people", expanded=not roster),
        st.form(f"add people {len(roster)}", border=False, enter_to_submit=False),
        widgets.render_errors(),
    ):
        text = st.text_area("Aliases, one on each line", help="Codes or nicknames, not full names.")
        group = st.text_input("Their group", max_chars=MAX_ALIAS_LENGTH, autocomplete="off")
        upload = st.file_uploader(
            "Or a class list: CSV with the columns alias, group and notes",
            max_upload_size=roster_import.MAX_FILE_BYTES // 10**6,
        )
        if st.form_submit_button("Add to the roster", type="primary"):
            new_people = roster_import.read_roster(upload.getvalue(), group) if upload else []
            if text.strip() or not upload:
                new_people += roster_import.parse_alias_lines(text, group)
            stored_ids = {person.id for person in store.add_people(new_people)}
            known = [person.alias for person in roster if person.id in stored_ids]
            rerun_with_notice(
                f"Added {labels.format_count(len(stored_ids) - len(known), 'person', 'people')}."
                + f" Already there: {', '.join(known[:10])}{'…' * (len(known) > 10)}" * bool(known)
            )


def render_roster(store: RecordStore) -> None:
    """Draw the roster section.

    Parameters
    ----------
    store : RecordStore
        This tab's store.
    """
    state, roster = get_records_state(), store.list_people(include_archived=True)
    if not roster:
        form_column, example_column = st.columns(2, gap="large")
        with form_column:
            _render_add_form(store, roster)
        with example_column:
            st.caption("An example with made-up numbers. Each pupil gets a report like this.")
            st.iframe(render_example_report(), height="content")
        return
    _render_add_form(store, roster)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        members = render_group_choice(roster)
        if any(person.archived for person in roster):
            inputs.bind_widget(state, "include_archived", st.toggle, "Show archived people")
    listed = [person for person in members if state.include_archived or not person.archived]
    activity = store.load_activity()
    st.html(grid.render_roster_table(listed, activity))
    st.subheader("Plan, goals and details")
    if person := render_person_choice(listed):
        person_view.render_person(store, person, roster, activity[person.id])
