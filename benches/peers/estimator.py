"""The published method's features and network, on BrainFlow, numpy and pyAgrum."""

import numpy as np
import pyagrum
from brainflow.data_filter import DataFilter, WindowOperations

BANDS_HZ = [(0.5, 4.0), (4.0, 7.5), (7.5, 12.5), (12.5, 16.0), (16.0, 20.0)]
SENSOR_NODES = ["eeg", "gsr", "hrv"]
HANN = WindowOperations.HANNING.value


def band_powers(window: np.ndarray) -> list[float]:
    """The five bands of one second at 512 Hz, from 1 Hz bins."""
    spectrum = DataFilter.get_psd_welch(window, 512, 256, 512, HANN)
    return [DataFilter.get_band_power(spectrum, low, high) for low, high in BANDS_HZ]


def hjorth(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Activity, mobility and complexity along the last axis."""
    slope = np.diff(windows)
    activity, first, second = (part.var(axis=-1) for part in (windows, slope, np.diff(slope)))
    mobility = np.sqrt(first / activity)
    return activity, mobility, np.sqrt(second / first) / mobility


def variability(intervals_ms: np.ndarray) -> tuple[float, float, float]:
    """SDNN, RMSSD and SDSD."""
    steps = np.diff(intervals_ms)
    return float(intervals_ms.std()), float(np.sqrt(np.mean(steps**2))), float(steps.std())


class Estimator:
    """Takes the first features as the baseline, and levels relative to them as evidence."""

    def __init__(self, network: str) -> None:
        self.engine = pyagrum.LazyPropagation(pyagrum.loadBN(network))
        self.engine.setNumberOfThreads(1)
        self.engine.addTarget("observed")
        self.engine.setEvidence(dict.fromkeys(SENSOR_NODES, 0))
        self.baseline: list[float] = []

    def posterior(self, features: list[float]) -> list[float]:
        self.baseline = self.baseline or features
        for node, value, rest in zip(SENSOR_NODES, features, self.baseline, strict=True):
            self.engine.chgEvidence(node, int(value > 0.9 * rest) + int(value > 1.1 * rest))
        return self.engine.posterior("observed").tolist()
