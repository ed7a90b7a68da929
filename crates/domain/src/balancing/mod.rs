//! Ranking and distribution: which item comes first, and who gets it.
//!
//! - [`Standing`] holds an item's [`Rank`], which orders it, and its [`Lane`], which decides who
//!   is [`eligible`] for it.
//! - [`Tallies`] are running totals of the items in each [`Place`] and lane.
//! - The [`Balancer`] makes a [`Plan`] from the tallies and from each person's [`Capacity`]. It
//!   *deals* items, which means that it assigns them to a person or a team.
//! - [`WorkSource`] says where a person looks for their next item.
//! - [`Attendance`] says who is away, and [`Takers`] whether anyone can take an item in time. Work
//!   that nobody can take is *stuck*.
//! - [`Why`] explains the outcome to users.

mod amount_to_sign;
mod assignees;
mod attendance;
mod balancer;
mod candidate;
mod capacity;
mod eligibility;
mod forecast_input;
mod lane;
mod place;
mod plan;
mod planner;
mod policy;
mod rank;
mod reexamine;
mod run;
mod standing;
mod take_back;
mod takers;
mod tally;
mod triage;
mod why;
mod work_source;

pub use amount_to_sign::AmountToSign;
pub(crate) use amount_to_sign::BandEdges;
pub use attendance::Attendance;
pub use balancer::Balancer;
pub use candidate::{Candidate, MovableItems};
pub use capacity::{Capacity, Presence};
pub use eligibility::{Exclusion, eligible};
pub use forecast_input::ForecastInput;
pub use lane::{Lane, SignatureNeed};
pub use place::Place;
pub use plan::{Cause, Move, MoveReason, Plan};
pub use policy::{Balancing, Rule, Sort, Target, Triage};
pub use rank::Rank;
pub use run::{Counts, Done, Run};
pub use standing::Standing;
pub use takers::{Obstacle, Takers};
pub use tally::{Count, Tallies, Tally};
pub use why::{Excluded, Why, span_in_words};
pub use work_source::WorkSource;

#[allow(deprecated)]
pub use crate::compat::{Card, Grounds, Lists, Need, Outlook, Shelf};
