//! The sound that an eSense puts on a microphone line.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use cogflow_drivers::esense::frequency_for;

use super::person::Skin;

/// Audio samples a second.
pub const RATE_HZ: u32 = 48_000;
/// Audio samples for each sample of the skin.
pub const BLOCK: usize = (RATE_HZ / Skin::SAMPLES_PER_SECOND) as usize;
/// The error of looking the sine up without interpolation is some 60 dB below the tone.
const TABLE_BITS: u32 = 11;
const AMPLITUDE: f64 = 10_000.0;

static SINE: LazyLock<[[u8; 2]; 1 << TABLE_BITS]> = LazyLock::new(|| {
    std::array::from_fn(|index| {
        let angle = TAU * index as f64 / f64::from(1 << TABLE_BITS);
        #[expect(clippy::cast_possible_truncation, reason = "the amplitude fits")]
        ((AMPLITUDE * angle.sin()).round() as i16).to_le_bytes()
    })
});

/// An oscillator whose phase runs on when its pitch changes.
#[derive(Default)]
pub struct Tone {
    /// In 2^-32 of a cycle.
    phase: u32,
}

impl Tone {
    /// Appends one block of mono s16le at the pitch of this conductance.
    pub fn play(&mut self, microsiemens: f64, pcm: &mut Vec<u8>) {
        let cycles_per_sample = frequency_for(microsiemens) / f64::from(RATE_HZ);
        #[expect(
            clippy::cast_possible_truncation,
            clippy::cast_sign_loss,
            reason = "a fraction"
        )]
        let step = (cycles_per_sample * 2_f64.powi(32)) as u32;
        let sine = &*SINE;
        let mut block = [[0; 2]; BLOCK];
        for sample in &mut block {
            self.phase = self.phase.wrapping_add(step);
            *sample = sine[(self.phase >> (32 - TABLE_BITS)) as usize];
        }
        pcm.extend_from_slice(block.as_flattened());
    }
}
