//! The use cases on items and orders.
//!
//! Each checks the caller's rights, locks what it changes, applies a rule from
//! `dueline_domain::worklist`, and stores the result through the ledger. The callers are clerks,
//! who do the work, leads, who direct it, and the *host*, which is the application that the work
//! comes from and which has the role `service`.

mod case;
mod complete;
mod create;
mod edit;
mod edit_rights;
mod filters;
mod find;
mod hand_on;
mod hand_over;
mod handle;
mod history;
mod next;
mod notes;
mod orders;
mod put_subjects;
mod steps;
mod version;
mod view;
mod wait;
mod work;

pub(crate) use case::{Predecessor, create_next_step, lock_unfinished_of_case, outdate_pages};
pub use complete::{Complete, complete};
pub(crate) use create::{Draft, store_drafts};
pub use create::{create, create_all};
pub(crate) use edit::set_data;
pub use edit::{Cancel, cancel, cancel_subject, change, put_subject};
pub use edit_rights::{may_correct, may_set_amount};
pub use filters::{default_filter, save_filter, saved_filters, set_default_filter};
pub use find::{Span, diary, get, get_subject, list, search, worklist};
pub use hand_on::{HandOn, HandedOn, hand_on};
pub use hand_over::{Colleague, colleagues, hand_over, may_hand_over};
pub use handle::{Handling, assign, handle_all, lock_all, move_deadline};
pub use history::{HistoryEntry, ItemFacts, case_history, history};
pub use next::next;
pub use notes::{NewNote, Note, add_note, notes};
pub(crate) use notes::{has_room_for_note, record_note};
pub(crate) use orders::Orders;
pub use orders::{OrderView, order, orders, put_order};
pub use put_subjects::{PutItem, put_subjects};
pub use steps::{Progress, Step, Steps, contract};
pub use version::{expect_subject_version, expect_version, expect_version_without_lock};
pub use view::{ItemView, WaitingView};
pub(crate) use wait::{end_wait, require_right_to_wait, resume_blocker};
pub use wait::{may_resume, resume, wait, wait_outlook};
pub(crate) use work::lock_for_clerk;
pub use work::{Pause, claim, claim_blocker, has_role_for, heartbeat, pause, put_back, unclaim};

#[allow(deprecated)]
pub use crate::compat::hindrance;
