//! Notifications, which tell one person of something that concerns them.
//!
//! A use case notes them in its context, and `store.rs` stores them in the same transaction.
//! `inbox.rs` shows them to their person, and `digest.rs` gathers the unread ones into a mail.

mod digest;
mod inbox;
mod store;

pub(crate) use digest::{due_digests, send_digest};
pub use inbox::{
    MarkRead, NotificationFilter, UNREAD_COUNTED, count_unread, is_mail_available, list, mark_read,
    preferences, set_preferences,
};
pub(crate) use store::{only_new, store_pending};
