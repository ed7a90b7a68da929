//! Creating, finding, working and handling items.

mod create;
mod edit;
mod filters;
mod find;
mod handle;
mod history;
mod next;
mod orders;
mod steps;
mod version;
mod view;
mod work;

pub(crate) use create::{Draft, store_drafts};
pub use create::{create, create_all};
pub use edit::{Cancel, cancel, cancel_subject, change, put_subject};
pub use filters::{default_filter, save_filter, saved_filters, set_default_filter};
pub use find::{Span, diary, get, get_subject, list, worklist};
pub use handle::{Handling, assign, handle_all, lock_all};
pub use history::{HistoryEntry, history};
pub use next::next;
pub(crate) use orders::Orders;
pub use orders::{OrderView, order, orders, put_order};
pub use steps::{Progress, Step, Steps, contract};
pub use version::{expect_subject_version, expect_version};
pub use view::ItemView;
pub(crate) use work::lock_for_clerk;
pub use work::{Complete, Pause, claim, complete, heartbeat, hindrance, pause, put_back, unclaim};
