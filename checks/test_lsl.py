"""The Lab Streaming Layer against pylsl. LSL multicasts, so it runs in a network of its own."""

import subprocess
import sys
from pathlib import Path

from live import PATIENCE_S


def test_pylsl_reads_the_outlets_and_its_markers_are_recorded(cogflow, tmp_path):
    # The PID namespace takes every process along, however the check ends.
    private = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child"]
    lab = Path(__file__).with_name("lsl_lab.py")
    subprocess.run(
        [*private, sys.executable, lab, cogflow, tmp_path], check=True, timeout=PATIENCE_S
    )
