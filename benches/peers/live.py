"""Three sensors to a posterior a second on LSL: `live NETWORK EEG_PORT GSR_PIPE PPG_PORT FIRST`.

Windows fall due at whole seconds after the Unix time FIRST. Each posterior carries its due time.
"""

import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from itertools import count

import numpy as np
import pylsl
from scipy.signal import find_peaks
from scipy.stats import kurtosis

from . import wire
from .estimator import Estimator, band_powers, hjorth, variability


def window_of(source: Iterator[list[float]], length: int) -> deque[float]:
    window: deque[float] = deque(maxlen=length)

    def fill() -> None:
        for samples in source:
            window.extend(samples)

    threading.Thread(target=fill, daemon=True).start()
    return window


def main(network: str, eeg_port: str, gsr_pipe: str, ppg_port: str, first: str) -> None:
    estimator = Estimator(network)
    outlet = pylsl.StreamOutlet(pylsl.StreamInfo("live", "State", 4, 1, "double64", "live"))
    eeg = window_of(wire.thinkgear(eeg_port), 512)
    gsr = window_of(wire.esense(gsr_pipe), 30)
    ppg = window_of(wire.cms50(ppg_port), 60 * 60)
    tonic: deque[float] = deque(maxlen=30)
    for due in count(float(first)):
        time.sleep(max(0.0, due - time.time()))
        if len(gsr) < 30:
            continue
        window = np.array(eeg.copy())
        band_powers(window)
        activity = float(hjorth(window)[0])
        tonic.append(np.fft.irfft(np.fft.rfft(gsr.copy())[:4], 30)[-5:].mean())
        kurtosis(tonic)
        beats, _ = find_peaks(np.array(ppg.copy()), distance=24, prominence=20, wlen=120)
        sdnn, _, _ = variability(np.diff(beats) * 1000 / 60)
        outlet.push_sample([due, *estimator.posterior([activity, tonic[-1], sdnn])])


if __name__ == "__main__":
    main(*sys.argv[1:])
