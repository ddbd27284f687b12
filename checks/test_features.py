"""The paper's features against numpy and scipy, on real recordings."""

from pathlib import Path

import numpy as np
import pytest
from accuracy import eeg
from accuracy.pipeline import Array, Pipeline, values_of
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal, stats

BANDS_HZ = {
    "delta": (0.5, 4),
    "theta": (4, 7.5),
    "alpha": (7.5, 12.5),
    "low_beta": (12.5, 16),
    "mid_beta": (16, 20),
}


def assert_same(actual: Array, expected: Array, name: str) -> None:
    assert len(expected) > 20
    np.testing.assert_allclose(
        actual, expected, rtol=1e-6, atol=1e-12, equal_nan=False, err_msg=name
    )


def windows(values: Array, rate_hz: int, seconds: int) -> Array:
    """The trailing window of each state, from the first that has a full one."""
    return sliding_window_view(values, seconds * rate_hz)[::rate_hz]


@pytest.mark.parametrize("rate_hz", [512, 500])
def test_eeg_bands_and_hjorth_parameters(cogflow: Path, data: Path, rate_hz: int) -> None:
    pipeline = Pipeline(cogflow, data)
    laboratory = data / "load/eegmat/s00/rest.eeg.csv.gz"
    values = eeg.worn_capture(pipeline) if rate_hz == 512 else values_of(laboratory)
    replay = pipeline.replay("eeg", values, rate_hz)

    seconds = windows(values, rate_hz, 1)
    hz, density = signal.welch(seconds, rate_hz, nperseg=rate_hz)
    for name, (low, high) in BANDS_HZ.items():
        assert_same(replay.feature(name), density[:, (hz >= low) & (hz < high)].sum(axis=1), name)
    level, slope, bend = (np.diff(seconds, order).var(axis=1) for order in range(3))
    mobility = np.sqrt(slope / level)
    assert_same(replay.feature("activity"), level, "activity")
    assert_same(replay.feature("mobility"), mobility, "mobility")
    assert_same(replay.feature("complexity"), np.sqrt(bend / slope) / mobility, "complexity")


def test_tonic_and_phasic_skin_conductance(cogflow: Path, data: Path) -> None:
    rate_hz = 4
    values = values_of(data / "load/hongn/f05/tmct.gsr.csv.gz")
    replay = Pipeline(cogflow, data).replay("gsr", values, rate_hz)

    whole = windows(values, rate_hz, 6)
    detrended = signal.detrend(whole)
    slow = np.fft.irfft(np.fft.rfft(detrended)[:, :4], whole.shape[1])
    tonic = (whole - detrended + slow)[:, -rate_hz:].mean(axis=1)
    phasic = (detrended - slow)[:, -rate_hz:].mean(axis=1)
    assert_same(replay.feature("level"), windows(values, rate_hz, 1).mean(axis=1), "level")
    assert_same(replay.feature("tonic")[5:], tonic, "tonic")
    assert_same(replay.feature("phasic")[5:], phasic, "phasic")
    history = sliding_window_view(tonic, 30)
    kurtosis = stats.kurtosis(history, axis=1, fisher=False)
    assert_same(replay.feature("tonic_mean")[34:], history.mean(axis=1), "tonic_mean")
    assert_same(replay.feature("tonic_kurtosis")[34:], kurtosis, "tonic_kurtosis")


def test_heart_rate_variability_of_the_published_beats(cogflow: Path, data: Path) -> None:
    # Every interval of this stretch is normal, so the definitions apply without any editing.
    wave = np.fromfile(data / "ppg-ecg/bidmc_08.cms60.u8", np.uint8)[10 * 60 : 250 * 60]
    replay = Pipeline(cogflow, data).replay("ppg", wave.astype(float), 60)

    ends, intervals_ms = replay.beats[1:], 1000 * np.diff(replay.beats)
    # A window ends 0.85 s before the last sample that its state has seen.
    window_ends = np.arange(90, len(replay.states) + 1) - 1 / 60 - 0.85
    minutes = [intervals_ms[(ends > end - 60) & (ends <= end)] for end in window_ends]
    for name, definition in {
        "sdnn_ms": lambda ms: ms.std(ddof=1),
        "rmssd_ms": lambda ms: np.sqrt(np.mean(np.diff(ms) ** 2)),
        "sdsd_ms": lambda ms: np.diff(ms).std(ddof=1),
    }.items():
        assert_same(replay.feature(name)[89:], np.array([*map(definition, minutes)]), name)
