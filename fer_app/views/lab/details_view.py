"""The charts below Train's columns: the selected run by class, condition and setting."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from fer_app.ui import inputs, job_view, widgets
from fer_app.views.lab.state import Lab, RunEntry
from fer_core.drawing import charts, evaluation_charts
from fer_core.learning import sweeps
from fer_core.learning.evaluation import Evaluation


def _render_classes(lab: Lab, entry: RunEntry, evaluation: Evaluation) -> None:
    widgets.render_chart(evaluation_charts.plot_precision_and_recall(evaluation), "classes")


def _render_conditions(lab: Lab, entry: RunEntry, evaluation: Evaluation) -> None:
    widgets.render_chart(evaluation_charts.plot_pose_by_light(evaluation), "pose")
    st.caption(
        "Accuracy, and the number of faces. Where the data does not give them, yaw and light are "
        "measured from the face; measured brightness depends on skin as well as lamps."
    )
    if figure := evaluation_charts.plot_accuracy_by_age(evaluation):
        widgets.render_chart(figure, "age")


def _render_importances(lab: Lab, entry: RunEntry, evaluation: Evaluation) -> None:
    title = "Points of balanced accuracy lost when shuffled"
    widgets.render_chart(charts.plot_ranking(entry.run.importances, title), "importance")


def _render_sweep_job(
    entry: RunEntry, field_name: str, label: str, work: Callable[..., object]
) -> None:
    """Draw the button that computes a field of `entry`, or that job's progress."""
    key = f"{field_name} {entry.run.model.name}"
    job_view.poll_jobs(key)
    if getattr(entry, field_name) is None and not job_view.is_job_running(key):
        options = {"on_result": partial(setattr, entry, field_name), "long_running": True}
        st.button(label, on_click=job_view.start_job, args=(key, work), kwargs=options)


def _render_point_sweep(lab: Lab, entry: RunEntry, evaluation: Evaluation) -> None:
    recipe = entry.run.model.recipe
    if not {"coordinates", "distances"} & set(recipe.features):
        st.write("This recipe uses no point set.")
        return
    work = partial(sweeps.sweep_point_sets, entry.run.dataset, recipe)
    _render_sweep_job(entry, "point_sweep", "Train again with 20, 24, 26, 30 and 39 points", work)
    if entry.point_sweep:
        figure = evaluation_charts.plot_fold_scores(
            entry.point_sweep, "Points", "Accuracy, mean of the folds"
        )
        widgets.render_chart(figure, "point sweep")


def _render_boosting_curves(lab: Lab, entry: RunEntry, evaluation: Evaluation) -> None:
    work = partial(sweeps.sweep_boosting, entry.run.dataset)
    _render_sweep_job(entry, "boosting_curves", "Train AdaBoost by rounds and samples", work)
    if entry.boosting_curves:
        figure = evaluation_charts.plot_boosting_curves(entry.boosting_curves)
        widgets.render_chart(figure, "boosting curves")


def _render_all_runs(lab: Lab, entry: RunEntry, evaluation: Evaluation) -> None:
    runs = [other.run for other in lab.state.entries.copy().values()]
    fold_scores = {run.model.name: run.fold_scores for run in runs if run.evaluation}
    figure = evaluation_charts.plot_fold_scores(fold_scores, "", "Balanced, mean of the folds")
    widgets.render_chart(figure, "runs")
    st.dataframe(
        [
            {
                "Run": run.model.name,
                "Balanced": f"{run.evaluation.balanced_accuracy:.1%}",
                "Accuracy": f"{run.evaluation.accuracy:.1%}",
                "Majority baseline": f"{run.evaluation.majority_baseline:.1%}",
                **{f"Random {name}": f"{e.accuracy:.1%}" for name, e in run.random_splits.items()},
                "Faces": len(run.dataset),
                "Split": run.evaluation.split,
            }
            for run in runs
            if run.evaluation
        ]
    )


_VIEWS: dict[str, Callable[[Lab, RunEntry, Evaluation], None]] = {
    "All runs": _render_all_runs,
    "By class": _render_classes,
    "Pose and light": _render_conditions,
    "Importance": _render_importances,
    "Point sweep": _render_point_sweep,
    "Boosting curve": _render_boosting_curves,
}


def render_details(lab: Lab) -> None:
    """Draw the chosen chart of the selected run, if it has been scored.

    Parameters
    ----------
    lab : Lab
        The page's actions.
    """
    entry = lab.state.entries.get(lab.state.selected_name or "")
    if entry and entry.run.evaluation:
        label, options = "Look closer", list(_VIEWS)
        if name := inputs.bind_widget(
            lab.state, "detail_view", widgets.render_pills, label, options
        ):
            _VIEWS[name](lab, entry, entry.run.evaluation)
