"""Saving an examination, and the trend over a person's visits."""

from datetime import date
from functools import partial

import streamlit as st

from fer_app.stores.entities import Person
from fer_app.stores.records import RecordStore
from fer_app.ui import inputs, people, staff, widgets
from fer_app.ui.clock import BrowserClock
from fer_app.views.assess import report
from fer_app.views.assess.state import AssessState, Review
from fer_core.assessment.trend import DatedVisit
from fer_core.assessment.visit import DOCUMENT_VERSION, Visit
from fer_core.common.errors import MienError

VISITS_SECTION = "Visits"


def _load_visits(store: RecordStore, person: Person) -> dict[str, DatedVisit]:
    assessments = store.load_assessments(person.id)
    if any(assessment.version > DOCUMENT_VERSION for assessment in assessments):
        raise MienError("A newer version of Mien saved these visits. Update Mien to open them.")
    return {a.id: DatedVisit(a.time, Visit.model_validate(a.document)) for a in assessments}


def _show_trend(state: AssessState, person_id: str) -> None:
    state.section, state.person_id = VISITS_SECTION, person_id


def _render_save_controls(state: AssessState, review: Review, clock: BrowserClock) -> None:
    store = people.get_record_store()
    review.reload_saved_visit(store)
    aliases = [person.alias for person in store.list_people()]
    review.visit_date = review.visit_date or clock.get_time().date()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        inputs.bind_widget(
            review,
            "alias",
            st.selectbox,
            "Person",
            list(dict.fromkeys([*aliases, *filter(None, [review.alias])])),
            index=None,
            accept_new_options=True,
            placeholder="Choose or type an alias",
            width=230,
        )
        inputs.bind_widget(
            review,
            "visit_date",
            st.date_input,
            "Recorded on",
            min_value=date(2000, 1, 1),
            max_value=date(2100, 1, 1),
            format="YYYY-MM-DD",
            width=140,
        )
        is_clicked = st.button("Save changes" if review.saved else "Save the visit", type="primary")
    if is_clicked:
        with widgets.render_errors():
            review.save_visit(store, clock.get_time())
            st.rerun()
    if saved := review.saved:
        message = f"Saved under {review.saved_alias}, {saved.time:%Y-%m-%d}"
        if review.is_saved:
            st.success(widgets.escape_markdown(f"{message}: numbers only, no pictures."))
        else:
            st.warning(widgets.escape_markdown(f"{message}, without your latest changes."))
        st.button("Show the trend", on_click=_show_trend, args=(state, saved.person_id))


def render_saving(state: AssessState, review: Review, clock: BrowserClock) -> None:
    """Draw the controls that save, print and export the examination on screen.

    Parameters
    ----------
    state : AssessState
        The page's state.
    review : Review
        The examination.
    clock : BrowserClock
        Dates the visit.
    """
    if not review.is_example:
        with st.container(border=True):
            if staff.render_sign_in("save this visit"):
                _render_save_controls(state, review, clock)
    now = clock.get_time().replace(second=0)
    time = now.combine(review.visit_date or now.date(), now.timetz())
    alias = "Example" if review.is_example else review.alias or ""
    with st.container(horizontal=True, vertical_alignment="center"):
        report.render_exports(alias, [DatedVisit(time, review.examination.create_visit())])


def render_visits(state: AssessState) -> None:
    """Draw one person's trend. It requires the staff role.

    Parameters
    ----------
    state : AssessState
        Holds the chosen person.
    """
    if not staff.render_sign_in("see visits"):
        return
    store = people.get_record_store()
    people.render_undo_notice()
    activity = store.load_activity()
    assessed = [
        person
        for person in store.list_people(include_archived=True)
        if person.id in activity and activity[person.id].assessment_count
    ]
    if not assessed:
        st.info("No visit is saved yet. Measure a face, then save it under an alias.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width=260):
            person = people.render_person_selector(
                "Person", assessed, state.person_id, "assessed person"
            )
        state.person_id = person.id if person else None
        if person is None:
            return
        visits = _load_visits(store, person)
        report.render_exports(person.alias, list(visits.values()))
    report.render_html(report.format_trend(list(visits.values())), "trend")
    labels = {
        key: f"visit {number} ({visit.time:%Y-%m-%d})"
        for number, (key, visit) in reversed(list(enumerate(visits.items(), 1)))
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        visit_id = st.selectbox(
            "Visit", labels, format_func=lambda key: labels[key].capitalize(), width=220
        )
        people.render_removal_button(
            "Delete this visit",
            key=f"visit {visit_id}",
            question=f"Delete {labels[visit_id]} of {person.alias}?",
            done_message=f"Deleted {labels[visit_id]} of {person.alias}.",
            remove=partial(store.delete_entries, person.id, [visit_id]),
        )
