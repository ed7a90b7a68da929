//! The documents of a case. All its steps, signatures and corrections have the same ones.
//!
//! A document arrives in two phases. `content` stores its bytes, in many short transactions. One
//! more then attaches the stored content to the case.

mod attach;
mod content;
mod list;
mod withdraw;

pub use attach::{attach, require_right_to_attach};
pub(crate) use attach::{attach_new, has_room_for_documents};
pub use content::{Download, NewDocument, StoredDocument};
pub(crate) use content::{PieceWriters, without_folders};
pub use list::{AttachmentView, WithdrawalView, attachments};
pub use withdraw::{Withdraw, withdraw, withdrawable};
