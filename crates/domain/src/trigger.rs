//! Triggers join an event to work, in the event's own transaction.

use std::collections::BTreeSet;

use dueline_calendar::Duration;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{
    Id, Key, Problems, Refusal,
    alert::{Topic, clipped},
    dispatch::{NewBatch, NewExecution, Source},
    limits::{LABEL_CHARS, TEXT_CHARS, TITLE_CHARS},
    office::Office,
    worklist::{Data, Details, Subject, kinds},
};

/// Takes exactly one of `item`, `queue` and `manager`.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Trigger {
    pub name: Option<String>,
    pub on: Occasion,
    /// Only for items and releases of this action.
    pub action: Option<Key>,
    /// Only for items and releases of this kind.
    pub kind: Option<Key>,
    /// Only for what happens in this entity.
    pub entity: Option<Key>,
    /// Enqueues the event here.
    pub queue: Option<Key>,
    /// Starts an execution that has the event as its payload. Those of one event and one manager share a batch.
    pub manager: Option<Key>,
    /// That execution's. The trigger's key, unless given.
    pub step_transaction: Option<String>,
    /// Creates an item that links to the cause.
    pub item: Option<ItemTemplate>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Occasion {
    ItemCreated,
    ItemCompleted,
    ItemCancelled,
    ItemYellow,
    ItemRed,
    ReleaseReleased,
    ReleaseReturned,
    ReleaseRejected,
    JobFailed,
    RequestDied,
    GroupFinished,
    GroupFailed,
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ItemTemplate {
    /// `{title}` stands for the title of the cause.
    pub title: String,
    /// `generated`, unless given.
    pub kind: Option<Key>,
    pub action: Option<Key>,
    pub team: Option<Key>,
    pub sla: Option<Key>,
    pub takes: Option<Duration>,
}

/// An event, as triggers see it.
#[derive(Debug, Clone)]
pub struct Happening {
    pub occasion: Occasion,
    pub entity: Key,
    pub source: Source,
    /// What an item about it links to.
    pub page: (Topic, String),
    /// Its kind and action are what triggers filter by, and the rest is what an item about it starts from.
    pub details: Details,
    /// How many triggers and tasks led to it.
    pub depth: i64,
    pub data: Value,
}

impl Occasion {
    fn has_action_and_kind(self) -> bool {
        !matches!(
            self,
            Self::JobFailed | Self::RequestDied | Self::GroupFinished | Self::GroupFailed
        )
    }
}

impl Happening {
    /// What a queue or a manager is given.
    pub fn payload(&self, trigger: &Key, now: Timestamp) -> Data {
        Data::of(&json!({
            "type": self.occasion, "timestamp": now, "trigger": trigger, "entity": self.entity, "data": self.data,
        }))
    }
}

impl ItemTemplate {
    pub fn details(&self, id: Id, cause: &Happening, now: Timestamp) -> Details {
        let (
            Details {
                title,
                reference,
                description,
                contract,
                customer,
                ..
            },
            (topic, about),
        ) = (cause.details.clone(), cause.page.clone());
        Details {
            subject: Some(Subject {
                r#type: topic.to_string(),
                id: about,
                sub_id: Some(id.to_string()),
            }),
            description: description.map(|text| clipped(&text, TEXT_CHARS)),
            reference,
            contract,
            customer,
            ..self.bare(
                clipped(&self.title.replace("{title}", &title), TITLE_CHARS),
                now,
            )
        }
    }

    fn bare(&self, title: String, now: Timestamp) -> Details {
        let Self {
            kind,
            action,
            team,
            sla,
            takes,
            ..
        } = self.clone();
        Details {
            action,
            team,
            sla,
            takes,
            ..Details::new(kind.unwrap_or(kinds::GENERATED), title, now)
        }
    }
}

impl Trigger {
    pub fn answers(&self, happening: &Happening) -> bool {
        self.on == happening.occasion && self.admits(&happening.details, Some(&happening.entity))
    }

    pub fn batch(&self, key: &Key, happening: &Happening, now: Timestamp) -> Option<NewBatch> {
        let manager = self.manager.clone()?;
        let step_transaction = Some(
            self.step_transaction
                .clone()
                .unwrap_or_else(|| key.to_string()),
        );
        let execution = NewExecution {
            step_transaction,
            source: Some(happening.source.clone()),
            seq: None,
            payload: Some(happening.payload(key, now)),
        };
        Some(NewBatch {
            manager,
            executions: [execution].into_iter().collect(),
        })
    }

    fn admits(&self, details: &Details, entity: Option<&Key>) -> bool {
        self.kind.as_ref().is_none_or(|kind| *kind == details.kind)
            && (self.action.is_none() || self.action == details.action)
            && self
                .entity
                .as_ref()
                .zip(entity)
                .is_none_or(|(own, other)| own == other)
    }

    pub(crate) fn check(&self, key: &Key, office: &Office) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        problems.text("name", self.name.as_deref(), LABEL_CHARS);
        problems.filled(
            "step_transaction",
            self.step_transaction.as_deref(),
            LABEL_CHARS,
        );
        let unknown = [
            (
                "action",
                self.action
                    .as_ref()
                    .filter(|key| !office.actions.contains_key(*key)),
            ),
            (
                "kind",
                self.kind.as_ref().filter(|key| !office.knows_kind(key)),
            ),
            (
                "entity",
                self.entity
                    .as_ref()
                    .filter(|key| !office.entities.contains_key(*key)),
            ),
            (
                "manager",
                self.manager
                    .as_ref()
                    .filter(|key| !office.managers.contains_key(*key)),
            ),
        ];
        unknown
            .into_iter()
            .filter_map(|(field, key)| Some((field, key?)))
            .for_each(|(field, key)| problems.add(field, format!("unknown {field} \"{key}\"")));
        if !self.on.has_action_and_kind() && (self.action.is_some() || self.kind.is_some()) {
            problems.add(
                "on",
                format!("{} has no action or kind to filter by", self.on),
            );
        }
        match (&self.item, &self.queue, &self.manager) {
            (.., None) if self.step_transaction.is_some() => {
                problems.add("step_transaction", "is only for a manager")
            }
            (Some(item), None, None) => {
                let details = item.bare(item.title.clone(), Timestamp::UNIX_EPOCH);
                problems.include(
                    "item",
                    details.check(office).and_then(|()| details.check_is_free()),
                );
            }
            (None, Some(queue), None) => drop(problems.include("", office.check_own_queue(queue))),
            (None, None, Some(_)) => {}
            _ => problems.add("", "give exactly one of item, queue and manager"),
        }
        if self.sets_itself_off(key, office) {
            problems
                .add("item", "makes a loop: the item would set this trigger off again; narrow it by kind or action");
        }
        problems.finish()
    }

    /// Whether the items that it creates lead back to it within one transaction.
    fn sets_itself_off(&self, key: &Key, office: &Office) -> bool {
        let (mut reached, mut open) = (BTreeSet::new(), vec![self]);
        while let Some(trigger) = open.pop() {
            let Some(item) = trigger
                .item
                .as_ref()
                .map(|item| item.bare(String::new(), Timestamp::UNIX_EPOCH))
            else {
                continue;
            };
            let next = office.triggers.iter().filter(|(_, next)| {
                next.on == Occasion::ItemCreated && next.admits(&item, trigger.entity.as_ref())
            });
            open.extend(
                next.filter(|(key, _)| reached.insert(*key))
                    .map(|(_, next)| next),
            );
        }
        reached.contains(key)
    }
}
