//! Event groups and their batches, and the checks on new ones.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::NewExecution;
use crate::{Entries, Id, Key, Refusal, limits::BULK_ENTRIES, office::Office, worklist::Data};

/// The batches of a new event group, or batches to add to one.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewGroup {
    #[schema(value_type = Vec<NewBatch>)]
    #[serde(default)]
    pub batches: Entries<NewBatch>,
    /// Whether the group may run at once.
    #[serde(default)]
    pub dispatch: bool,
}

/// A batch to add to an event group.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewBatch {
    pub manager: Key,
    #[schema(value_type = Vec<NewExecution>)]
    pub executions: Entries<NewExecution>,
}

/// An event group holds all the batches that an event triggered, directly or not.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Group {
    pub id: Id,
    pub entity: Key,
    pub state: GroupState,
    pub created_by: Option<Key>,
    pub created_at: Timestamp,
    pub dispatched_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// How many triggers and tasks led to the group.
    #[serde(skip)]
    pub depth: i64,
}

/// Where an event group stands.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum GroupState {
    /// The group has not been dispatched, so nothing in it runs yet.
    Written,
    Running,
    Finished,
    /// Nothing is left to run, and an execution has failed, timed out or been skipped.
    Failed,
}

/// Executions that one manager runs in order.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Batch {
    pub id: Id,
    pub group: Id,
    pub manager: Key,
    /// The execution whose result added the batch.
    pub parent: Option<Id>,
    /// How many results led to the batch.
    pub depth: i64,
    /// The request that stands for the batch in its manager's queue, while it has something to run.
    #[serde(skip)]
    pub request: Option<Id>,
}

/// Returns the batches if all of them can be run, and otherwise names each that can't.
pub fn check_batches<'a>(
    batches: &'a Entries<NewBatch>,
    office: &Office,
) -> Result<Vec<&'a NewBatch>, Refusal> {
    let executions: usize = batches.readable().map(|batch| batch.executions.len()).sum();
    if executions > BULK_ENTRIES {
        return Err(Refusal::too_large(
            "batches",
            "hold more than the limit of 10,000 executions; add the rest in another call",
        ));
    }

    batches.try_map("batches", |_, batch| {
        batch.check(office)?;
        Ok(batch)
    })
}

impl NewBatch {
    fn check(&self, office: &Office) -> Result<(), Refusal> {
        if !office.managers.contains_key(&self.manager) {
            return Err(Refusal::invalid(
                "manager",
                format!("unknown manager \"{}\"", self.manager),
            ));
        }
        if self.executions.is_empty() {
            return Err(Refusal::invalid("executions", "a batch needs at least one"));
        }

        let mut seen = HashSet::new();
        self.executions.try_map("executions", |position, new| {
            let seq = new.seq(position);
            if !seen.insert(seq) {
                let message = format!("{seq} comes twice in this batch");
                return Err(Refusal::invalid("seq", message));
            }
            new.check()
        })?;
        Ok(())
    }
}

/// Returns the batches that an execution's result adds to its group, as in `{"batches": [...]}`.
/// Returns `None` for a result of any other form, and for an empty list.
pub fn follow_ons(result: Option<&Data>) -> Option<Entries<NewBatch>> {
    #[derive(Deserialize)]
    struct WithBatches {
        batches: Entries<NewBatch>,
    }

    let json = result?.as_str();
    // Serde would also read a struct from a JSON list.
    if !json.starts_with('{') {
        return None;
    }
    let WithBatches { batches } = serde_json::from_str(json).ok()?;
    (!batches.is_empty()).then_some(batches)
}
