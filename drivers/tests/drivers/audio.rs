//! The eSense's tone: its measurement, and the pipes and processes that bring it.

use std::f64::consts::TAU;
use std::fs;
use std::io::Cursor;
use std::path::Path;
use std::process::Command;

use cogflow_drivers::capture::Capture;
use cogflow_drivers::esense::frequency_for;
use cogflow_drivers::{Contact, InputEvent, Output};
use rustix::fs::{CWD, Mode, mkfifoat};

use crate::rig::{Rig, eventually, in_own_process};
use crate::virtual_link::noise;

/// `sound` gives the level, from -1 to 1, at a time.
#[expect(
    clippy::cast_possible_truncation,
    reason = "it saturates, as an ADC does"
)]
fn record(rate: u32, seconds: f64, mut sound: impl FnMut(f64) -> f64) -> Vec<i16> {
    let times = (0..).map(|index| f64::from(index) / f64::from(rate));
    let levels = times
        .take_while(|&time| time < seconds)
        .map(|time| sound(time) * 32_767.0);
    levels.map(|level| level.round() as i16).collect()
}

fn tone_pcm(microsiemens: f64, rate: u32, seconds: f64) -> Vec<u8> {
    let hertz = frequency_for(microsiemens);
    let samples = record(rate, seconds, |time| 0.3 * (TAU * hertz * time).sin());
    samples.into_iter().flat_map(i16::to_le_bytes).collect()
}

fn readings_of_wav(wav: &[u8]) -> Vec<f64> {
    let mut readings = Vec::new();
    let totals = Capture::new("esense", &[]).unwrap().decode(wav, |row| {
        readings.push(row.value);
        Ok(())
    });
    assert!(totals.is_ok_and(|totals| totals.samples + totals.blanks > 0));
    readings
}

fn readings(rate: u32, seconds: f64, sound: impl FnMut(f64) -> f64) -> Vec<f64> {
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: rate,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut wav = Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut wav, spec).unwrap();
    for sample in record(rate, seconds, sound) {
        writer.write_sample(sample).unwrap();
    }
    writer.finalize().unwrap();
    readings_of_wav(wav.get_ref())
}

fn worst_error(readings: &[f64], microsiemens: f64) -> f64 {
    let errors = readings
        .iter()
        .map(|reading| (reading / microsiemens - 1.0).abs());
    errors.fold(0.0, f64::max)
}

#[test]
fn the_curve_passes_through_the_makers_calibration_points() {
    for (hertz, ohms) in [
        (606.666, 1e4),
        (1328.0, 4.7e4),
        (2102.0, 1e5),
        (5372.0, 4.7e5),
        (7845.83, 1e6),
    ] {
        assert!((frequency_for(1e6 / ohms) - hertz).abs() < 0.01);
    }
}

#[test]
fn a_tone_is_read_to_a_thousandth_through_hum_harmonics_and_noise() {
    let mut worst: f64 = 0.0;
    for (rate, mains) in [(44_100, 50.0), (48_000, 60.0)] {
        for microsiemens in (0..=12).map(|step| 10_f64.powf(f64::from(step) / 6.0)) {
            let (hertz, mut random) = (frequency_for(microsiemens), noise(3));
            let readings = readings(rate, 1.0, |time| {
                let sine = |hertz: f64| (TAU * hertz * time).sin();
                // Each is 20 dB below the tone; uniform noise has a twelfth of its span squared.
                let hiss = (random() - 0.5) * 6_f64.sqrt();
                let others =
                    sine(mains) + sine(3.0 * mains) + sine(2.0 * hertz) + sine(3.0 * hertz);
                0.05 + 0.3 * (sine(hertz) + 0.1 * (others + hiss))
            });
            assert_eq!(readings.len(), 5, "{microsiemens} µS at {rate} Hz");
            worst = worst.max(worst_error(&readings, microsiemens));
        }
    }
    eprintln!("worst error: {:.4}%", worst * 100.0);
    assert!(worst < 1e-3);
}

#[test]
fn the_tones_shape_and_level_do_not_matter() {
    let shapes: [fn(f64) -> f64; 4] = [
        |turns| 0.3 * (TAU * turns).sin().signum(),
        |turns| 0.6 * (turns.fract() - 0.5),
        |turns| 0.002 * (TAU * turns).sin(),
        |turns| 0.2 * (TAU * turns).sin() + 0.25 * (2.0 * TAU * turns).sin(),
    ];
    for (index, shape) in shapes.into_iter().enumerate() {
        for microsiemens in [1.5, 7.0, 60.0] {
            let hertz = frequency_for(microsiemens);
            let readings = readings(48_000, 0.6, |time| shape(hertz * time));
            assert_eq!(readings.len(), 3, "shape {index} at {microsiemens} µS");
            assert!(worst_error(&readings, microsiemens) < 1e-3);
        }
    }
}

#[test]
fn a_steep_skin_response_is_followed() {
    let (from, to) = (frequency_for(4.0), frequency_for(6.0));
    let readings = readings(48_000, 1.0, |time| {
        0.3 * (TAU * (from + (to - from) * time / 2.0) * time).sin()
    });
    assert_eq!(readings.len(), 5);
    for (window, reading) in (0..).zip(readings) {
        let middle = from + (to - from) * (0.1 + 0.2 * f64::from(window));
        assert!((frequency_for(reading) - middle).abs() < 0.5);
    }
}

#[test]
fn silence_hum_noise_and_a_sung_vowel_give_no_reading() {
    let mut random = noise(4);
    let sounds: [&mut dyn FnMut(f64) -> f64; 6] = [
        &mut |_| 0.0,
        &mut |time| 0.9 * (TAU * 50.0 * time).sin(),
        &mut |time| 0.5 * (TAU * 60.0 * time).sin().signum(),
        &mut |time| 0.5 * (TAU * 440.0 * time).sin(),
        &mut |_| random() - 0.5,
        &mut |time| {
            let near_formant = |hertz: f64| 0.2 / (1.0 + ((hertz - 700.0) / 90.0).powi(2)).sqrt();
            let harmonics = (1..20).map(|order| f64::from(order) * 233.0);
            harmonics
                .map(|hertz| near_formant(hertz) * (TAU * hertz * time).sin())
                .sum()
        },
    ];
    for (index, sound) in sounds.into_iter().enumerate() {
        assert_eq!(readings(48_000, 1.0, sound), [0.0; 0], "sound {index}");
    }
}

#[test]
#[ignore = "needs espeak-ng"]
fn speech_gives_no_reading() {
    let words = "Are you all right? Oh, hello. Move the blue ball onto the tall peg, then wait. \
                 Ah, no, I saw how it goes: one more, and we are done. Mmm. Ooh. Wow.";
    for voice in ["en", "en+f3", "en+f5", "en+whisper"] {
        for pitch in ["30", "99"] {
            let arguments = ["--stdout", "-s", "90", "-v", voice, "-p", pitch, words];
            let speech = Command::new("espeak-ng").args(arguments).output().unwrap();
            assert_eq!(readings_of_wav(&speech.stdout), [0.0; 0], "{voice} {pitch}");
        }
    }
}

fn fifo(folder: &Path) -> String {
    let path = folder.join("tone.fifo");
    mkfifoat(CWD, &path, Mode::RUSR | Mode::WUSR).unwrap();
    path.display().to_string()
}

#[test]
fn a_pipe_may_have_no_writer_yet_or_lose_it_and_no_sound_is_logged() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = fifo(folder.path());
    let mut rig = Rig::start(&format!("driver = 'esense', pcm = '{pipe}', rate = 44100"));
    for (writer, microsiemens) in [(1, 10.0), (2, 4.0)] {
        rig.until_stalled("no data from");
        fs::write(&pipe, tone_pcm(microsiemens, 44_100, 1.0)).unwrap();
        let readings = rig.until_samples(5 * writer);
        assert!(worst_error(&readings[readings.len() - 5..], microsiemens) < 1e-4);
    }
    fs::write(&pipe, vec![0; 44_100]).unwrap();
    rig.until(|rig| rig.outputs.contains(&Output::Contact(Contact::Off)));
    assert_eq!(rig.stats.bytes, 8 * 12);
}

#[test]
fn a_file_is_played_once() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, tone_pcm(2.0, 48_000, 0.6)).unwrap();
    let mut rig = Rig::start(&format!(
        "driver = 'esense', pcm = '{}'",
        file.path().display()
    ));
    assert!(worst_error(&rig.until_samples(3), 2.0) < 1e-4);
    rig.until_stalled("no data from");
    assert_eq!(rig.stats.samples, 3);
}

#[test]
fn a_recorder_that_dies_is_quoted_and_restarted() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, tone_pcm(20.0, 48_000, 0.4)).unwrap();
    let script = format!("cat {}; echo card removed >&2", file.path().display());
    let mut rig = Rig::start(&format!(
        "driver = 'esense', command = ['sh', '-c', '{script}']"
    ));
    rig.until_disconnected("sh stopped (card removed)");
    assert!(worst_error(&rig.until_samples(6), 20.0) < 1e-4);
    assert!(rig.stats.reconnects >= 2);

    Rig::start("driver = 'esense', command = ['/no/such/recorder']")
        .until_disconnected("cannot start");
}

#[test]
fn an_overrun_spoils_its_window_and_the_recorder_dies_with_the_task() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("tone"), tone_pcm(20.0, 48_000, 0.6)).unwrap();
    let script = format!(
        "cd {}; echo $$ > pid; echo overrun!!! >&2; cat tone; exec sleep 600",
        folder.path().display()
    );
    let mut rig = Rig::start(&format!(
        "driver = 'esense', command = ['sh', '-c', '{script}']"
    ));
    rig.until_samples(2);
    let first = rig.inputs.iter().find_map(|input| match &input.event {
        InputEvent::Bytes { data, .. } => data.first_chunk::<8>(),
        _ => None,
    });
    assert_eq!(first, Some(&[0; 8]));

    let pid = fs::read_to_string(folder.path().join("pid")).unwrap();
    drop(rig);
    let status = format!("/proc/{}/status", pid.trim());
    eventually(|| !fs::read_to_string(&status).is_ok_and(|status| !status.contains("zombie")));
}

#[test]
#[ignore = "needs arecord"]
fn the_real_arecord_brings_the_tone() {
    fn config(folder: &Path) -> String {
        folder.join("asound.conf").display().to_string()
    }
    in_own_process(
        |folder| vec![("ALSA_CONFIG_PATH", config(folder))],
        |folder| {
            let pipe = fifo(folder);
            let card = format!(
                "pcm.card {{ type file slave.pcm {{ type null }} file /dev/null infile \"{pipe}\" }}"
            );
            fs::write(config(folder), card).unwrap();
            Rig::start("driver = 'esense', audio = 'missing'")
                .until_disconnected("audio open error");

            let mut rig = Rig::start("driver = 'esense', audio = 'card'");
            let mut writer = fs::OpenOptions::new().write(true).open(&pipe).unwrap();
            // The plugin pads a short read with stale sound, so each write is one whole period.
            for period in tone_pcm(5.0, 48_000, 1.2).chunks(4800) {
                std::io::Write::write_all(&mut writer, period).unwrap();
                eventually(|| rustix::io::ioctl_fionread(&writer).unwrap() == 0);
            }
            assert!(worst_error(&rig.until_samples(5)[..5], 5.0) < 1e-4);
        },
    );
}
