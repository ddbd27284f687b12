//! Mono 16-bit PCM from `arecord`, another command, a pipe or a file.
//!
//! The sound never leaves this link, since the wrong input would record speech: its chunks are
//! what a [`ToneMeter`] measured.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::pin::Pin;
use std::process::Stdio;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use rustix::fs::OFlags;
use tokio::io::{AsyncRead, ReadBuf};
use tokio::net::unix::pipe;
use tokio::process::{Child, ChildStderr, ChildStdout, Command};
use tokio::time::{Instant, Sleep, sleep};

use super::node::Node;
use super::wire::poll_read;
use super::{Chunk, Connection, LinkError, SAMPLE_RATES, ToneMeter};
use crate::options::{Key, Kind, Options};

pub static OPTIONS: &[&Key] = &[&RATE];
static AUDIO: Key = Key::new("audio", Kind::Text);
static PCM: Key = Key::new("pcm", Kind::Path);
static COMMAND: Key = Key::new("command", Kind::Words);
static RATE: Key = Key::new(
    "rate",
    Kind::Whole(*SAMPLE_RATES.start(), *SAMPLE_RATES.end()),
);

/// The rate that sound cards run at.
const DEFAULT_RATE: u32 = 48_000;
/// A long buffer rides out a busy host, and short periods keep arrival times sharp.
const ARECORD_FORMAT: &str = "-t raw -f S16_LE -c 1 -B 2000000 -F 50000";
/// Enough for the line in which a recorder says why it stopped.
const MAX_COMPLAINT: usize = 400;
/// After this long a pipe has a new writer, and the last may have left in mid-sample. A program that
/// writes a second of sound at a time stays below it.
const WRITER_GONE: Duration = Duration::from_millis(1500);
/// How often a file that has run out is checked for more.
const FILE_POLL: Duration = Duration::from_millis(200);

#[derive(Clone, Copy)]
pub enum Audio {
    Alsa,
    Pcm,
    Command,
}

impl Audio {
    pub(super) fn key(self) -> &'static Key {
        match self {
            Self::Alsa => &AUDIO,
            Self::Pcm => &PCM,
            Self::Command => &COMMAND,
        }
    }

    pub(super) fn open(
        self,
        name: &str,
        options: &Options,
    ) -> Result<Box<dyn Connection>, LinkError> {
        let rate = options.whole(&RATE).unwrap_or(DEFAULT_RATE);
        match (self, options.words(&COMMAND)) {
            (Self::Pcm, _) => Feed::open(Path::new(name), rate),
            (_, Some([program, arguments @ ..])) => {
                let mut command = Command::new(program);
                command.args(arguments);
                Recorder::spawn(command, rate, "check `command`")
            }
            _ => {
                let mut command = Command::new("arecord");
                command.env("LC_ALL", "C").args(ARECORD_FORMAT.split(' '));
                command.args(["-r", &rate.to_string(), "-D", name]);
                let remedy = "it comes with alsa-utils, and `cogflow doctor` lists the inputs";
                Recorder::spawn(command, rate, remedy)
            }
        }
    }
}

/// Reads until a window is complete; `None` once the sound has ended.
fn poll_tones(
    sound: &mut (impl AsyncRead + Unpin + ?Sized),
    context: &mut Context,
    mut measure: impl FnMut(&[u8], &mut Vec<u8>),
) -> Poll<Option<Chunk>> {
    let mut data = Vec::new();
    while data.is_empty() {
        if ready!(poll_read(sound, context, |pcm| measure(pcm, &mut data))).is_none() {
            return Poll::Ready(None);
        }
    }
    Poll::Ready(Some(Chunk { channel: 0, data }))
}

/// A child process that writes sound.
struct Recorder {
    _child: Child,
    sound: ChildStdout,
    complaints: Option<ChildStderr>,
    complaint: Vec<u8>,
    meter: ToneMeter,
    program: String,
    remedy: &'static str,
}

impl Recorder {
    fn spawn(
        mut command: Command,
        rate: u32,
        remedy: &'static str,
    ) -> Result<Box<dyn Connection>, LinkError> {
        let program = command.as_std().get_program().display().to_string();
        let mut child = command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| LinkError(format!("cannot start {program}: {error}; {remedy}")))?;
        Ok(Box::new(Self {
            sound: child.stdout.take().expect("it is piped"),
            complaints: child.stderr.take(),
            _child: child,
            complaint: Vec::new(),
            meter: ToneMeter::new(rate),
            program,
            remedy,
        }))
    }

    fn read_complaints(&mut self, context: &mut Context) -> Result<(), LinkError> {
        while let Some(complaints) = &mut self.complaints
            && let Poll::Ready(read) = poll_read(complaints, context, <[u8]>::to_vec)
        {
            let Some(bytes) = read else {
                self.complaints = None;
                break;
            };
            let text = String::from_utf8_lossy(&bytes);
            if text.contains("overrun") {
                self.meter.spoil_window();
            }
            // arecord carries on at another rate, which would falsify every reading.
            if text.contains("rate is not accurate") {
                return Err(LinkError(
                    "the sound card cannot record at this rate; use its plughw: name, or set `rate`"
                        .to_owned(),
                ));
            }
            self.note_complaint(&bytes);
        }
        Ok(())
    }

    fn note_complaint(&mut self, bytes: &[u8]) {
        self.complaint.extend(bytes);
        self.complaint
            .drain(..self.complaint.len().saturating_sub(MAX_COMPLAINT));
    }

    fn stopped(&mut self) -> LinkError {
        // The runtime may not have noticed yet what was written just before the sound ended.
        if let Some(complaints) = &self.complaints {
            let mut rest = [0; 4096];
            let length = rustix::io::read(complaints, &mut rest).unwrap_or(0);
            self.note_complaint(&rest[..length]);
        }
        let complaint = String::from_utf8_lossy(&self.complaint);
        let last_words = complaint.lines().rfind(|line| !line.trim().is_empty());
        let why = last_words
            .filter(|line| !line.starts_with("Recording "))
            .map(|line| format!(" ({})", line.replace(char::is_control, " ")));
        let (program, why, remedy) = (&self.program, why.unwrap_or_default(), self.remedy);
        LinkError(format!(
            "{program} stopped{why} and is being restarted; {remedy}"
        ))
    }
}

impl Connection for Recorder {
    fn poll_chunk(&mut self, context: &mut Context) -> Poll<Result<Chunk, LinkError>> {
        self.read_complaints(context)?;
        let chunk = ready!(poll_tones(&mut self.sound, context, |pcm, tones| self
            .meter
            .push_pcm(pcm, tones)));
        Poll::Ready(chunk.ok_or_else(|| self.stopped()))
    }
}

/// A named pipe, or a file played at its own speed.
struct Feed {
    sound: Box<dyn AsyncRead + Send + Unpin>,
    node: Node,
    meter: ToneMeter,
    last_sound: Instant,
}

impl Feed {
    fn open(path: &Path, rate: u32) -> Result<Box<dyn Connection>, LinkError> {
        let is_file = path.is_file();
        // Holding a pipe's other end too lets writers come and go without the pipe closing.
        let access = if is_file {
            OFlags::RDONLY
        } else {
            OFlags::RDWR
        };
        let (node, file) = Node::open(path, access, "give your user read and write access")?;
        let sound: Box<dyn AsyncRead + Send + Unpin> = if is_file {
            Box::new(PacedFile {
                file,
                bytes_per_second: 2.0 * f64::from(rate),
                due: Box::pin(sleep(Duration::ZERO)),
            })
        } else {
            Box::new(pipe::Receiver::from_file(file).map_err(|_| {
                let path = path.display();
                LinkError(format!(
                    "{path} is not a pipe or a file; make one with mkfifo"
                ))
            })?)
        };
        let meter = ToneMeter::new(rate);
        Ok(Box::new(Self {
            sound,
            node,
            meter,
            last_sound: Instant::now(),
        }))
    }
}

impl Connection for Feed {
    fn poll_chunk(&mut self, context: &mut Context) -> Poll<Result<Chunk, LinkError>> {
        let tones = poll_tones(&mut *self.sound, context, |pcm, tones| {
            if std::mem::replace(&mut self.last_sound, Instant::now()).elapsed() > WRITER_GONE {
                self.meter.restart();
            }
            self.meter.push_pcm(pcm, tones);
        });
        tones.map(|chunk| chunk.ok_or_else(|| self.node.gone()))
    }

    fn check_presence(&self) -> Result<(), LinkError> {
        self.node.check_presence()
    }

    fn may_be_stuck(&self) -> bool {
        false
    }
}

struct PacedFile {
    file: File,
    bytes_per_second: f64,
    due: Pin<Box<Sleep>>,
}

impl AsyncRead for PacedFile {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        while buffer.filled().is_empty() {
            ready!(self.due.as_mut().poll(context));
            let length = self.file.read(buffer.initialize_unfilled())?;
            buffer.advance(length);
            let next = match length {
                0 => Instant::now() + FILE_POLL,
                _ => {
                    self.due.deadline()
                        + Duration::from_secs_f64(length as f64 / self.bytes_per_second)
                }
            };
            self.due.as_mut().reset(next);
        }
        Poll::Ready(Ok(()))
    }
}
