"""Three CSV files to a posterior a second: `offline NETWORK FOLDER`.

Whatever can be is computed for all seconds at once. Prints the posteriors as CSV, and on standard
error the seconds that the work took without Python's imports.
"""

import sys
import time

import neurokit2
import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import welch

from .estimator import BANDS_HZ, Estimator, hjorth, variability


def eeg_features(eeg: np.ndarray) -> pd.DataFrame:
    windows = eeg[: len(eeg) // 512 * 512].reshape(-1, 512)
    hz, power = welch(windows, fs=512, nperseg=512)
    columns = {f"{low} Hz": power[:, (hz >= low) & (hz < high)].sum(1) for low, high in BANDS_HZ}
    columns["activity"], columns["mobility"], columns["complexity"] = hjorth(windows)
    return pd.DataFrame(columns)


def gsr_features(gsr: np.ndarray) -> pd.DataFrame:
    windows = sliding_window_view(gsr, 30)[::5]
    smooth = np.fft.irfft(np.fft.rfft(windows)[:, :4], 30)
    tonic = pd.Series(smooth[:, -5:].mean(1), index=np.arange(len(windows)) + 5)
    phasic = (windows - smooth)[:, -5:].std(1)
    return pd.DataFrame({"tonic": tonic, "phasic": phasic, "kurtosis": tonic.rolling(30).kurt()})


def ppg_features(ppg: np.ndarray) -> pd.DataFrame:
    clean = neurokit2.ppg_clean(ppg, sampling_rate=60)
    beats = neurokit2.ppg_findpeaks(clean, sampling_rate=60)["PPG_Peaks"] / 60
    intervals = np.diff(beats) * 1000
    seconds = np.arange(10, len(ppg) // 60)
    spans = zip(np.searchsorted(beats, seconds - 60), np.searchsorted(beats, seconds), strict=True)
    rows = [variability(intervals[start:end]) for start, end in spans]
    return pd.DataFrame(rows, index=seconds, columns=["sdnn", "rmssd", "sdsd"])


def main(network: str, folder: str) -> None:
    start = time.perf_counter()
    eeg, gsr, ppg = (
        pd.read_csv(f"{folder}/{sensor}.csv", usecols=["time_s", "value"])["value"].to_numpy(float)
        for sensor in ("eeg", "gsr", "ppg")
    )
    features = pd.concat([eeg_features(eeg), gsr_features(gsr), ppg_features(ppg)], axis=1)
    evidence = features[["activity", "tonic", "sdnn"]].dropna()
    estimator = Estimator(network)
    posteriors = [estimator.posterior(row) for row in evidence.to_numpy().tolist()]
    features.join(pd.DataFrame(posteriors, index=evidence.index)).to_csv(sys.stdout)
    print(time.perf_counter() - start, file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
