import re

import pytest

from fer_app.views.lab.paper_texts import PAPERS
from tests.fer_app.app_steps import find_by_label, get_page_text, open_app_page, run_until_idle

EXPECTED_ROWS = {
    "pose": r"Anger</th>\W+td>92</td>\W+td>\d+<",
    "levels": r"full</th>\W+td>92</td>\W+td>\d+<",
    "haar": r"All</th>\W+td>–</td>\W+td>\d+<",
}


@pytest.mark.parametrize("key", PAPERS)
def test_paper_runs_in_one_click_and_opens_its_classifier(key):
    app = open_app_page("papers")
    find_by_label(app.segmented_control, "Paper").set_value(key)
    find_by_label(run_until_idle(app).button, "Run the experiment").click()
    html = " ".join(element.proto.body for element in run_until_idle(app).get("html"))
    assert re.search(EXPECTED_ROWS[key], html)
    last_index = len(PAPERS[key].steps) - 1
    find_by_label(app.pills, "Tap a step").set_value(last_index)
    assert PAPERS[key].steps[last_index].text[:30] in get_page_text(run_until_idle(app))
