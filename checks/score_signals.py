"""Prints the accuracy figures of docs/features.md, with NeuroKit2 and HeartPy run beside them."""

import argparse
from pathlib import Path

import numpy as np
from accuracy import eeg, gsr, pulse
from accuracy.pipeline import Array, Pipeline


def spread(errors_ms: Array) -> str:
    if not len(errors_ms):
        return "withheld"
    median, high = np.percentile(errors_ms, [50, 90], axis=0)
    return f"SDNN {median[0]:.1f} / {high[0]:.1f}, RMSSD {median[1]:.1f} / {high[1]:.1f}"


def report_pulse(pipeline: Pipeline) -> None:
    print("Pulse. HRV errors are in ms, median / 90th percentile")
    records = pulse.records(pipeline)
    for name, tool in pulse.tools(pipeline).items():
        answers = [(record, tool(record)) for record in records]
        still = pulse.score([pair for pair in answers if pair[0].kind != "running"])
        print(
            f"  {name}: F1 {still.f1:.4f}; {still.found} beats found, {still.false} false,"
            f" {still.missed} missed, of which {still.pulseless} show no pulse"
        )
        for kind in ("regular", "irregular", "running"):
            score = pulse.score([pair for pair in answers if pair[0].kind == kind])
            minutes = f"{len(score.answered_ms)} of {len(score.errors_ms)} minutes"
            print(f"    {kind}: F1 {score.f1:.4f}; {minutes}; {spread(score.answered_ms)}")
        if name == "cogflow":
            floor = pulse.timing_floor([pair for pair in answers if pair[0].kind == "regular"])
            print(f"    floor: {spread(floor)}")
    differences, steady = pulse.oximeter_differences(pipeline)
    for name, bpm in [("steady", differences[steady]), ("all", differences)]:
        print(
            f"  against the oximeter, {name} ({len(bpm)} s): median {np.median(bpm):.1f} bpm,"
            f" largest {bpm.max():.1f}, {np.mean(bpm <= 3):.0%} within 3"
        )


def report_eeg(pipeline: Pipeline) -> None:
    print("EEG. Shift of the 10 s theta/alpha with 20 real blinks a minute added")
    worn = eeg.worn_capture(pipeline)
    for name, hosts in [
        ("NeuroSky", [eeg.without_blinks(worn)] * 4),
        ("eegmat", eeg.laboratory_eeg(pipeline, 36)),
    ]:
        effect = eeg.blink_effect(pipeline, hosts, eeg.lone_blinks(worn))
        median, high = np.nanpercentile(abs(effect.shifts), [50, 90])
        print(
            f"  {name}: bias {np.nanmedian(effect.shifts):+.1%}, size {median:.1%} / {high:.1%},"
            f" plain bands {np.median(effect.plain_shifts):+.0%},"
            f" {effect.counted_per_min:.1f} blinks a minute counted"
        )
    for capture, start_s in [
        ("clean_322s.bin", eeg.WORN_FROM_S),
        ("vendor_offhead_46s.bin", 0),
        ("mains_hum_175s.bin", eeg.HUM_FROM_S),
    ]:
        usable = eeg.usable_seconds(pipeline, capture)[start_s:]
        print(f"  {capture} from {start_s} s: {usable.sum()} of {len(usable)} seconds usable")


def report_gsr(pipeline: Pipeline) -> None:
    table = gsr.minutes(pipeline)
    close = (abs(table["count"] - table["peer_count"]) <= 2).mean()
    print(
        f"Skin conductance, {len(table)} minutes of hongn\n"
        f"  responses: {table['count'].sum():.0f}, NeuroKit2 {table['peer_count'].sum()};"
        f" rank correlation {gsr.rank_correlation(table, 'count'):.2f}; {close:.0%} within 2\n"
        f"  mean amplitude: rank correlation {gsr.rank_correlation(table, 'amplitude'):.2f};"
        f" median ratio {(table['amplitude'] / table['peer_amplitude']).median():.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the cogflow binary")
    parser.add_argument("data", type=Path, help="the folder of public recordings")
    arguments = parser.parse_args()
    pipeline = Pipeline(arguments.binary.resolve(), arguments.data)
    for report in (report_pulse, report_eeg, report_gsr):
        report(pipeline)


if __name__ == "__main__":
    main()
