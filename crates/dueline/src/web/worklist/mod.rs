//! The pages of a clerk's day: My work, items and their releases, the diary and absences.

pub mod absences;
pub mod diary;
pub mod item;
pub mod my_work;
pub mod new_item;
pub mod rejections;
pub mod release;
pub mod steps;
pub mod work;
