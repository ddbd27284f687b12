//! Tests of the drivers through their public interface, on real ptys, pipes and processes or on
//! a virtual clock. One test program keeps link time down.

mod audio;
mod ble;
mod config;
mod fake_bluez;
mod gaps;
mod hid;
mod properties;
mod rig;
mod serial;
mod timing;
mod virtual_link;
