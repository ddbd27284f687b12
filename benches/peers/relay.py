"""A headset's samples onto an LSL outlet: `relay PORT`."""

import sys

import pylsl

from . import wire

outlet = pylsl.StreamOutlet(pylsl.StreamInfo("relay", "EEG", 1, 512, "float32", "relay"))
for samples in wire.thinkgear(sys.argv[1]):
    for sample in samples:
        outlet.push_sample([sample])
