//! The snapshot that the engine reads from the database and hands to the forecast's simulator.

use jiff::Timestamp;

use crate::{
    Key,
    office::{Absence, Office},
    worklist::Item,
};

/// The state of an organisation that a forecast starts from.
///
/// It has the items of all entities, even those that the caller may not see, because entities may
/// share people.
#[derive(Debug, Clone)]
pub struct ForecastInput {
    pub now: Timestamp,
    pub office: Office,
    pub absences: Vec<Absence>,
    /// The unfinished items, in rank order.
    pub items: Vec<Item>,
    /// Whether there were too many items, so that those of lower rank were left out.
    pub truncated: bool,
    /// The entities that the caller may see. The forecast reports on these alone.
    pub entities: Vec<Key>,
}

impl ForecastInput {
    /// Returns whether the forecast may mention a user, because they work for one of `entities`.
    pub fn shows(&self, user: &Key) -> bool {
        self.office
            .users
            .get(user)
            .is_some_and(|user| user.works_for_any(&self.entities))
    }
}
