"""The record store of the current tab, and widgets for choosing a person and confirming removal."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from fer_app.stores.backups import BackupStore
from fer_app.stores.entities import Contents, Person
from fer_app.stores.records import RecordStore
from fer_app.ui import inputs, staff, widgets
from fer_app.ui.session import get_workspace
from fer_core.common.errors import MienError

UNDO_KEY = "records"


def get_record_store() -> RecordStore:
    """Return a store that requires this tab's staff role. It works in any thread."""
    return RecordStore(staff.get_staff_session().require_staff)


def render_person_selector(
    label: str, people: Sequence[Person], selected_id: str | None, key: str
) -> Person | None:
    """Draw a searchable list of people.

    Parameters
    ----------
    label : str
        The widget's label.
    people : sequence of Person
        The options.
    selected_id : str or None
        The initial selection, which the caller keeps in the workspace.
    key : str
        The widget key.

    Returns
    -------
    Person or None
        The selection.
    """
    by_id = {person.id: person for person in people}
    if st.session_state.get(key, "") not in (*by_id, None):
        st.session_state[key] = selected_id if selected_id in by_id else None
    person_id = st.selectbox(
        label,
        by_id,
        None,
        lambda id_: by_id[id_].alias + " (archived)" * by_id[id_].archived,
        key=key,
        placeholder="Choose or type an alias",
    )
    return by_id.get(person_id or "")


def offer_undo(message: str, contents: Contents) -> None:
    """Keep removed or replaced rows in this tab's memory until the undo timeout.

    Parameters
    ----------
    message : str
        Plain text that names what has changed.
    contents : Contents
        As returned by the `RecordStore` method.
    """
    get_workspace().offer_undo(UNDO_KEY, message, partial(get_record_store().undo_change, contents))


def render_undo_notice(key: str = UNDO_KEY) -> None:
    """Show an undo offer at the bottom of the window, wherever the page is scrolled to.

    Parameters
    ----------
    key : str, default UNDO_KEY
        As passed to `Workspace.offer_undo`.
    """
    st.html(
        "<style>.st-key-records_undo{position:fixed;z-index:1000;bottom:1rem;left:1rem;"
        "width:min(30rem,100vw - 2rem);border-radius:.5rem;background:var(--surface)}"
        ":has(>.st-key-records_undo){position:absolute}</style>"
    )
    with st.container(key="records_undo"):
        inputs.render_undo_notice(key)


def describe_deletion(question: str) -> str:
    """Complete a question before a deletion with its effect on the backups.

    Parameters
    ----------
    question : str
        Names what will be deleted, without a question mark.

    Returns
    -------
    str
        Plain text for `render_removal_button`.
    """
    has_damaged_file = BackupStore(staff.require_staff).count_damaged_files() > 0
    damage_note = " The damaged file that a repair set aside goes too." * has_damaged_file
    return f"{question}, from the automatic backups too?{damage_note}"


def render_removal_button(
    label: str, *, key: str, question: str, done_message: str, remove: Callable[[], Contents]
) -> None:
    """Draw a button that asks for confirmation, removes records once and offers an undo.

    Show the offer with `render_undo_notice`.

    Parameters
    ----------
    label : str
        Label of both the first and the confirming button.
    key : str
        Must contain the IDs of what `remove` removes, so that a repeated click matches no widget.
    question : str
        Plain text that names what will be removed.
    done_message : str
        Plain text that names what has been removed.
    remove : callable
        A removing method of `RecordStore`, bound to its arguments.
    """
    with st.popover(label, key=f"ask {key}"):
        st.markdown(widgets.escape_markdown(question))
        is_confirmed = st.button(f"Yes, {label.lower()}", key=f"confirm {key}", type="primary")
    if is_confirmed:
        # No st call between the removal and the offer: there, a second click would end this run.
        workspace, store = get_workspace(), get_record_store()
        try:
            with st.spinner("One moment"):
                workspace.offer_undo(UNDO_KEY, done_message, partial(store.undo_change, remove()))
        except MienError as error:
            widgets.render_error(error)
        else:
            st.rerun()
