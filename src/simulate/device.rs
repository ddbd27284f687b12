//! A person's signals as the bytes that a device would send. Time is an argument.

use std::io::Write;

use cogflow_drivers::{Contact, Sensor, cms50, thinkgear};
use rand::Rng;

use super::person::{Brain, Chance, Heart, Skin};
use super::tone::{self, Tone};
use super::{Fault, Step};

/// A real CMS-50D+ stops this long after the host's last command.
const OXIMETER_PATIENCE_S: f64 = 30.0;
/// What a headset reports with nobody wearing it.
const OFF_THE_HEAD: u8 = 200;
/// The wave of an oximeter with no finger in it.
const NO_FINGER_WAVE: f64 = 64.0;
/// Open electrodes on a meter that prints its readings.
const OPEN_CIRCUIT_MICROSIEMENS: f64 = 0.0;
const METER_LINES_PER_SECOND: u32 = 5;
/// Noise under the `noisy` fault, in each sensor's unit.
const MUSCLE_UV: f64 = 120.0;
const SHAKING_COUNTS: f64 = 250.0;
const SLIPPING_SHARE: f64 = 0.3;
/// Smooths white noise into movement of about a hertz, with a quarter of its size.
const MOVEMENT_SHARE: f64 = 0.1;
const GPS_SENTENCE: &[u8] = b"$GPGLL,,,,,,V,N*64\r\n";

/// One device on one person.
pub struct Device {
    sensor: Sensor,
    desk: usize,
    source: Source,
    chance: Chance,
    movement: f64,
    /// Samples of the person so far, sent or not.
    count: u64,
}

enum Source {
    Headset(Brain),
    Oximeter {
        heart: Heart,
        /// The host's latest bytes, since a command can span reads.
        heard: [u8; cms50::V7_START.len()],
        streams_until_s: f64,
    },
    Esense(Skin, Tone),
    Meter(Skin),
}

impl Device {
    /// An EEG headset, an eSense or a V7 oximeter. Each desk seats another person.
    pub fn new(sensor: Sensor, seed: u64, desk: usize) -> Self {
        let seed = seed.rotate_left(32) ^ (desk * Sensor::ALL.len() + sensor.index()) as u64;
        let source = match sensor {
            Sensor::Eeg => Source::Headset(Brain::new(seed)),
            Sensor::Gsr => Source::Esense(Skin::new(seed), Tone::default()),
            Sensor::Ppg => Source::Oximeter {
                heart: Heart::new(seed),
                heard: Default::default(),
                streams_until_s: 0.0,
            },
        };
        Self {
            sensor,
            desk,
            source,
            chance: Chance::new(!seed),
            movement: 0.0,
            count: 0,
        }
    }

    /// Swaps an eSense for a meter that prints µS, which spares making and measuring audio.
    pub fn without_audio(mut self) -> Self {
        self.source = match self.source {
            Source::Esense(skin, _) => Source::Meter(skin),
            other => other,
        };
        self
    }

    /// Takes bytes from the host.
    pub fn receive(&mut self, bytes: &[u8]) {
        let now_s = self.count as f64 / self.rate_hz();
        let Source::Oximeter {
            heard,
            streams_until_s,
            ..
        } = &mut self.source
        else {
            return;
        };
        for &byte in bytes {
            heard[0] = byte;
            heard.rotate_left(1);
            let is_kept_alive = now_s < *streams_until_s && *heard == cms50::V7_KEEP_ALIVE;
            if is_kept_alive || *heard == cms50::V7_START {
                *streams_until_s = now_s + OXIMETER_PATIENCE_S;
            }
        }
    }

    /// Appends all that is due by `until_s` to `wire`, and says how many valid samples that is.
    pub fn advance(&mut self, until_s: f64, step: &Step, wire: &mut Vec<u8>) -> u64 {
        let fault = step.fault(self.desk, self.sensor);
        let load = step.state.load(fault);
        let (start, mut samples) = (wire.len(), 0);
        while (self.count + 1) as f64 <= until_s * self.rate_hz() {
            self.count += 1;
            samples += self.encode_sample(load, fault, wire);
        }
        match fault {
            None | Some(Fault::OffBody | Fault::Noisy | Fault::Misleading) => return samples,
            Some(Fault::Unplugged | Fault::Stalled | Fault::SwitchedOff) => wire.truncate(start),
            // As audio, a repeated sentence would be a steady tone.
            Some(Fault::WrongDevice) if self.sensor != Sensor::Gsr => {
                let text = GPS_SENTENCE.iter().cycle();
                wire[start..]
                    .iter_mut()
                    .zip(text)
                    .for_each(|(byte, letter)| *byte = *letter);
            }
            Some(Fault::Garbage | Fault::WrongDevice) => {
                self.chance.0.fill_bytes(&mut wire[start..]);
            }
        }
        0
    }

    fn rate_hz(&self) -> f64 {
        match self.source {
            Source::Headset(_) => Brain::RATE_HZ,
            Source::Oximeter { .. } => Heart::RATE_HZ,
            Source::Esense(..) | Source::Meter(_) => Skin::RATE_HZ,
        }
    }

    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "it is clamped"
    )]
    fn encode_sample(&mut self, load: f64, fault: Option<Fault>, wire: &mut Vec<u8>) -> u64 {
        let is_worn = fault != Some(Fault::OffBody);
        let noise = if fault == Some(Fault::Noisy) {
            self.chance.normal()
        } else {
            0.0
        };
        self.movement += MOVEMENT_SHARE * (noise - self.movement);
        let slipping = (SLIPPING_SHARE * self.movement).exp();
        match &mut self.source {
            Source::Headset(brain) => {
                // Off the head a headset goes on sending whatever its electrode picks up.
                let counts =
                    (brain.sample(load) + MUSCLE_UV * noise) / thinkgear::MICROVOLTS_PER_COUNT;
                thinkgear::encode_raw(counts.round().clamp(-2048.0, 2047.0) as i16, wire);
                if self.count.is_multiple_of(Brain::RATE_HZ as u64) {
                    thinkgear::encode_summary(if is_worn { 0 } else { OFF_THE_HEAD }, wire);
                }
            }
            Source::Oximeter {
                heart,
                streams_until_s,
                ..
            } => {
                let pulse = heart.sample(load);
                if matches!(fault, Some(Fault::Unplugged | Fault::SwitchedOff)) {
                    *streams_until_s = 0.0;
                }
                let is_impostor = matches!(fault, Some(Fault::Garbage | Fault::WrongDevice));
                if self.count as f64 / Heart::RATE_HZ > *streams_until_s && !is_impostor {
                    return 0;
                }
                let wave = if is_worn {
                    pulse.wave + SHAKING_COUNTS * self.movement
                } else {
                    NO_FINGER_WAVE
                };
                let frame = cms50::Frame {
                    wave: wave.round().clamp(0.0, 127.0) as u8,
                    heart_rate_bpm: is_worn.then_some(pulse.rate_bpm.round() as u8),
                    spo2_percent: is_worn.then_some(Heart::SPO2_PERCENT),
                    contact: if is_worn { Contact::Good } else { Contact::Off },
                };
                cms50::encode_v7(&frame, wire);
            }
            Source::Esense(skin, tone) => {
                let microsiemens = skin.sample(load) * slipping;
                if is_worn {
                    tone.play(microsiemens, wire);
                } else {
                    wire.resize(wire.len() + size_of::<i16>() * tone::BLOCK, 0);
                }
                return tone::BLOCK as u64;
            }
            Source::Meter(skin) => {
                let microsiemens = skin.sample(load) * slipping;
                let period = Skin::SAMPLES_PER_SECOND / METER_LINES_PER_SECOND;
                if !self.count.is_multiple_of(period.into()) {
                    return 0;
                }
                let reading = if is_worn {
                    microsiemens
                } else {
                    OPEN_CIRCUIT_MICROSIEMENS
                };
                writeln!(wire, "{reading:.4}").expect("a vector takes any bytes");
            }
        }
        1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oximeter_streams_from_its_start_command_until_it_is_neglected() {
        let mut oximeter = Device::new(Sensor::Ppg, 1, 1);
        let frames_by = |oximeter: &mut Device, until_s| {
            oximeter.advance(until_s, &Step::default(), &mut Vec::new())
        };
        oximeter.receive(&cms50::V7_KEEP_ALIVE);
        assert_eq!(frames_by(&mut oximeter, 5.0), 0);
        cms50::V7_START
            .chunks(4)
            .for_each(|piece| oximeter.receive(piece));
        assert_eq!(frames_by(&mut oximeter, 15.0), 10 * 60);
        oximeter.receive(&cms50::V7_KEEP_ALIVE);
        assert_eq!(frames_by(&mut oximeter, 100.0), 30 * 60);
    }
}
