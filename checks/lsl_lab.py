"""A lab on loopback: the daemon, a recorder and a stimulus computer. test_lsl.py runs it."""

import csv
import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import pylsl
from live import PATIENCE_S, Client, Message, running, simulated

LSL = '\n[lsl]\nmarkers = [{ stream = "Stimuli", station = "desk-1" }]\n'
UNITS = {
    "EEG": "microvolts",
    "GSR": "microsiemens",
    "PPG": "counts",
    "Posterior": "probability",
    "Features": "microvolts^2",
}
RATES = {"EEG": 512, "GSR": 5, "PPG": 60, "Posterior": 1, "Features": 1}
# Longer than labstream keeps a quiet connection.
SILENCE_S = 17
# A marker's time is given, not measured, so it differs only by the error of clock correction.
MARKER_TOLERANCE_S = 0.1
# The stimulus computer's clock is 5000 s ahead. Each line in is a marker's Unix time and text.
STIMULI = """
import sys, time, pylsl
outlet = pylsl.StreamOutlet(pylsl.StreamInfo("Stimuli", "Markers", 1, 0, "string", "stimuli"))
for line in sys.stdin:
    unix_s, text = line.rstrip().split(" ", 1)
    assert outlet.wait_for_consumers(100)
    outlet.push_sample([text], float(unix_s) - time.time() + pylsl.local_clock())
"""


def main(cogflow: Path, folder: Path) -> None:
    with simulated(cogflow, folder) as config:
        config.write_text(config.read_text() + LSL)
        with running([cogflow, "run", "--config", config]):
            client = Client(folder / "cogflow.sock")
            client.request("subscribe", topics=["state", "samples", "events"])
            with stimulus_computer() as markers:
                inlets = {kind: open_inlet(kind) for kind in UNITS}
                sent = [mark(client, markers, "first =é")]
                last_heard = time.time()
                client.wait_for("state", lambda state: state["t"] > last_heard + SILENCE_S)
                sent.append(mark(client, markers, "after a silence"))
            with stimulus_computer() as markers:
                sent.append(mark(client, markers, "after a restart"))
            pulled = {kind: inlet.pull_chunk(0, 1 << 16) for kind, inlet in inlets.items()}
            now = time.time()
            client.wait_for("state", lambda state: state["t"] > now + 1)
            for kind, (values, stamps) in pulled.items():
                labels = inlets[kind].info().get_channel_labels()
                check_outlet(kind, labels, np.array(values), np.array(stamps), client.received)
            session = client.request("stop_session")["file"]

    subprocess.run([cogflow, "export", session, "--format", "csv", "-o", folder / "x"], check=True)
    with (folder / "x" / "events.csv").open(encoding="utf-8") as events:
        marks = [row for row in csv.DictReader(events) if row["event"] == "mark"]
    assert [row["label"] for row in marks] == sent, marks
    assert all(json.loads(row["data"])["timed_by"] == "source" for row in marks)


@contextmanager
def stimulus_computer() -> Iterator[IO[bytes]]:
    ahead = ["unshare", "--time", "--monotonic", "5000", "--fork"]
    command = [*ahead, sys.executable, "-X", "utf8", "-c", STIMULI]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as process:
        assert process.stdin
        yield process.stdin


def mark(client: Client, markers: IO[bytes], text: str) -> str:
    """Sends a marker about a moment that has passed, so that its arrival time would be wrong."""
    unix_s = time.time() - 2
    markers.write(f"{unix_s} {text}\n".encode())
    event = client.wait_for("event", lambda event: event.get("label") == text)
    print(f"marker error {(event['t'] - unix_s) * 1e3:+.3f} ms")
    assert abs(event["t"] - unix_s) < MARKER_TOLERANCE_S, (event, unix_s)
    return text


def open_inlet(kind: str) -> pylsl.StreamInlet:
    found = pylsl.resolve_byprop("name", f"cogflow desk-1 {kind}", timeout=PATIENCE_S)
    inlet = pylsl.StreamInlet(found[0])
    info = inlet.info(PATIENCE_S)
    assert (info.type(), info.nominal_srate()) == (kind, RATES[kind]), info.as_xml()
    assert info.get_channel_units()[0] == UNITS[kind], info.as_xml()
    inlet.open_stream(PATIENCE_S)
    assert abs(inlet.time_correction(PATIENCE_S)) < MARKER_TOLERANCE_S
    return inlet


def check_outlet(
    kind: str, labels: list[str], values: np.ndarray, stamps: np.ndarray, messages: list[Message]
) -> None:
    """What came over LSL is an unbroken run of what the socket gave, at the same times."""
    rows = np.array([row for message in messages for row in rows_of(kind, labels, message)], float)
    lead_s = min(-pylsl.local_clock() + time.time() for _ in range(5))
    first = np.abs(rows[:, 0] - lead_s - stamps[0]).argmin()
    expected = rows[first : first + len(stamps)]
    assert len(stamps) >= 10 * RATES[kind], (kind, len(stamps))
    assert np.isfinite(values[-1, 0]), kind
    np.testing.assert_array_equal(values, expected[:, 1:], kind)
    np.testing.assert_allclose(stamps, expected[:, 0] - lead_s, rtol=0, atol=5e-4, err_msg=kind)


def rows_of(kind: str, labels: list[str], message: Message) -> Iterator[list[float | None]]:
    """The time and values of each sample that a message holds for a stream."""
    if message["type"] == "samples" and message["sensor"] == kind.lower():
        for index, value in enumerate(message["values"]):
            yield [message["t"] + index / message["rate_hz"], value]
    elif message["type"] == "state" and kind in ("Posterior", "Features"):
        known = dict(message["posterior"] or {})
        for sensor, state in message["sensors"].items():
            group = (message["features"][sensor] or {}) | {"quality": state["quality"]}
            known |= {f"{sensor}_{name}": value for name, value in group.items()}
        yield [message["t"], *(known.get(label) for label in labels)]


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this through test_lsl.py"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
