//! The types and rules of Dueline. Nothing here does I/O or reads a clock: time is an argument.
//!
//! The engine loads records from the store, calls these rules on them and stores the result. The
//! simulator calls the same rules without a database.

pub mod alert;
pub mod balancing;
pub mod case;
pub mod dispatch;
pub mod job;
pub mod learning;
pub mod limits;
pub mod mail;
pub mod notification;
pub mod office;
pub mod queue;
pub mod release;
pub mod report;
pub mod staffing;
pub mod step;
pub mod trigger;
pub mod worklist;

mod compat;
mod entries;
mod id;
mod json_size;
mod key;
mod money;
mod refusal;

pub use entries::Entries;
pub use id::Id;
pub use json_size::JsonSize;
pub use key::{Key, Selection};
pub use money::{Amount, Currency, Money, Rate};
pub use refusal::{ErrorKind, Problem, Problems, Refusal, decode};

#[expect(deprecated)]
pub use compat::Ground;
