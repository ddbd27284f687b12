//! One station from decoded samples to its state, with no I/O and no clock. Live runs, replay,
//! import and training all go through [`Pipeline`].

mod feed;
mod history;
mod pipeline;
mod sensor;
mod tally;
mod timeline;

pub use feed::Feed;
pub use history::History;
pub use pipeline::{Pipeline, Second, Subject, Tick};
pub use tally::Tally;
pub use timeline::Timeline;
