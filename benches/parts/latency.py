"""How long a subscriber waits. On both sides it is Python, blocked on its next item."""

import math
import multiprocessing
import os
import re
import time
import tty
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from multiprocessing.sharedctypes import RawArray
from pathlib import Path
from typing import Any

import numpy as np
import pylsl

from ..bench import PATIENCE_S, Bench, Connection, compare, figure, peer, row, running
from ..peers.wire import MICROVOLTS_PER_COUNT

RATE_HZ = 512
# Each packet carries its place in a cycle of this length, which is how its arrival is matched.
CYCLE = 2048
ROUNDS = 3
RAW_PACKET = re.compile(rb"\xaa\xaa\x04\x80\x02(..)", re.DOTALL)


def packet(payload: bytes) -> bytes:
    return b"\xaa\xaa" + bytes([len(payload)]) + payload + bytes([~sum(payload) & 0xFF])


def headset(master: int, written_ns: Any) -> None:
    """Writes one raw packet at a time at 512 Hz, noting when."""
    packets = [packet(b"\x80\x02" + count.to_bytes(2, "big")) for count in range(CYCLE)]
    summary = packet(b"\x02\x00\x83\x18" + bytes(24) + b"\x04\x32\x05\x32")
    start = time.monotonic()
    for index in range(2**62):
        time.sleep(max(0.0, start + index / RATE_HZ - time.monotonic()))
        last_of_second = index % RATE_HZ == RATE_HZ - 1
        data = packets[index % CYCLE] + (summary if last_of_second else b"")
        written_ns[index % CYCLE] = time.monotonic_ns()
        os.write(master, data)


def inlet(name: str, stack: ExitStack) -> pylsl.StreamInlet:
    stream = pylsl.StreamInlet(pylsl.resolve_byprop("name", name, timeout=PATIENCE_S)[0])
    stack.callback(stream.close_stream)
    return stream


Receiver = Callable[[], list[float]]


def through_cogflow(bench: Bench, port: str, stack: ExitStack) -> Receiver:
    folder = bench.folder()
    (folder / "cogflow.toml").write_text(
        'socket = "cogflow.sock"\ndata_dir = "sessions"\n'
        f'[[station]]\nname = "desk"\neeg = {{ driver = "thinkgear", port = "{port}" }}\n'
    )
    stack.enter_context(bench.daemon(folder))
    connection = Connection(folder)
    connection.request("subscribe", topics=["samples"])
    return lambda: connection.next("samples")["values"]


def through_peer(_bench: Bench, port: str, stack: ExitStack) -> Receiver:
    stack.enter_context(running(*peer("relay"), port))
    stream = inlet("relay", stack)
    return lambda: stream.pull_sample()[0]


def through_nothing(_bench: Bench, port: str, stack: ExitStack) -> Receiver:
    """The subscriber reads the pty itself, which no relay can beat."""
    descriptor = os.open(port, os.O_RDONLY | os.O_NOCTTY)
    stack.callback(os.close, descriptor)

    def receive() -> list[float]:
        counts = RAW_PACKET.findall(os.read(descriptor, 4096))
        return [int.from_bytes(count, "big") * MICROVOLTS_PER_COUNT for count in counts]

    return receive


def sample_delays_us(bench: Bench, route: Callable[..., Receiver]) -> list[float]:
    master, slave = os.openpty()
    tty.setraw(slave)
    written_ns = RawArray("q", CYCLE)
    writer = multiprocessing.Process(target=headset, args=(master, written_ns), daemon=True)
    warm_up, delays = 2 * RATE_HZ, list[float]()
    with ExitStack() as stack:
        receive = route(bench, os.ttyname(slave), stack)
        writer.start()
        stack.callback(writer.terminate)
        while len(delays) < warm_up + bench.scaled(5) * RATE_HZ:
            values = receive()
            now = time.monotonic_ns()
            places = (round(value / MICROVOLTS_PER_COUNT) for value in values)
            delays += ((now - written_ns[place]) / 1000 for place in places)
    return delays[warm_up:]


def sample(bench: Bench) -> None:
    """From a packet written to a pty until the subscriber holds its value. The sides take turns."""
    ours, theirs = list[float](), list[float]()
    for _ in range(ROUNDS):
        ours += sample_delays_us(bench, through_cogflow)
        theirs += sample_delays_us(bench, through_peer)
    for rank in (50, 99):
        mine, other = (float(np.percentile(side, rank)) for side in (ours, theirs))
        compare(f"port to subscriber, p{rank} of {len(ours)}", mine, other, "µs", 2)
    floor = np.percentile(sample_delays_us(bench, through_nothing), [50, 99])
    row("the pty alone, p50 and p99", *(figure(micros, "µs") for micros in floor))


def posterior(bench: Bench) -> None:
    """From the moment a window is due until the subscriber holds its posterior.

    Both sides run at once, half a second apart, each on three simulated devices.
    """
    count = bench.scaled(200)
    with ExitStack() as stack:
        folder, _ = stack.enter_context(bench.simulator())
        stack.enter_context(bench.daemon(folder))
        connection = Connection(folder)
        while (state := connection.next("state"))["posterior"] is None:
            pass
        other_folder, _ = stack.enter_context(bench.simulator())
        devices: list[Path] = [other_folder / f"desk-1.{name}" for name in ("eeg", "gsr", "ppg")]
        first_due = math.ceil(time.time()) + (state["t"] + 0.5) % 1
        stack.enter_context(running(*peer("live"), bench.paper_network(), *devices, first_due))
        stream = inlet("live", stack)
        stream.pull_sample()
        connection = Connection(folder)
        connection.next("state")

        def delays_us(next_due: Callable[[], float]) -> list[float]:
            dues = (next_due() for _ in range(count + 1))
            return [(time.time() - due) * 1e6 for due in dues][1:]

        with ThreadPoolExecutor() as pool:
            sides = [lambda: connection.next("state")["t"], lambda: stream.pull_sample()[0][0]]
            ours, theirs = pool.map(delays_us, sides)
    for rank in (50, 99):
        mine, other = (float(np.percentile(side, rank)) for side in (ours, theirs))
        compare(f"window due to posterior, p{rank} of {count}", mine, other, "µs", 4)
