//! Mail that becomes work, and mail that clerks write from an item.
//!
//! A message is delivered by a service, dropped on a page, or fetched by `imap`. In each case
//! `read` takes it apart, `receive` stores its files, and `filing` makes it an item or a note.
//! `thread` finds the case that a reply belongs to.

mod filing;
mod imap;
mod read;
mod receive;
mod settings;
mod thread;
mod write;

pub use filing::Delivered;
pub(crate) use receive::MessageMemory;
pub use receive::require_right_to_deliver;
pub(crate) use settings::revise;
pub use settings::{MailboxSecret, has_secret, set_secret};
pub(crate) use write::note_refusal;
pub use write::{Draft, NewMail, draft, write};
