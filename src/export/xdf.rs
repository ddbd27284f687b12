//! XDF 1.0, the Lab Streaming Layer's file format (github.com/sccn/xdf/wiki/Specifications).

use std::collections::btree_map::{BTreeMap, Entry};
use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};

use anyhow::Result;
use cogflow_drivers::Sensor;
use quick_xml::escape::escape;

use super::rates::Rates;
use super::source::{Item, Source};
use super::streams::{Description, Series};

/// Samples gather into chunks of about this size, which bounds both memory and overhead.
const CHUNK_BYTES: usize = 64 * 1024;

#[derive(Clone, Copy)]
enum Tag {
    FileHeader = 1,
    StreamHeader = 2,
    Samples = 3,
    ClockOffset = 4,
    StreamFooter = 6,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Signal(Sensor),
    Posterior,
    Features,
    Markers,
    Beats,
}

pub fn write(source: &Source, file: &File) -> Result<()> {
    let mut xdf = Xdf {
        out: BufWriter::new(file),
        streams: BTreeMap::new(),
        source,
    };
    xdf.write_header()?;
    let (posterior, features) = (Series::posterior(), Series::features());
    let mut rates = Sensor::ALL.map(|_| Rates::default());
    source.walk(|item| {
        match item {
            Item::Segment { sensor, rate_hz } => rates[sensor.index()].begin_segment(rate_hz),
            Item::Sample { sensor, t, value } => {
                rates[sensor.index()].count_sample();
                xdf.stream(Key::Signal(sensor), t, || Description::signal(sensor, 0.0))?
                    .extend(value.to_le_bytes());
            }
            Item::State { t, state } => {
                for (key, series) in [(Key::Posterior, &posterior), (Key::Features, &features)] {
                    xdf.stream(key, t, || series.description.clone())?
                        .extend(series.values(state).flat_map(f64::to_le_bytes));
                }
            }
            Item::Beat { t } => {
                push_text(
                    xdf.stream(Key::Beats, t, || Description::text("Beats"))?,
                    "beat",
                );
            }
            Item::Marker(marker) => {
                let describe = || Description::text("Markers");
                push_text(
                    xdf.stream(Key::Markers, marker.t, describe)?,
                    &marker.text(),
                );
            }
        }
        Ok(())
    })?;
    for sensor in Sensor::ALL {
        if let Some(rate_hz) = rates[sensor.index()].usual_hz() {
            xdf.correct_header(Key::Signal(sensor), &Description::signal(sensor, rate_hz))?;
        }
    }
    Ok(xdf.finish()?)
}

struct Xdf<'a> {
    out: BufWriter<&'a File>,
    streams: BTreeMap<Key, Stream>,
    source: &'a Source<'a>,
}

struct Stream {
    id: [u8; 4],
    header_position: u64,
    pending: Vec<u8>,
    pending_count: usize,
    count: usize,
    first: f64,
    last: f64,
}

impl Xdf<'_> {
    fn write_header(&mut self) -> io::Result<()> {
        let date = self
            .source
            .start
            .map(|start| element("datetime", &start.to_string()));
        let xml = info(&format!(
            "<version>1.0</version>{}",
            date.unwrap_or_default()
        ));
        self.out.write_all(b"XDF:")?;
        write_chunk(&mut self.out, Tag::FileHeader, &[xml.as_bytes()])
    }

    /// Starts a sample at `t` and returns the buffer to which its values go.
    fn stream(
        &mut self,
        key: Key,
        t: f64,
        describe: impl FnOnce() -> Description,
    ) -> io::Result<&mut Vec<u8>> {
        let number = u32::try_from(self.streams.len() + 1).map_err(io::Error::other)?;
        let stream = match self.streams.entry(key) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let id = number.to_le_bytes();
                let header_position = self.out.stream_position()?;
                let xml = stream_header(&describe(), self.source);
                write_chunk(&mut self.out, Tag::StreamHeader, &[&id, xml.as_bytes()])?;
                entry.insert(Stream {
                    id,
                    header_position,
                    pending: Vec::new(),
                    pending_count: 0,
                    count: 0,
                    first: t,
                    last: t,
                })
            }
        };
        if stream.pending.len() >= CHUNK_BYTES {
            stream.flush(&mut self.out)?;
        }
        stream.pending_count += 1;
        stream.last = t;
        stream.pending.push(8);
        stream.pending.extend(t.to_le_bytes());
        Ok(&mut stream.pending)
    }

    /// Writes a stream's header again, now that its rate is known.
    fn correct_header(&mut self, key: Key, description: &Description) -> io::Result<()> {
        let (stream, xml) = (&self.streams[&key], stream_header(description, self.source));
        self.out.seek(SeekFrom::Start(stream.header_position))?;
        write_chunk(
            &mut self.out,
            Tag::StreamHeader,
            &[&stream.id, xml.as_bytes()],
        )?;
        self.out.seek(SeekFrom::End(0)).map(drop)
    }

    fn finish(mut self) -> io::Result<()> {
        for stream in self.streams.values_mut() {
            stream.flush(&mut self.out)?;
            // All streams share one clock, but readers warn about a stream with no offset.
            let offset: [&[u8]; 3] = [&stream.id, &stream.first.to_le_bytes(), &0f64.to_le_bytes()];
            write_chunk(&mut self.out, Tag::ClockOffset, &offset)?;
            let xml = info(
                &[
                    element("first_timestamp", &stream.first.to_string()),
                    element("last_timestamp", &stream.last.to_string()),
                    element("sample_count", &stream.count.to_string()),
                ]
                .concat(),
            );
            write_chunk(
                &mut self.out,
                Tag::StreamFooter,
                &[&stream.id, xml.as_bytes()],
            )?;
        }
        self.out.flush()
    }
}

impl Stream {
    fn flush(&mut self, out: &mut impl Write) -> io::Result<()> {
        let count = std::mem::take(&mut self.pending_count);
        self.count += count;
        write_chunk(
            out,
            Tag::Samples,
            &[&self.id, &length(count), &self.pending],
        )?;
        self.pending.clear();
        Ok(())
    }
}

/// Its length does not depend on the rate, which is cut to twelve characters.
fn stream_header(stream: &Description, source: &Source) -> String {
    let rate = format!("{:.12}", stream.rate_hz);
    let channels: Vec<String> = (stream.channels.iter())
        .map(|channel| {
            let (label, unit) = (
                element("label", &channel.label),
                element("unit", channel.unit),
            );
            format!(
                "<channel>{label}{unit}{}</channel>",
                element("type", stream.kind)
            )
        })
        .collect();
    let about: Vec<String> = (source.about().into_iter())
        .map(|(name, text)| element(name, text))
        .collect();
    info(
        &[
            &element("name", stream.name),
            &element("type", stream.kind),
            &element("channel_count", &stream.channels.len().to_string()),
            &element("nominal_srate", &format!("{rate:.12}")),
            &element(
                "channel_format",
                if stream.is_text { "string" } else { "double64" },
            ),
            &element(
                "source_id",
                &format!("cogflow/{}/{}", source.session, stream.name),
            ),
            "<created_at>0</created_at>",
            &format!("<desc><channels>{}</channels>", channels.concat()),
            // Without this, pyxdf spreads the samples evenly over any gap shorter than 500 of them.
            "<synchronization><can_drop_samples>true</can_drop_samples></synchronization>",
            &format!("<cogflow>{}</cogflow></desc>", about.concat()),
        ]
        .concat(),
    )
}

fn info(content: &str) -> String {
    format!("<?xml version=\"1.0\"?><info>{content}</info>")
}

fn element(name: &str, text: &str) -> String {
    // XML 1.0 has no way to write most control characters.
    format!(
        "<{name}>{}</{name}>",
        escape(text.replace(char::is_control, " "))
    )
}

fn push_text(sample: &mut Vec<u8>, text: &str) {
    sample.extend(length(text.len()));
    sample.extend(text.as_bytes());
}

fn write_chunk(out: &mut impl Write, tag: Tag, parts: &[&[u8]]) -> io::Result<()> {
    let tag = (tag as u16).to_le_bytes();
    let size = tag.len() + parts.iter().map(|part| part.len()).sum::<usize>();
    out.write_all(&length(size))?;
    out.write_all(&tag)?;
    parts.iter().try_for_each(|part| out.write_all(part))
}

/// XDF's variable-length integer, in its widest form.
fn length(count: usize) -> [u8; 9] {
    let mut bytes = [8; 9];
    bytes[1..].copy_from_slice(&(count as u64).to_le_bytes());
    bytes
}
