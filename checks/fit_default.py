"""Fits the shipped model: python checks/fit_default.py COGFLOW DATA_FOLDER"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from load_sets import FITTED_SETS, build_all, plans, rest_first, run

MODELS = Path(__file__).parents[1] / "config" / "models"
# A wrist sensor on a moving arm garbles heart rate variability, so these sets cannot measure its
# weight. It stays as physiology suggests, for the finger sensors that labs use.
RECIPE = ["--model", f"{MODELS}/untrained.toml", "--hold", "recent_rmssd_ms"]
CREDIT = """\
# Written by checks/fit_default.py from untrained.toml. docs/model.md explains the fields.
# Fitted to eegmat (Zyma et al. 2019, ODC-By), hongn (Hongn et al. 2025, ODC-By) and CogWear
# (Grzeszczyk et al. 2023, ODbL), all from PhysioNet.
"""


def main(cogflow: Path, data: Path) -> None:
    with TemporaryDirectory() as scratch:
        sessions = [rest_first(plan) for name in FITTED_SETS for plan in plans(data, name)]
        folder = build_all(cogflow, data, sessions, Path(scratch, "sessions"))
        fitted = Path(scratch, "default.toml")
        print(run(cogflow, "train", folder, *RECIPE, "-o", fitted))
        (MODELS / "default.toml").write_text(CREDIT + fitted.read_text())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
