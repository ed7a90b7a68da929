//! Mail that becomes work. A [`Mailbox`] says whose work it is, and a [`ParsedMail`] is what was read
//! from one message.

mod address;
mod mailbox;
mod parsed;

pub(crate) use address::check_customers;
pub use address::is_address;
pub use mailbox::{Imap, MailRule, Mailbox, OAuth};
pub use parsed::ParsedMail;
