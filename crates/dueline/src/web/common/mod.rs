//! What every page is made of: the request, forms, fields, the layout, and how values are shown.
//! Nothing here imports from an area of pages.

pub mod amount;
pub mod assets;
pub mod difference;
pub mod edits;
pub mod facts;
pub mod field;
pub mod field_values;
pub mod filters;
pub mod form;
pub mod history;
pub mod impact;
pub mod item_table;
pub mod layout;
pub mod live;
pub mod navigation;
pub mod once;
pub mod refusals;
pub mod request;
pub mod rules;
pub mod schedule;
pub mod selection;
pub mod stale;
pub mod token_table;
pub mod ui;
pub mod wording;
