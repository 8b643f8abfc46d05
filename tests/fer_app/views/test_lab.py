import shutil

import numpy as np
import pytest

from fer_app.ui.model_choice import load_geometry_model
from fer_app.views.lab.own_faces import OwnFaces
from fer_app.views.lab.recipe_view import RecipeDraft
from fer_core.classifiers.recipes import MAIN_RECIPE_NAMES, RECIPES
from fer_core.datasets.dataset import load_built_in
from fer_core.datasets.dataset_file import encode_dataset
from tests.fer_app.app_steps import find_by_label, get_page_text, open_app_page, run_until_idle
from tests.images import create_class_files, create_zip

LONDON = load_built_in("london")
DATASET = LONDON.select_rows(np.isin(LONDON.subject, np.unique(LONDON.subject)[:6]))


def open_own_faces(method):
    app = open_app_page("train")
    find_by_label(app.segmented_control, "Faces to").set_value("own")
    find_by_label(run_until_idle(app).pills, "Add faces").set_value(method)
    return run_until_idle(app)


def upload_file(app, label, name, content):
    find_by_label(app.file_uploader, label).set_value((name, content, "application/zip"))
    return run_until_idle(app)


def click_button(app, label):
    find_by_label(app.button, label).click()
    return run_until_idle(app)


@pytest.fixture
def own():
    own = OwnFaces()
    own.add_dataset(DATASET)
    return own


@pytest.mark.parametrize(
    ("edit", "expected_counts"),
    [
        (lambda own: own.remove_faces(own.get_face_ids("neutral")[2:5]), [18, 15]),
        (lambda own: own.assign_column(own.get_face_ids("neutral")[:1], "label", "x"), [18, 17, 1]),
        (lambda own: own.rename_class("neutral", " Happy"), [36]),
        (lambda own: own.rename_class("neutral", "a much longer name"), [18, 18]),
        (lambda own: own.remove_class("neutral"), [18]),
    ],
)
def test_undo_restores_order_and_keeps_later_faces(own, edit, expected_counts):
    restore = edit(own)
    assert list(own.faces.dataset.count_labels().values()) == expected_counts
    own.add_dataset(DATASET.select_rows(np.arange(2)))
    restore()
    assert own.faces.dataset.label.tolist() == [*DATASET.label, *DATASET.label[:2]]
    np.testing.assert_array_equal(own.faces.dataset.shape[:36], DATASET.shape)


def test_removal_does_not_repeat(own):
    assert own.remove_faces([0, 1]) and own.remove_faces([0, 1]) is None
    restore = own.remove_all()
    assert own.faces is None and own.remove_all() is None
    restore()
    assert len(own.faces.dataset) == 34 and own.class_names == ["happiness", "neutral"]


def test_train_shows_result_before_any_action():
    app = open_app_page("train")
    assert "Results of best on Acted" in get_page_text(app) and app.get("plotly_chart")


def test_queued_recipes_run_once_and_every_view_draws():
    app = upload_file(
        open_own_faces("ZIP or files"), "A ZIP", "a.MIENDATA", encode_dataset(DATASET)
    )
    find_by_label(app.button, "Train all four").click().run()
    click_button(app, "Train all four")
    runs = find_by_label(app.radio, "Your runs")
    assert (len(runs.options), runs.value) == (len(MAIN_RECIPE_NAMES), "best")
    click_button(app, "Train my recipe")
    assert find_by_label(app.button, "Remove my network")
    start_buttons = {"Point sweep": "Train again", "Boosting curve": "Train AdaBoost"}
    for view in find_by_label(app.pills, "Look closer").options:
        find_by_label(app.pills, "Look closer").set_value(view)
        run_until_idle(app)
        if view in start_buttons:
            click_button(app, start_buttons[view])
        assert len(app.get("plotly_chart")) >= 2
    click_button(app, "Remove my network")
    assert "my network" not in find_by_label(app.radio, "Your runs").options
    assert find_by_label(click_button(app, "Undo").radio, "Your runs").value == "my network"


def test_model_file_is_added_or_refused():
    app = upload_file(open_app_page("train"), "A .mien", "a.mien", b"broken")
    assert "damaged" in app.error[0].value
    upload_file(app, "A .mien", "a.mien", load_geometry_model().to_bytes())
    assert find_by_label(app.radio, "Your runs").value == "Geometry only"


def test_ambiguous_layout_waits_for_choice_and_lists_skipped_files():
    image = next(iter(create_class_files(1).values()))
    files = {f"{a}/{b}/1.jpg": image for a in ("ann", "bob") for b in ("wink", "pout")}
    content = create_zip(files | {"ann/wink/2.jpg": b"broken"})
    app = upload_file(open_own_faces("ZIP or files"), "A ZIP", "a.zip", content)
    find_by_label(app.radio, "How to read").set_value("class/person")
    click_button(run_until_idle(app), "Add these faces")
    assert [field.value for field in app.text_input if "Name of" in field.label] == ["ann", "bob"]
    assert app.dataframe[0].value["File"].str.endswith("2.jpg").tolist() == [True]


def test_staff_add_faces_from_server_directory(class_directories, home):
    shutil.copytree(class_directories, home / "data" / "year 9")
    app = click_button(open_own_faces("On the server"), "Add these")
    assert find_by_label(app.button, "Remove glum and its 6 faces")


@pytest.mark.parametrize("name", RECIPES)
def test_recipe_editor_reproduces_its_base_recipe(name):
    ignored = {"name", "detector"}
    recipe = RecipeDraft(name).create_recipe()
    assert recipe.model_dump(exclude=ignored) == RECIPES[name].model_dump(exclude=ignored)
