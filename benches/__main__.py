"""Measures cogflow and prints rows of Markdown tables. docs/performance.md explains them."""

import argparse
import os
import tempfile
from pathlib import Path

from .bench import Bench
from .parts import commands, faults, footprint, kernels, latency, load, offline

PARTS = {
    "sample": latency.sample,
    "posterior": latency.posterior,
    "inference": kernels.inference,
    "networks": kernels.networks,
    "spectrum": kernels.spectrum,
    "offline": offline.hour,
    "footprint": footprint.station,
    "commands": commands.sessions,
    "training": commands.training,
    "requests": commands.requests,
    "faults": faults.timing,
    "load": load.classroom,
    "capacity": load.capacity,
    "soak": load.soak,
}

parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
parser.add_argument("--scale", type=float, default=1, help="multiplies every duration and count")
parser.add_argument("--target", type=Path, required=True, help=argparse.SUPPRESS)
options = parser.parse_args()
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"no part is called {unknown.pop()}; choose from {', '.join(PARTS)}")
if "networks" in (options.parts or PARTS) and "COGFLOW_DATA" not in os.environ:
    parser.error("`networks` reads the bnlearn networks: set COGFLOW_DATA to the data folder")

for name in options.parts or PARTS:
    print(f"\n{name}:", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            cogflow=options.target / "release/cogflow",
            probe=options.target / "release/examples/probe",
            timeflux=options.target / "timeflux/bin/timeflux",
            scratch=Path(scratch),
            scale=options.scale,
        )
        PARTS[name](bench)
