//! Items, live and finished.

pub mod archive;
pub mod data;
pub mod items;
pub mod lists;
pub mod orders;
pub mod sources;

pub(crate) mod row;
mod words;

#[allow(deprecated)]
pub use crate::compat::shelves;
