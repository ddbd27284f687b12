"""Beats and HRV against a simultaneous ECG, and heart rate against the oximeter's own."""

from collections.abc import Callable
from dataclasses import dataclass

import heartpy
import neurokit2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from accuracy.pipeline import Array, Pipeline

RATE_HZ = 60
MATCH_S = 0.15
EDGE_S = 2.5
RIPPLE_COUNTS = 2
STEADY_S, STEADY_SHARE = 20, 0.05
"""A pulse is steady if the intervals of this long deviate by less than this share."""
IRREGULAR = {"bidmc_17", "bidmc_24", "bidmc_26"}


@dataclass
class Record:
    name: str
    wave: Array
    ecg: Array

    @property
    def kind(self) -> str:
        if self.name.startswith("troika"):
            return "running"
        return "irregular" if self.name in IRREGULAR else "regular"

    @property
    def minute_ends(self) -> range:
        return range(60, len(self.wave) // RATE_HZ + 1, 60)


@dataclass
class Answer:
    beats: Array
    hrv: Array
    """SDNN and RMSSD of each whole minute, NaN where withheld."""


@dataclass
class Score:
    found: int
    false: int
    missed: int
    pulseless: int
    """The missed heartbeats at which the wave does not rise."""
    errors_ms: Array
    """The absolute error of SDNN and RMSSD in each minute, NaN where withheld."""

    @property
    def f1(self) -> float:
        return 2 * self.found / (2 * self.found + self.false + self.missed)

    @property
    def answered_ms(self) -> Array:
        return self.errors_ms[np.isfinite(self.errors_ms).all(axis=1)]


Tool = Callable[[Record], Answer]


def records(pipeline: Pipeline) -> list[Record]:
    waves = sorted((pipeline.data / "ppg-ecg").glob("*.cms60.u8"))
    assert waves, "no pulse records"
    names = [path.name.removesuffix(".cms60.u8") for path in waves]
    return [
        Record(
            name,
            np.fromfile(path, np.uint8).astype(float),
            np.loadtxt(path.with_name(f"{name}.beats.csv"), skiprows=1),
        )
        for name, path in zip(names, waves, strict=True)
    ]


def tools(pipeline: Pipeline) -> dict[str, Tool]:
    def cogflow(record: Record) -> Answer:
        replay = pipeline.replay("ppg", record.wave, RATE_HZ)
        hrv = np.column_stack([replay.feature("sdnn_ms"), replay.feature("rmssd_ms")])
        return Answer(replay.beats, hrv[[end - 1 for end in record.minute_ends]])

    return {"cogflow": cogflow, "NeuroKit2": with_neurokit, "HeartPy": with_heartpy}


def neurokit_beats(wave: Array) -> Array:
    clean = neurokit2.ppg_clean(wave, sampling_rate=RATE_HZ)
    return neurokit2.ppg_findpeaks(clean, sampling_rate=RATE_HZ)["PPG_Peaks"] / RATE_HZ


def with_neurokit(record: Record) -> Answer:
    beats = neurokit_beats(record.wave)
    return Answer(beats, hrv_by_minute(record, beats, np.diff(beats)))


def with_heartpy(record: Record) -> Answer:
    working, _ = heartpy.process(record.wave, RATE_HZ)
    peaks = np.array(working["peaklist"]) / RATE_HZ
    kept = np.array(working["binary_peaklist"], dtype=bool)
    intervals = np.where(kept[:-1] & kept[1:], np.diff(peaks), np.nan)
    return Answer(peaks[kept], hrv_by_minute(record, peaks, intervals))


def hrv_by_minute(record: Record, beats: Array, intervals: Array) -> Array:
    """`intervals` lie between `beats`, with NaN for those that were rejected."""
    rows = []
    for end in record.minute_ends:
        ms = 1000 * intervals[(beats[:-1] >= end - 60) & (beats[1:] < end)]
        squares = pd.Series(np.diff(ms) ** 2)
        rows.append([pd.Series(ms).std(), np.sqrt(squares.mean())])
    return np.array(rows)


def nearest(times: Array, among: Array) -> Array:
    after = np.searchsorted(among, times).clip(1, len(among) - 1)
    earlier, later = among[after - 1], among[after]
    return np.where(times - earlier < later - times, earlier, later)


def lag_behind(beats: Array, ecg: Array) -> float:
    """The pulse follows the ECG by an unknown constant, so take the one that fits best."""

    def fit(lag: float) -> float:
        return float(np.maximum(0, MATCH_S - abs(nearest(beats - lag, ecg) - beats + lag)).sum())

    return float(max(np.arange(-0.1, 1.0, 0.01), key=fit))


def rises_near(wave: Array, t: float) -> bool:
    near = wave[round((t - MATCH_S) * RATE_HZ) : round((t + MATCH_S) * RATE_HZ) + 1]
    return bool((near - np.minimum.accumulate(near)).max() > RIPPLE_COUNTS)


def score(answers: list[tuple[Record, Answer]]) -> Score:
    found = false = missed = pulseless = 0
    errors = []
    for record, answer in answers:
        lag = lag_behind(answer.beats, record.ecg)
        beats = answer.beats - lag
        last = len(record.wave) / RATE_HZ - EDGE_S
        given, true = (t[(t > EDGE_S) & (t < last)] for t in (beats, record.ecg))
        misses = true[abs(nearest(true, beats) - true) > MATCH_S]
        found += len(true) - len(misses)
        missed += len(misses)
        pulseless += sum(not rises_near(record.wave, t + lag) for t in misses)
        # Each heartbeat excuses one beat: a second one on it is false too.
        heartbeats = nearest(given, record.ecg)
        false += len(given) - len(np.unique(heartbeats[abs(heartbeats - given) <= MATCH_S]))
        errors.append(abs(answer.hrv - hrv_by_minute(record, record.ecg, np.diff(record.ecg))))
    return Score(found, false, missed, pulseless, np.vstack(errors))


def timing_floor(answers: list[tuple[Record, Answer]]) -> Array:
    """HRV errors if the ECG chose the intervals, which leaves pulse transit and timing noise."""
    errors = []
    for record, answer in answers:
        pulses = nearest(record.ecg, answer.beats - lag_behind(answer.beats, record.ecg))
        matched = abs(pulses - record.ecg) <= MATCH_S / 3
        both = matched[:-1] & matched[1:]
        by_pulse, by_ecg = (
            hrv_by_minute(record, record.ecg, np.where(both, np.diff(times), np.nan))
            for times in (pulses, record.ecg)
        )
        errors.append(abs(by_pulse - by_ecg))
    return np.vstack(errors)


def oximeter_differences(pipeline: Pipeline) -> tuple[Array, NDArray[np.bool_]]:
    """How far our heart rate is from the device's each second, and whether the pulse is steady.

    The device freezes its rate during movement, so steadiness is judged from NeuroKit2's beats.
    """
    differences, steady = [], []
    for name, column in [
        ("cms50e_hid_live", "last_pulse_bpm"),
        ("cms50dplus_v7_startup_fingerout", "pulse_bpm"),
    ]:
        frames = pd.read_csv(pipeline.data / "cms50" / f"{name}.decoded.csv")
        wave = frames["wave"].to_numpy(dtype=float)
        ours = pipeline.replay("ppg", wave, RATE_HZ).feature("heart_rate_bpm")
        beats = neurokit_beats(wave)
        for second in range(STEADY_S, len(wave) // RATE_HZ):
            if (own := frames[column][second * RATE_HZ]) > 0:
                intervals = np.diff(beats[(beats > second - STEADY_S) & (beats <= second)])
                differences.append(abs(ours[second - 1] - own))
                steady.append(intervals.std() < STEADY_SHARE * intervals.mean())
    return np.array(differences), np.array(steady)
