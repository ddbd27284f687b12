//! End-to-end tests: simulate.
