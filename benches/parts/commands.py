"""Every other command and request, on small and large inputs. These have no peer."""

import json
import statistics
import time
import wave
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..bench import Bench, Connection, Word, figure, finish, row, running
from .latency import RATE_HZ, packet

AUDIO_HZ = 48000
REQUESTS = 200


def costs(work: str, *commands: list[Word]) -> None:
    results = (finish(*command) for command in commands)
    row(work, *(f"{figure(r.seconds, 's')}, {figure(r.peak_mib, 'MiB')}" for r in results))


def lengths(bench: Bench) -> list[int]:
    return [60, bench.scaled(10 * 3600)]


def session_of(bench: Bench, seconds: int) -> Path:
    (session,) = bench.record(seconds).rglob("*.mcap")
    return session


def headset_capture(folder: Path, seconds: int) -> Path:
    counts = np.random.default_rng(1).integers(-500, 500, RATE_HZ).tolist()
    second = b"".join(packet(b"\x80\x02" + n.to_bytes(2, "big", signed=True)) for n in counts)
    (folder / "capture").write_bytes((second + packet(b"\x02\x00")) * seconds)
    return folder / "capture"


def tone_capture(folder: Path, seconds: int) -> Path:
    second = 10000 * np.sin(2 * np.pi * 3000 * np.arange(AUDIO_HZ) / AUDIO_HZ)
    with wave.open(str(folder / "capture"), "wb") as file:
        file.setparams((1, 2, AUDIO_HZ, 0, "NONE", ""))
        for _ in range(seconds):
            file.writeframes(second.astype("<i2").tobytes())
    return folder / "capture"


def sessions(bench: Bench) -> None:
    """A column for a minute and one for ten hours; audio is cut to a tenth of that."""
    files = [session_of(bench, seconds) for seconds in lengths(bench)]

    def each(work: str, words: Callable[[Path], list[Word]]) -> None:
        costs(work, *([bench.cogflow, *words(file)] for file in files))

    def export(form: str) -> Callable[[Path], list[Word]]:
        return lambda file: ["export", file, "--format", form, "-o", file.with_suffix(f".{form}")]

    def import_words(file: Path) -> list[Word]:
        folder = file.with_suffix(".csv")
        inputs = [w for s in ("eeg", "gsr", "ppg") for w in (f"--{s}", f"{folder}/{s}.csv")]
        return ["import", *inputs, "-o", bench.folder() / "imported.mcap"]

    each("`replay`", lambda file: ["replay", file])
    for form in ("csv", "xdf", "edf"):
        each(f"`export --format {form}`", export(form))
    each("`import`", import_words)
    each("`report`", lambda file: ["report", file, "-o", file.with_suffix(".html")])
    each("`session list`", lambda file: ["session", "list", "--data-dir", file.parents[1]])
    short, long = lengths(bench)
    for driver, captures in [
        ("thinkgear", [headset_capture(bench.folder(), seconds) for seconds in (short, long)]),
        ("esense", [tone_capture(bench.folder(), seconds) for seconds in (short, long // 10)]),
    ]:
        decodes: list[list[Word]] = [
            [bench.cogflow, "decode", "--driver", driver, c] for c in captures
        ]
        costs(f"`decode --driver {driver}`", *decodes)
    row("`run`, until it answers", *(figure(start_up_ms(bench, file), "ms") for file in files))
    row("`summary` of it all", *(figure(summary_us(bench, file), "µs") for file in files))


def start_up_ms(bench: Bench, session: Path) -> float:
    """With that session in the data folder."""
    folder = bench.folder()
    (folder / "cogflow.toml").write_text(
        f'socket = "cogflow.sock"\ndata_dir = "{session.parents[1]}"\n'
        '[[station]]\nname = "desk"\neeg = { driver = "thinkgear", port = "absent" }\n'
    )
    start = time.perf_counter()
    with bench.daemon(folder):
        Connection(folder).request("status")
        return (time.perf_counter() - start) * 1000


def round_trip_us(connection: Connection, cmd: str, **arguments: Any) -> float:
    start = time.perf_counter()
    connection.request(cmd, **arguments)
    return (time.perf_counter() - start) * 1e6


def summary_us(bench: Bench, session: Path) -> float:
    """Asked again and again of a fast replay; the last answers cover the whole session."""
    folder, times = bench.folder(), []
    with running(
        bench.cogflow, "replay", session, "--socket", folder / "cogflow.sock", "--speed", 4000
    ):
        connection = Connection(folder)
        connection.request("subscribe", topics=[])
        # The replay ends by closing the connection or refusing.
        with suppress(ConnectionError, json.JSONDecodeError, AssertionError):
            while True:
                times.append(round_trip_us(connection, "summary"))
                time.sleep(0.003)
    return statistics.median(times[-5:])


def training(bench: Bench) -> None:
    """A column for 20 sessions and one for 200, each of 210 s and another person."""
    studies = [bench.record(210, "--stations", n) for n in (20, max(20, bench.scaled(200)))]
    for command in ("train", "evaluate"):
        runs: list[list[Word]] = [[bench.cogflow, command, s, "--allow-simulated"] for s in studies]
        costs(f"`{command}`", *runs)


def requests(bench: Bench) -> None:
    """Round trips from Python to a recording daemon: the median and the slowest."""
    with bench.simulator() as (folder, _), bench.daemon(folder):
        connection = Connection(folder)
        while connection.next("state")["posterior"] is None:
            pass
        now = time.time()
        quick: dict[str, dict[str, Any]] = {
            "subscribe": {"topics": []},
            "status": {},
            "summary": {},
            "set_context": {"difficulty": "high"},
            "mark": {"label": "trial"},
            "label": {"state": "flow", "from": now - 2, "to": now - 1},
            "answer": {"correct": True},
            "baseline": {},
        }
        times = {
            cmd: [round_trip_us(connection, cmd, **arguments) for _ in range(REQUESTS)]
            for cmd, arguments in quick.items()
        }
        for _ in range(20):
            for cmd in ("start_session", "stop_session"):
                times.setdefault(cmd, []).append(round_trip_us(connection, cmd, participant="p"))
    for cmd, micros in times.items():
        row(f"`{cmd}`", figure(statistics.median(micros), "µs"), figure(max(micros), "µs"))
