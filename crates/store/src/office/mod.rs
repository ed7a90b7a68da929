//! Organisations, their settings, and their people's absences.

pub mod absences;
pub mod organisations;
pub mod settings;
