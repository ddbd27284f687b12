//! `cogflow decode`: a raw capture to CSV.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, bail};
use clap::builder::PossibleValuesParser;
use cogflow_drivers::capture::{self, Capture, Row};

use super::progress;

#[derive(clap::Args)]
pub struct Args {
    /// The device that the capture came from
    #[arg(long, value_parser = PossibleValuesParser::new(capture::drivers()))]
    driver: String,
    /// The bytes as they came off the wire; for esense, a WAV file
    file: PathBuf,
    /// Print what the device reports beside its samples, such as heart rate or band powers
    #[arg(long)]
    reports: bool,
    /// What a reading is: microsiemens (default), ohms, kilohms or grove
    #[arg(long, help_heading = GSR_SERIAL)]
    unit: Option<String>,
    /// Which column holds the reading, counting from 1
    #[arg(long, help_heading = GSR_SERIAL)]
    column: Option<String>,
    /// Lines a second (default 20)
    #[arg(long, help_heading = GSR_SERIAL, value_name = "HZ", alias = "rate")]
    line_rate_hz: Option<String>,
    /// A Grove sensor's reading with the electrodes off (default half of full scale)
    #[arg(long, help_heading = GSR_SERIAL, value_name = "COUNTS")]
    open_circuit: Option<String>,
    /// The resolution of the board that reads a Grove sensor (default 10)
    #[arg(long, help_heading = GSR_SERIAL, value_name = "BITS")]
    adc_bits: Option<String>,
}

const GSR_SERIAL: &str = "Options for gsr-serial";

pub fn run(args: &Args) -> anyhow::Result<()> {
    let options = [
        ("unit", &args.unit),
        ("column", &args.column),
        ("line_rate_hz", &args.line_rate_hz),
        ("open_circuit", &args.open_circuit),
        ("adc_bits", &args.adc_bits),
    ];
    let given = options
        .into_iter()
        .filter_map(|(key, value)| Some((key, value.clone()?)));
    let capture = Capture::new(&args.driver, &given.collect::<Vec<_>>())?;

    let name = args.file.display();
    let file = File::open(&args.file).with_context(|| format!("cannot open {name}"))?;
    let bar = progress::bar("decoding", file.metadata()?.len());
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let header = if args.reports {
        "time_s,name,value"
    } else {
        "time_s,value"
    };
    // The header waits for the first row, so that a refused file prints nothing.
    let mut header = Some(header);
    let totals = capture
        .decode(bar.wrap_read(file), |row| {
            if row.name.is_some() != args.reports {
                return Ok(());
            }
            header
                .take()
                .map_or(Ok(()), |header| writeln!(out, "{header}"))?;
            write_row(&mut out, row)
        })
        .with_context(|| format!("cannot decode {name}"))?;
    bar.finish_and_clear();

    let is_undecodable = totals.bad_frames + totals.skipped_bytes > 0;
    if totals.samples + totals.blanks + totals.summaries == 0 && is_undecodable {
        let remedy = totals
            .advice
            .unwrap_or("check --driver, and the baud rate of the capture");
        bail!("{name} holds no valid {} frames: {remedy}", args.driver);
    }
    header.map_or(Ok(()), |header| writeln!(out, "{header}"))?;
    out.flush()?;
    writeln!(
        io::stderr(),
        "{}: {} samples, {} without a reading, {} summaries, {} bad frames, {} bytes skipped",
        totals.format,
        totals.samples,
        totals.blanks,
        totals.summaries,
        totals.bad_frames,
        totals.skipped_bytes
    )?;
    if let Some(advice) = totals.advice.filter(|_| totals.bad_frames > 0) {
        writeln!(io::stderr(), "{advice}")?;
    }
    Ok(())
}

fn write_row(out: &mut impl Write, row: Row) -> io::Result<()> {
    write_number(out, row.time_s)?;
    if let Some(name) = row.name {
        write!(out, ",{name}")?;
    }
    out.write_all(b",")?;
    write_number(out, row.value)?;
    out.write_all(b"\n")
}

/// Nine decimals hold a multiple of 1/512 s exactly, and drop the noise of a multiplication.
fn write_number(out: &mut impl Write, number: f64) -> io::Result<()> {
    let rounded = if number.abs() < 1e6 {
        (number * 1e9).round() / 1e9
    } else {
        number
    };
    let mut buffer = ryu::Buffer::new();
    let text = buffer.format(rounded);
    out.write_all(text.strip_suffix(".0").unwrap_or(text).as_bytes())
}
