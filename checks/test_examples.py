"""Runs the two example clients as a user would."""

import subprocess
import sys
from pathlib import Path

from lab import PATIENCE_S, open_lab

EXAMPLES = Path(__file__).parent.parent / "examples"
OVERLOADED = """baseline_s = 3
[[step]]
seconds = 10
state = "rest"
[[step]]
seconds = 1
state = "anxiety"
"""


def test_the_tutor_eases_off_and_its_session_loads_into_pandas(
    cogflow: Path, tmp_path: Path
) -> None:
    with open_lab(cogflow, tmp_path) as lab:
        lab.start(lab.simulate(OVERLOADED))
        lab.request("start_session", participant="p01")
        began = lab.state(lambda state: state["participant"] == "p01")["t"]
        command = [sys.executable, EXAMPLES / "tutor.py", lab.socket]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as tutor:
            assert tutor.stdin and tutor.stdout
            answers = 0
            while (state := lab.state())["context"]["difficulty"] != "low":
                assert state["t"] < began + PATIENCE_S, "the tutor never lowered the difficulty"
                a, _, b, _ = tutor.stdout.read1().split()
                tutor.stdin.write(b"%d\n" % (int(a) * int(b)))
                tutor.stdin.flush()
                answers += 1
            tutor.communicate()
        assert tutor.returncode == 0
        lab.request("label", state="anxiety", **{"from": state["t"] - 3, "to": state["t"]})
        file = lab.request("stop_session")["file"]

        results = [event["correct"] for event in lab.events(file) if event["event"] == "answer"]
        assert results == [True] * answers
        lab.run("export", file, "--format", "csv", "-o", "export")

    command = [sys.executable, EXAMPLES / "explore.py", tmp_path / "export"]
    printed = subprocess.check_output(command, text=True)
    assert "reported anxiety, sensed anxiety" in printed
    assert "\nmedium " in printed
