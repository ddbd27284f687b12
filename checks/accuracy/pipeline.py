"""Runs a signal through `cogflow import` and `cogflow replay`."""

import io
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass
class Replay:
    """One sensor's results. Entry `i` is the state at `i + 1` seconds."""

    sensor: str
    states: list[dict[str, Any]]
    beats: Array

    def feature(self, name: str) -> Array:
        """The feature each second, with NaN where it is unknown."""
        groups = (state["features"][self.sensor] or {} for state in self.states)
        return np.array([group.get(name) for group in groups], dtype=float)

    def usable(self) -> NDArray[np.bool_]:
        return np.array([state["sensors"][self.sensor]["status"] == "ok" for state in self.states])


@dataclass
class Pipeline:
    binary: Path
    data: Path

    def run(self, *arguments: str | Path) -> str:
        done = subprocess.run([self.binary, *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def replay(self, sensor: str, values: Array, rate_hz: float) -> Replay:
        with tempfile.TemporaryDirectory() as folder:
            table, session = Path(folder, "signal.csv"), Path(folder, "session.mcap")
            rows = (f"{i / rate_hz},{value}\n" for i, value in enumerate(values.tolist()))
            table.write_text("time_s,value\n" + "".join(rows))
            self.run("import", f"--{sensor}", table, "-o", session)
            lines = self.run("replay", session, "--topics", "state,beats").splitlines()
        messages = [json.loads(line) for line in lines]
        states = [m for m in messages if m["type"] == "state"]
        assert [round(state["elapsed_s"], 3) for state in states] == [*range(1, len(states) + 1)]
        beats = np.array([m["elapsed_s"] for m in messages if m["type"] == "beat"])
        return Replay(sensor, states, beats)

    def decode(self, driver: str, capture: str) -> Array:
        table = self.run("decode", "--driver", driver, self.data / driver / capture)
        return values_of(io.StringIO(table))


def values_of(table: Path | io.StringIO) -> Array:
    return pd.read_csv(table)["value"].to_numpy(dtype=float)
