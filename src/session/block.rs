//! Imported samples, and their bytes.

use anyhow::{Context, ensure};
use cogflow_drivers::{Contact, Health, Moment, Output};

use crate::station::Timeline;

/// Values from text have few decimals. As whole numbers they take a fraction of the space and time.
const DIVISORS: [f64; 7] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6];
/// Stands for the divisor when the values are stored as doubles.
const UNSCALED: f64 = 0.0;

/// Evenly spaced samples.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    /// The first one's time, in seconds since the session began.
    pub start_s: f64,
    /// The time from one to the next.
    pub period_s: f64,
    /// Finite values in the sensor's unit.
    pub values: Vec<f64>,
    /// The nominal rate, if these do not continue the block before.
    pub segment_rate_hz: Option<f64>,
}

impl Block {
    /// The block as a driver would have given it.
    pub(super) fn outputs(&self, timeline: &Timeline) -> impl Iterator<Item = Output> {
        let opening = self.segment_rate_hz.into_iter().flat_map(|rate_hz| {
            [
                Output::Health(Health::Streaming),
                Output::Contact(Contact::Good),
                Output::Segment { rate_hz },
            ]
        });
        let start = timeline.origin.offset_by(self.start_s).as_nanos();
        let period_ns = self.period_s * 1e9;
        opening.chain(self.values.iter().zip(0_u32..).map(move |(&value, index)| {
            #[expect(clippy::cast_possible_truncation, reason = "a block spans seconds")]
            let offset = (f64::from(index) * period_ns + 0.5) as i64;
            Output::Sample {
                at: Moment::from_nanos(start.saturating_add_signed(offset)),
                value,
            }
        }))
    }

    /// Takes the samples at and after `until_s` out.
    pub(super) fn split_off(&mut self, until_s: f64) -> Option<Self> {
        // The allowance keeps a sample on the whole second from falling either way by rounding.
        let before = ((until_s - self.start_s) / self.period_s - 1e-6).ceil();
        #[expect(
            clippy::cast_possible_truncation,
            clippy::cast_sign_loss,
            reason = "it saturates"
        )]
        let before = before as usize;
        (before < self.values.len()).then(|| Self {
            start_s: self.start_s + self.period_s * before as f64,
            period_s: self.period_s,
            values: self.values.split_off(before),
            segment_rate_hz: self.segment_rate_hz.filter(|_| before == 0),
        })
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let scaled = DIVISORS
            .into_iter()
            .find_map(|divisor| Some((divisor, scale(&self.values, divisor)?)));
        let divisor = scaled.as_ref().map_or(UNSCALED, |(divisor, _)| *divisor);
        let head = [
            self.start_s,
            self.period_s,
            self.segment_rate_hz.unwrap_or(0.0),
            divisor,
        ];
        let mut bytes = head.map(f64::to_le_bytes).as_flattened().to_vec();
        match scaled {
            // Bytes of like weight stand together, which is what compresses.
            Some((_, numbers)) => {
                for place in 0..4 {
                    bytes.extend(numbers.iter().map(|number| number.to_le_bytes()[place]));
                }
            }
            None => bytes.extend(self.values.iter().flat_map(|value| value.to_le_bytes())),
        }
        bytes
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> anyhow::Result<Self> {
        let head = bytes
            .as_chunks()
            .0
            .first_chunk()
            .context("a block is cut short")?;
        let [start_s, period_s, rate_hz, divisor] = head.map(f64::from_le_bytes);
        ensure!(
            start_s.is_finite() && period_s >= 0.0,
            "a block has impossible times"
        );
        let body = &bytes[size_of_val(head)..];
        let values = if divisor > UNSCALED {
            let count = body.len() / 4;
            let places: [_; 4] = std::array::from_fn(|place| &body[place * count..][..count]);
            let number = |index: usize| i32::from_le_bytes(places.map(|place| place[index]));
            (0..count)
                .map(|index| f64::from(number(index)) / divisor)
                .collect()
        } else {
            body.as_chunks()
                .0
                .iter()
                .copied()
                .map(f64::from_le_bytes)
                .collect()
        };
        Ok(Self {
            start_s,
            period_s,
            values,
            segment_rate_hz: (rate_hz > 0.0).then_some(rate_hz),
        })
    }
}

/// Whole numbers that give `values` exactly when divided, if there are such.
#[expect(
    clippy::cast_possible_truncation,
    clippy::float_cmp,
    reason = "only exact results are kept"
)]
fn scale(values: &[f64], divisor: f64) -> Option<Vec<i32>> {
    let mut numbers = Vec::with_capacity(values.len());
    for &value in values {
        let number = (value * divisor + 0.5_f64.copysign(value)) as i32;
        if f64::from(number) / divisor != value {
            return None;
        }
        numbers.push(number);
    }
    Some(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_come_back_exactly_and_short_decimals_take_half_the_room() {
        let cases = [
            (vec![-449.9456, 0.2197, 0.0, 17.0], 4),
            (vec![1.0, std::f64::consts::PI], 8),
            (vec![3e9, 1.0], 8),
            (vec![1e-300], 8),
        ];
        for (values, bytes_each) in cases {
            let block = Block {
                start_s: 1.5,
                period_s: 0.25,
                values,
                segment_rate_hz: Some(4.0),
            };
            let bytes = block.to_bytes();
            assert_eq!(bytes.len(), 32 + bytes_each * block.values.len());
            assert_eq!(Block::from_bytes(&bytes).unwrap(), block);
        }
    }
}
