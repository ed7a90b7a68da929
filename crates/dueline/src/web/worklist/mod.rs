//! The pages of a clerk's day: My work, items and their releases, the diary and absences.
//!
//! The public modules have handlers. The private ones render parts of those modules' pages.

pub mod absences;
pub mod correction;
pub mod diary;
pub mod documents;
pub mod item;
pub mod my_work;
pub mod new_item;
pub mod notifications;
pub mod release;
pub mod search;
pub mod steps;
pub mod work;

mod amount_form;
mod cancel_form;
mod case_fields;
mod completion_form;
mod deadline_form;
mod hand_over_form;
mod item_details;
mod item_fields;
mod links;
mod mail_form;
mod rejections;
mod saved_filters;
mod triggered;
mod waiting;
mod work_panel;
