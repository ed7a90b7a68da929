//! Triggers turn an event into work: an item, a request in a queue, or an execution.
//!
//! This module decides which triggers match an event, and what they create. The engine stores that
//! work in the event's own transaction.

use std::collections::BTreeSet;

use dueline_calendar::Duration;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

#[allow(deprecated)]
pub use crate::compat::{Happening, Occasion};
use crate::{
    Id, Key, Problems, Refusal,
    alert::{Topic, clipped, sub_id},
    dispatch::{NewBatch, NewExecution, Source},
    limits::{LABEL_CHARS, TEXT_CHARS, TITLE_CHARS},
    office::Office,
    worklist::{Data, Details, Subject, kinds},
};

/// A rule that creates work when an event happens. It takes exactly one of `item`, `queue` and
/// `manager`.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Trigger {
    pub name: Option<String>,
    pub on: TriggerEventType,
    /// Limits the trigger to items and releases of this action.
    pub action: Option<Key>,
    /// Limits the trigger to items and releases of this kind.
    pub kind: Option<Key>,
    /// Limits the trigger to items and releases whose work was completed with this outcome.
    pub outcome: Option<String>,
    /// Limits the trigger to what happens in this entity.
    pub entity: Option<Key>,
    /// Enqueues the event in this queue.
    pub queue: Option<Key>,
    /// Starts an execution that has the event as its payload. The executions of one event and one
    /// manager share a batch.
    pub manager: Option<Key>,
    /// The step transaction of that execution. The default is the trigger's key.
    pub step_transaction: Option<String>,
    /// Creates an item that links to the cause.
    pub item: Option<ItemTemplate>,
}

/// The types of event that a trigger can react to.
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
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[serde(rename = "Occasion")]
#[schema(as = Occasion)]
pub enum TriggerEventType {
    ItemCreated,
    ItemCompleted,
    ItemCancelled,
    ItemYellow,
    ItemRed,
    ItemWaiting,
    ItemResumed,
    ReleaseReleased,
    ReleaseReturned,
    ReleaseRejected,
    JobFailed,
    RequestDied,
    GroupFinished,
    GroupFailed,
}

/// The item that a trigger creates.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ItemTemplate {
    /// `{title}` stands for the title of the cause.
    pub title: String,
    /// The default is `generated`.
    pub kind: Option<Key>,
    pub action: Option<Key>,
    pub team: Option<Key>,
    pub sla: Option<Key>,
    pub takes: Option<Duration>,
}

/// An event, as triggers see it.
#[derive(Debug, Clone)]
pub struct TriggerEvent {
    /// The type of the event, which a trigger names in `on`.
    pub occasion: TriggerEventType,
    pub entity: Key,
    /// What an execution that the event starts names as its source.
    pub source: Source,
    /// The type and the id of the page that an item about the event links to.
    pub page: (Topic, String),
    /// Triggers filter by the kind and the action here. An item about the event copies its title,
    /// description, reference, contract and customer.
    pub details: Details,
    /// The outcome of the finished item, or of the release's work.
    pub outcome: Option<String>,
    /// How many triggers and tasks led to the event.
    pub depth: i64,
    /// The record that the event is about, as it goes into the payload.
    pub data: Value,
}

impl TriggerEventType {
    fn has_outcome(self) -> bool {
        matches!(
            self,
            Self::ItemCompleted
                | Self::ReleaseReleased
                | Self::ReleaseReturned
                | Self::ReleaseRejected
        )
    }

    fn has_action_and_kind(self) -> bool {
        !matches!(
            self,
            Self::JobFailed | Self::RequestDied | Self::GroupFinished | Self::GroupFailed
        )
    }
}

impl TriggerEvent {
    /// Returns the payload that a trigger gives to a queue or an execution manager.
    pub fn payload(&self, trigger: &Key, now: Timestamp) -> Data {
        Data::of(&json!({
            "type": self.occasion,
            "timestamp": now,
            "trigger": trigger,
            "entity": self.entity,
            "data": self.data,
        }))
    }
}

impl ItemTemplate {
    /// Returns the details of the item `id`, which is being created because of `cause`.
    pub fn details(&self, id: Id, cause: &TriggerEvent, now: Timestamp) -> Details {
        let (topic, page_id) = &cause.page;
        let run = match cause.occasion {
            TriggerEventType::JobFailed => cause.source.id.parse().ok(),
            _ => None,
        };
        let subject = Subject {
            r#type: topic.to_string(),
            id: page_id.clone(),
            sub_id: Some(sub_id(id, run)),
        };
        let title = self.title.replace("{title}", &cause.details.title);
        let description = cause.details.description.as_deref();

        Details {
            subject: Some(subject),
            description: description.map(|text| clipped(text, TEXT_CHARS)),
            reference: cause.details.reference.clone(),
            contract: cause.details.contract.clone(),
            customer: cause.details.customer.clone(),
            ..self.own_details(clipped(&title, TITLE_CHARS), now)
        }
    }

    /// Returns the details that come from the template alone, and not from an event.
    fn own_details(&self, title: String, now: Timestamp) -> Details {
        let kind = self.kind.clone().unwrap_or(kinds::GENERATED);
        Details {
            action: self.action.clone(),
            team: self.team.clone(),
            sla: self.sla.clone(),
            takes: self.takes,
            ..Details::new(kind, title, now)
        }
    }

    fn check(&self, office: &Office) -> Result<(), Refusal> {
        let details = self.own_details(self.title.clone(), Timestamp::UNIX_EPOCH);
        details.check(office)?;
        details.check_not_reserved()
    }
}

impl Trigger {
    /// Returns whether the event fires this trigger.
    pub fn matches(&self, event: &TriggerEvent) -> bool {
        let outcome_fits = self.outcome.is_none() || self.outcome == event.outcome;
        self.on == event.occasion
            && outcome_fits
            && self.passes_filters(&event.details, Some(&event.entity))
    }

    /// Returns a batch with the one execution that the trigger starts for an event, or `None` if
    /// the trigger names no manager. `key` is the trigger's own.
    pub fn batch(&self, key: &Key, event: &TriggerEvent, now: Timestamp) -> Option<NewBatch> {
        let manager = self.manager.clone()?;
        let step_transaction = self.step_transaction.as_deref().unwrap_or(key.as_str());
        let execution = NewExecution {
            step_transaction: Some(step_transaction.to_owned()),
            source: Some(event.source.clone()),
            seq: None,
            payload: Some(event.payload(key, now)),
        };
        Some(NewBatch {
            manager,
            executions: [execution].into_iter().collect(),
        })
    }

    /// Applies the trigger's `kind`, `action` and `entity`. An event whose entity is not known
    /// could be in any, and so passes that filter.
    fn passes_filters(&self, details: &Details, entity: Option<&Key>) -> bool {
        let kind_fits = self.kind.as_ref().is_none_or(|kind| *kind == details.kind);
        let action_fits = self.action.is_none() || self.action == details.action;
        let entity_fits = match (&self.entity, entity) {
            (Some(wanted), Some(entity)) => wanted == entity,
            _ => true,
        };
        kind_fits && action_fits && entity_fits
    }

    pub(crate) fn check(&self, key: &Key, office: &Office) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        problems.text("name", self.name.as_deref(), LABEL_CHARS);
        let step_transaction = self.step_transaction.as_deref();
        problems.filled("step_transaction", step_transaction, LABEL_CHARS);
        self.check_references(office, &mut problems);

        if !self.on.has_action_and_kind() && (self.action.is_some() || self.kind.is_some()) {
            let message = format!("{} has no action or kind to filter by", self.on);
            problems.add("on", message);
        }

        self.check_outcome(office, &mut problems);
        self.check_work(office, &mut problems);
        if self.fires_itself(key, office) {
            problems.add(
                "item",
                "makes a loop: the item would set this trigger off again; narrow it by kind or \
                 action",
            );
        }
        problems.finish()
    }

    /// Checks that the settings which the trigger names exist.
    fn check_references(&self, office: &Office, problems: &mut Problems) {
        let mut check = |field: &str, key: &Option<Key>, exists: &dyn Fn(&Key) -> bool| {
            if let Some(key) = key
                && !exists(key)
            {
                problems.add(field, format!("unknown {field} \"{key}\""));
            }
        };
        check("action", &self.action, &|key| {
            office.actions.contains_key(key)
        });
        check("kind", &self.kind, &|key| office.knows_kind(key));
        check("entity", &self.entity, &|key| {
            office.entities.contains_key(key)
        });
        check("manager", &self.manager, &|key| {
            office.managers.contains_key(key)
        });
    }

    fn check_outcome(&self, office: &Office, problems: &mut Problems) {
        let Some(outcome) = self.outcome.as_deref() else {
            return;
        };
        problems.filled("outcome", Some(outcome), LABEL_CHARS);
        if !self.on.has_outcome() {
            problems.add(
                "outcome",
                format!("{} has no outcome to filter by", self.on),
            );
        }

        // A signature's item has its verdict as its outcome, whatever its action is.
        let is_verdict = matches!(outcome, "signed" | "returned" | "rejected");
        if !is_verdict {
            problems.include("", office.outcome(self.action.as_ref(), Some(outcome)));
        }
    }

    /// Checks that the trigger creates exactly one sort of work, and that this is valid.
    fn check_work(&self, office: &Office, problems: &mut Problems) {
        if self.manager.is_none() && self.step_transaction.is_some() {
            problems.add("step_transaction", "is only for a manager");
            return;
        }

        match (&self.item, &self.queue, &self.manager) {
            (Some(template), None, None) => {
                problems.include("item", template.check(office));
            }
            (None, Some(queue), None) => {
                problems.include("", office.check_own_queue(queue));
            }
            (None, None, Some(_)) => {}
            _ => problems.add("", "give exactly one of item, queue and manager"),
        }
    }

    /// Returns whether the item that the trigger creates would fire it again in the same
    /// transaction, either directly or through the items of other triggers.
    fn fires_itself(&self, key: &Key, office: &Office) -> bool {
        let mut fired = BTreeSet::new();
        let mut to_visit = vec![self];
        while let Some(trigger) = to_visit.pop() {
            let Some(template) = &trigger.item else {
                continue;
            };
            let item = template.own_details(String::new(), Timestamp::UNIX_EPOCH);

            for (next_key, next) in &office.triggers {
                let fires = next.on == TriggerEventType::ItemCreated
                    && next.passes_filters(&item, trigger.entity.as_ref());
                if fires && fired.insert(next_key) {
                    to_visit.push(next);
                }
            }
        }
        fired.contains(key)
    }
}
