//! Notifications tell one person of something that concerns them, in the pages and by mail.
//!
//! They differ from [alerts](crate::alert), which are items that somebody has to finish.

mod digest;
mod preferences;

pub use digest::{Digest, is_time_to_mail};
use jiff::Timestamp;
pub use preferences::Preferences;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Id, Key,
    office::{Office, Role, User},
    release::Release,
    worklist::{Change, Event, Item, link::escaped},
};

/// What a notification is about.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[schema(as = NotificationTopic)]
pub enum Topic {
    /// How the day stands in one entity, for a lead.
    Summary,
    /// Nobody can take some items.
    Stranded,
    /// The forecast says that an item will be late, and it isn't due yet.
    Late,
    /// Nobody else can give a signature.
    Signature,
    /// The person's work was returned for correction.
    Returned,
    /// The person's work was rejected.
    Rejected,
    /// Someone gave the person an item.
    Handed,
    /// One of the person's items has stopped waiting.
    WaitEnded,
}

impl Topic {
    /// Returns the heading under which people see it.
    pub fn heading(self) -> &'static str {
        match self {
            Self::Summary => "Morning summary",
            Self::Stranded => "Nobody can take",
            Self::Late => "Will be late",
            Self::Signature => "Only you can sign",
            Self::Returned => "Returned for correction",
            Self::Rejected => "Rejected",
            Self::Handed => "Handed to you",
            Self::WaitEnded => "A wait has ended",
        }
    }

    /// Returns whether a user's roles let them be told of it.
    pub fn concerns(self, user: &User) -> bool {
        match self {
            Self::Summary | Self::Late => user.has(Role::Lead),
            Self::Stranded => user.has(Role::Lead) || user.has(Role::Admin),
            Self::Signature | Self::Returned | Self::Rejected | Self::Handed | Self::WaitEnded => {
                user.has(Role::Clerk) || user.has(Role::Admin)
            }
        }
    }
}

/// A notification that is about to be stored.
#[derive(Debug, Clone, PartialEq)]
pub struct NewNotification {
    pub user: Key,
    pub entity: Key,
    pub topic: Topic,
    pub item: Option<Id>,
    /// What it says, if it is about no single item.
    pub text: Option<String>,
    /// Names a lasting condition, of which a person is told once, however often it is noticed.
    pub cause: Option<String>,
    /// The person whom it is really for, if `user` is told as their substitute.
    pub absent_colleague: Option<Key>,
}

impl NewNotification {
    /// Makes the notification of something that has happened to an item.
    pub fn of_item(user: &Key, topic: Topic, item: &Item) -> Self {
        Self {
            user: user.clone(),
            entity: item.entity.clone(),
            topic,
            item: Some(item.id),
            text: None,
            cause: None,
            absent_colleague: None,
        }
    }

    /// Makes a notification that a person gets at most once for one item.
    pub fn once_for_item(user: &Key, topic: Topic, item: &Item) -> Self {
        Self {
            cause: Some(format!("{topic}/{}", item.id)),
            ..Self::of_item(user, topic, item)
        }
    }

    /// Returns what an event in an item's history means for the person who has the item.
    pub fn of_change(old: &Item, item: &Item, change: &Change) -> Option<Self> {
        let was_theirs = old.assignee == item.assignee && old.assignment.is_by_hand();
        let topic = match change.event {
            Event::Assigned | Event::HandedOver if !was_theirs => Topic::Handed,
            Event::Resumed => Topic::WaitEnded,
            _ => return None,
        };
        Some(Self::of_item(item.assignee.as_ref()?, topic, item))
    }

    /// Returns what a new item means for the one person who can sign it, or for the one whom it
    /// names. The maker of a correction is told by its release.
    pub fn of_new_item(item: &Item, office: &Office) -> Option<Self> {
        if let Some(signer) = item.only_eligible_signer(office) {
            return Some(Self::once_for_item(signer, Topic::Signature, item));
        }

        let is_correction = item.release.is_some() && item.slot.is_none();
        let assignee = item.assignee.as_ref().filter(|_| !is_correction)?;
        Some(Self::of_item(assignee, Topic::Handed, item))
    }

    /// Makes the notification for the maker of a rejected release.
    pub fn of_rejection(release: &Release) -> Self {
        // A change of the settings has no item of its own.
        let text = release.work.is_none().then(|| release.title.clone());
        Self {
            user: release.maker.clone(),
            entity: release.entity.clone(),
            topic: Topic::Rejected,
            item: release.work,
            text,
            cause: None,
            absent_colleague: None,
        }
    }

    /// Returns whether it is about an item that a substitute would see to.
    pub fn concerns_substitutes(&self) -> bool {
        matches!(
            self.topic,
            Topic::Handed | Topic::Returned | Topic::WaitEnded
        )
    }

    /// Returns a copy for someone who stands in for its person.
    pub fn for_substitute(&self, substitute: &Key) -> Self {
        Self {
            user: substitute.clone(),
            absent_colleague: Some(self.user.clone()),
            ..self.clone()
        }
    }

    /// Returns whether its person may be told: they are enabled, and may see what it is about.
    pub fn may_be_told(&self, office: &Office) -> bool {
        office.users.get(&self.user).is_some_and(|user| {
            user.enabled && user.entities.contains(&self.entity) && self.topic.concerns(user)
        })
    }
}

/// Something that a person has been told.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Notification {
    pub id: Id,
    pub at: Timestamp,
    pub topic: Topic,
    pub entity: Key,
    /// The item that it is about, if it is about one.
    pub item: Option<Id>,
    /// The item's title, or else what the notification says.
    pub text: String,
    /// The item's present deadline.
    pub due_at: Option<Timestamp>,
    /// The person who brought it about. It is empty for what Dueline noticed by itself.
    pub by: Option<Key>,
    /// The person whom it is really for, if it was told to their substitute.
    pub absent_colleague: Option<Key>,
    pub read: bool,
    /// Whether nothing is left to do, as when the item has been finished since.
    pub settled: bool,
}

impl Notification {
    /// Returns the path of the page on which a person acts on it.
    pub fn page(&self) -> String {
        match (self.item, self.topic) {
            (Some(item), _) => format!("/items/{item}"),
            // Only a change of the settings is rejected without having an item.
            (None, Topic::Rejected) => "/settings".to_owned(),
            (None, _) => format!("/board?entity={}", escaped(&self.entity)),
        }
    }

    /// Fills in what is shown of its item, as that is now. `user` is the person who was told.
    pub fn describe(&mut self, item: &Item, user: &Key) {
        self.text.clone_from(&item.details.title);
        self.due_at = item.terms.due_at;

        let owner = self.absent_colleague.as_ref().unwrap_or(user);
        let is_finished = item.phase().is_finished();
        self.settled = match self.topic {
            Topic::Handed | Topic::WaitEnded => {
                is_finished || item.assignee.as_ref() != Some(owner)
            }
            Topic::Late | Topic::Signature | Topic::Returned => is_finished,
            Topic::Summary | Topic::Stranded | Topic::Rejected => false,
        };
    }
}
