"""One module per group of measurements."""
