//! The annotation signal: time-stamped annotation lists (TALs).

use anyhow::Result;
use jiff::Timestamp;

use super::Place;

/// Every record has room for the longest annotation, so one long text would swell the whole file.
const MAX_TEXT_CHARACTERS: usize = 200;
/// Room for the TAL that gives a record's own time.
const TIMEKEEPING_BYTES: usize = 24;

pub struct Annotations {
    /// The header holds whole seconds, and onsets count from those.
    start_fraction_s: f64,
    lists: Vec<(f64, String)>,
}

impl Annotations {
    pub fn new(start: Option<Timestamp>) -> Self {
        Self {
            start_fraction_s: start
                .map_or(0.0, |start| f64::from(start.subsec_microsecond()) / 1e6),
            lists: Vec::new(),
        }
    }

    pub fn push(&mut self, t: f64, duration: Option<f64>, text: &str) {
        // Control characters delimit a TAL.
        let text: String = (text.chars().take(MAX_TEXT_CHARACTERS))
            .map(|letter| if letter.is_control() { ' ' } else { letter })
            .collect();
        let duration = duration.map_or_else(String::new, |duration| format!("\x15{duration:.6}"));
        self.lists
            .push((t, format!("{}{duration}\x14{text}\x14\0", self.onset(t))));
    }

    /// Enough that filling each record in turn places every annotation.
    pub fn bytes_per_record(&self, records: usize) -> usize {
        let lengths = || self.lists.iter().map(|(_, list)| list.len());
        let share = lengths().sum::<usize>().div_ceil(records);
        (TIMEKEEPING_BYTES + share + lengths().max().unwrap_or(0)).next_multiple_of(2)
    }

    /// An annotation carries its own onset, so it may lie in any record.
    pub fn write(mut self, place: &Place, records: usize) -> Result<()> {
        let size = self.bytes_per_record(records);
        self.lists.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut lists = self.lists.iter().peekable();
        for record in 0..records {
            let mut bytes = format!("{}\x14\x14\0", self.onset(record as f64)).into_bytes();
            while let Some((_, list)) = lists.next_if(|(_, list)| bytes.len() + list.len() <= size)
            {
                bytes.extend(list.as_bytes());
            }
            bytes.resize(size, 0);
            place.write(record, &bytes)?;
        }
        Ok(())
    }

    fn onset(&self, t: f64) -> String {
        format!("{:+.6}", t + self.start_fraction_s)
    }
}
