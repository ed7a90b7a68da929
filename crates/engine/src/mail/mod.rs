//! Mail that becomes work, and mail that clerks write from an item.
//!
//! A message is delivered by a service, dropped on a page, or fetched by `imap`. In each case
//! `read` takes it apart, and `receive` stores its files and files it under an item. `thread` finds
//! the case that a reply belongs to.

mod imap;
mod oauth;
mod read;
mod receive;
mod settings;
mod thread;
mod write;

pub(crate) use receive::MailReaders;
pub use receive::{Delivered, require_right_to_deliver};
pub(crate) use settings::revise;
pub use settings::{MailboxSecret, has_secret, set_secret};
pub(crate) use write::note_refusal;
pub use write::{Draft, NewMail, draft, write};
