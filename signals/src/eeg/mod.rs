//! Forehead EEG: the paper's plain features, and band powers without artefacts.

mod artefacts;
mod blinks;
mod clean;
mod features;
mod hjorth;
mod spectrum;

pub use features::EegFeatures;
pub use spectrum::Spectrum;

use crate::channel::{Channel, Segment};
use crate::stats::{ratio, samples_in};
use crate::{Analyser, Reading, Trouble};
use blinks::Blinks;
use clean::{CleanBands, FRAMES_PER_S};
use hjorth::Hjorth;

/// Samples are analysed at each read, or sooner if this many windows pile up.
const BUFFERED_WINDOWS: usize = 3;

/// Analyses one channel of EEG.
#[derive(Default)]
pub struct Eeg(Channel<EegSegment>);

impl Eeg {
    pub(crate) fn read(&mut self, now: f64) -> Reading<EegFeatures> {
        self.0.read(now)
    }
}

impl Analyser for Eeg {
    fn begin_segment(&mut self, rate_hz: f64) {
        self.0.begin(rate_hz);
    }

    #[inline]
    fn push(&mut self, t: f64, value: f64, suspect: bool) {
        self.0.push(t, value, suspect);
    }
}

/// Positions count samples since the segment began.
struct EegSegment {
    rate_hz: f64,
    window_len: usize,
    /// The samples from the start of the next frame.
    samples: Vec<f64>,
    frame_start: usize,
    /// How many of `samples` the blink detector has seen.
    searched: usize,
    doubted_until: usize,
    mask: Vec<f64>,
    spectrum: Spectrum,
    blinks: Blinks,
    clean: CleanBands,
}

impl Segment for EegSegment {
    type Features = EegFeatures;
    const LOWEST_RATE_HZ: f64 = 64.0;

    fn new(rate_hz: f64) -> Self {
        let window_len = samples_in(1.0, rate_hz);
        Self {
            rate_hz,
            window_len,
            samples: Vec::with_capacity(BUFFERED_WINDOWS * window_len),
            frame_start: 0,
            searched: 0,
            doubted_until: 0,
            mask: vec![0.0; window_len],
            spectrum: Spectrum::new(rate_hz),
            blinks: Blinks::new(rate_hz),
            clean: CleanBands::new(),
        }
    }

    #[inline]
    fn push(&mut self, _t: f64, value: f64) {
        if self.samples.len() == BUFFERED_WINDOWS * self.window_len {
            self.take_frames();
        }
        self.samples.push(value);
    }

    fn doubt(&mut self) {
        self.doubted_until = self.frame_start + self.samples.len();
    }

    fn assess(&mut self) -> (Option<EegFeatures>, Result<f64, Trouble>) {
        let Some(start) = self.samples.len().checked_sub(self.window_len) else {
            return (None, Err(Trouble::WarmingUp));
        };
        let window = &self.samples[start..];
        let hjorth = Hjorth::of(window);
        if let Some(trouble) = artefacts::flat(hjorth.activity) {
            self.take_frames();
            return (None, Err(trouble));
        }
        let plain = self.spectrum.bands(window);
        let swings = hjorth.activity > artefacts::SWING_WITH_BLINKS_UV2;
        let trouble = artefacts::clipping(window)
            .or_else(|| artefacts::interference(&self.spectrum, self.clean.usual_gamma()))
            .or(swings.then_some(Trouble::Movement));
        self.take_frames();
        let quality = trouble.map_or_else(|| self.clean.quality(), Err);
        (Some(self.features(&hjorth, plain)), quality)
    }
}

impl EegSegment {
    /// Analyses every frame whose mask is final. The latest window always stays in `samples`.
    fn take_frames(&mut self) {
        self.searched += self.blinks.extend(&self.samples[self.searched..]);
        let hop = self.window_len / FRAMES_PER_S;
        // One hop of later signal shows a blink that begins at a frame's very end.
        let needed = self.window_len + hop;
        let mut start = 0;
        while start + needed <= self.samples.len() {
            let start_s = self.frame_start as f64 / self.rate_hz;
            self.blinks.mask(start_s, self.rate_hz, &mut self.mask);
            if self.frame_start < self.doubted_until {
                self.clean.reject(Trouble::PoorContact);
            } else {
                let window = &self.samples[start..start + self.window_len];
                self.clean.add(&mut self.spectrum, window, &mut self.mask);
            }
            start += hop;
            self.frame_start += hop;
        }
        self.samples.drain(..start);
        self.searched -= start;
    }

    fn features(&self, hjorth: &Hjorth, plain: clean::Bands) -> EegFeatures {
        let [delta, theta, alpha, low_beta, mid_beta, ..] = plain;
        let (short, long) = (self.clean.short(), self.clean.long());
        let clean = |band: usize| short.map(|bands| bands[band]);
        let relative = |band: usize| long.and_then(|b| ratio(b[band], b[..5].iter().sum()));
        EegFeatures {
            activity: hjorth.activity,
            mobility: hjorth.mobility,
            complexity: hjorth.complexity,
            delta,
            theta,
            alpha,
            low_beta,
            mid_beta,
            clean_delta: clean(0),
            clean_theta: clean(1),
            clean_alpha: clean(2),
            clean_low_beta: clean(3),
            clean_mid_beta: clean(4),
            clean_high_beta: clean(5),
            clean_low_gamma: clean(6),
            relative_delta: relative(0),
            relative_theta: relative(1),
            relative_alpha: relative(2),
            relative_low_beta: relative(3),
            relative_mid_beta: relative(4),
            theta_alpha: long.and_then(|[_, theta, alpha, ..]| ratio(theta, alpha)),
            engagement: long.and_then(|[_, theta, alpha, low_beta, mid_beta, ..]| {
                ratio(low_beta + mid_beta, theta + alpha)
            }),
            blinks_per_min: self.blinks.per_minute(),
        }
    }
}
