"""The accuracy that docs/features.md states, with NeuroKit2 and HeartPy run beside it."""

from pathlib import Path

import numpy as np
import pytest
from accuracy import eeg, gsr, pulse
from accuracy.pipeline import Pipeline

Answers = dict[str, list[tuple[pulse.Record, pulse.Answer]]]


@pytest.fixture(scope="module")
def pipeline(cogflow: Path, data: Path) -> Pipeline:
    return Pipeline(cogflow, data)


@pytest.fixture(scope="module")
def answers(pipeline: Pipeline) -> Answers:
    records = pulse.records(pipeline)
    tools = pulse.tools(pipeline)
    return {name: [(record, tool(record)) for record in records] for name, tool in tools.items()}


def scores(answers: Answers, *kinds: str) -> list[pulse.Score]:
    """Ours first, then the peers'."""
    return [pulse.score([p for p in pairs if p[0].kind in kinds]) for pairs in answers.values()]


def test_beats_match_the_ecg_better_than_either_peers(answers: Answers) -> None:
    ours, *peers = scores(answers, "regular", "irregular")
    assert ours.f1 >= 0.989
    assert all(ours.f1 > peer.f1 for peer in peers)


def test_hrv_has_half_the_error_of_the_better_peer(answers: Answers) -> None:
    ours, *peers = scores(answers, "regular")
    assert len(ours.answered_ms) >= 0.9 * len(ours.errors_ms)
    best = np.min([np.percentile(peer.answered_ms, [50, 90], axis=0) for peer in peers], axis=0)
    assert (np.percentile(ours.answered_ms, [50, 90], axis=0) <= best / 2).all()


@pytest.mark.parametrize("kind", ["running", "irregular"])
def test_hrv_is_withheld_or_right(answers: Answers, kind: str) -> None:
    ours, *_ = scores(answers, kind)
    assert len(ours.errors_ms) >= 9
    assert (ours.answered_ms <= 30).all()


def test_heart_rate_agrees_with_the_oximeter(pipeline: Pipeline) -> None:
    differences, steady = pulse.oximeter_differences(pipeline)
    assert steady.sum() > 20
    assert differences[steady].max() <= 3


def test_real_blinks_are_counted_and_hardly_move_theta_alpha(pipeline: Pipeline) -> None:
    worn = eeg.worn_capture(pipeline)
    effect = eeg.blink_effect(pipeline, [eeg.without_blinks(worn)], eeg.lone_blinks(worn))
    assert np.median(effect.plain_shifts) > 1
    assert np.median(abs(effect.shifts)) < 0.1
    assert effect.counted_per_min == pytest.approx(20, abs=2)


def test_a_worn_headset_is_usable_and_one_on_the_desk_is_not(pipeline: Pipeline) -> None:
    usable = eeg.usable_seconds(pipeline, "clean_322s.bin")
    assert not usable[: eeg.WORN_FROM_S].any()
    assert usable[eeg.WORN_FROM_S :].mean() >= 0.8
    assert not eeg.usable_seconds(pipeline, "vendor_offhead_46s.bin").any()


def test_hum_is_found_although_the_headset_reports_a_good_signal(pipeline: Pipeline) -> None:
    assert eeg.usable_seconds(pipeline, "mains_hum_175s.bin")[eeg.HUM_FROM_S :].mean() < 0.05


def test_skin_responses_agree_with_neurokit(pipeline: Pipeline) -> None:
    table = gsr.minutes(pipeline, every=2)
    assert gsr.rank_correlation(table, "count") > 0.6
    assert gsr.rank_correlation(table, "amplitude") > 0.75
