//! What a sensor's outputs have established so far.

use cogflow_drivers::{Contact, Health, Output, Sensor};

use super::Timeline;
use crate::protocol::Samples;

/// Follows one sensor's outputs on the driver's side of the ring.
#[derive(Default)]
pub struct Feed {
    nominal_rate_hz: Option<f64>,
    contact: Option<Contact>,
    health: Option<Health>,
    is_overflowing: bool,
}

impl Feed {
    /// The most outputs that [`Self::admit`] puts in front.
    pub const MAX_RESTATED: usize = 3;

    /// Notes `outputs`, which reach the pipeline only if they `fit`. Gives what must go in front
    /// of them: after an overflow, a new segment and whatever else it may have missed.
    pub fn admit(&mut self, outputs: &[Output], fit: bool) -> impl Iterator<Item = Output> + use<> {
        let restated = (self.is_overflowing && fit).then(|| {
            [
                self.health.clone().map(Output::Health),
                self.contact.map(Output::Contact),
                self.nominal_rate_hz
                    .map(|rate_hz| Output::Segment { rate_hz }),
            ]
        });
        self.is_overflowing = !fit;
        for output in outputs {
            match output {
                Output::Segment { rate_hz } => self.nominal_rate_hz = Some(*rate_hz),
                Output::Contact(contact) => self.contact = Some(*contact),
                Output::Health(health) => self.health = Some(health.clone()),
                _ => {}
            }
        }
        restated.into_iter().flatten().flatten()
    }

    /// Whether the last outputs did not fit.
    pub fn is_overflowing(&self) -> bool {
        self.is_overflowing
    }

    /// The `samples` messages for outputs not yet admitted: one for each unbroken run.
    pub fn messages(
        &self,
        (station, sensor): (&str, Sensor),
        timeline: &Timeline,
        true_rate_hz: Option<f64>,
        outputs: &[Output],
    ) -> Vec<Samples> {
        let mut messages: Vec<Samples> = Vec::new();
        let mut nominal_rate_hz = self.nominal_rate_hz.unwrap_or_default();
        let mut is_broken = true;
        for output in outputs {
            match *output {
                Output::Segment { rate_hz } => (nominal_rate_hz, is_broken) = (rate_hz, true),
                Output::Sample { at, value } => match messages.last_mut() {
                    Some(run) if !is_broken => run.values.push(value),
                    _ => {
                        is_broken = false;
                        messages.push(Samples {
                            station: station.to_owned(),
                            sensor,
                            t: timeline.unix_s(at),
                            rate_hz: true_rate_hz.unwrap_or(nominal_rate_hz),
                            values: vec![value],
                        });
                    }
                },
                _ => {}
            }
        }
        messages
    }
}

#[cfg(test)]
mod tests {
    use cogflow_drivers::Moment;

    use super::*;

    #[test]
    fn an_overflow_becomes_a_gap_and_hides_no_lost_contact() {
        let sample = Output::Sample {
            at: Moment::default(),
            value: 1.0,
        };
        let segment = Output::Segment { rate_hz: 60.0 };
        let mut feed = Feed::default();
        assert_eq!(
            feed.admit(&[segment.clone(), sample.clone()], true).count(),
            0
        );
        assert_eq!(
            feed.admit(&[Output::Contact(Contact::Off)], false).count(),
            0
        );
        let restated: Vec<_> = feed.admit(&[sample], true).collect();
        assert_eq!(restated, [Output::Contact(Contact::Off), segment]);
    }
}
