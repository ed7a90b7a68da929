//! Cases: work that passes through several human steps, one after the other.
//!
//! Each step is an item of its own action. The action's [`FieldDefinition`]s say what the clerk
//! records, and its [`Outcome`]s say how the step can end and which step follows. All the items of
//! a case, with their signatures and corrections, share one deadline and one set of documents.

mod ahead;
mod fields;
mod next_step;
mod outcome;

pub use ahead::StepAhead;
pub use fields::{FieldDefinition, FieldType, FieldValues, value_as_text};
pub use next_step::CaseLinks;
pub use outcome::Outcome;
