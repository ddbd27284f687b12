//! What holds for every protocol, whatever arrives.

use std::io::{self, Read};

use cogflow_drivers::capture::Capture;
use cogflow_drivers::{Format, InputEvent, Output, cms50};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::rig::in_own_process;
use crate::virtual_link::{VirtualLink, eeg, garbage, pulse, values};

const PROTOCOLS: &[&str] = &[
    "thinkgear",
    "mindwave-ble",
    "cms50",
    "heart-rate",
    "esense-tone",
    "gsr-serial",
];

/// Valid traffic of every protocol, cut short at random and mixed with noise.
fn traffic() -> impl Strategy<Value = Vec<u8>> {
    let whole = prop_oneof![
        (0..1100_u32).prop_map(|count| eeg(0..count)),
        (0..30_u32).prop_map(|count| pulse(0..count, cms50::encode_v7)),
        (0..30_u32).prop_map(|count| pulse(0..count, cms50::encode_legacy)),
        Just(b"\xEB\x00\x06\x27\x04\x1C\xEB\x01\x04\x51\x5F\x7F\x00\x1F\0\0".to_vec()),
        Just(b"\xAA\xAA\x04\x80\x02\x00\x52\x2B##\xAA\xAA\x20\x02".to_vec()),
        Just(b"\x16\x48\x55\x03".to_vec()),
        Just(2102.0_f64.to_le_bytes().repeat(3)),
        "([0-9.,; e-]{0,9}\r?\n){1,5}".prop_map(String::into_bytes),
        vec(any::<u8>(), 0..40),
    ];
    let piece = (whole, select(&[0, 0, 1, 2, 5])).prop_map(|(mut bytes, cut)| {
        bytes.truncate(bytes.len().saturating_sub(cut));
        bytes
    });
    vec(piece, 0..8).prop_map(|pieces| pieces.concat())
}

struct InPieces<'a, Sizes>(&'a [u8], Sizes);

impl<Sizes: Iterator<Item = usize>> Read for InPieces<'_, Sizes> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let size = self.1.next().unwrap();
        self.0.read(&mut buffer[..size])
    }
}

fn decode(driver: &str, file: impl Read) -> String {
    let mut rows = Vec::new();
    let totals = Capture::new(driver, &[]).unwrap().decode(file, |row| {
        rows.push((row.name, row.time_s.to_bits(), row.value.to_bits()));
        Ok(())
    });
    format!("{rows:?} {:?}", totals.unwrap())
}

fn peak_memory_kib() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    peak.unwrap().trim_end_matches("kB").trim().parse().unwrap()
}

#[test]
fn no_flood_grows_memory() {
    in_own_process(
        |_| Vec::new(),
        |_| {
            let summaries = eeg([511])[8..].repeat(100);
            let floods = [garbage(4000), vec![0xAA; 4000], vec![b'1'; 4000], summaries];
            let play = |reads| {
                for (protocol, flood) in PROTOCOLS
                    .iter()
                    .flat_map(|name| floods.iter().map(move |flood| (name, flood)))
                {
                    let mut link = VirtualLink::open(protocol);
                    // Damage after a whole cycle makes a headset's stream hold what follows.
                    link.receive(0.0, &[eeg(0..1100), vec![0]].concat());
                    for read in 0..reads {
                        link.receive(f64::from(read) * 0.01, flood);
                        link.outputs.clear();
                    }
                }
                peak_memory_kib()
            };
            let (short, long) = (play(20), play(300));
            assert!(long < short + 800, "{short} KiB grew to {long} KiB");
        },
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_split_of_a_capture_decodes_alike(bytes in traffic(), sizes in vec(1..40_usize, 1..9)) {
        for driver in ["thinkgear", "cms50", "gsr-serial"] {
            let pieces = InPieces(&bytes, sizes.iter().copied().cycle());
            prop_assert_eq!(decode(driver, pieces), decode(driver, &bytes[..]));
        }
    }

    #[test]
    fn any_split_of_a_live_link_gives_the_same_samples(bytes in traffic(), size in 1..40_usize) {
        for protocol in ["thinkgear", "cms50", "esense-tone", "gsr-serial"] {
            let [whole, split] = [usize::MAX, size].map(|size| {
                let mut link = VirtualLink::open(protocol);
                bytes.chunks(size).for_each(|read| link.receive(1.0, read));
                link.stall(3.0);
                values(&link.outputs)
            });
            prop_assert_eq!(whole, split);
        }
    }

    #[test]
    fn times_rise_and_values_are_finite_whatever_arrives(
        reads in vec((select(&[0.0, 0.001, 0.2, 0.7, 3.0, 1e4]), traffic(), 0..12_u8), 0..12),
    ) {
        for protocol in PROTOCOLS {
            let mut link = VirtualLink::open(protocol);
            let mut time = 0.0;
            for (pause, bytes, kind) in &reads {
                time += pause;
                match kind {
                    0 => link.stall(time),
                    1 => link.input(time, InputEvent::Opened(Format::named(protocol).unwrap())),
                    _ => bytes.chunks(20).for_each(|read| link.receive(time, read)),
                }
            }
            prop_assert!(link.segments().concat().iter().all(|&time| time >= 0.0));
            prop_assert!(values(&link.outputs).iter().all(|value| value.is_finite()));
            let has_rate = |output: &Output| !matches!(output, Output::Segment { rate_hz } if *rate_hz <= 0.0);
            prop_assert!(link.outputs.iter().all(has_rate));
        }
    }

    #[test]
    fn no_good_packet_is_lost_beside_a_cut_one(cuts in vec((0..2048_u32, 1..36_usize), 1..40)) {
        let mut bytes = Vec::new();
        for &(sample, keep) in &cuts {
            // The second is cut somewhere in its summary.
            bytes.extend(&eeg([sample])[..keep.min(6)]);
            bytes.extend(&eeg([511])[..8 + keep]);
            bytes.extend(eeg(0..6));
        }
        let mut link = VirtualLink::open("thinkgear");
        link.receive(1.0, &bytes);
        link.receive(1.1, &eeg(0..30));
        prop_assert_eq!(values(&link.outputs).len(), 7 * cuts.len() + 30);
    }
}
