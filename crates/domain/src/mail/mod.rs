//! Mail that becomes work. A [`Mailbox`] says whose work it is, and a [`Letter`] is what was read
//! from one message.

mod address;
mod letter;
mod mailbox;

pub(crate) use address::check_customers;
pub use address::is_address;
pub use letter::Letter;
pub use mailbox::{Imap, MailRule, Mailbox, OAuth};
