"""What real blinks do to the EEG features, and how much of each capture is usable."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal

from accuracy.pipeline import Array, Pipeline, values_of

RATE_HZ = 512
WORN_FROM_S = 13
"""When the headset of clean_322s.bin was put on."""
HUM_FROM_S = 20
"""When the hum of mains_hum_175s.bin sets in."""
BEFORE, AFTER = RATE_HZ // 4, 3 * RATE_HZ // 4
"""The samples around a blink's peak that belong to it."""


@dataclass
class BlinkEffect:
    shifts: Array
    """The relative change of `theta_alpha` in each second."""
    plain_shifts: Array
    """The same for 10 s sums of the plain `theta` and `alpha`."""
    counted_per_min: float


def deflections(eeg: Array, least_uv: float) -> NDArray[np.intp]:
    """An offline detector that shares nothing with the one under test."""
    band = ndimage.gaussian_filter1d(eeg, 10) - ndimage.gaussian_filter1d(eeg, 100)
    return signal.find_peaks(band, height=least_uv, distance=100)[0]


def lone_blinks(eeg: Array) -> list[Array]:
    peaks = deflections(eeg, 35)
    fade = signal.windows.tukey(BEFORE + AFTER, 0.4)
    centred = eeg - np.median(eeg)
    return [
        centred[peak - BEFORE : peak + AFTER] * fade
        for peak in peaks
        if BEFORE < peak < len(eeg) - AFTER and (abs(peaks - peak) < 1.2 * RATE_HZ).sum() == 1
    ]


def without_blinks(eeg: Array) -> Array:
    kept = np.ones(len(eeg), dtype=bool)
    for peak in deflections(eeg, 18):
        kept[max(0, peak - BEFORE) : peak + AFTER] = False
    return eeg[kept]


def worn_capture(pipeline: Pipeline) -> Array:
    return pipeline.decode("thinkgear", "clean_322s.bin")[(WORN_FROM_S + 1) * RATE_HZ :]


def laboratory_eeg(pipeline: Pipeline, people: int) -> list[Array]:
    paths = sorted(pipeline.data.glob("load/eegmat/*/rest.eeg.csv.gz"))[:people]
    return [signal.resample_poly(values_of(path), RATE_HZ, 500) for path in paths]


def blink_effect(pipeline: Pipeline, hosts: list[Array], blinks: list[Array]) -> BlinkEffect:
    """Adds one blink at a random place in every 3 s of each host."""
    random = np.random.default_rng(0)
    shifts, plain_shifts, counted = [], [], []
    for host in hosts:
        blinking = host.copy()
        for slot in range(0, len(host) - 3 * RATE_HZ, 3 * RATE_HZ):
            start = slot + random.integers(2 * RATE_HZ)
            blinking[start : start + BEFORE + AFTER] += blinks[random.integers(len(blinks))]
        before, after = (pipeline.replay("eeg", eeg, RATE_HZ) for eeg in (host, blinking))
        shifts.append((after.feature("theta_alpha") / before.feature("theta_alpha") - 1)[10:])
        theta_before, alpha_before, theta_after, alpha_after = (
            np.convolve(replay.feature(band), np.ones(10), "valid")
            for replay in (before, after)
            for band in ("theta", "alpha")
        )
        plain_shifts.append(theta_after / alpha_after / (theta_before / alpha_before) - 1)
        counted.append(after.feature("blinks_per_min")[60:])
    return BlinkEffect(
        np.concatenate(shifts), np.concatenate(plain_shifts), float(np.concatenate(counted).mean())
    )


def usable_seconds(pipeline: Pipeline, capture: str) -> NDArray[np.bool_]:
    """Judged from the samples alone: an import drops the headset's own contact reports."""
    return pipeline.replay("eeg", pipeline.decode("thinkgear", capture), RATE_HZ).usable()
