//! Causal features of EEG, skin conductance and pulse.
