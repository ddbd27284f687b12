//! The import module.
