//! End-to-end tests that drive the real binary. One test program keeps link time down.

mod console;
mod decode;
mod demo;
mod doctor;
mod export;
mod faults;
mod import;
mod infer;
mod report;
mod simulate;
mod support;
mod training;
