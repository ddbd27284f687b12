"""Many stations and subscribers at once, and a whole day's input."""

import json
import re
import selectors
import signal
import subprocess
import threading
import time
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import psutil

from ..bench import Bench, Connection, Word, figure, row, running
from .footprint import cpu_seconds, resident_mib

# States are many and long, so only their heads are parsed.
STATE = re.compile(rb'\{"type":"state","station":"([^"]+)","seq":(\d+),"t":([\d.]+)')
PCM_PER_READING = 48000 // 5
DRAIN_S = 3


@dataclass
class Subscriber:
    """Counts what one connection receives."""

    connection: Connection
    rest: bytes = b""
    last_seq: dict[bytes, int] = field(default_factory=dict)
    missed_states: int = 0
    delays_s: list[float] = field(default_factory=list)
    samples: Counter[tuple[str, str]] = field(default_factory=Counter)

    def read(self) -> None:
        data = self.connection.lines.read1(1 << 20)
        assert data, "the daemon closed a connection"
        now = time.time()
        *lines, self.rest = (self.rest + data).split(b"\n")
        for line in lines:
            if state := STATE.match(line):
                station, seq = state[1], int(state[2])
                self.missed_states += seq - self.last_seq.get(station, seq - 1) - 1
                self.last_seq[station] = seq
                self.delays_s.append(now - float(state[3]))
            elif (message := json.loads(line))["type"] == "samples":
                self.samples[message["station"], message["sensor"]] += len(message["values"])


def run(bench: Bench, stations: int, tutors: int, dashboards: int, seconds: int) -> bool:
    """A tutor takes every topic of one station, and a dashboard the states of all.

    Prints a row, and says whether nothing was lost and every state came within its second.
    """
    scenario = bench.folder() / "scenario.toml"
    steps = [("rest", 0.2), ("flow", 0.4), ("anxiety", 0.4)]
    scenario.write_text(
        "".join(f"[[step]]\nseconds = {share * seconds}\nstate = '{s}'\n" for s, share in steps)
        + "[[step]]\nseconds = 1\nstate = 'rest'\neeg = 'stalled'\ngsr = 'stalled'\nppg = 'stalled'"
    )
    with bench.simulator("--stations", stations, "--scenario", scenario) as (folder, simulator):
        # Held still until everybody listens, so that all it sends must arrive.
        simulator.send_signal(signal.SIGSTOP)
        with bench.daemon(folder) as daemon, selectors.DefaultSelector() as selector:
            subscribers = [Subscriber(Connection(folder)) for _ in range(tutors + dashboards)]
            for desk, subscriber in enumerate(subscribers, 1):
                selector.register(subscriber.connection.socket, selectors.EVENT_READ, subscriber)
                if desk <= tutors:
                    topics = ["state", "change", "samples", "beats", "events"]
                    subscriber.connection.request(
                        "subscribe", topics=topics, stations=[f"desk-{desk}"]
                    )
            for subscriber in subscribers:
                subscriber.read()
                subscriber.delays_s.clear()
            simulator.send_signal(signal.SIGCONT)

            def processor_s() -> np.ndarray:
                return np.array(
                    [*map(cpu_seconds, [daemon.pid, simulator.pid]), time.process_time()]
                )

            start, before, memory = time.monotonic(), processor_s(), []
            for until_s in (seconds / 2, seconds + DRAIN_S):
                while time.monotonic() < start + until_s:
                    for key, _ in selector.select(1):
                        key.data.read()
                memory.append(figure(resident_mib(daemon.pid), "MiB"))
            shares = (processor_s() - before) / seconds
            status = Connection(folder).request("status")["stations"]
        simulator.terminate()
        tallies = json.loads(simulator.communicate()[0].splitlines()[-1])["devices"]

    heard = sum((subscriber.samples for subscriber in subscribers), Counter[tuple[str, str]]())
    counters = {(s["name"], name): c for s in status for name, c in s["sensors"].items()}
    sent, lost = 0, sum(station["unrecorded"] for station in status)
    for tally in tallies:
        device = tally["station"], tally["sensor"]
        # The last reading of a tone may be cut short by the end of the run.
        per_sample, slack = (PCM_PER_READING, 1) if tally["sensor"] == "gsr" else (1, 0)
        offered = (tally["samples"] + tally["dropped"]) // per_sample
        received = heard[device] if tutors else counters[device]["samples"]
        sent += offered
        lost += max(0, offered - slack - received) + counters[device]["ring_overflows"]
    gaps = sum(counter["gaps"] for counter in counters.values())
    delays = np.concatenate([subscriber.delays_s for subscriber in subscribers])
    missed = sum(subscriber.missed_states for subscriber in subscribers)
    due = (tutors + stations * dashboards) * seconds
    row(
        f"{stations} stations, {len(subscribers)} subscribers, {seconds} s",
        f"{lost} of {sent} samples lost, {gaps} gaps",
        f"{missed} of {len(delays)} states missed",
        "state delay p99 " + figure(1000 * np.percentile(delays, 99), "ms"),
        "{} halfway, {} at the end".format(*memory),
        "cores: daemon {:.2f}, simulator {:.2f}, subscribers {:.2f}".format(*shares),
    )
    return lost == gaps == missed == 0 and len(delays) >= due and delays.max() < 1


def classroom(bench: Bench) -> None:
    run(bench, 100, 100, 100, bench.scaled(600))


def capacity(bench: Bench) -> None:
    """More and more stations, until the daemon and the simulator outgrow the cores."""
    for stations in range(200, 1001, 200):
        if not run(bench, stations, 0, 1, bench.scaled(15)):
            break


def soak(bench: Bench) -> None:
    """A day of wire bytes is decoded, analysed and recorded, then replayed to a subscriber."""
    folder, seconds = bench.folder(), bench.scaled(24 * 3600)
    with running(bench.cogflow, "simulate", "--dir", folder, "--record", seconds) as process:
        follow_memory(f"recording {seconds} s", process)
    (session,) = folder.rglob("*.mcap")
    serving: list[Word] = ["--socket", folder / "cogflow.sock", "--speed", 10**6]
    with running(bench.cogflow, "replay", session, *serving) as process:
        lines = Connection(folder).lines
        threading.Thread(target=lambda: sum(1 for _ in lines)).start()
        follow_memory(f"serving those {session.stat().st_size / 2**20:.0f} MiB", process)


def follow_memory(work: str, process: subprocess.Popen[bytes]) -> None:
    """Prints the peak in each quarter of the run."""
    watched, memory = psutil.Process(process.pid), []
    while process.poll() is None:
        memory.append(watched.memory_info().rss / 2**20)
        time.sleep(0.02)
    row(work, *(figure(quarter.max(), "MiB") for quarter in np.array_split(memory, 4)))
