"""A mental-arithmetic tutor that follows cogflow's advice. Usage: tutor.py SOCKET [STATION]"""

import json
import random
import socket
import sys
import time
from typing import Any

LEVELS = {"low": 9, "medium": 30, "high": 99}  # the largest factor
STEPS = {"lower": -1, "raise": 1}
DWELL_S = 20  # the body needs about this long to answer a change
daemon = socket.socket(socket.AF_UNIX)
daemon.connect(sys.argv[1])
messages = map(json.loads, daemon.makefile())
hello = next(messages)
station = sys.argv[2] if len(sys.argv) > 2 else hello["stations"][0]
states = (m for m in messages if m["type"] == "state" and m["station"] == station)
session, level, since = next(states)["session"], "medium", time.time()


def send(cmd: str, **arguments: Any) -> None:
    request = {"id": 1, "cmd": cmd, "station": station, "session": session, **arguments}
    daemon.sendall(json.dumps(request).encode() + b"\n")
    reply = next(m for m in messages if m["type"] == "reply")
    if not reply["ok"] and reply["code"] != "read_only":  # a replay stores nothing
        sys.exit(reply["error"])


while True:
    send("set_context", difficulty=level)
    a, b = (random.randint(2, LEVELS[level]) for _ in range(2))
    print(f"{a} x {b} = ", end="", flush=True)
    asked = time.monotonic()
    if not (answer := sys.stdin.readline().strip()):
        break
    took_s = time.monotonic() - asked
    send("answer", correct=answer == str(a * b), difficulty=level, response_s=took_s)
    state = next(states)  # send() has read past the older ones
    if state["advice"] in STEPS and state["t"] - since >= DWELL_S:
        level, since = [*LEVELS][[*LEVELS].index(level) + STEPS[state["advice"]]], state["t"]
send("set_context", difficulty=None)
