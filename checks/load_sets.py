"""Turns the public mental-load recordings into cogflow sessions."""

import csv
import gzip
import json
import subprocess
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

SENSORS = ("eeg", "gsr", "ppg")
FITTED_SETS = ("eegmat", "hongn", "cogwear")
# cityu's reference lasts 15 s, of which the first window takes some.
BASELINE_S = {"eegmat": 30, "hongn": 60, "cogwear": 60, "maus": 60, "cityu": 12}
# The conditions were recorded minutes apart. This is long enough for a belief to fade.
PAUSE_S = 30


@dataclass(frozen=True)
class Part:
    """A stretch of one condition's recording."""

    condition: str
    load: str | None
    to_s: float
    from_s: float = 0


@dataclass(frozen=True)
class Plan:
    """One session. Its first part begins with the baseline."""

    load_set: str
    subject: str
    visit: str
    parts: tuple[Part, ...]
    pause_s: float = PAUSE_S
    commands_baseline: bool = True

    def with_parts(self, *parts: Part) -> "Plan":
        return replace(self, parts=parts)


Arrangement = Callable[[Plan], Plan]


def plans(data: Path, load_set: str) -> Iterator[Plan]:
    """Every visit of a set, with its conditions in the order that they were recorded."""
    with (data / "load" / load_set / "index.csv").open() as index:
        rows = list(csv.DictReader(index))
    for (subject, visit), group in groupby(rows, lambda row: (row["subject"], row["session"])):
        # Middle difficulties are left out: nothing says that they gave flow.
        parts = tuple(
            Part(row["condition"], "high" if row["difficulty"] == "3" else "low", duration(row))
            for row in group
            if row["difficulty"] != "2"
        )
        yield Plan(load_set, subject, visit, parts)


def duration(row: dict[str, str]) -> float:
    return float(row["duration_s"])


def as_published(plan: Plan) -> Plan:
    """A condition that was recorded as a baseline is not scored, even after its first minute."""
    first, *others = plan.parts
    if first.condition in ("baseline", "ref"):
        first = replace(first, load=None)
    if plan.load_set == "cogwear":
        first, *others = sorted(plan.parts, key=lambda part: part.load != "high")
    return plan.with_parts(first, *others)


def rest_first(plan: Plan) -> Plan:
    """The baseline is rest, as in a lab. For cogwear that reverses the order of recording."""
    if plan.load_set != "cogwear":
        return plan
    return plan.with_parts(*sorted(plan.parts, key=lambda part: part.load != "low"))


def reversed_order(plan: Plan) -> Plan:
    """The same baseline, then the scored parts from last to first."""
    first, *others = as_published(plan).parts
    split_s = BASELINE_S[plan.load_set] + 5
    if first.load is None or first.to_s <= split_s:
        return plan.with_parts(first, *reversed(others))
    baseline = replace(first, to_s=split_s)
    return plan.with_parts(baseline, *reversed(others), replace(first, from_s=split_s))


def back_to_back(plan: Plan) -> Plan:
    """No pauses, so the time that the belief takes to turn counts against it."""
    return replace(as_published(plan), pause_s=0)


def two_rests(data: Path) -> Iterator[Plan]:
    """Calls the later of two rests high load. Only a model that reads the clock can agree."""
    loads = {"rest1": "low", "rest2": "high"}
    for plan in plans(data, "hongn"):
        if plan.parts[-1].condition == "rest2":
            yield plan.with_parts(*(replace(p, load=loads.get(p.condition)) for p in plan.parts))


def shuffled(plan: Plan, seed: int) -> Plan:
    """Swaps low and high load, or not, by a seeded toss for each visit."""
    plan = as_published(plan)
    if Random(f"{seed} {plan.subject} {plan.visit}").random() < 0.5:
        return plan
    opposite = {"low": "high", "high": "low", None: None}
    return plan.with_parts(*(replace(part, load=opposite[part.load]) for part in plan.parts))


def automatic(plan: Plan) -> Plan:
    """Rest, then everything else with no pause, and the baseline left to cogflow."""
    return replace(rest_first(plan), pause_s=0, commands_baseline=False)


def build_all(cogflow: Path, data: Path, sessions: Iterable[Plan], folder: Path) -> Path:
    """Imports sessions into a new folder, and gives that folder."""
    folder.mkdir()
    for plan in sessions:
        build(cogflow, data, plan, folder)
    return folder


def scores(cogflow: Path, *arguments: str | Path) -> dict[str, dict[str, Any]]:
    """The report of `train` or `evaluate`, by model."""
    report = json.loads(run(cogflow, *arguments, "--json"))
    return {model["model"]: model for model in report["models"]}


def build(cogflow: Path, data: Path, plan: Plan, folder: Path) -> None:
    participant = f"{plan.load_set}-{plan.subject}"
    session = folder / f"{participant}-{plan.visit}.mcap"
    source = data / "load" / plan.load_set / plan.subject
    events = ["time_s,event,value"] + ["0,baseline,"] * plan.commands_baseline
    samples: dict[str, list[str]] = {}
    start_s = 0.0
    for part in plan.parts:
        end_s = start_s + part.to_s - part.from_s
        if part.load:
            events += [f"{start_s},difficulty,{part.load}", f"{end_s},difficulty,unknown"]
        for sensor in SENSORS:
            path = source / f"{part.condition}.{sensor}.csv.gz"
            if path.exists():
                samples.setdefault(sensor, ["time_s,value"]).extend(shifted(path, part, start_s))
        start_s = end_s + plan.pause_s

    command: list[str | Path] = [cogflow, "import", "--participant", participant, "-o", session]
    if plan.commands_baseline:
        command += ["--baseline-s", str(BASELINE_S[plan.load_set])]
    with TemporaryDirectory() as scratch:
        for name, lines in {"events": events, **samples}.items():
            path = Path(scratch, f"{name}.csv")
            path.write_text("\n".join(lines) + "\n")
            command += [f"--{name}", path]
        run(*command)


def shifted(path: Path, part: Part, start_s: float) -> Iterator[str]:
    for line in gzip.decompress(path.read_bytes()).decode().splitlines()[1:]:
        time, value = line.split(",")
        if part.from_s <= float(time) < part.to_s:
            yield f"{start_s + float(time) - part.from_s:.6f},{value}"


def run(*command: str | Path) -> str:
    """The standard output of a command that must succeed."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{command} failed: {done.stderr}")
    return done.stdout
