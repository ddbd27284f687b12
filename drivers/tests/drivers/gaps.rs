//! Late is not lost, and what is lost ends a segment at the very sample.

use std::ops::Range;

use cogflow_drivers::{Contact, Format, InputEvent, Output, cms50};

use crate::virtual_link::{VirtualLink, eeg, pulse};

/// Delivers `samples` eight at a time, each read `late_s` behind the headset's clock.
fn play(link: &mut VirtualLink, samples: Range<u32>, late_s: f64) {
    for first in samples.clone().step_by(8) {
        let end = (first + 8).min(samples.end);
        link.receive(0.1 + f64::from(end) / 512.0 + late_s, &eeg(first..end));
    }
}

fn headset_after(samples: u32) -> VirtualLink {
    let mut link = VirtualLink::open("thinkgear");
    play(&mut link, 0..samples, 0.0);
    link
}

/// Every sample's time is within `tolerance` of its tick on the headset's clock.
#[track_caller]
fn assert_on_clock(link: &VirtualLink, samples: impl Iterator<Item = u32>, tolerance: f64) {
    for (time, index) in link.segments().concat().into_iter().zip(samples) {
        let error = time - (0.1 + f64::from(index + 1) / 512.0);
        assert!(error.abs() < tolerance, "sample {index} is off by {error}");
    }
}

#[test]
fn a_stall_followed_by_its_backlog_loses_nothing() {
    for stalled in [200, 870, 1500] {
        let mut link = headset_after(3000);
        let resumed = 3000 + stalled;
        for bytes in eeg(3000..resumed).chunks(1000) {
            link.receive(0.1 + f64::from(resumed) / 512.0, bytes);
        }
        play(&mut link, resumed..8000, 0.0);
        assert_eq!(link.segment_lengths(), [8000]);
        assert_eq!(link.stream.stats().lost_samples, 0);
        assert_on_clock(&link, 0..8000, 1e-4);
    }
}

#[test]
fn a_backlog_that_drains_at_the_speed_of_the_line_loses_nothing() {
    let mut link = headset_after(3000);
    for first in (3000..8000).step_by(8) {
        let late_s = 1.7 - 0.28 * f64::from(first - 3000) / 512.0;
        play(&mut link, first..first + 8, late_s.max(0.0));
    }
    assert_eq!(link.segment_lengths(), [8000]);
    assert_on_clock(&link, 0..8000, 1e-3);
}

#[test]
fn a_silence_with_no_backlog_is_a_gap() {
    // The second loses a whole cycle, which the headset's count cannot show.
    for lost in [200, 512, 1600, 3_000_000] {
        let mut link = headset_after(3000);
        play(&mut link, 3000 + lost..6000 + lost, 0.0);
        assert_eq!(link.segment_lengths(), [3000, 3000]);
        assert_eq!(link.stream.stats().lost_samples, u64::from(lost));
        assert_on_clock(&link, (0..3000).chain(3000 + lost..), 1e-3);
    }
}

#[test]
fn a_delay_that_the_count_vouches_for_is_no_gap() {
    let mut link = headset_after(3000);
    play(&mut link, 3000..6000, 0.5);
    assert_eq!(link.segment_lengths(), [6000]);
    assert_on_clock(&link, 0..6000, 1e-3);
}

#[test]
fn junk_long_before_the_first_sample_does_not_age_it() {
    let mut link = VirtualLink::open("thinkgear");
    link.receive(0.1, b"\xAA\xAA\x01\x00\x00");
    play(&mut link, 5120..6000, 0.0);
    assert_on_clock(&link, 5120..6000, 1e-3);
    assert_eq!(link.stream.stats().lost_samples, 0);
}

#[test]
fn waking_from_suspend_is_a_gap_even_with_bytes_waiting() {
    let mut link = headset_after(3000);
    link.receive(600.0, &eeg(3000..3500));
    assert_eq!(link.segment_lengths(), [3000, 500]);
    assert!(link.segments()[1][0] > 599.0);
}

#[test]
fn one_damaged_packet_is_counted_and_bridged() {
    let mut link = headset_after(3000);
    let mut damaged = eeg(3000..3001);
    damaged[6] ^= 1;
    link.receive(0.1 + 3001.0 / 512.0, &damaged);
    play(&mut link, 3001..6000, 0.0);
    assert_eq!(link.segment_lengths(), [5999]);
    let stats = link.stream.stats();
    assert_eq!(
        (stats.bad_frames, stats.lost_samples, stats.gaps),
        (1, 1, 0)
    );
    assert_on_clock(&link, (0..3000).chain(3001..), 1e-4);
}

#[test]
fn a_short_loss_breaks_at_the_cut_packet() {
    let mut link = headset_after(3000);
    link.receive(0.1 + 3000.0 / 512.0, &eeg(3000..3001)[..3]);
    play(&mut link, 3050..6000, 0.0);
    assert_eq!(link.segment_lengths(), [3000, 2950]);
    assert_eq!(link.stream.stats().lost_samples, 50);
    assert_on_clock(&link, (0..3000).chain(3050..), 1e-4);
}

#[test]
fn a_short_loss_of_whole_packets_breaks_at_the_next_summary() {
    let mut link = headset_after(3000);
    play(&mut link, 3050..6000, 0.0);
    assert_eq!(link.segment_lengths(), [3022, 2928]);
    assert_eq!(link.stream.stats().lost_samples, 50);
}

#[test]
fn samples_in_doubt_are_given_up_when_the_link_stalls() {
    let mut link = headset_after(3000);
    play(&mut link, 3512..3520, 0.0);
    assert_eq!(link.segment_lengths(), [3000]);
    link.stall(9.0);
    assert_eq!(link.segment_lengths(), [3000, 8]);
}

#[test]
fn a_reconnect_is_a_gap_and_forgets_contact() {
    let mut link = headset_after(1024);
    link.input(2.2, InputEvent::Opened(Format::named("thinkgear").unwrap()));
    assert_eq!(
        link.outputs.last(),
        Some(&Output::Contact(Contact::Unknown))
    );
    link.receive(2.21, &eeg(0..100));
    assert_eq!(link.segment_lengths(), [1024, 100]);
    assert_eq!(link.stream.stats().reconnects, 1);
}

#[test]
fn an_oximeter_that_drops_frames_is_realigned_or_broken_by_their_number() {
    for (lost, segments) in [(5, 1), (30, 2)] {
        let mut link = VirtualLink::open("cms50");
        for index in (0..1200).chain(1200 + lost..2400) {
            link.receive(
                0.1 + f64::from(index) / 60.0,
                &pulse([index], cms50::encode_legacy),
            );
        }
        let times = link.segments();
        assert_eq!(times.len(), segments);
        assert!((times.concat().last().unwrap() - (0.1 + 2399.0 / 60.0)).abs() < 0.002);
    }
}

#[test]
fn a_lost_tone_ends_the_segment_but_one_bad_window_does_not() {
    let mut link = VirtualLink::open("esense-tone");
    let tone = [2102.0_f64; 5];
    let windows = [&tone[..], &[0.0], &tone, &[0.0; 3], &tone].concat();
    for (index, hertz) in (1..).zip(windows) {
        link.receive(f64::from(index) * 0.2, &hertz.to_le_bytes());
    }
    assert_eq!(link.segment_lengths(), [10, 5]);
    assert!((link.segments()[1][0] - 2.9).abs() < 1e-6);
}
