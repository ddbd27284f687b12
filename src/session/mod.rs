//! Sessions on disk: MCAP files of wire bytes, events and states. docs/sessions.md has the format.

mod block;
mod builder;
mod chunks;
mod encoder;
mod header;
mod notes;
mod playback;
mod read_ahead;
mod reader;
mod record;
mod recovery;
mod scribe;
mod store;
mod topic;
mod trailer;

pub use block::Block;
pub use builder::Builder;
pub use encoder::Encoder;
pub use header::{Header, Origin, SensorSetup, StoredModel};
pub use notes::Notes;
pub use playback::{Playback, Step};
pub use record::Record;
pub use recovery::{finish, is_finished};
pub use store::{Entry, ensure_closed, find, folder_for, is_being_recorded};
