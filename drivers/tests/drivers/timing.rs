//! How close sample times come to the truth.

use std::time::Duration;

use cogflow_drivers::{Output, cms50};

use crate::virtual_link::{VirtualLink, eeg, noise, pulse, stream_log};

const SETTLED_S: f64 = 30.0;

/// Plays a lossless headset whose sample `index` arrives at `arrival(index, true_time)`. Gives
/// the largest error about the mean delay from 30 s on, in ms, and the measured rate.
fn worst_error(rate_hz: f64, seconds: f64, mut arrival: impl FnMut(u32, f64) -> f64) -> (f64, f64) {
    let true_time = |index: u32| 0.1 + f64::from(index) / rate_hz;
    let mut link = VirtualLink::open("thinkgear");
    let (mut first, mut read_at, mut decoded) = (0, 0.0, 0);
    let (mut least, mut most, mut total, mut count) = (f64::MAX, f64::MIN, 0.0, 0.0);
    for index in (0..).take_while(|&index| true_time(index) < seconds) {
        let arrives = arrival(index, true_time(index));
        if arrives <= read_at {
            continue;
        }
        link.receive(read_at, &eeg(first..index));
        (first, read_at) = (index, arrives);
        for output in link.outputs.drain(..) {
            let Output::Sample { at, .. } = output else {
                continue;
            };
            let delay = at.as_nanos() as f64 / 1e9 - true_time(decoded);
            if true_time(decoded) >= SETTLED_S {
                (least, most) = (least.min(delay), most.max(delay));
                (total, count) = (total + delay - 1e3, count + 1.0);
            }
            decoded += 1;
        }
    }
    let stats = link.stream.stats();
    assert_eq!((decoded, stats.gaps, stats.lost_samples), (first, 0, 0));
    let mean = 1e3 + total / count;
    (
        (most - mean).max(mean - least) * 1e3,
        stats.true_rate_hz.unwrap(),
    )
}

#[test]
fn bursts_average_out_within_half_a_minute() {
    for rate_hz in [512.0, 513.1, 514.5] {
        let (mut random, mut read_at) = (noise(1), 0.0);
        let (error_ms, measured_hz) = worst_error(rate_hz, 120.0, |_, time| {
            while read_at < time {
                read_at += 0.008 + 0.06 * random().powi(4);
            }
            read_at
        });
        assert!(error_ms < 1.0, "{error_ms} ms at {rate_hz} Hz");
        assert!((measured_hz - rate_hz).abs() < 0.01);
    }
}

#[test]
#[ignore = "needs COGFLOW_DATA"]
fn real_jitter_leaves_under_a_millisecond() {
    let reads = stream_log("timed_33s");
    let span = reads[reads.len() - 1].0 - reads[0].0 + 0.015;
    let mut real = VirtualLink::open("thinkgear");
    let mut delays = Vec::new();
    for (time, bytes) in &reads {
        real.receive(*time, bytes);
        let decoded = usize::try_from(real.stream.stats().samples).unwrap();
        delays.extend((delays.len()..decoded).map(|index| time - index as f64 / 512.01));
    }
    assert_eq!(real.segment_lengths(), [16_896]);

    for (rate_hz, seconds) in [
        (512.0, 600.0),
        (513.0, 600.0),
        (513.9, 8.0 * 3600.0),
        (514.5, 600.0),
    ] {
        let mut times =
            (0..).flat_map(|lap| reads.iter().map(move |read| read.0 + f64::from(lap) * span));
        let mut read_at = 0.0;
        let (by_reads, _) = worst_error(rate_hz, seconds, |_, time| {
            while read_at < time {
                read_at = times.next().unwrap();
            }
            read_at
        });
        let (by_delays, _) = worst_error(rate_hz, seconds, |index, time| {
            time + delays[index as usize % delays.len()]
        });
        eprintln!(
            "{rate_hz} Hz, {seconds} s: {by_reads:.3} ms (read times), {by_delays:.3} ms (delays)"
        );
        assert!(by_reads < 1.0 && by_delays < 1.0);
    }
}

#[test]
#[ignore = "needs COGFLOW_DATA"]
fn a_link_that_stalls_every_second_breaks_only_where_it_loses() {
    let mut link = VirtualLink::open("thinkgear");
    for (time, bytes) in stream_log("mobile2_connect_60s") {
        link.receive(time, &bytes);
    }
    let stats = link.stream.stats();
    eprintln!("{stats:?}");
    // The five cut packets follow samples 6794, 13486, 18576, 25273 and 29364.
    assert_eq!(link.segment_lengths(), [6794, 6692, 5090, 6697, 4091, 1438]);
    assert_eq!(stats.lost_samples, 474 + 543 + 472 + 516 + 473);
    for segment in &link.segments()[1..] {
        let rate_hz = segment.len() as f64 / (segment[segment.len() - 1] - segment[0]);
        assert!((rate_hz / 512.0 - 1.0).abs() < 0.002, "{rate_hz}");
    }
}

#[test]
fn a_slow_oximeter_in_batches_keeps_even_intervals() {
    let mut link = VirtualLink::open("cms50");
    let mut random = noise(2);
    for first in (0..3600).step_by(3) {
        let arrival = 0.1 + f64::from(first + 2) / 58.2 + 0.03 * random();
        link.receive(arrival, &pulse(first..first + 3, cms50::encode_v7));
    }
    let [times] = &link.segments()[..] else {
        panic!("the signal broke");
    };
    for second in times[1200..].windows(61) {
        assert!((second[60] - second[0] - 60.0 / 58.2).abs() < 0.003);
    }
    assert!((link.stream.stats().true_rate_hz.unwrap() - 58.2).abs() < 0.01);
}

#[test]
fn a_capture_sent_at_full_speed_is_never_stamped_after_it_arrives() {
    let mut link = VirtualLink::open("thinkgear");
    for (read, bytes) in (1..).zip(eeg(0..20_480).chunks(4096)) {
        link.receive(f64::from(read) * 0.01, bytes);
        assert!(link.segments()[0].last().unwrap() <= &(f64::from(read) * 0.01 + 1e-9));
    }
    assert_eq!(link.segment_lengths(), [20_480]);
    assert!(link.segments()[0][0] >= 0.0);
}

#[test]
fn a_fixed_delay_is_taken_off() {
    let mut link = VirtualLink::with_delay("thinkgear", Duration::from_millis(40));
    link.receive(1.0, &eeg(0..1));
    assert!((link.segments()[0][0] - 0.96).abs() < 1e-9);
}

#[test]
fn a_board_that_prints_slowly_gets_its_own_rate() {
    let mut link = VirtualLink::open("gsr-serial");
    for line in 0..40 {
        link.receive(f64::from(line) * 0.25, b"5.0\r\n");
    }
    assert!(link.outputs.contains(&Output::Segment { rate_hz: 4.0 }));
    assert_eq!(link.segment_lengths(), [39]);
    for (line, time) in (1..).zip(&link.segments()[0]) {
        assert!((time - f64::from(line) * 0.25).abs() < 1e-9);
    }
    link.receive(12.0, b"5.0\r\n");
    assert_eq!(link.segment_lengths(), [39, 1]);
}

/// A strap that notifies once a second with the intervals since, except in the `lost` seconds.
fn strap(intervals: &[u16], lost: &[u32]) -> VirtualLink {
    let mut link = VirtualLink::open("heart-rate");
    let mut beats = intervals.iter().peekable();
    let mut beat_at = 0.3;
    for second in 2..40 {
        let mut bytes = vec![0x16, 70];
        while let Some(ticks) =
            beats.next_if(|&&ticks| beat_at + f64::from(ticks) / 1024.0 <= f64::from(second))
        {
            beat_at += f64::from(*ticks) / 1024.0;
            bytes.extend(ticks.to_le_bytes());
        }
        if !lost.contains(&second) {
            link.receive(f64::from(second) + 0.02 * f64::from(second % 3), &bytes);
        }
    }
    link
}

#[test]
fn a_straps_beats_keep_its_intervals_and_break_where_one_is_lost() {
    for typical in [450, 850, 1400] {
        let intervals: Vec<u16> = (0..100).map(|beat| typical + beat * 37 % 90).collect();
        let [beats] = &strap(&intervals, &[]).segments()[..] else {
            panic!("the chain broke at {typical}");
        };
        let measured = beats.windows(2).map(|pair| (pair[1] - pair[0]) * 1024.0);
        let measured: Vec<_> = measured.collect();
        let matches = |sent: &[u16]| {
            let mut pairs = sent.iter().zip(&measured);
            pairs.all(|(&sent, measured)| (f64::from(sent) - measured).abs() < 1.0)
        };
        assert!(measured.len() > 20 && (0..5).any(|skip| matches(&intervals[skip..])));
        for second in 10..20 {
            let lossy = strap(&intervals, &[second]).segments();
            let is_whole = lossy.concat().len() == beats.len();
            assert_eq!(
                lossy.len(),
                if is_whole { 1 } else { 2 },
                "{typical} {second}"
            );
        }
    }
}
