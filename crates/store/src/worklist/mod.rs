//! The queries on items and orders.
//!
//! Unfinished items are in the table `items`, which is called the live table. A finished item
//! stays there for a moment, and is then moved to `finished_items`, which has the same columns.

pub mod archive;
pub mod data;
pub mod items;
pub mod lists;
pub mod matching;
pub mod orders;
pub mod sources;
pub mod unindexed;

mod lane_merge;
pub(crate) mod mapping;
pub(crate) mod row;
mod text_search;
pub(crate) mod words;

#[allow(deprecated)]
pub use crate::compat::shelves;
