//! Items, which are the pieces of work on people's lists.
//!
//! - An [`Item`] is made from a [`NewItem`], and is changed by a [`Patch`].
//! - Its [`Details`] are what its creator said about it. Its [`Terms`], such as the deadline,
//!   follow from those and from the settings.
//! - Its [`Phase`] says where it is in its life, and so what may be done to it.
//! - A method that changes an item returns a [`Change`], which the engine adds to the history.

mod assign;
mod change;
mod data;
mod deadline;
mod details;
mod edit;
pub mod erasure;
mod event;
mod field_changes;
mod filter;
mod hand_over;
mod hold;
mod imported;
mod item;
pub mod kinds;
pub mod link;
mod new_item;
mod order;
mod patch;
mod phase;
pub(crate) mod spelling;
mod terms;
mod urgency;
mod wait;
pub mod words;

pub use assign::{Assign, Assignment, Pin};
pub use change::Change;
pub use data::Data;
pub use deadline::{Adjustments, MoveDeadline};
pub use details::{Contract, Details, Message, Subject};
pub use event::{Approval, Event, HistoryEvent, ItemChanges, ItemOrigin};
pub use field_changes::{ChangedField, FieldChanges};
pub use filter::{DateField, Filter};
pub use hand_over::HandOver;
pub use item::Item;
pub use new_item::NewItem;
pub(crate) use new_item::optional_instant;
pub use order::{Inherited, NewOrder, Order};
pub use patch::Patch;
pub use phase::{Finish, Hold, Phase, State};
pub use terms::Terms;
pub use urgency::Urgency;
pub use wait::{Wait, WaitOutlook, Waiting};
