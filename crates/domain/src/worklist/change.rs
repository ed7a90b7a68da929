use serde::Serialize;
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::release::Release;

/// What happened, as history records it.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    serde::Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    Created,
    Changed,
    /// A change of the settings moved its deadline.
    DeadlineChanged,
    /// A scheduled item's time came.
    Opened,
    /// The balancer gave it to someone, or took it back.
    Dealt,
    Assigned,
    Freed,
    Claimed,
    /// It was claimed from a colleague's list.
    TakenOver,
    Unclaimed,
    HoldBroken,
    HoldExpired,
    Paused,
    Completed,
    Cancelled,
    ReleaseStarted,
    /// The rate came that a release was waiting for.
    RateArrived,
    Signed,
    Returned,
    Rejected,
    Released,
    /// The maker took note that a release was rejected or cancelled.
    Acknowledged,
    OrderChanged,
    SettingChanged,
    AbsenceRecorded,
    AbsenceRemoved,
    PasswordSet,
    TokenCreated,
    TokenRevoked,
    /// An admin ended all of a user's access.
    UserSuspended,
    /// A suspended user was enabled again.
    SuspensionLifted,
    WebhookSecretChanged,
    JobStarted,
    JobPaused,
    JobResumed,
    RunCancelled,
    RequestsRequeued,
    RequestsDiscarded,
    ExecutionChanged,
    GroupDiscarded,
}

/// An event with its particulars.
#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub event: Event,
    pub detail: Map<String, Value>,
}

impl Change {
    pub fn new(event: Event) -> Self {
        Self {
            event,
            detail: Map::new(),
        }
    }

    /// Adds a particular, unless it is empty.
    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        match serde_json::json!(value) {
            Value::Null => {}
            value => drop(self.detail.insert(name.to_owned(), value)),
        }
        self
    }

    /// Adds the release by which a second admin let it happen, if it took one.
    pub fn under(self, release: Option<&Release>) -> Self {
        self.with("release", release.map(|release| release.id))
            .with("maker", release.map(|release| &release.maker))
    }

    /// Whether its actor had a hand in what a release of the item would ask people to sign. A pause lays work aside that
    /// was begun, even where the draft stays in the host. The items that a release creates are nobody's doing.
    pub fn alters_the_work(&self) -> bool {
        let has = |name| self.detail.contains_key(name);
        let changed = |field| {
            self.detail
                .get("after")
                .and_then(|after| after.get(field))
                .is_some()
        };
        match self.event {
            Event::Created => has("amount") && !has("release"),
            Event::Changed if has("amount_confirmed") => true,
            Event::Changed => {
                has("data_changed") || ["amount", "currency", "action"].into_iter().any(changed)
            }
            event => event == Event::Paused,
        }
    }

    /// Adds the fields in which two objects differ, as `before` and `after`.
    pub fn between(self, before: impl Serialize, after: impl Serialize) -> Self {
        let (before, after) = (serde_json::json!(before), serde_json::json!(after));
        let differing = |side: &Value| -> Option<Map<String, Value>> {
            let fields = side
                .as_object()?
                .iter()
                .filter(|(name, _)| before[name] != after[name]);
            Some(
                fields
                    .map(|(name, value)| (name.clone(), value.clone()))
                    .collect(),
            )
        };
        self.with("before", differing(&before))
            .with("after", differing(&after))
    }
}
