"""Prints the figures of docs/model.md: python checks/score_model.py COGFLOW DATA_FOLDER"""

import json
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import load_sets as sets
import numpy as np
import pandas as pd
from fit_default import RECIPE
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

LEAVE_ONE_OUT = ["--folds", "1000"]
WINDOW_S = 10
# One shuffle of 30 people can leave most of them as they were.
SHUFFLES = 10
# The share of its belief that the default model lets go each second.
FADE_PER_S = 0.09
# The features of the comparison: all are positive, and taken as logarithms. The floors are added.
FEATURE_FLOORS = {
    "eeg": dict.fromkeys(["activity", "mobility", "complexity", "theta_alpha", "engagement"], 0.0)
    | dict.fromkeys(["delta", "theta", "alpha", "low_beta", "mid_beta"], 0.0),
    "gsr": {"level": 0.0, "scr": 0.005, "rise_percent_per_s": 0.1, "tonic_kurtosis": 0.0},
    "ppg": dict.fromkeys(["heart_rate_bpm", "recent_sdnn_ms", "recent_rmssd_ms"], 0.0),
}


def states(cogflow: Path, session: Path) -> list[dict[str, Any]]:
    messages = map(json.loads, sets.run(cogflow, "replay", session).splitlines())
    return [message for message in messages if message["type"] == "state"]


def feature_table(cogflow: Path, session: Path, baseline_s: int) -> pd.DataFrame:
    """A row a second after the baseline: 10 s means of the features, relative to the baseline."""
    seconds = states(cogflow, session)
    columns = {
        name: np.array([(s["features"][sensor] or {}).get(name) for s in seconds], float) + floor
        for sensor, floors in FEATURE_FLOORS.items()
        for name, floor in floors.items()
    }
    logarithms = pd.DataFrame(columns).where(lambda values: values > 0).apply(np.log)
    table = logarithms.rolling(WINDOW_S, min_periods=1).mean() - logarithms[:baseline_s].mean()
    table["load"] = [second["context"]["difficulty"] for second in seconds]
    table["session"] = session.stem
    table["subject"] = session.stem.rsplit("-", 1)[0]
    return table[baseline_s:]


def logistic_regression(cogflow: Path, folder: Path, baseline_s: int) -> float:
    """Balanced accuracy, leaving one subject out, with the log odds smoothed as the filter does."""
    tables = [feature_table(cogflow, path, baseline_s) for path in sorted(folder.iterdir())]
    table = pd.concat(tables, ignore_index=True)
    features = table.select_dtypes("number").dropna(axis="columns", how="all")
    has_signal = features.notna().any(axis="columns")
    features = features.fillna(features.mean())
    table["log_odds"] = 0.0
    for subject in table["subject"].unique():
        own = table["subject"] == subject
        others = ~own & table["load"].notna() & has_signal
        model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
        model.fit(features[others], table["load"][others] == "high")
        table.loc[own, "log_odds"] = model.decision_function(features[own]) * has_signal[own]
    by_session = table.groupby("session")["log_odds"]
    smoothed = by_session.transform(lambda odds: odds.ewm(alpha=FADE_PER_S).mean())
    right = ((smoothed > 0) == (table["load"] == "high")).astype(float).where(has_signal, 0.5)
    return float(right.groupby(table["load"]).mean().mean())


def verdict_shares(cogflow: Path, folder: Path) -> str:
    """How the debounced state is spread over the seconds that have a posterior."""
    seconds = [state for path in folder.iterdir() for state in states(cogflow, path)]
    pairs = [(s["context"]["difficulty"], s["state"]) for s in seconds if s["posterior"]]
    table = pd.DataFrame(pairs, columns=["load", "state"])
    return pd.crosstab(table["load"], table["state"], normalize="index").round(3).to_string()


def summary(scores: dict[str, Any]) -> str:
    return (
        f"accuracy {scores['balanced_accuracy']:.3f} ± {scores['standard_error']:.3f},"
        f" calibration error {scores['calibration_error']:.3f}, AUC {scores['auc']:.3f},"
        f" sure in {scores['sure_share']:.1%}"
    )


def main(cogflow: Path, data: Path, scratch: Path) -> None:
    def build(name: str, arrange: sets.Arrangement) -> Path:
        sessions = map(arrange, sets.plans(data, name))
        return sets.build_all(cogflow, data, sessions, Path(mkdtemp(dir=scratch), name))

    def held_out(folder: Path) -> dict[str, dict[str, Any]]:
        return sets.scores(cogflow, "train", folder, *RECIPE, *LEAVE_ONE_OUT)

    def shipped(folder: Path) -> str:
        return summary(sets.scores(cogflow, "evaluate", folder)["default"])

    for name in sets.FITTED_SETS:
        folder = build(name, sets.as_published)
        models = held_out(folder)
        print(f"{name}, leaving one subject out: {summary(models['fitted'])}")
        print(f"  paper: {summary(models['paper'])}")
        rival = logistic_regression(cogflow, folder, sets.BASELINE_S[name])
        print(f"  logistic regression: accuracy {rival:.3f}")
        for arrange in (sets.reversed_order, sets.back_to_back):
            print(f"  {arrange.__name__}: {summary(held_out(build(name, arrange))['fitted'])}")
        shuffles = [build(name, partial(sets.shuffled, seed=seed)) for seed in range(SHUFFLES)]
        by_chance = [held_out(folder)["fitted"]["balanced_accuracy"] for folder in shuffles]
        print(f"  shuffled: accuracy {np.mean(by_chance):.3f}, deviation {np.std(by_chance):.3f}")
        folder = build(name, sets.automatic)
        print(f"  shipped model, automatic baseline: {shipped(folder)}")
        print(verdict_shares(cogflow, folder), flush=True)

    folder = sets.build_all(cogflow, data, sets.two_rests(data), scratch / "two-rests")
    print(f"hongn, two rests: {shipped(folder)}")
    for name in ("maus", "cityu"):
        folder = build(name, sets.as_published)
        print(f"{name}, never fitted to: {shipped(folder)}")
        print(verdict_shares(cogflow, folder))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(folder))
