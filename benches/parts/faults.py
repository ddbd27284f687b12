"""How soon a fault shows in `sensors`, and how soon samples flow again once it has ended."""

import json
import time

from ..bench import Bench, Connection, Message, figure, row

FAULTS = ["unplugged", "stalled", "switched_off", "garbage", "off_body"]
SENSORS = ["eeg", "gsr", "ppg"]
# Not whole seconds, so that the faults meet the daemon's tick at different phases.
FAULT_S, REST_S = 4.13, 4.3
WORKING = ("ok", "noisy")


def timing(bench: Bench) -> None:
    """Each fault strikes all three sensors several times. The slowest case counts."""
    rest = f"[[step]]\nseconds = {REST_S}\nstate = 'rest'\n"
    faults = FAULTS * bench.scaled(3)
    scenario = bench.folder() / "scenario.toml"
    strikes = ("".join(f"{sensor} = '{fault}'\n" for sensor in SENSORS) for fault in faults)
    steps = (f"[[step]]\nseconds = {FAULT_S}\nstate = 'rest'\n{strike}" for strike in strikes)
    scenario.write_text(rest + rest.join(steps) + rest)

    heard: list[tuple[float, Message]] = []
    with bench.simulator("--scenario", scenario) as (folder, simulator), bench.daemon(folder):
        connection = Connection(folder)
        connection.request("subscribe", topics=["state", "samples"])
        end = time.time() + REST_S + len(faults) * (FAULT_S + REST_S)
        while time.time() < end:
            message = json.loads(connection.lines.readline())
            heard.append((time.time(), message))
        simulator.terminate()
        starts = [json.loads(line).get("t") for line in simulator.communicate()[0].splitlines()]

    for kind in FAULTS:
        shown, back = [], []
        for number in (number for number, fault in enumerate(faults) if fault == kind):
            began, ended = starts[2 * number + 1 : 2 * number + 3]
            states = [(t, m["sensors"]) for t, m in heard if t > began and m["type"] == "state"]
            flowing = [(t, m["sensor"]) for t, m in heard if t > ended and m["type"] == "samples"]
            for sensor in SENSORS:
                shown.append(
                    min(t for t, s in states if s[sensor]["status"] not in WORKING) - began
                )
                back.append(min(t for t, source in flowing if source == sensor) - ended)
        row(f"`{kind}`", figure(max(shown), "s"), figure(max(back), "s"))
