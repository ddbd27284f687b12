//! A module per device family, and the table of them all.

pub mod cms50;
pub mod esense;
mod gsr_serial;
mod heart_rate;
#[cfg(test)]
pub(crate) mod testing;
pub mod thinkgear;

use crate::driver::Driver;

/// Where two drivers fit a command-line flag, the earlier one is taken.
pub(crate) static DRIVERS: &[&Driver] = &[
    &thinkgear::DRIVER,
    &cms50::DRIVER,
    &heart_rate::DRIVER,
    &esense::DRIVER,
    &gsr_serial::DRIVER,
];

pub(crate) fn driver_named(name: &str) -> Option<&'static Driver> {
    DRIVERS.iter().copied().find(|driver| driver.name == name)
}

pub(crate) fn driver_names() -> impl Iterator<Item = &'static str> {
    DRIVERS.iter().map(|driver| driver.name)
}
