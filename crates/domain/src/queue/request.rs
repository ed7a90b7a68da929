//! A request as its sender, its worker and an operator see it.

use std::num::NonZeroU16;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Failure, Lease, LinePlace, RequestState};
use crate::{Id, Key, Problems, Refusal, limits::LABEL_CHARS, worklist::Data};

/// A request to add to a queue.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRequest {
    pub payload: Data,
    /// While the queue keeps a request with this key, another with the same key is dropped.
    pub key: Option<String>,
    /// The request can't be checked out before this time.
    #[serde(default, deserialize_with = "crate::worklist::optional_instant")]
    pub not_before: Option<Timestamp>,
    /// Priority 1 is checked out first, and requests without one last.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<u16>, minimum = 1, maximum = 65_535)]
    pub priority: Option<NonZeroU16>,
    /// Groups take turns, so that none starves another. A customer's key is a usual group.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}

impl NewRequest {
    /// Returns a request without a key, which may be checked out at once.
    pub fn of(payload: Data) -> Self {
        Self {
            payload,
            key: None,
            not_before: None,
            priority: None,
            group: None,
        }
    }

    /// Returns the request's place in the line, or `None` if it is plain.
    pub fn place(&self) -> Option<LinePlace> {
        let is_plain = self.priority.is_none() && self.group.is_none();
        (!is_plain).then(|| LinePlace::new(self.priority, self.group.as_deref()))
    }

    pub fn check(&self) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        problems.filled("key", self.key.as_deref(), LABEL_CHARS);
        problems.filled("group", self.group.as_deref(), LABEL_CHARS);
        problems.finish()?;

        self.payload.check_as("payload")
    }
}

/// A request as its worker gets it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Leased {
    pub id: Id,
    pub lease: Lease,
    pub payload: Data,
    /// The number of this attempt, counted from 1.
    pub attempt: i64,
    /// The entity that the request's sender was working in.
    pub entity: Key,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// How many triggers and tasks led to the request.
    #[serde(skip)]
    pub depth: i64,
}

/// A request in a queue, with what has become of it.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Request {
    pub id: Id,
    pub state: RequestState,
    pub key: Option<String>,
    #[schema(value_type = Option<u16>)]
    pub priority: Option<NonZeroU16>,
    pub group: Option<String>,
    pub requestor: Option<Key>,
    pub entity: Key,
    /// The entity whose callers alone may see the request, if a trigger or a task made it.
    pub private_to: Option<Key>,
    pub created_at: Timestamp,
    pub not_before: Option<Timestamp>,
    /// When the request will be offered again, or when its check-out ends.
    pub due_at: Option<Timestamp>,
    pub attempts: i64,
    /// When the last attempt started.
    pub started_at: Option<Timestamp>,
    pub processed_at: Option<Timestamp>,
    /// The last ten failures.
    pub errors: Vec<Failure>,
    /// Lists leave the payload out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub payload: Option<Data>,
    /// Lists leave the result out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Data>,
    /// How many triggers and tasks led to the request.
    #[serde(skip)]
    pub depth: i64,
}
