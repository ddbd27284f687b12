"""Guards the default model's scores on real people. score_model.py gives the full figures."""

import load_sets as sets
import pytest
from fit_default import RECIPE


@pytest.fixture
def build(cogflow, data, tmp_path):
    return lambda plans: sets.build_all(cogflow, data, plans, tmp_path / "sessions")


def test_the_recipe_tells_arithmetic_from_rest_in_people_held_out(cogflow, data, build):
    models = sets.scores(cogflow, "train", build(sets.plans(data, "eegmat")), *RECIPE)
    assert models["fitted"]["held_out"]
    assert models["fitted"]["balanced_accuracy"] > 0.75 > models["paper"]["balanced_accuracy"]
    assert models["fitted"]["calibration_error"] < 0.07
    at_rest = models["default"]["confusion"]["boredom"]
    assert at_rest["flow"] < 0.05 * sum(at_rest.values())


def test_two_rests_are_not_told_apart(cogflow, data, build):
    folder = build(sets.two_rests(data))
    assert 0.4 < sets.scores(cogflow, "evaluate", folder)["default"]["balanced_accuracy"] < 0.6


def test_load_is_ranked_from_a_finger_pulse_that_was_never_fitted_to(cogflow, data, build):
    assert (
        sets.scores(cogflow, "evaluate", build(sets.plans(data, "maus")))["default"]["auc"] > 0.75
    )


def test_a_weak_signal_leaves_the_model_unsure(cogflow, data, build):
    folder = build(map(sets.as_published, list(sets.plans(data, "cityu"))[:3]))
    scores = sets.scores(cogflow, "evaluate", folder)["default"]
    assert scores["sure_share"] <= 0.05
    assert all(row["none"] < 0.5 * sum(row.values()) for row in scores["confusion"].values())
