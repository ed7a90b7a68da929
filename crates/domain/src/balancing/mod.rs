//! Ranking and distribution: which item comes first, and who gets it.

mod balancer;
mod capacity;
mod desks;
mod eligibility;
mod lane;
mod next;
mod outlook;
mod plan;
mod policy;
mod rank;
mod reexamine;
mod run;
mod standing;
mod tally;
mod why;

pub use balancer::Balancer;
pub use capacity::{Capacity, Presence};
pub use eligibility::{Exclusion, eligible};
pub use lane::{Lane, Need};
pub use next::Shelf;
pub use outlook::Outlook;
pub use plan::{Card, Cause, Grounds, Lists, Move, Plan};
pub use policy::{Balancing, Rule, Sort, Target};
pub use rank::Rank;
pub use run::{Counts, Done, Run};
pub use standing::Standing;
pub use tally::{Count, Place, Tallies, Tally};
pub use why::{Excluded, Why, span_in_words};
