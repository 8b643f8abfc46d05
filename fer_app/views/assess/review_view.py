"""The result of an examination, and the controls that review it."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fer_app.ui import inputs, widgets
from fer_app.views.assess import editor, report
from fer_app.views.assess.state import REST, Review
from fer_core.assessment.examination import Repeat
from fer_core.assessment.protocol import TASKS
from fer_core.excursions.results import SIDES
from fer_core.media.gallery import CREDIT

_COLUMNS = (7, 5)
_EXAMPLE_TEXT = (
    "An example, weaker on its right side: try dragging a point. For your own, use the camera, or "
    "film or photograph a face from the front: at rest, then holding each movement."
)
UPLOADER_STYLE = """<style>
.st-key-assess_upload section { padding: 0; min-height: 0; border: 0; background: none }
.st-key-assess_upload [data-testid=stFileUploaderDropzoneInstructions] { display: none }
.st-key-assess_upload section button p::after { content: " photos or a video" }
</style>"""


def _get_frame_widget(review: Review) -> Callable[..., object]:
    frames = review.examination.frames
    if review.examination.source != "photos":
        return partial(st.select_slider, format_func=lambda i: frames[i].label)
    # Numbered, because Streamlit identifies an option by its text and phones reuse file names.
    return partial(st.selectbox, format_func=lambda i: f"{i + 1}. {frames[i].name}")


def _render_rest_controls(review: Review) -> None:
    examination, key = review.examination, f"rest frame {review.id}"
    if len(examination.frames) > 1:
        st.session_state[key] = examination.rest_index
        _get_frame_widget(review)(
            "Picture at rest",
            range(len(examination.frames)),
            key=key,
            on_change=lambda: review.select_rest_frame(st.session_state[key]),
        )
    if examination.resting_face.corrected_keys:
        st.button(
            "Reset the points", on_click=review.select_rest_frame, args=(examination.rest_index,)
        )
    if review.error:
        widgets.render_error(review.error)
        review.error = ""


def _render_problems(review: Review, repeat: Repeat) -> None:
    if repeat.comparison is None:
        st.warning(widgets.escape_markdown(repeat.error))
        return
    for side in SIDES:
        site = TASKS[repeat.task].site
        if reason := repeat.comparison.points[site, side].reason:
            st.info(
                f"The {review.examination.get_person_side(side)} {site.replace('_', ' ')} is not "
                f"measurable: {reason}. Drag its dashed ring into place on the second picture."
            )


def _render_repeat_controls(review: Review, repeat: Repeat) -> None:
    examination = review.examination
    measure_again = partial(examination.measure_repeat, repeat)
    bind_field = partial(inputs.bind_widget, repeat)
    suffix = f"{review.id} {examination.repeats.index(repeat)}"
    columns = st.columns(2)
    for column, name in zip(columns, ("rest", "peak"), strict=True):
        with column:
            bind_field(
                f"{name}_index",
                _get_frame_widget(review),
                name.capitalize(),
                range(len(examination.frames)),
                key=f"{name} {suffix}",
                on_change=measure_again,
            )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bind_field(
            "task",
            st.selectbox,
            "This repeat shows",
            list(TASKS),
            key=f"task {suffix}",
            on_change=partial(review.show_repeat, repeat),
            format_func=str.capitalize,
            width=170,
        )
        bind_field("is_rejected", st.toggle, "Reject this repeat", key=f"reject {suffix}")
        points = repeat.comparison.points.values() if repeat.comparison else ()
        if any(point.method == "corrected" for point in points):
            st.button("Reset the points", on_click=measure_again)


def _format_repeat_status(repeat: Repeat) -> str:
    if repeat.is_rejected:
        return ", rejected"
    is_measured = all(repeat.measure_excursion(side).method for side in SIDES)
    return "" if is_measured else ", check it"


def _render_repeat_selector(review: Review) -> None:
    repeats = review.examination.get_repeats(review.task)
    labels = [f"Repeat {n}{_format_repeat_status(r)}" for n, r in enumerate(repeats, 1)]
    with st.container(horizontal=True, vertical_alignment="center"):
        if repeats:
            inputs.bind_widget(
                review,
                "repeat_index",
                widgets.render_pills,
                "Repeat",
                range(len(repeats)),
                key=f"repeat {review.id} {review.task} {labels}",
                format_func=labels.__getitem__,
                required=True,
                label_visibility="collapsed",
            )
        if len(review.examination.frames) > 1:
            st.button("Add a repeat", on_click=review.add_repeat, type="tertiary")


def render_review(review: Review) -> DeltaGenerator:
    """Draw the images and their controls beside the results.

    Parameters
    ----------
    review : Review
        The examination on screen.

    Returns
    -------
    DeltaGenerator
        The column of the results, for further controls.
    """
    examination = review.examination
    for notice in examination.notices:
        st.info(widgets.escape_markdown(notice))
    task_column, headline_column = st.columns(_COLUMNS, gap="medium", vertical_alignment="bottom")
    with task_column:
        inputs.bind_widget(
            review,
            "task",
            widgets.render_pills,
            "Movement",
            [REST, *TASKS],
            on_change=review.show_first_repeat,
            format_func=str.capitalize,
            required=True,
            label_visibility="collapsed",
        )
    visit = examination.create_visit()
    with headline_column:
        report.render_html(report.format_headline(visit, review.task), "headline")
    image_column, result_column = st.columns(_COLUMNS, gap="medium")
    with image_column:
        editor.render_editor(review)
        if repeat := review.repeat:
            _render_problems(review, repeat)
        if review.is_example:
            st.markdown(_EXAMPLE_TEXT)
            st.caption(CREDIT)
        elif review.task == REST:
            _render_rest_controls(review)
        else:
            _render_repeat_selector(review)
            if repeat:
                _render_repeat_controls(review, repeat)
    with result_column:
        report.render_html(report.format_summary(visit, review.task), "result")
        if examination.source in ("video", "photos"):
            inputs.bind_widget(
                examination,
                "is_mirrored",
                st.toggle,
                "The pictures are mirrored",
                help="Some selfie cameras save a mirror image, in which writing reads backwards. "
                "This exchanges left and right.",
            )
    return result_column
