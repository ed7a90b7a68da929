//! The pages of a clerk's day: My work, items and their releases, the diary and absences.
//!
//! The public modules have handlers. The private ones render parts of those modules' pages.

pub mod absences;
pub mod diary;
pub mod item;
pub mod my_work;
pub mod new_item;
pub mod release;
pub mod steps;
pub mod work;

mod amount_form;
mod item_details;
mod links;
mod rejections;
mod saved_filters;
mod work_panel;
