"""Kills a recording daemon at random moments, and measures how much signal is missing."""

import argparse
import math
import os
import random
import statistics
import subprocess
import tempfile
import time
import tty
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mcap.reader import make_reader

PACKETS_PER_WRITE = 8
WRITES_PER_S = 64
MCAP_END = b"\x89MCAP0\r\n"


def packets(write: int) -> bytes:
    """ThinkGear raw packets of a 10 Hz wave."""
    stream = b""
    for n in range(write * PACKETS_PER_WRITE, (write + 1) * PACKETS_PER_WRITE):
        payload = b"\x80\x02" + round(90 * math.sin(n / 8.15)).to_bytes(2, "big", signed=True)
        stream += b"\xaa\xaa\x04" + payload + bytes([~sum(payload) & 0xFF])
    return stream


def missing_seconds(cogflow: Path, seed: int) -> float:
    """One kill, then a restart that finishes the file, which Python's mcap must read."""
    master, slave = os.openpty()
    tty.setraw(slave)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run = [str(cogflow), "run", "--eeg", os.ttyname(slave), "--participant", "P1"]
        run += ["--socket", str(folder / "s"), "--data-dir", name]
        with subprocess.Popen(run, stderr=subprocess.DEVNULL) as daemon:
            time.sleep(1)
            sent, start = b"", time.monotonic()
            for write in range(round(random.Random(seed).uniform(1, 5) * WRITES_PER_S)):
                time.sleep(max(0, start + write / WRITES_PER_S - time.monotonic()))
                sent += packets(write)
                os.write(master, packets(write))
            daemon.kill()

        (session,) = folder.glob("P1/*.mcap")
        with subprocess.Popen(run, stderr=subprocess.DEVNULL) as daemon:
            while not session.read_bytes().endswith(MCAP_END):
                assert daemon.poll() is None, "the restarted daemon failed"
                time.sleep(0.02)
            daemon.terminate()
        with session.open("rb") as file:
            messages = make_reader(file, validate_crcs=True).iter_messages(topics=["/eeg/wire"])
            kept = b"".join(message.data for _, _, message in messages)
    os.close(master)
    os.close(slave)
    assert sent.startswith(kept), "the recording differs from what was sent"
    return (len(sent) - len(kept)) / len(packets(0)) / WRITES_PER_S


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cogflow", type=Path, help="the binary")
    parser.add_argument("--kills", type=int, default=200)
    args = parser.parse_args()
    with ThreadPoolExecutor(16) as pool:
        losses = list(pool.map(lambda seed: missing_seconds(args.cogflow, seed), range(args.kills)))
    print(f"{len(losses)} kills: median {statistics.median(losses):.2f} s missing, ", end="")
    print(f"at most {max(losses):.2f} s")


if __name__ == "__main__":
    main()
