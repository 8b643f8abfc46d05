"""The choices of one tab on the Records and Lessons pages. It holds IDs, never records."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import streamlit as st

from fer_app.stores.entities import Person
from fer_app.ui import inputs, people, widgets
from fer_app.ui.session import get_workspace

_ALL_GROUPS = "\0everyone"  # no group name contains a control character


@dataclass
class RecordsState:
    """The open section, the selected person and group, and the report's date range."""

    section: str = "Roster"
    person_id: str | None = None
    group: str = _ALL_GROUPS
    include_archived: bool = False
    start_date: date | None = None
    end_date: date | None = None
    notice: str = ""


def get_records_state() -> RecordsState:
    """Return this tab's state."""
    return get_workspace().get_state(RecordsState)


def rerun_with_notice(message: str) -> None:
    """Redraw the page after a change, and confirm the change.

    Parameters
    ----------
    message : str
        Plain text.
    """
    get_records_state().notice = message
    st.rerun()


def render_notice() -> None:
    """Show the confirmation of the latest change, once."""
    state = get_records_state()
    if state.notice:
        st.toast(widgets.escape_markdown(state.notice), duration="long")
        state.notice = ""


def render_person_choice(options: Sequence[Person]) -> Person | None:
    """Draw the person selector, whose choice all sections share.

    Parameters
    ----------
    options : sequence of Person
        The people to offer.

    Returns
    -------
    Person or None
        The selection.
    """
    state = get_records_state()
    person = people.render_person_selector("Person", options, state.person_id, "records person")
    state.person_id = person.id if person else None
    return person


def render_group_choice(roster: Sequence[Person]) -> list[Person]:
    """Draw the group selector, if there is more than one group.

    Parameters
    ----------
    roster : sequence of Person
        The people to filter.

    Returns
    -------
    list of Person
        The members of the selected group.
    """
    state, groups = get_records_state(), sorted({p.group for p in roster}, key=str.casefold)
    if len(groups) < 2 or state.group not in groups:
        state.group = _ALL_GROUPS
    if len(groups) > 1:
        names = {_ALL_GROUPS: "Everyone", "": "No group"}
        inputs.bind_widget(
            state,
            "group",
            st.selectbox,
            "Group",
            [_ALL_GROUPS, *groups],
            format_func=lambda group: names.get(group, group),
            width=320,
        )
    return [person for person in roster if state.group in (_ALL_GROUPS, person.group)]
