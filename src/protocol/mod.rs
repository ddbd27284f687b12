//! What crosses the socket: one JSON object a line, both ways. `cogflow schema` is made from
//! these types, so their doc comments are read by users.

mod event;
mod message;
mod participant;
mod reply;
mod request;
mod state;
mod summary;

pub use event::{EndReason, Event, EventMessage, Label};
pub use message::{Beat, Change, Hello, Message, Samples, Source, Topic};
pub use participant::Participant;
pub use reply::{Code, DaemonStatus, Details, Refusal, Reply, SensorCounters, StationStatus};
pub use request::{Command, LATEST_TIME, MAX_MARK_BYTES, Request};
pub use state::{Features, ModelId, Recording, SensorState, SensorStatus, State};
pub use summary::{IntervalSummary, SensorSummary, SessionSummary};

/// Rises only when a client written for the last version would break.
pub const VERSION: u32 = 1;

/// The longest request line.
pub const MAX_REQUEST_BYTES: usize = 64 * 1024;
