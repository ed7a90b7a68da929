//! The steps and signatures that are expected to follow an item, if each step ends as usual. The
//! item's `start_by` leaves time for them, and the forecast simulates them.

use std::collections::BTreeSet;

use dueline_calendar::Duration;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    Key,
    office::{Level, Office},
    worklist::{Details, Item, Terms, kinds},
};

/// A step or a signature that is expected to follow an item.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct StepAhead {
    pub action: Key,
    /// The signing level that it needs, if it is a signature.
    pub level: Option<Level>,
    pub takes: Duration,
}

impl Item {
    /// Returns what is expected to follow this item, in order. A loop is followed once. The list is
    /// empty for a finished item, and for one that is not a step of a case.
    pub fn steps_ahead(&self, office: &Office) -> Vec<StepAhead> {
        let mut ahead = Vec::new();
        let Some(own_action) = &self.details.action else {
            return ahead;
        };
        if self.phase().is_finished() || !self.details.is_step_of_case(office) {
            return ahead;
        }

        let mut visited = BTreeSet::new();
        let mut next;
        if let Some(slot) = &self.slot {
            for level in &slot.later {
                ahead.push(self.step_ahead(own_action, Some(*level), office));
            }
            next = slot.next_action.as_ref();
        } else {
            visited.insert(own_action);
            next = self.push_usual_end(own_action, office, &mut ahead);
        }

        while let Some(action) = next
            && visited.insert(action)
        {
            ahead.push(self.step_ahead(action, None, office));
            next = self.push_usual_end(action, office, &mut ahead);
        }
        ahead
    }

    /// Adds the signatures that a step takes if it ends as usual, and returns the next action.
    fn push_usual_end<'a>(
        &self,
        action: &Key,
        office: &'a Office,
        ahead: &mut Vec<StepAhead>,
    ) -> Option<&'a Key> {
        let outcome = office.actions.get(action)?.usual_outcome();
        if outcome.is_some_and(|outcome| outcome.no_signature) {
            return None;
        }

        // Without an exchange rate, it isn't known which signatures there will be.
        let levels = self.past.levels(self.details.money(), Some(action), office);
        for level in levels.unwrap_or_default() {
            ahead.push(self.step_ahead(action, Some(level), office));
        }
        outcome?.next.as_ref()
    }

    fn step_ahead(&self, action: &Key, level: Option<Level>, office: &Office) -> StepAhead {
        let is_signature = level.is_some();
        StepAhead {
            action: action.clone(),
            level,
            takes: Terms::usual_work(action, is_signature, &self.terms.sla, office),
        }
    }
}

impl Details {
    /// Returns whether these are the details of a case's step, or of its signature or correction.
    fn is_step_of_case(&self, office: &Office) -> bool {
        let action = office.action(self.action.as_ref());
        let has_outcomes = action.is_some_and(|action| !action.outcomes.is_empty());
        has_outcomes || self.case.first_action.is_some()
    }

    pub(crate) fn is_of_signature(&self) -> bool {
        self.kind == kinds::RELEASE || self.kind == kinds::CHANGE_RELEASE
    }
}
