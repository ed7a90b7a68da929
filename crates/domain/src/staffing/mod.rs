//! The plan for the weeks ahead: for each day, the work to be expected against the time of those
//! who can do it.
//!
//! [`Demand`] collects the past arrivals and the work that is known already. `arrivals.rs` turns the
//! former into an expectation for each weekday, and `expected.rs` places both on the days ahead.
//! `planner.rs` sets that against people's time, for which `sharing.rs` divides each day's work
//! among them. `leave.rs` compares two plans.

mod arrivals;
mod demand;
mod expected;
mod leave;
mod plan;
mod planner;
mod sharing;

pub use arrivals::{ArrivalHistory, HISTORY_WEEKS};
pub use demand::{Demand, StoredWork, WorkStage};
pub use leave::{LeaveEffect, ShortDay, Uncovered};
pub use plan::{ExpectedWork, MAX_WEEKS, PlanBy, PlanDay, PlanGroup, StaffingPlan};
pub use planner::Staffing;
