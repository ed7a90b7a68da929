//! Creating, finding, working and handling items.

mod create;
mod edit;
mod find;
mod handle;
mod history;
mod next;
mod view;
mod work;

pub(crate) use create::{Draft, store_drafts};
pub use create::{create, create_all};
pub use edit::{Cancel, cancel, cancel_subject, change, put_subject};
pub use find::{default_filter, get, get_subject, list, set_default_filter, worklist};
pub use handle::{Handling, assign, handle_all};
pub use history::{HistoryEntry, history};
pub use next::next;
pub use view::ItemView;
pub use work::{Complete, Pause, claim, complete, heartbeat, hindrance, pause, put_back, unclaim};
