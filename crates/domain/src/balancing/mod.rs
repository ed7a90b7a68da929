//! Ranking and distribution: which item comes first, and who gets it.

mod assignees;
mod balancer;
mod capacity;
mod eligibility;
mod forecast_input;
mod lane;
mod plan;
mod policy;
mod rank;
mod reexamine;
mod run;
mod standing;
mod tally;
mod why;
mod work_source;

pub use balancer::Balancer;
pub use capacity::{Capacity, Presence};
pub use eligibility::{Exclusion, eligible};
pub use forecast_input::Outlook;
pub use lane::{Lane, Need};
pub use plan::{Card, Cause, Grounds, Lists, Move, Plan};
pub use policy::{Balancing, Rule, Sort, Target};
pub use rank::Rank;
pub use run::{Counts, Done, Run};
pub use standing::Standing;
pub use tally::{Count, Place, Tallies, Tally};
pub use why::{Excluded, Why, span_in_words};
pub use work_source::Shelf;
