//! End-to-end tests: infer.
