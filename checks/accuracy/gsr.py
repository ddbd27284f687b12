"""Skin conductance responses beside NeuroKit2's, minute by minute, on the hongn recordings."""

import warnings

import neurokit2
import pandas as pd

from accuracy.pipeline import Pipeline, values_of

RATE_HZ = 4
LEAST_AMPLITUDE_US = 0.01
"""NeuroKit2's own threshold is relative to a recording's largest peak, so it scores noise."""
DELAY_S = 1
"""How long after its peak cogflow counts a response."""


def minutes(pipeline: Pipeline, every: int = 1) -> pd.DataFrame:
    """Both tools' response count and mean amplitude in each whole minute."""
    rows = []
    for path in sorted(pipeline.data.glob("load/hongn/*/*.gsr.csv.gz"))[::every]:
        conductance = values_of(path)
        replay = pipeline.replay("gsr", conductance, RATE_HZ)
        counts, amplitudes = replay.feature("response_count"), replay.feature("response_amplitude")
        with warnings.catch_warnings(action="ignore"):
            _, found = neurokit2.eda_process(conductance, RATE_HZ)
        peer = pd.Series(found["SCR_Amplitude"], index=found["SCR_Peaks"] / RATE_HZ + DELAY_S)
        peer = peer[peer >= LEAST_AMPLITUDE_US]
        for end in range(60, len(counts) + 1, 60):
            within = peer[(peer.index > end - 60) & (peer.index <= end)]
            rows.append((counts[end - 1], len(within), amplitudes[end - 1], within.mean()))
    assert rows, "no hongn recordings"
    return pd.DataFrame(rows, columns=["count", "peer_count", "amplitude", "peer_amplitude"])


def rank_correlation(table: pd.DataFrame, column: str) -> float:
    return float(table[column].corr(table[f"peer_{column}"], method="spearman"))
