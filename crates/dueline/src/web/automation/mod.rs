//! The pages of the machines' work: jobs, request queues and executions.

pub mod executions;
pub mod jobs;
pub mod queues;
