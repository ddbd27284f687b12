//! End-to-end tests that drive the real binary. One test program keeps link time down.

mod console;
mod daemon;
mod decode;
mod demo;
mod doctor;
mod durability;
mod export;
mod faults;
mod import;
mod infer;
mod operator;
mod released;
mod replay;
mod report;
mod simulate;
mod socket;
mod support;
mod training;
