//! A small file that says how each station stands, so that a daemon restarted after a crash can
//! carry on. A clean exit removes it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime};

use crossbeam_channel::{RecvTimeoutError, Sender};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::sync::oneshot;

use crate::flow::{Baseline, Context, Levels};
use crate::private;
use crate::protocol::{Event, Participant};

const FORMAT_VERSION: u32 = 1;
const FILE_PREFIX: &str = ".running-";
/// After longer, someone else may be in the chair.
const RESUME_WITHIN: Duration = Duration::from_secs(30);
/// The file's time of modification tells when the daemon was last alive.
const HEARTBEAT: Duration = Duration::from_millis(500);
const POISONED: &str = "a panic aborts the process";

/// How one station stands.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Standing {
    Recording {
        session: String,
        carried: Box<Carried>,
    },
    AwaitingContact,
    Stopped,
}

/// What a new session can take over.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Carried {
    pub participant: Option<Participant>,
    pub notes: Option<String>,
    pub context: Context,
    pub baseline: Option<Baseline>,
    /// The belief about skill, once answers have moved it.
    pub skill: Option<Levels>,
    /// Whether the participant has worn a sensor yet, after which their leaving ends the session.
    pub was_worn: bool,
}

#[derive(Serialize, Deserialize)]
struct Memo {
    format_version: u32,
    /// A restart with another `--participant` is the operator's word that the person has changed.
    participant_flag: Option<Participant>,
    stations: BTreeMap<String, Standing>,
    #[serde(skip)]
    waiting: Vec<oneshot::Sender<Option<String>>>,
}

/// What a restarted daemon makes of the memo.
#[derive(Default)]
pub(super) struct Recollection {
    /// How to carry on; empty after too long.
    pub stations: BTreeMap<String, Standing>,
    /// Whether `--participant` merely repeats a name that the crashed daemon had moved on from.
    pub is_flag_outdated: bool,
}

/// Dropping it removes the file.
pub(super) struct MemoKeeper {
    memo: Arc<Mutex<Memo>>,
    changed: Sender<()>,
}

impl Carried {
    /// Keeps up with a session's events and the `skill` believed after each, and says whether this
    /// one changed anything.
    pub fn follow(&mut self, event: &Event, skill: Option<Levels>) -> bool {
        match event {
            Event::Context(context) => {
                self.skill.take_if(|_| context.skill != self.context.skill);
                self.context = *context;
            }
            Event::Answer { .. } => self.skill = skill,
            Event::Baseline => self.baseline = None,
            Event::BaselineTaken { baseline } => self.baseline = Some(baseline.clone()),
            _ => return false,
        }
        true
    }
}

impl MemoKeeper {
    /// Also gives what the last daemon on this socket left, if it crashed.
    pub fn start(
        data_dir: &Path,
        socket: &Path,
        participant_flag: Option<Participant>,
    ) -> (Self, Recollection, JoinHandle<()>) {
        // Daemons may share a data folder, but never a socket.
        let socket = fs::canonicalize(socket).unwrap_or_else(|_| socket.to_owned());
        let digest = Sha256::digest(socket.as_os_str().as_encoded_bytes());
        let path = data_dir.join(format!("{FILE_PREFIX}{}.json", hex::encode(&digest[..8])));
        let remembered = recall(&path, participant_flag.as_ref()).unwrap_or_default();

        let memo = Memo {
            format_version: FORMAT_VERSION,
            participant_flag,
            stations: remembered.stations.clone(),
            waiting: Vec::new(),
        };
        let memo = Arc::new(Mutex::new(memo));
        let (changed, wakes) = crossbeam_channel::bounded(1);
        let keeper = Self {
            memo: memo.clone(),
            changed,
        };
        let thread = super::spawn("memo", move || {
            let mut is_current = false;
            loop {
                match wakes.recv_timeout(HEARTBEAT) {
                    Err(RecvTimeoutError::Disconnected) => break,
                    Err(RecvTimeoutError::Timeout) if is_current => {
                        is_current = File::open(&path)
                            .and_then(|file| file.set_modified(SystemTime::now()))
                            .is_ok();
                    }
                    _ => is_current = store(&path, &memo),
                }
            }
            let _ = fs::remove_file(&path);
        });
        (keeper, remembered, thread)
    }

    pub fn update(&self, station: &str, standing: Standing) {
        self.memo
            .lock()
            .expect(POISONED)
            .stations
            .insert(station.to_owned(), standing);
        let _ = self.changed.try_send(());
    }

    /// Answers once every update so far is stored.
    pub fn confirm(&self) -> oneshot::Receiver<Option<String>> {
        let (confirm, confirmed) = oneshot::channel();
        self.memo.lock().expect(POISONED).waiting.push(confirm);
        let _ = self.changed.try_send(());
        confirmed
    }
}

/// Removes any memo that a crash left in the data folder and that names the participant.
pub fn forget(data_dir: &Path, participant: &Participant) -> std::io::Result<()> {
    let id = format!("\"{participant}\"");
    for entry in fs::read_dir(data_dir)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(FILE_PREFIX)
            && fs::read_to_string(entry.path())?.contains(&id)
        {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

fn recall(path: &Path, flag: Option<&Participant>) -> Option<Recollection> {
    let age = fs::metadata(path).ok()?.modified().ok()?.elapsed();
    let memo: Memo = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    let is_same_run = flag.is_none() || flag == memo.participant_flag.as_ref();
    if memo.format_version != FORMAT_VERSION || !is_same_run {
        return None;
    }
    if age.is_ok_and(|age| age <= RESUME_WITHIN) {
        return Some(Recollection {
            stations: memo.stations,
            is_flag_outdated: false,
        });
    }
    tracing::warn!("the last daemon crashed too long ago to carry on its sessions");
    let records_flag = |standing: &Standing| match standing {
        Standing::Recording { carried, .. } => carried.participant.as_ref() == flag,
        Standing::AwaitingContact | Standing::Stopped => false,
    };
    let outdated = flag.filter(|_| !memo.stations.values().any(records_flag));
    if let Some(name) = outdated {
        tracing::warn!(
            "the session of {name} had ended before the crash, so this one is unnamed; name it \
             with `cogflow session start`"
        );
    }
    Some(Recollection {
        stations: BTreeMap::new(),
        is_flag_outdated: outdated.is_some(),
    })
}

fn store(path: &Path, memo: &Mutex<Memo>) -> bool {
    let (json, waiting) = {
        let mut memo = memo.lock().expect(POISONED);
        (
            serde_json::to_vec(&*memo).expect("it has only string keys"),
            std::mem::take(&mut memo.waiting),
        )
    };
    // No memo is better than one that names the last participant.
    let stored = private::replace(path, &json).inspect_err(|_| drop(fs::remove_file(path)));
    for confirm in waiting {
        let _ = confirm.send(None);
    }
    stored.is_ok()
}
