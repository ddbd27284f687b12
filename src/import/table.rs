//! Delimited text as people save it, read row by row in constant memory.

use std::io::{BufRead, BufReader, Cursor, Read};

use anyhow::{Context, Result, bail, ensure};
use csv_core::ReadRecordResult;
use flate2::bufread::MultiGzDecoder;

/// The header must lie within this many bytes of the start, and no row may be longer.
const WINDOW: usize = 128 * 1024;
/// Room for the eSense app's metadata and questionnaire, several times over.
const MAX_TITLE_ROWS: usize = 200;
const MAX_COLUMNS: usize = 1024;
/// A comma may be a decimal mark and a space may part words, so those are tried last.
const SEPARATORS: [u8; 5] = *b";\t|, ";
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

type Source = Box<dyn Read + Send>;

/// The start of a file, in which to look for the header.
pub struct Head {
    bytes: Vec<u8>,
    rest: Source,
}

/// One line of a [`Head`], split at one of the possible separators.
pub struct Candidate {
    pub cells: Vec<String>,
    pub line: u64,
    separator: u8,
    offset: usize,
}

impl Head {
    /// Reads the start of `file`, which may be gzipped.
    pub fn read(file: impl Read + Send + 'static) -> Result<Self> {
        let mut file = BufReader::new(file);
        let mut rest: Source = if file.fill_buf()?.starts_with(&GZIP_MAGIC) {
            Box::new(MultiGzDecoder::new(file))
        } else {
            Box::new(file)
        };
        let mut bytes = Vec::new();
        rest.by_ref()
            .take(WINDOW as u64)
            .read_to_end(&mut bytes)
            .context("the file is damaged or cut short")?;
        ensure!(!bytes.trim_ascii().is_empty(), "the file is empty");
        ensure!(
            !bytes.contains(&0),
            "the file is not UTF-8 text; save it as CSV UTF-8"
        );
        Ok(Self { bytes, rest })
    }

    /// The first lines that hold anything, under each separator in turn.
    pub fn candidates(&self) -> impl Iterator<Item = Vec<Candidate>> {
        SEPARATORS.into_iter().map(|separator| {
            let mut splitter = Splitter::new(separator);
            let (mut offset, mut line) = (0, 1);
            let mut found = Vec::new();
            let lines = self.bytes.split_inclusive(|byte| b"\r\n".contains(byte));
            for text in lines.take(2 * MAX_TITLE_ROWS) {
                let cells = splitter.split_line(text);
                let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
                // Columns aligned with runs of spaces would shift from row to row.
                if filled > 0 && (separator != b' ' || filled == cells.len()) {
                    found.push(Candidate {
                        cells,
                        line,
                        separator,
                        offset,
                    });
                }
                offset += text.len();
                let half_of_crlf = self.bytes[offset - 1..].starts_with(b"\r\n");
                line += u64::from(!half_of_crlf);
            }
            found
        })
    }

    /// The first line that passes for a header, under the first separator that gives one.
    pub fn find_header(&self, is_header: impl Fn(&[String]) -> bool) -> Option<Candidate> {
        self.candidates()
            .flatten()
            .find(|row| is_header(&row.cells))
    }

    /// The table whose first row is `first`.
    pub fn into_table(self, first: &Candidate) -> Table {
        let mut head = Cursor::new(self.bytes);
        head.set_position(first.offset as u64);
        Table {
            input: BufReader::with_capacity(WINDOW, Box::new(head.chain(self.rest))),
            splitter: Splitter::new(first.separator),
            separator: first.separator,
            width: first.cells.len(),
            line: first.line,
            next_line: first.line,
            after_cr: false,
        }
    }
}

/// The rows of a file.
pub struct Table {
    input: BufReader<Source>,
    splitter: Splitter,
    separator: u8,
    width: usize,
    line: u64,
    next_line: u64,
    after_cr: bool,
}

impl Table {
    /// The line on which the current row starts.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// A cell of the current row, trimmed; empty past the row's end.
    pub fn cell(&self, column: usize) -> &[u8] {
        self.splitter.cell(column)
    }

    /// Moves to the next row that is neither empty nor a comment. False at the end.
    pub fn advance(&mut self) -> Result<bool> {
        while self.read_row()? {
            let last = (0..self.splitter.count).rfind(|&column| !self.cell(column).is_empty());
            match last {
                None => {}
                Some(0) if matches!(self.cell(0), [b'#', ..] | [b'`', b'`', b'`', ..]) => {}
                Some(last) if last >= self.width => bail!(
                    "line {}: {} cells under {} columns; put quotes around a cell that holds \
                     the separator, such as a number with a decimal comma",
                    self.line,
                    last + 1,
                    self.width
                ),
                Some(_) => return Ok(true),
            }
        }
        Ok(false)
    }

    /// Offers `accept` the coming rows for as long as they are two bare numbers and it takes them.
    ///
    /// Nearly every row of a recording is one, and this is several times faster than splitting.
    pub fn take_number_pairs(&mut self, mut accept: impl FnMut(f64, f64) -> bool) {
        let buffered = self.input.buffer();
        let mut rest = buffered;
        if self.after_cr {
            rest = rest.strip_prefix(b"\n").unwrap_or(rest);
        }
        let mut rows = 0;
        while let Some((first, second, after)) = number_pair(rest, self.separator)
            && accept(first, second)
        {
            rest = after;
            rows += 1;
        }
        if rows > 0 {
            let taken = buffered.len() - rest.len();
            self.after_cr = buffered[taken - 1] == b'\r';
            self.input.consume(taken);
            self.next_line += rows;
        }
    }

    fn read_row(&mut self) -> Result<bool> {
        let splitter = &mut self.splitter;
        let (mut length, mut quotes, mut started) = (0, 0, false);
        splitter.count = 0;
        loop {
            let input = self.input.fill_buf().with_context(|| {
                format!("line {}: the file is damaged or cut short", self.next_line)
            })?;
            let (result, read, written, cells) = splitter.parser.read_record(
                input,
                &mut splitter.text[length..],
                &mut splitter.ends[splitter.count..],
            );
            for &byte in &input[..read] {
                match byte {
                    b'\n' if self.after_cr => {}
                    b'\r' | b'\n' => self.next_line += 1,
                    _ if !started => (self.line, started) = (self.next_line, true),
                    _ => {}
                }
                quotes += usize::from(byte == b'"');
                self.after_cr = byte == b'\r';
            }
            self.input.consume(read);
            length += written;
            splitter.count += cells;
            match result {
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::End => return Ok(false),
                ReadRecordResult::Record => {
                    let swallowed_rows = quotes % 2 == 1
                        && memchr::memchr2(b'\r', b'\n', &splitter.text[..length]).is_some();
                    ensure!(
                        !swallowed_rows,
                        "line {}: a quote opens and never closes; close or remove it",
                        self.line
                    );
                    return Ok(true);
                }
                ReadRecordResult::OutputFull | ReadRecordResult::OutputEndsFull => bail!(
                    "line {}: the row passes {WINDOW} bytes or {MAX_COLUMNS} cells; look for a \
                     quote that never closes",
                    self.line
                ),
            }
        }
    }
}

fn number_pair(text: &[u8], separator: u8) -> Option<(f64, f64, &[u8])> {
    let (first, length) = fast_float2::parse_partial(text).ok()?;
    let text = text[length..].strip_prefix(&[separator])?;
    let (second, length) = fast_float2::parse_partial(text).ok()?;
    match &text[length..] {
        [b'\r', b'\n', rest @ ..] | [b'\n' | b'\r', rest @ ..] => Some((first, second, rest)),
        _ => None,
    }
}

struct Splitter {
    parser: csv_core::Reader,
    text: Vec<u8>,
    ends: Vec<usize>,
    count: usize,
}

impl Splitter {
    fn new(separator: u8) -> Self {
        Self {
            parser: csv_core::ReaderBuilder::new().delimiter(separator).build(),
            text: vec![0; WINDOW],
            ends: vec![0; MAX_COLUMNS],
            count: 0,
        }
    }

    fn cell(&self, column: usize) -> &[u8] {
        if column >= self.count {
            return &[];
        }
        let start = column.checked_sub(1).map_or(0, |left| self.ends[left]);
        self.text[start..self.ends[column]].trim_ascii()
    }

    fn split_line(&mut self, line: &[u8]) -> Vec<String> {
        self.parser.reset();
        let (_, _, length, cells) =
            self.parser
                .read_record(line.trim_ascii_end(), &mut self.text, &mut self.ends);
        // Empty input ends the last cell.
        let (_, _, _, last) =
            self.parser
                .read_record(&[], &mut self.text[length..], &mut self.ends[cells..]);
        self.count = cells + last;
        (0..self.count)
            .map(|column| String::from_utf8_lossy(self.cell(column)).into_owned())
            .collect()
    }
}
