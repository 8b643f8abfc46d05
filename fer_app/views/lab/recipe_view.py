"""The second column of Train: the recipes, the queue and the list of runs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, get_args

import streamlit as st

from fer_app.ui import inputs, job_view, widgets
from fer_app.views.lab.state import TRAINING_JOB_KEY, Lab
from fer_core.classifiers.recipes import MAIN_RECIPE_NAMES, RECIPES, Classifier, Feature, Recipe
from fer_core.features.points import POINT_SETS

_DESCRIPTIONS = {
    "best": "Shape, edges and the learned embedding.",
    "pose-network": "The pose paper: 39 points, and a network with 10 hidden units.",
    "pose-adaboost": "Its second stage: distances from neutral, and 100 rounds of AdaBoost.MM.",
    "levels-knn": "The levels paper: texture, distances, ellipses, and the 2 nearest neighbours.",
    "pose-adaboost-literal": "The pose paper to the letter: 50 sure samples and 3 rounds.",
    "haar-displacements": "The Haar paper: how far 26 points have moved from the neutral face.",
}
_DISPLAY_NAMES = {
    "lbp": "LBP texture",
    "gradients": "Edge directions",
    "embedding": "Learned embedding",
    "network": "Neural network",
    "adaboost-mm": "AdaBoost.MM",
    "adaboost-samme": "AdaBoost (SAMME)",
    "knn": "Nearest neighbours",
    "svm": "Support vector machine",
    "forest": "Random forest",
    "logistic": "Logistic regression",
    "kernel-logistic": "Kernel logistic regression",
}
_RECIPE_MENU_KEY, _EDITOR_KEY = "recipe menu", "recipe editor"
_C_VALUES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)


@dataclass
class RecipeDraft:
    """Workspace state of the recipe editor. All fields but `base_name` are `Recipe` fields."""

    base_name: str = "pose-network"
    features: list[str] | None = None
    point_set: str = ""
    correct_pose: bool = False
    use_differences: bool = False
    use_embedding_root: bool = False
    add_mirrored: bool = False
    project_columns: bool = False
    selected_column_count: int = 0
    selected_sample_count: int = 0
    classifier: str = ""
    hidden_unit_count: int = 0
    estimator_count: int = 0
    max_depth: int = 0
    learning_rate: float = 0.0
    neighbor_count: int = 0
    inverse_regularization: float = 0.0
    tune_regularization: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        self.copy_base()

    def _list_recipe_fields(self) -> list[str]:
        return [name for name in Recipe.model_fields if hasattr(self, name)]

    def copy_base(self) -> None:
        """Reset every setting to that of the recipe `base_name`."""
        for name in self._list_recipe_fields():
            setattr(self, name, getattr(RECIPES[self.base_name], name))
        self.features = list(RECIPES[self.base_name].features)

    def create_recipe(self) -> Recipe:
        """Return the recipe of the current settings, which need at least one feature."""
        settings = {name: getattr(self, name) for name in self._list_recipe_fields()}
        return Recipe.model_validate(settings | {"name": f"my {self.classifier}"})


def _format_name(key: str) -> str:
    return _DISPLAY_NAMES.get(key, key.capitalize())


def _render_classifier_settings(draft: RecipeDraft) -> None:
    bind: Any = partial(inputs.bind_widget, draft)
    options = get_args(Classifier.__value__)
    classifier = bind("classifier", st.selectbox, "Classifier", options, format_func=_format_name)
    if classifier == "network":
        bind("hidden_unit_count", st.slider, "Hidden units", 1, 64)
    if classifier in ("network", "svm", "logistic", "kernel-logistic"):
        label = "C: how closely to follow the data"
        bind("inverse_regularization", st.select_slider, label, _C_VALUES)
        bind("tune_regularization", st.toggle, "Tune C inside each fold")
    elif classifier == "knn":
        bind("neighbor_count", st.slider, "Neighbours", 1, 25)
    else:
        bind("estimator_count", st.slider, "Trees" if classifier == "forest" else "Rounds", 1, 200)
        bind("max_depth", st.slider, "Depth of each tree", 1, 16)
        if classifier != "forest":
            bind("learning_rate", st.select_slider, "Learning rate", (0.05, 0.1, 0.2, 0.5, 1.0))
    bind("seed", st.number_input, "Seed", 0, 10**6)


def _train_from_menu(lab: Lab, menu_key: str, create_recipe: Callable[[], Recipe]) -> None:
    st.session_state[menu_key] = False
    lab.queue_recipes([create_recipe()])


def _render_recipe_editor(lab: Lab) -> None:
    draft = lab.workspace.get_state(RecipeDraft)
    bind: Any = partial(inputs.bind_widget, draft)
    st.button(
        "Train my recipe" if draft.features else "Choose at least one feature",
        type="primary",
        disabled=not (draft.features and _can_train(lab)),
        on_click=_train_from_menu,
        args=(lab, _EDITOR_KEY, draft.create_recipe),
    )
    left, right = st.columns(2, gap="medium")
    with left:
        bind("base_name", st.selectbox, "Start from", list(RECIPES), on_change=draft.copy_base)
        options = get_args(Feature.__value__)
        arguments = {"selection_mode": "multi", "format_func": _format_name}
        bind("features", widgets.render_pills, "Features", options, **arguments)
        bind("point_set", st.selectbox, "Point set", list(POINT_SETS))
        bind("correct_pose", st.toggle, "Turn each head to the front")
        bind("use_differences", st.toggle, "Differences from the neutral face")
        if "embedding" in (draft.features or ()):
            bind("use_embedding_root", st.toggle, "Square root of the embedding")
        bind("add_mirrored", st.toggle, "Learn from mirror images too")
        bind("project_columns", st.toggle, "Damp what varies within a class")
    with right:
        label = "Keep the best features (0 keeps all)"
        bind("selected_column_count", st.number_input, label, 0, 2000, step=10)
        label = "Train on the surest samples (0 uses all)"
        bind("selected_sample_count", st.number_input, label, 0, 5000, step=10)
        _render_classifier_settings(draft)


def _can_train(lab: Lab) -> bool:
    dataset = lab.get_dataset()
    return dataset is not None and len(dataset.count_labels()) > 1


def _render_run_list(lab: Lab) -> None:
    models = lab.list_models()
    if not lab.get_selected_model():
        return
    captions = []
    for name, model in models.items():
        score, entry = model.results.get("balanced_accuracy"), lab.state.entries.get(name)
        suffix = ", uploaded" if entry is None else ", earlier faces" * lab.is_outdated(entry)
        captions.append((f"{score:.1%}" if isinstance(score, float) else "not scored") + suffix)
    inputs.bind_widget(
        lab.state,
        "selected_name",
        st.radio,
        "Your runs",
        list(models),
        format_func=widgets.escape_markdown,
        captions=captions,
        on_change=lambda: lab.select_model(lab.state.selected_name),
    )


def render_training(lab: Lab) -> None:
    """Draw the train buttons, the queue and the runs.

    Parameters
    ----------
    lab : Lab
        The page's actions.
    """
    button = partial(st.button, width="stretch", disabled=not _can_train(lab))
    with st.container(border=True, key="lab-training"):
        main_recipes = [RECIPES[name] for name in MAIN_RECIPE_NAMES]
        button("Train all four", type="primary", on_click=lab.queue_recipes, args=(main_recipes,))
        if not _can_train(lab):
            st.caption("Add faces to two classes first.")
        with st.popover("Train one", width="stretch", key=_RECIPE_MENU_KEY, on_change="rerun"):
            for name in RECIPES:
                arguments = (lab, _RECIPE_MENU_KEY, partial(RECIPES.__getitem__, name))
                button(f"Train {name}", on_click=_train_from_menu, args=arguments)
                st.caption(_DESCRIPTIONS[name])
        with st.popover("Mix your own", width="stretch", key=_EDITOR_KEY, on_change="rerun"):
            _render_recipe_editor(lab)
        with st.container():
            job_view.poll_jobs(TRAINING_JOB_KEY)
        _render_run_list(lab)
