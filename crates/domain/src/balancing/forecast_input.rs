use jiff::Timestamp;

use crate::{
    Key,
    office::{Absence, Office},
    worklist::Item,
};

/// What a forecast starts from. It has the items of all entities, because these may share people.
#[derive(Debug, Clone)]
pub struct Outlook {
    pub now: Timestamp,
    pub office: Office,
    pub absences: Vec<Absence>,
    /// Unfinished, in rank order.
    pub items: Vec<Item>,
    /// Whether items of lower rank were left out.
    pub truncated: bool,
    /// The entities that the forecast may tell of.
    pub entities: Vec<Key>,
}

impl Outlook {
    /// Whether a user works for one of the entities that it may tell of.
    pub fn shows(&self, user: &Key) -> bool {
        self.office.users.get(user).is_some_and(|user| user.works_for_any(&self.entities))
    }
}
