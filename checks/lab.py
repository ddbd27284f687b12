"""A real daemon with its console, on simulated devices."""

import json
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

# Far above any real wait; it only ends a hung test.
PATIENCE_S = 120
RESTING = "baseline_s = 3\n[[step]]\nseconds = 1\nstate = 'rest'\n"


def eventually(what: str, probe: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + PATIENCE_S
    while not (found := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return found


class Lab:
    def __init__(self, cogflow: Path, folder: Path, processes: ExitStack) -> None:
        self.cogflow, self.folder, self.processes = cogflow, folder, processes
        self.config = folder / "lab.toml"
        self.socket = folder / "cogflow.sock"

    def simulate(self, scenario: str, stations: int = 1) -> str:
        """Starts virtual devices and gives their config."""
        (self.folder / "scenario.toml").write_text(scenario)
        options = ["--scenario", "scenario.toml", "--stations", str(stations), "--dir", "."]
        self.simulator = self.spawn("simulate", *options)
        eventually("the simulator", (self.folder / "cogflow.toml").exists)
        return (self.folder / "cogflow.toml").read_text()

    def start(self, config: str) -> None:
        self.config.write_text(config)
        self.daemon = self.spawn("run", "--config", self.config)
        eventually("the daemon", self.is_listening)
        self.request("status")

    @property
    def address(self) -> str:
        return (self.folder / "cogflow.sock.console").read_text().strip()

    def is_listening(self) -> bool:
        assert self.daemon.poll() is None, "the daemon has exited"
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.socket)) == 0

    def messages(self, *requests: dict[str, Any]) -> Iterator[dict[str, Any]]:
        with socket.socket(socket.AF_UNIX) as client:
            client.settimeout(PATIENCE_S)
            client.connect(str(self.socket))
            client.sendall("".join(json.dumps(request) + "\n" for request in requests).encode())
            yield from map(json.loads, client.makefile())

    def request(self, cmd: str, **arguments: Any) -> dict[str, Any]:
        messages = self.messages({"id": 1, "cmd": cmd, **arguments})
        reply = next(message for message in messages if message["type"] == "reply")
        assert reply["ok"], reply
        return reply

    def state(self, wanted: Callable[[dict[str, Any]], Any] = bool) -> dict[str, Any]:
        """The first state, from the latest on, that is wanted."""
        states = (message for message in self.messages() if message["type"] == "state")
        return eventually("a state", lambda: wanted(state := next(states)) and state)

    def events(self, session_file: str) -> list[dict[str, Any]]:
        lines = self.run("replay", session_file, "--topics", "events").splitlines()
        return [message for message in map(json.loads, lines) if message["type"] == "event"]

    def run(self, *arguments: str | Path) -> str:
        return subprocess.check_output([self.cogflow, *arguments], cwd=self.folder, text=True)

    def spawn(self, *arguments: str | Path) -> subprocess.Popen[bytes]:
        command = [self.cogflow, *arguments]
        process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        self.processes.enter_context(process)
        self.processes.callback(process.kill)
        return process


@contextmanager
def open_lab(cogflow: Path, folder: Path) -> Iterator[Lab]:
    with ExitStack() as processes:
        yield Lab(cogflow, folder, processes)
