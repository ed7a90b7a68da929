use std::collections::HashSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::NewExecution;
use crate::{Entries, Id, Key, Refusal, limits::BULK_ENTRIES, office::Office, worklist::Data};

#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewGroup {
    #[schema(value_type = Vec<NewBatch>)]
    #[serde(default)]
    pub batches: Entries<NewBatch>,
    /// Whether it may run at once.
    #[serde(default)]
    pub dispatch: bool,
}

#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewBatch {
    pub manager: Key,
    #[schema(value_type = Vec<NewExecution>)]
    pub executions: Entries<NewExecution>,
}

/// All the batches that an event triggered, directly or not.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Group {
    pub id: Id,
    pub entity: Key,
    pub state: GroupState,
    pub created_by: Option<Key>,
    pub created_at: Timestamp,
    pub dispatched_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// How many triggers and tasks led to it.
    #[serde(skip)]
    pub depth: i64,
}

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
    /// It has not been dispatched.
    Written,
    Running,
    Finished,
    /// Nothing is left to run, and an execution has failed, timed out or been skipped.
    Failed,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Batch {
    pub id: Id,
    pub group: Id,
    pub manager: Key,
    /// The execution whose result added it.
    pub parent: Option<Id>,
    /// How many results led to it.
    pub depth: i64,
    /// Its place in its manager's queue, while it has something to run.
    #[serde(skip)]
    pub request: Option<Id>,
}

/// Answers the batches, if all of them can be run.
pub fn check_batches<'a>(
    batches: &'a Entries<NewBatch>,
    office: &Office,
) -> Result<Vec<&'a NewBatch>, Refusal> {
    if batches
        .readable()
        .map(|batch| batch.executions.len())
        .sum::<usize>()
        > BULK_ENTRIES
    {
        return Err(Refusal::too_large(
            "batches",
            "hold more than the limit of 10,000 executions; add the rest in another call",
        ));
    }
    batches.try_map("batches", |_, batch| batch.check(office).map(|()| batch))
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
        let check = |position, new: &NewExecution| match new.seq(position) {
            seq if !seen.insert(seq) => Err(Refusal::invalid(
                "seq",
                format!("{seq} comes twice in this batch"),
            )),
            _ => new.check(),
        };
        self.executions.try_map("executions", check).map(drop)
    }
}

/// The batches that a result adds to its group, as in `{"batches": [...]}`.
pub fn follow_ons(result: Option<&Data>) -> Option<Entries<NewBatch>> {
    #[derive(Deserialize)]
    struct Adding {
        batches: Entries<NewBatch>,
    }

    let object = result
        .map(Data::as_str)
        .filter(|json| json.starts_with('{'))?;
    serde_json::from_str::<Adding>(object)
        .ok()
        .map(|adding| adding.batches)
        .filter(|batches| !batches.is_empty())
}
