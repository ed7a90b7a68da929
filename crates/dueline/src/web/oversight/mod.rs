//! The pages on which leads, admins and auditors watch and steer the office.

pub mod audit;
pub mod balancing;
pub mod board;
pub mod erasure;
pub mod forecast;
pub mod handling;
pub mod learned_takes;
pub mod nodes;
pub mod plan;
pub mod remedies;
pub mod report_items;
pub mod reports;
mod stuck;
