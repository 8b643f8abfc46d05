"""The teacher's screen: starting a lesson, its cards, and each pupil's progress."""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from urllib.parse import urljoin

import segno
import streamlit as st

from fer_app.hosting import addresses
from fer_app.runtime.templates import render_template
from fer_app.stores.records import RecordStore
from fer_app.ui import staff, widgets
from fer_app.ui.clock import BrowserClock
from fer_app.ui.navigation import get_page_path
from fer_app.ui.session import get_workspace
from fer_app.views.lessons.grant import GrantProgress, GrantStatus, PupilGrant
from fer_app.views.lessons.lesson import Lesson, get_lesson_registry
from fer_app.views.lessons.routes import get_pupil_path
from fer_app.views.practice.face_images import render_prompt_image
from fer_app.views.records import labels
from fer_app.views.records.state import get_records_state, render_group_choice
from fer_core.analysis.practice import Round
from fer_core.drawing import palette

UNDO_KEY = "lessons"
_STATUS_LABELS: dict[GrantStatus, str] = {
    "absent": "not connected",
    "waiting": "waiting for a free camera",
    "calibrating": "resting their face",
    "no_face": "face not in view",
    "track_ended": "paused: the face was lost",
    "running": "practising",
    "finished": "finished a round",
}
_ROUND_ACTIONS = {
    "Count it": Round.override_attempt,
    "Ease": Round.lower_difficulty,
    "Skip": Round.skip_target,
}


def _render_introduction() -> None:
    with st.container(horizontal=True, gap="large", vertical_alignment="center"):
        st.html(render_prompt_image("smile", "copy", animated=True), width="content")
        st.markdown(
            "1. **Add your pupils**, each with a plan of faces to practise.\n"
            "2. **Start a lesson.** Each pupil scans a code and copies a face like this one.\n"
            "3. **Follow every try** here, and print a report at the end of term.",
            width=460,
        )
    if st.button("Add your pupils", type="primary"):
        get_records_state().section = "Roster"
        st.switch_page(get_page_path("records"))


def render_lesson_start(store: RecordStore, clock: BrowserClock) -> None:
    """Draw the choice of a group and the button that starts its lesson.

    Parameters
    ----------
    store : RecordStore
        This tab's store.
    clock : BrowserClock
        Dates the lesson's rounds.
    """
    roster = store.list_people()
    if not roster:
        _render_introduction()
        return
    members = render_group_choice(roster)
    groups = {person.group for person in members}
    default_title = "Everyone" if len(members) == len(roster) else "No group"
    title = (groups.pop() if len(groups) == 1 else "") or default_title
    st.caption(
        f"{labels.format_count(len(members), 'pupil')}. Each gets a code that opens their own plan."
    )
    if st.button("Start the lesson", type="primary"):
        get_lesson_registry().start_lesson(store, title, members, clock.get_time)
        st.rerun()


@lru_cache(maxsize=256)
def _encode_qr_code(url: str) -> str:
    return segno.make(url, error="m").svg_data_uri(omitsize=True, light=palette.LIGHT_COLOR)


def _render_cards(lesson: Lesson, aliases: Mapping[str, str]) -> None:
    if not staff.is_password_required():
        base_url = st.context.url or ""
        st.info("These codes work on this computer only. For tablets, run `mien serve`.")
    else:
        base_url = addresses.get_app_urls()[0]
        if setup_url := addresses.get_setup_url():
            st.caption(f"A tablet that warns about the connection needs setting up, at {setup_url}")
    urls = [
        (aliases[grant.person_id], urljoin(base_url, get_pupil_path(grant)))
        for grant in lesson.grants
        if grant.person_id in aliases
    ]
    document = render_template(
        "views/lessons/templates/cards.html",
        cards=[(alias, url, _encode_qr_code(url)) for alias, url in urls],
        start_time=lesson.start_time,
    )
    st.iframe(document, height="content")


def _render_pupil(grant: PupilGrant, alias: str, progress: GrantProgress) -> None:
    st.html(
        render_template(
            "views/lessons/templates/progress.html",
            alias=alias,
            progress=progress,
            status=_STATUS_LABELS[progress.status],
        )
    )
    if progress.save_error:
        widgets.render_error(f"Not saved yet. {progress.save_error}")
    actions: dict[str, Callable[[], None]] = {}
    if progress.status == "track_ended":
        actions = {"Same person": grant.confirm_same_person}
    elif progress.status in ("running", "no_face"):
        actions = {
            label: partial(grant.apply_action, action, progress.target_key)
            for label, action in _ROUND_ACTIONS.items()
        }
    if actions:
        actions["Start again"] = grant.restart_round
    with st.container(horizontal=True, gap="xsmall"), widgets.render_errors():
        for label, action in actions.items():
            if st.button(label, f"{label} {grant.person_id} {progress.target_key}"):
                staff.require_staff()
                action()


@st.fragment(run_every=1)
def _render_progress(lesson: Lesson, aliases: Mapping[str, str]) -> None:
    # Polling is no activity: an idle session still times out.
    if not staff.is_staff() or lesson not in get_lesson_registry().list_lessons():
        st.rerun()
    absent_aliases = []
    with st.container(horizontal=True):
        for grant in (grant for grant in lesson.grants if grant.person_id in aliases):
            if grant.round is None:
                absent_aliases.append(aliases[grant.person_id])
                continue
            with st.container(border=True, width=370, key=f"pupil {lesson.id} {grant.person_id}"):
                _render_pupil(grant, aliases[grant.person_id], grant.get_progress())
    if absent_aliases:
        st.text(f"Not started yet: {', '.join(absent_aliases)}")


def _end_lesson(lesson: Lesson) -> None:
    staff.require_staff()
    registry = get_lesson_registry()
    unsaved_count = registry.end_lesson(lesson)

    def reopen_lesson() -> None:
        staff.require_staff()
        registry.open_lesson(lesson)

    outcome = (
        f"The latest tries of {labels.format_count(unsaved_count, 'pupil')} could not be saved."
        if unsaved_count
        else "Every try is saved."
    )
    message = f"Ended the lesson for {lesson.title}. {outcome}"
    get_workspace().offer_undo(UNDO_KEY, message, reopen_lesson)


def render_lesson(store: RecordStore, lesson: Lesson) -> None:
    """Draw a running lesson.

    Parameters
    ----------
    store : RecordStore
        This tab's store, for the aliases. An erased person is left out.
    lesson : Lesson
        The lesson.
    """
    roster = store.list_people(include_archived=True)
    aliases = {id_: p.alias for p in roster for id_ in (p.id, *p.former_ids)}
    title = widgets.escape_markdown(lesson.title)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(f"{title}, since {lesson.start_time:%H:%M}", anchor=False, width="content")
        with st.popover("End the lesson", key=f"ask end {lesson.id}"):
            st.write(f"The codes for {title} will stop working. The tries stay saved.")
            if st.button("Yes, end the lesson", f"end {lesson.id}", type="primary"):
                _end_lesson(lesson)
                st.rerun()
    _render_progress(lesson, aliases)
    with st.expander("Codes", expanded=True):
        _render_cards(lesson, aliases)
