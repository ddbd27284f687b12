"""What every part of the benchmark works with: processes, the daemon's socket and the report."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import psutil

Message = dict[str, Any]
Word = str | Path | float
PATIENCE_S = 120


@dataclass(frozen=True)
class Bench:
    """The programs under test, and a scratch folder."""

    cogflow: Path
    probe: Path
    timeflux: Path
    scratch: Path
    scale: float

    def scaled(self, full_size: float) -> int:
        return max(1, round(full_size * self.scale))

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def paper_network(self) -> Path:
        """The `paper` model's network, in a file that pyAgrum reads."""
        path = self.folder() / "paper.bif"
        finish(self.cogflow, "network", "--model", "paper", "--format", "bif", stdout=path)
        return path

    def record(self, seconds: int, *options: Word) -> Path:
        """A folder of simulated, labelled sessions."""
        folder = self.folder()
        finish(self.cogflow, "simulate", "--dir", folder, "--record", seconds, *options)
        return folder / "sessions"

    @contextmanager
    def simulator(self, *options: Word) -> Iterator[tuple[Path, subprocess.Popen[bytes]]]:
        """Virtual devices, and the folder that holds them and their config."""
        folder = self.folder()
        with running(self.cogflow, "simulate", "--dir", folder, *options) as process:
            wait_until((folder / "cogflow.toml").exists)
            yield folder, process

    def daemon(self, folder: Path) -> AbstractContextManager[subprocess.Popen[bytes]]:
        """The daemon on the config in `folder`."""
        return running(self.cogflow, "run", "--config", folder / "cogflow.toml")


class Connection:
    """A client of the daemon that runs in `folder`, once that listens."""

    def __init__(self, folder: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        wait_until(lambda: self.socket.connect_ex(str(folder / "cogflow.sock")) == 0)
        self.lines = self.socket.makefile("rb")

    def next(self, kind: str) -> Message:
        while (message := json.loads(self.lines.readline()))["type"] != kind:
            pass
        return message

    def request(self, cmd: str, **arguments: Any) -> Message:
        self.socket.sendall(json.dumps({"id": 1, "cmd": cmd, **arguments}).encode() + b"\n")
        reply = self.next("reply")
        assert reply["ok"], reply
        return reply


@dataclass(frozen=True)
class Cost:
    """What a finished command took and printed."""

    seconds: float
    peak_mib: float
    stdout: Path
    stderr: str


def peer(name: str) -> list[Word]:
    return [sys.executable, "-m", f"benches.peers.{name}"]


@contextmanager
def running(*command: Word) -> Iterator[subprocess.Popen[bytes]]:
    """A process that must not fail during the block, and is then stopped."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=log)
        try:
            yield process
            assert process.poll() in (None, 0), f"{command} died: {text_of(log)}"
        finally:
            # Timeflux's worker would outlive its parent.
            if process.poll() is None:
                for child in psutil.Process(process.pid).children():
                    child.terminate()
            process.terminate()
            # A stopped process takes no signal until it continues.
            process.send_signal(signal.SIGCONT)
            process.wait()


def finish(*command: Word, stdout: Path = Path(os.devnull)) -> Cost:
    """Runs a command that must succeed."""
    # A forked child inherits its parent's peak memory, so GNU time stands in between.
    with stdout.open("wb") as out, tempfile.NamedTemporaryFile() as peak_kib:
        timed = ["time", "-f", "%M", "-o", peak_kib.name, *map(str, command)]
        start = time.perf_counter()
        result = subprocess.run(timed, stdout=out, stderr=subprocess.PIPE, text=True)
        seconds = time.perf_counter() - start
        assert result.returncode == 0, f"{command} failed: {result.stderr}"
        return Cost(seconds, int(peak_kib.read()) / 1024, stdout, result.stderr)


def text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode()


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {condition}"
        time.sleep(0.001)


def row(*cells: object) -> None:
    """Prints a row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def figure(value: float, unit: str) -> str:
    return f"{value:.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def compare(work: str, ours: float, theirs: float, unit: str, target: float) -> None:
    """Prints both costs, and whether the peer's is at least `target` times ours."""
    verdict = "met" if theirs >= target * ours else "**missed**"
    ratio = f"{theirs / ours:.1f}"
    row(work, figure(ours, unit), figure(theirs, unit), ratio, f"{target:g}, {verdict}")
