//! The queries on mail that arrives, and on the mailboxes that it arrives in. Mail that is on its
//! way out is in [`crate::outbox`].

pub mod mailboxes;
pub mod mails;
