"""Loads an export into pandas. Editors that know `# %%` run it as a notebook, cell by cell.

cogflow export SESSION.mcap --format csv -o export
python explore.py export
"""

# %% Load the tables. Every time_s counts from the start of the session.
import sys
from pathlib import Path

import pandas as pd

folder = Path(sys.argv[1])  # in a notebook, name the folder here
states = pd.read_csv(folder / "states.csv", index_col="time_s")
events = pd.read_csv(folder / "events.csv")
STATES = ["boredom", "flow", "anxiety"]

# %% How much of the session can be used? A second without a posterior is NaN, never zero.
print(f"{len(states)} s, {states['flow'].notna().mean():.0%} with a posterior")
for sensor in ("eeg", "gsr", "ppg"):
    samples = pd.read_csv(folder / f"{sensor}.csv")
    good = states[f"{sensor}_status"].eq("ok").mean()
    print(f"{sensor}: {len(samples)} samples, good in {good:.0%} of the seconds")

# %% The posterior and the body at each difficulty.
columns = [*STATES, "gsr_level", "ppg_heart_rate_bpm"]
print(states.groupby("difficulty", sort=False)[columns].mean().round(2))

# %% What the participant reported, beside what the sensors said over the same time.
for label in events[events["event"] == "label"].to_dict("records"):
    mean = states.loc[label["from"] : label["to"], STATES].mean().dropna()
    sensed = "nothing" if mean.empty else f"{mean.idxmax()} ({mean.max():.0%})"
    print(f"{label['from']:.0f} to {label['to']:.0f} s: reported {label['state']}, sensed {sensed}")

# %% Task results.
answers = events[events["event"] == "answer"].astype({"correct": float})
print(answers.groupby("difficulty", sort=False, dropna=False)[["correct", "response_s"]].mean())
