//! The ways in which an action's items can end.

use std::{collections::BTreeSet, ops::Not};

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{
    Key, Problems, Refusal,
    limits::{ACTION_ENTRIES, LABEL_CHARS},
    office::{Action, Office},
};

/// One way in which a step can end.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Outcome {
    pub name: Option<String>,
    /// The action of the step that follows. Without one, the case ends.
    pub next: Option<Key>,
    /// Whether deadlines and the forecast expect this outcome. Without such a mark, they expect
    /// the first.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub usual: bool,
    /// Whether the work ends without its signatures, and so is not released.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub no_signature: bool,
}

impl Outcome {
    fn check(&self, office: &Office) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        problems.filled("name", self.name.as_deref(), LABEL_CHARS);

        if let Some(next) = &self.next {
            if !office.actions.contains_key(next) {
                problems.add("next", format!("unknown action \"{next}\""));
            }
            if self.no_signature {
                problems.add(
                    "no_signature",
                    "is only for an outcome that has no next step",
                );
            }
        }
        problems.finish()
    }
}

impl Action {
    /// Returns the outcome that is marked as usual, or else the first.
    pub fn usual_outcome(&self) -> Option<&Outcome> {
        let marked = self.outcomes.values().find(|outcome| outcome.usual);
        marked.or(self.outcomes.values().next())
    }

    /// Checks the action's fields and outcomes.
    pub(crate) fn check_as_step(&self, office: &Office) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        for (list, length) in [
            ("fields", self.fields.len()),
            ("outcomes", self.outcomes.len()),
        ] {
            if length > ACTION_ENTRIES {
                let message = format!("an action has at most {ACTION_ENTRIES}");
                return Err(Refusal::invalid(list, message));
            }
        }

        for (key, definition) in &self.fields {
            let path = format!("fields.{key}");
            problems.include(&path, definition.check());

            // A value passes from step to step, and has one column in a file.
            if let Some(other) = office.field(None, key)
                && other.r#type != definition.r#type
            {
                let message = format!(
                    "another action has this field with the type {}",
                    other.r#type
                );
                problems.add(format!("{path}.type"), message);
            }
        }

        for (key, outcome) in &self.outcomes {
            problems.include(&format!("outcomes.{key}"), outcome.check(office));
        }
        let usual = self.outcomes.values().filter(|outcome| outcome.usual);
        if usual.count() > 1 {
            problems.add("outcomes", "only one outcome can be the usual one");
        }
        problems.finish()
    }
}

impl Office {
    /// Returns the outcome that a completion names. Returns `None` for an action without outcomes,
    /// whose items take any text.
    pub fn outcome(
        &self,
        action: Option<&Key>,
        given: Option<&str>,
    ) -> Result<Option<&Outcome>, Refusal> {
        let Some(action) = self.action(action).filter(|it| !it.outcomes.is_empty()) else {
            return Ok(None);
        };
        if let Some(outcome) = given.and_then(|key| action.outcomes.get(key)) {
            return Ok(Some(outcome));
        }

        let keys: Vec<&str> = action.outcomes.keys().map(Key::as_str).collect();
        let message = format!("must be one of {}", keys.join(", "));
        Err(Refusal::invalid("outcome", message))
    }

    /// Returns the actions whose work can still lead to signatures, among this action and all that
    /// can follow it.
    pub fn steps_before_signing<'a>(&'a self, first: &'a Key) -> Vec<&'a Key> {
        let has_bands = |action: &Key| !self.bands(Some(action)).is_empty();
        let leads_to_signing = |step: &&Key| self.steps_from(step).into_iter().any(has_bands);
        self.steps_from(first)
            .into_iter()
            .filter(leads_to_signing)
            .collect()
    }

    /// Returns an action, and all that can follow it by any outcomes.
    fn steps_from<'a>(&'a self, first: &'a Key) -> BTreeSet<&'a Key> {
        let mut found = BTreeSet::new();
        let mut to_visit = vec![first];
        while let Some(key) = to_visit.pop() {
            if found.insert(key)
                && let Some(action) = self.actions.get(key)
            {
                to_visit.extend(action.outcomes.values().flat_map(|outcome| &outcome.next));
            }
        }
        found
    }

    /// Returns the name to show for an item's outcome. Without one, that is the outcome itself.
    pub fn outcome_name<'a>(&'a self, action: Option<&Key>, outcome: &'a str) -> &'a str {
        let definition = self
            .action(action)
            .and_then(|action| action.outcomes.get(outcome));
        definition
            .and_then(|definition| definition.name.as_deref())
            .unwrap_or(outcome)
    }
}
