//! End-to-end tests: training.
