"""How a face differs from neutral faces, and from the person's own."""

from functools import partial

import streamlit as st

from fer_app.ui import inputs, job_view, widgets
from fer_app.views.explain import photo_view
from fer_app.views.explain.photos import MAX_PHOTO_MB, Comparison, RejectedPhoto
from fer_app.views.explain.state import ExplainState, Subject
from fer_core.analysis import explanation
from fer_core.analysis.analyzer import Analyzer
from fer_core.analysis.neutral import Neutral
from fer_core.classifiers.model_file import TrainedModel
from fer_core.common.errors import MienError
from fer_core.drawing import charts, face_figures
from fer_core.features.measures import DISTANCES, format_title

_JOB_KEY = "explain rest photo"


def render_reasons(state: ExplainState, subject: Subject, analyzer: Analyzer) -> None:
    """Draw the Why view: how the face differs from resting faces.

    Parameters
    ----------
    state : ExplainState
        Holds the choices.
    subject : Subject
        The face to explain.
    analyzer : Analyzer
        Supplies the model and the detector.
    """
    photo, face = subject.photo, subject.face
    differences, model = explanation.find_differences_from_neutral(face.measures), analyzer.model
    left, right = st.columns([3, 2], gap="medium")
    with left:
        highlighted = [difference.measure for difference in differences]
        widgets.render_chart(
            face_figures.plot_face(photo.url, photo.size, face, (), highlighted), "why"
        )
    with right:
        st.subheader("Compared with resting faces")
        st.markdown(
            "\n".join(f"- {d.sentence}." for d in differences)
            or "Every distance is in the usual range."
        )
        st.caption("Left and right are the person's own. Faces differ at rest too.")
        if isinstance(model, TrainedModel) and model.recipe.geometric and face.expression:
            st.subheader("What drove this model")
            st.caption(
                "The score that its answer loses when one part is put back to the neutral face."
            )
            contributions = explanation.compute_part_contributions(
                model, face.observation, face.expression
            )
            widgets.render_chart(
                charts.plot_ranking(contributions, "Points of score lost"), "drivers"
            )
        elif model:
            st.info(
                "This describes the face. It is not the model's reasoning: that model also "
                "reads pixels."
            )
    if model and differences:
        st.caption("Each bar is the middle half of that class's faces in FER+.")
        for column, difference in zip(st.columns(2) * 2, differences, strict=False):
            with column:
                name = difference.measure
                widgets.render_chart(
                    charts.plot_class_ranges(name, face.measures[name]), f"range {name}"
                )


def _store_rest_photo(comparison: Comparison, stored: photo_view.StoredPhotos) -> None:
    if isinstance(stored[0], RejectedPhoto):
        raise MienError(stored[0].error)
    comparison.photo = stored[0]


def _render_changes(subject: Subject, resting: Subject, analyzer: Analyzer) -> None:
    photo, face = subject.photo, subject.face
    other, rest = resting.photo, resting.face
    moved = analyzer.create_face(
        face.observation, photo.frame.rgb, face.id, Neutral([rest.observation])
    )
    assert moved.displacements is not None
    left, right = st.columns(2)
    with left:
        st.caption(f"At rest: {widgets.escape_markdown(other.name)}")
        widgets.render_chart(face_figures.plot_face(other.url, other.size, rest, ()), "rest")
    with right:
        st.caption("Arrows run from where each point rests to where it is now")
        widgets.render_chart(
            face_figures.plot_displacements(photo.url, photo.size, face, rest.observation.shape),
            "arrows",
        )
    left, right = st.columns(2)
    left.caption("Read against the resting face")
    left.html(widgets.format_reading_html(moved))
    with right:
        changes = {format_title(name): moved.displacements[name] for name in DISTANCES}
        widgets.render_chart(
            charts.plot_ranking(changes, "Change, in % of the eye distance"), "changes"
        )


def render_comparison(state: ExplainState, subject: Subject, analyzer: Analyzer) -> None:
    """Draw the Compare view: the change from a photo of the same person at rest.

    Parameters
    ----------
    state : ExplainState
        Holds the choices.
    subject : Subject
        The face to explain.
    analyzer : Analyzer
        Supplies the model and the detector.
    """
    comparison = subject.comparison
    faces, uploader = st.container(), st.container()
    job_view.poll_jobs(_JOB_KEY)  # may wait for the resting photo, so it precedes the drawing
    rest_photo = comparison.photo or comparison.default_photo
    with faces:
        if rest_photo and (
            resting := photo_view.render_face_selector(rest_photo, analyzer, "Resting face")
        ):
            _render_changes(subject, resting, analyzer)
    article, store = "Another" if rest_photo else "A", partial(_store_rest_photo, comparison)
    with uploader:
        if state.source == "Sample" and not rest_photo:
            st.caption("Try the second sample above, which comes with a resting photo.")
        inputs.render_uploader(
            f"{article} photo of the same person with a resting face",
            "rest photo",
            partial(photo_view.submit_photos, _JOB_KEY, analyzer, store),
            max_upload_size=MAX_PHOTO_MB,
        )
