//! What the fuzz targets share.

use std::time::Duration;

use cogflow_drivers::{Format, Health, Input, InputEvent, Moment, Output, Stream};

/// Plays `script` to a stream of `protocol`, and checks what it promises about its outputs.
///
/// Each read in the script is a byte for what happens, a byte for its length, then the bytes.
pub fn play(protocol: &str, mut script: &[u8]) {
    let opened = InputEvent::Opened(Format::named(protocol).expect("the protocol exists"));
    let (mut stream, mut outputs) = (Stream::new(Duration::ZERO), Vec::new());
    let mut at = Moment::default();
    let mut handle = |at, event| stream.handle(&Input { at, event }, &mut outputs);
    handle(at, opened.clone());

    while let [control, length, rest @ ..] = script {
        let data;
        (data, script) = rest.split_at(rest.len().min(usize::from(*length)));
        at = at + Duration::from_millis((1 << (control & 0x0F)) - 1);
        match control >> 4 {
            14 => handle(
                at,
                InputEvent::Health(Health::Stalled {
                    advice: String::new(),
                }),
            ),
            15 => handle(at, opened.clone()),
            // Repeats let a short script reach the 512 samples of a headset's cycle.
            kind => {
                let (channel, data) = (kind & 1, data.repeat(1 << (kind >> 1)));
                handle(at, InputEvent::Bytes { channel, data });
            }
        }
    }

    let (mut latest, mut has_segment) = (Moment::default(), false);
    for output in outputs {
        match output {
            Output::Segment { rate_hz } => has_segment = rate_hz > 0.0 && rate_hz.is_finite(),
            Output::Sample { value, .. } if !value.is_finite() => panic!("the value is {value}"),
            Output::Sample { at, .. } | Output::Beat { at } => {
                assert!(has_segment && at > latest);
                latest = at;
            }
            _ => {}
        }
    }
}
