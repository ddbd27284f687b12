//! End-to-end tests: decode.
