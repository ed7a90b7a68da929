use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Failure, Lease, RequestState};
use crate::{Id, Key, Problems, Refusal, worklist::Data};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRequest {
    pub payload: Data,
    /// While the queue keeps a request with this key, another with it is dropped.
    pub key: Option<String>,
    #[serde(default, deserialize_with = "crate::worklist::optional_instant")]
    pub not_before: Option<Timestamp>,
}

impl NewRequest {
    pub fn of(payload: Data) -> Self {
        Self {
            payload,
            key: None,
            not_before: None,
        }
    }

    pub fn check(&self) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        problems.filled("key", self.key.as_deref(), crate::limits::LABEL_CHARS);
        problems
            .finish()
            .and_then(|()| self.payload.check_as("payload"))
    }
}

/// A request as its worker gets it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Leased {
    pub id: Id,
    pub lease: Lease,
    pub payload: Data,
    /// 1 the first time.
    pub attempt: i64,
    /// The one that its sender was working in.
    pub entity: Key,
    /// How many triggers and tasks led to it.
    #[serde(skip)]
    pub depth: i64,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Request {
    pub id: Id,
    pub state: RequestState,
    pub key: Option<String>,
    pub requestor: Option<Key>,
    pub entity: Key,
    /// The entity whose callers alone may see it, if a trigger or a task made it.
    pub private_to: Option<Key>,
    pub created_at: Timestamp,
    pub not_before: Option<Timestamp>,
    /// When it will be offered again, or when its check-out ends.
    pub due_at: Option<Timestamp>,
    pub attempts: i64,
    /// Of its last attempt.
    pub started_at: Option<Timestamp>,
    pub processed_at: Option<Timestamp>,
    /// The last ten.
    pub errors: Vec<Failure>,
    /// Lists leave it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub payload: Option<Data>,
    /// Lists leave it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Data>,
    #[serde(skip)]
    pub depth: i64,
}
