"""pyxdf and MNE read exports back with the right samples, units, times and gaps."""

import json
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import mne
import numpy as np
import pandas as pd
import pytest
import pyxdf

START = 1_750_000_000.25
SECONDS = 30
GAP = (10.0, 10.5)
RATES = {"eeg": 512, "gsr": 4, "ppg": 60}
STATES = ["flow", "boredom", "anxiety"]
EVENTS = f"""time_s,event,value,to
{START + 2.5},mark,"Größe <1>, 水"
{START + 4},difficulty,high
{START + 12},label,flow,{START + 20}
"""
SCENARIO = """baseline_s = 3
[[step]]
seconds = 14
state = "rest"
[[step]]
seconds = 5
state = "flow"
eeg = "stalled"
[[step]]
seconds = 11
state = "anxiety"
"""


def run(cogflow, *arguments):
    return subprocess.run([cogflow, *arguments], check=True, capture_output=True, text=True).stdout


def export_all(cogflow, session: Path, folder: Path) -> None:
    for kind in ["csv", "xdf", "edf"]:
        run(cogflow, "export", session, "--format", kind, "-o", folder / f"out.{kind}")


def read_table(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(folder / "out.csv" / f"{name}.csv")


def read_xdf(folder: Path) -> dict:
    streams, _ = pyxdf.load_xdf(folder / "out.xdf")
    return {stream["info"]["name"][0]: stream for stream in streams}


def channels_of(stream: dict, field: str) -> list:
    return [channel[field][0] for channel in stream["info"]["desc"][0]["channels"][0]["channel"]]


def read_edf(folder: Path, channels: list[str]) -> mne.io.BaseRaw:
    """Naming channels of one rate keeps MNE from resampling them."""
    return mne.io.read_raw_edf(folder / "out.edf", include=channels, preload=True, verbose="error")


def signal(sensor: str) -> tuple[np.ndarray, np.ndarray]:
    times = np.arange(SECONDS * RATES[sensor]) / RATES[sensor]
    noise = np.random.default_rng(1).normal(size=times.size)
    values = {
        "eeg": 20 * np.sin(2 * np.pi * 10 * times) + 5 * noise,
        "gsr": 5 + 0.01 * times + 0.002 * noise,
        "ppg": 64 + 40 * np.sin(2 * np.pi * 1.2 * times),
    }[sensor]
    kept = (times < GAP[0]) | (times >= GAP[1]) | (sensor != "eeg")
    return times[kept], values[kept]


@pytest.fixture(scope="module")
def imported(cogflow, tmp_path_factory) -> Path:
    """Exports of known signals, with half a second of EEG missing."""
    folder = tmp_path_factory.mktemp("imported")
    (folder / "events").write_text(EVENTS, encoding="utf-8")
    flags = ["--events", folder / "events", "--participant", "P7", "--baseline-s", "3"]
    for sensor in RATES:
        times, values = signal(sensor)
        pd.DataFrame({"time_s": START + times, "value": values}).to_csv(
            folder / sensor, index=False
        )
        flags += [f"--{sensor}", folder / sensor]
    run(cogflow, "import", *flags, "-o", folder / "s.mcap")
    export_all(cogflow, folder / "s.mcap", folder)
    return folder


def test_xdf_signals_have_their_values_units_and_times(imported):
    streams = read_xdf(imported)
    for sensor, unit in [("eeg", "microvolts"), ("gsr", "microsiemens"), ("ppg", "counts")]:
        stream, (times, values) = streams[sensor.upper()], signal(sensor)
        assert float(stream["info"]["nominal_srate"][0]) == RATES[sensor]
        assert channels_of(stream, "unit") == [unit]
        assert int(stream["footer"]["info"]["sample_count"][0]) == times.size
        np.testing.assert_array_equal(stream["time_series"][:, 0], values)
        np.testing.assert_allclose(stream["time_stamps"], times, rtol=0, atol=2e-6)


def test_xdf_markers_have_their_text_and_times(imported):
    markers = read_xdf(imported)["Markers"]
    found = dict(
        zip([row[0] for row in markers["time_series"]], markers["time_stamps"], strict=True)
    )
    assert found["Größe <1>, 水"] == 2.5
    assert found["context difficulty=high"] == 4
    assert found["label from=12.0 state=flow to=20.0"] == 12


def test_every_format_has_the_published_states(cogflow, imported):
    lines = run(cogflow, "replay", imported / "s.mcap").splitlines()
    states = [state for state in map(json.loads, lines) if state["type"] == "state"]
    unknown = dict.fromkeys(STATES, np.nan)
    posterior = np.array([[(s["posterior"] or unknown)[name] for name in STATES] for s in states])
    assert np.isnan(posterior[0]).all() and np.isfinite(posterior[-1]).all()

    table, streams = read_table(imported, "states"), read_xdf(imported)
    np.testing.assert_array_equal(table[STATES], posterior)
    assert list(table["state"]) == [state["state"] for state in states]
    assert table["gsr_level"].iloc[-1] == states[-1]["features"]["gsr"]["level"]
    np.testing.assert_array_equal(streams["Posterior"]["time_series"], posterior)
    np.testing.assert_array_equal(streams["Posterior"]["time_stamps"], table["time_s"])
    features = streams["Features"]
    np.testing.assert_array_equal(features["time_series"], table[channels_of(features, "label")])
    edf = read_edf(imported, STATES).get_data().T
    np.testing.assert_allclose(edf[1:], np.nan_to_num(posterior, nan=-1), atol=2e-5)


def test_edf_signals_have_their_values_units_and_times(imported):
    # MNE turns uV into volts, and does not report the units that it leaves as they are.
    assert b"uV      uS      counts  " in (imported / "out.edf").read_bytes()[:2048]
    for sensor, scale in [("eeg", 1e6), ("gsr", 1), ("ppg", 1)]:
        raw, (times, values) = read_edf(imported, [sensor.upper()]), signal(sensor)
        assert raw.info["sfreq"] == RATES[sensor]
        found = raw.get_data()[0, raw.time_as_index(times, use_rounding=True)] * scale
        step = (values.max() - min(values.min(), 0)) / 65534
        np.testing.assert_allclose(found, values, rtol=0, atol=step)


def test_edf_has_the_date_markers_and_gaps(imported):
    raw = read_edf(imported, ["EEG"])
    assert raw.info["meas_date"].replace(microsecond=0) == datetime.fromtimestamp(int(START), UTC)
    assert raw.info["subject_info"]["his_id"] == "P7"
    found = {(a["description"], round(a["onset"], 4), a["duration"]) for a in raw.annotations}
    assert ("Größe <1>, 水", 2.5, 0) in found
    assert ("label from=12.0 state=flow to=20.0", 12, 8) in found
    masked = np.isnan(raw.get_data(reject_by_annotation="NaN", verbose="error")[0])
    in_gap = (raw.times >= GAP[0]) & (raw.times < GAP[1])
    np.testing.assert_array_equal(masked, in_gap | (raw.times >= SECONDS))


def test_a_session_of_wire_bytes_agrees_across_formats(cogflow, tmp_path):
    (tmp_path / "scenario").write_text(SCENARIO)
    flags = ["--dir", tmp_path, "--scenario", tmp_path / "scenario", "--record", str(SECONDS)]
    session = Path(run(cogflow, "simulate", *flags).strip())
    export_all(cogflow, session, tmp_path)
    lines = run(cogflow, "replay", session, "--topics", "samples").splitlines()
    sent = [m for m in map(json.loads, lines) if m.get("sensor") == "eeg"]

    times, values = read_table(tmp_path, "eeg").to_numpy().T
    np.testing.assert_array_equal(values, np.concatenate([message["values"] for message in sent]))
    assert np.diff(times).max() == pytest.approx(5, abs=0.2)
    stream = read_xdf(tmp_path)["EEG"]
    np.testing.assert_array_equal(stream["time_series"][:, 0], values)
    np.testing.assert_array_equal(stream["time_stamps"], times)

    assert float(read_xdf(tmp_path)["GSR"]["info"]["nominal_srate"][0]) == 5
    assert read_edf(tmp_path, ["GSR"]).info["sfreq"] == 5

    raw = read_edf(tmp_path, ["EEG"])
    found = raw.get_data(reject_by_annotation="NaN", verbose="error")[0] * 1e6
    is_good = np.isfinite(found)
    assert is_good.sum() == pytest.approx(times.size, rel=0.05)
    # The tie-break between two equally near samples moves a slot by a hundredth of its width.
    slots = raw.times[is_good] + 0.01 / 512
    nearest = np.searchsorted((times[1:] + times[:-1]) / 2, slots)
    np.testing.assert_allclose(found[is_good], values[nearest], rtol=0, atol=np.ptp(values) / 65534)
