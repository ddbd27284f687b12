//! Finds blinks and other large slow deflections, so that they can be counted and hidden.

use std::collections::VecDeque;
use std::ops::Range;

use biquad::{Biquad, Coefficients, DirectForm2Transposed, Type};

use crate::series::{Decimator, Trail};
use crate::stats::{Ranker, samples_in, whole};

const WORKING_RATE_HZ: f64 = 60.0;
/// Blinks stand out most here: slow brain waves lie below, and alpha bursts above.
const PASS_BAND_HZ: Range<f64> = 2.5..9.0;
/// The band-pass splits a blink into several lobes, so blinks are counted with this gentler edge.
const WANDER_HZ: f64 = 0.3;
/// A critically damped filter adds no ringing of its own.
const CRITICAL_Q: f64 = 0.5;
const BACKGROUND_S: f64 = 8.0;
/// The filtered signal changes little within this many working samples.
const BACKGROUND_STRIDE: usize = 4;
/// The background is read from the quietest third of the signal, which frequent blinks leave
/// alone. For Gaussian noise that third lies within 0.43 standard deviations.
const QUIET_SHARE: f64 = 1.0 / 3.0;
const QUIET_DEVIATIONS: f64 = 0.43;
/// Gaussian noise passes this many standard deviations about once in five minutes.
const THRESHOLD_DEVIATIONS: f64 = 4.0;
/// Smaller deflections do no harm, and larger ones are artefacts by the usual ERP criterion.
const THRESHOLD_UV: Range<f64> = 15.0..100.0;
/// Smaller deflections are eye movements or the heart.
const BLINK_UV: f64 = 35.0;
/// How long the eyelid's upward lobe lasts.
const BLINK_S: Range<f64> = 0.03..0.4;
/// A headset's high-pass filter rings after a blink: a lobe this soon, and under half as high,
/// is that rebound.
const REBOUND_S: f64 = 0.7;
const RATE_WINDOW_S: f64 = 60.0;
const RATE_WARM_UP_S: f64 = 10.0;
/// A deflection starts this long before the filtered signal passes the threshold.
const LEAD_S: f64 = 0.1;
const TAIL_S: f64 = 0.05;
/// A blink is hidden for at least this long, since its fall may stay under the threshold.
const WHOLE_BLINK_S: f64 = 0.25;
/// A mask fades in and out, since a sharp edge would smear the spectrum.
const FADE_S: f64 = 0.14;

/// Times are seconds since the segment began, by sample count.
pub struct Blinks {
    decimator: Decimator,
    low_pass: DirectForm2Transposed<f64>,
    high_pass: DirectForm2Transposed<f64>,
    wander: DirectForm2Transposed<f64>,
    /// Removed before filtering, so that an electrode's offset does not ring.
    offset: Option<f64>,
    /// The band-passed and the gently filtered signal, awaiting a threshold.
    filtered: Vec<(f64, f64)>,
    count: usize,
    background: Trail,
    ranker: Ranker,
    deflections: VecDeque<Range<f64>>,
    lobe: Option<Lobe>,
    counted: VecDeque<Lobe>,
}

struct Lobe {
    start: f64,
    height: f64,
}

impl Blinks {
    pub fn new(rate_hz: f64) -> Self {
        let decimator = Decimator::new(rate_hz, WORKING_RATE_HZ);
        let filter = |kind, hz: f64, q| {
            let coefficients =
                Coefficients::from_normalized_params(kind, 2.0 * hz / decimator.rate_hz, q);
            DirectForm2Transposed::new(coefficients.expect("the band is below Nyquist"))
        };
        Self {
            low_pass: filter(Type::LowPass, PASS_BAND_HZ.end, biquad::Q_BUTTERWORTH_F64),
            high_pass: filter(Type::HighPass, PASS_BAND_HZ.start, CRITICAL_Q),
            wander: filter(Type::HighPass, WANDER_HZ, CRITICAL_Q),
            offset: None,
            filtered: Vec::new(),
            count: 0,
            background: Trail::new(samples_in(BACKGROUND_S, decimator.rate_hz) / BACKGROUND_STRIDE),
            ranker: Ranker::default(),
            deflections: VecDeque::new(),
            lobe: None,
            counted: VecDeque::new(),
            decimator,
        }
    }

    /// Takes as many of `samples` as make whole blocks, and returns that number.
    pub fn extend(&mut self, samples: &[f64]) -> usize {
        let mut filtered = std::mem::take(&mut self.filtered);
        let factor = self.decimator.factor;
        for block in samples.chunks_exact(factor) {
            let block = block.iter().sum::<f64>() / factor as f64;
            let centred = block - *self.offset.get_or_insert(block);
            let smooth = self.low_pass.run(centred);
            let value = self.high_pass.run(smooth);
            if (self.count + filtered.len()).is_multiple_of(BACKGROUND_STRIDE) {
                self.background.push(value.abs());
            }
            filtered.push((value, self.wander.run(smooth)));
        }
        let background = self.background.iter().copied();
        let quiet = self.ranker.quantile(background, QUIET_SHARE).unwrap_or(0.0);
        let threshold = (THRESHOLD_DEVIATIONS * quiet / QUIET_DEVIATIONS)
            .clamp(THRESHOLD_UV.start, THRESHOLD_UV.end);
        for (value, gentle) in filtered.drain(..) {
            self.count += 1;
            if value.abs() > threshold {
                self.hide(self.elapsed());
            }
            self.follow_lobe(gentle);
        }
        self.filtered = filtered;
        samples.len() - samples.len() % factor
    }

    /// Hides the signal around `t`, which is not before any earlier such time.
    fn hide(&mut self, t: f64) {
        match self.deflections.back_mut() {
            Some(last) if t - LEAD_S <= last.end => last.end = last.end.max(t + TAIL_S),
            _ => self.deflections.push_back(t - LEAD_S..t + TAIL_S),
        }
    }

    fn follow_lobe(&mut self, value: f64) {
        if value > BLINK_UV / 2.0 {
            let start = self.elapsed();
            let lobe = self.lobe.get_or_insert(Lobe { start, height: 0.0 });
            lobe.height = lobe.height.max(value);
        } else if let Some(lobe) = self.lobe.take() {
            let rebound = self.counted.back().is_some_and(|last| {
                lobe.start - last.start < REBOUND_S && lobe.height < last.height / 2.0
            });
            let hidden = self
                .deflections
                .back()
                .is_some_and(|last| last.end > lobe.start);
            if hidden
                && lobe.height > BLINK_UV
                && BLINK_S.contains(&(self.elapsed() - lobe.start))
                && !rebound
            {
                if let Some(last) = self.deflections.back_mut() {
                    last.end = last.end.max(lobe.start + WHOLE_BLINK_S);
                }
                let oldest = lobe.start - RATE_WINDOW_S;
                while self
                    .counted
                    .pop_front_if(|old| old.start < oldest)
                    .is_some()
                {}
                self.counted.push_back(lobe);
            }
        }
    }

    fn elapsed(&self) -> f64 {
        self.count as f64 / self.decimator.rate_hz
    }

    pub fn per_minute(&self) -> Option<f64> {
        let span = self.elapsed().min(RATE_WINDOW_S);
        let oldest = self.elapsed() - span;
        let count = self.counted.iter().filter(|b| b.start >= oldest).count();
        (span >= RATE_WARM_UP_S).then(|| 60.0 * count as f64 / span)
    }

    /// Fills `mask`, whose samples begin at `start`, with 0 over deflections and 1 elsewhere.
    /// Earlier deflections are forgotten here, so call it for every frame, in order.
    pub fn mask(&mut self, start: f64, rate_hz: f64, mask: &mut [f64]) {
        let past = |span: &mut Range<f64>| span.end + FADE_S < start;
        while self.deflections.pop_front_if(past).is_some() {}
        mask.fill(1.0);
        let len = mask.len();
        let index = |t: f64| whole((t - start) * rate_hz).min(len);
        let step = 1.0 / (FADE_S * rate_hz);
        let fade = |weights: &mut dyn Iterator<Item = &mut f64>, mut away: f64| {
            for weight in weights {
                if away >= 1.0 {
                    break;
                }
                *weight *= away * away * (3.0 - 2.0 * away);
                away += step;
            }
        };
        for span in &self.deflections {
            let (from, to) = (index(span.start), index(span.end));
            let beyond_s = span.start - start - len as f64 / rate_hz;
            fade(
                &mut mask[..from].iter_mut().rev(),
                beyond_s.max(0.0) / FADE_S,
            );
            mask[from..to].fill(0.0);
            fade(
                &mut mask[to..].iter_mut(),
                (start - span.end).max(0.0) / FADE_S,
            );
        }
    }
}
