"""A daemon on simulated devices and a socket client, for checks that need them."""

import json
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Message = dict[str, Any]

# Only ends a hung check.
PATIENCE_S = 120


def eventually(is_so: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not is_so():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


@contextmanager
def running(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """A process that gets SIGTERM at the end."""
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        except BaseException:
            # A daemon on a full disk would wait for space.
            process.kill()
            raise
        process.terminate()


@contextmanager
def simulated(cogflow: Path, folder: Path) -> Iterator[Path]:
    """Virtual devices for one station, and their config."""
    config = folder / "cogflow.toml"
    with running([cogflow, "simulate", "--dir", folder], stdout=subprocess.DEVNULL):
        eventually(config.exists)
        yield config


class Client:
    def __init__(self, path: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        eventually(lambda: self.socket.connect_ex(str(path)) == 0)
        self.socket.settimeout(PATIENCE_S)
        self.lines = self.socket.makefile("r")
        self.received: list[Message] = []
        self.sent: list[Message] = []

    def wait_for(self, kind: str, wanted: Callable[[Message], object] = bool) -> Message:
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            message: Message = json.loads(self.lines.readline())
            self.received.append(message)
            if message["type"] == kind and wanted(message):
                return message
        raise TimeoutError(f"no such {kind} came; the last message was {self.received[-1]}")

    def request(self, cmd: str, **arguments: Any) -> Message:
        self.sent.append({"id": len(self.sent), "cmd": cmd, **arguments})
        self.socket.sendall(json.dumps(self.sent[-1]).encode() + b"\n")
        return self.wait_for("reply")
