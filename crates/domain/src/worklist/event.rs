//! The events that history records, each with its own fields.
//!
//! A [`HistoryEvent`] is stored as a [`Change`](super::Change): the variant's name in kebab case,
//! and its fields as a JSON object without those that are `None` or `false`. The API shows that
//! form, and old entries are never converted. So never rename a variant or a field, and make a
//! field that you add to an existing variant optional.

use std::{collections::BTreeSet, num::NonZeroU16, ops::Not};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use super::{ChangedField, FieldChanges, Subject};
use crate::{
    Amount, Currency, Id, Key, Money,
    balancing::MoveReason,
    office::{Absence, Effect, Grant, Level},
    release::{HighestAmount, Release},
};

/// Something that happened, with its particulars. Who did it, when, and to which item is stored
/// beside it. [`Event`] is derived from this enum, and has the same variants without their fields.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, strum::EnumDiscriminants)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[strum_discriminants(
    name(Event),
    doc = "What happened, as history records it.",
    derive(Serialize, Deserialize, ToSchema),
    derive(
        strum::Display,
        strum::EnumString,
        strum::IntoStaticStr,
        strum::VariantNames
    ),
    serde(rename_all = "kebab-case"),
    strum(serialize_all = "kebab-case")
)]
pub enum HistoryEvent {
    Created {
        #[serde(flatten)]
        origin: ItemOrigin,
        assignee: Option<Key>,
        team: Option<Key>,
        amount: Option<Amount>,
        /// Whether it came with values for its action's fields.
        #[serde(default, skip_serializing_if = "Not::not")]
        has_fields: bool,
    },
    Changed(ItemChanges),
    /// A change of the settings moved the item's deadline.
    DeadlineChanged {
        before: Option<Timestamp>,
        after: Option<Timestamp>,
    },
    /// A scheduled item's time came.
    Opened,
    /// The balancer assigned the item, or took it back.
    Dealt(MoveReason),
    /// The item was assigned to a person or a team by hand. It has a `priority` if it was pinned.
    Assigned {
        from: Option<Key>,
        assignee: Option<Key>,
        team: Option<Key>,
        priority: Option<NonZeroU16>,
        /// The team that the item was restricted to before it was given to `team`.
        replaced_team: Option<Key>,
    },
    /// A lead handed the item back to the balancer.
    Freed {
        from: Option<Key>,
        /// The team to which the item is no longer restricted.
        lifted_team: Option<Key>,
    },
    Claimed,
    /// The item was claimed from the list of a colleague, or of another team.
    TakenOver {
        from: Key,
        #[serde(default, skip_serializing_if = "Not::not")]
        as_substitute: bool,
    },
    Unclaimed,
    /// A lead ended someone's hold.
    HoldBroken {
        holder: Key,
    },
    /// A hold timed out, its sign-in or token ended, or its holder is absent or no longer eligible.
    HoldExpired {
        holder: Key,
    },
    Paused {
        note: Option<String>,
        #[serde(default, skip_serializing_if = "Not::not")]
        data_changed: bool,
    },
    /// The item began to wait for someone outside the office.
    Waiting {
        reason: String,
        /// When it was to come back by itself, as things stood then.
        until: Timestamp,
        #[serde(default, skip_serializing_if = "Not::not")]
        stops_clock: bool,
        /// Whether the actor had the item in hand.
        #[serde(default, skip_serializing_if = "Not::not")]
        by_holder: bool,
    },
    /// A wait ended.
    Resumed {
        /// The length of the wait, in working time.
        waited_seconds: i64,
        due_before: Option<Timestamp>,
        due_after: Option<Timestamp>,
        /// Whether it ended by itself, and not because someone resumed the item.
        #[serde(default, skip_serializing_if = "Not::not")]
        automatic: bool,
    },
    /// Someone added a note.
    Noted {
        note: String,
    },
    /// A clerk passed their own item to a colleague.
    HandedOver {
        to: Key,
        note: Option<String>,
    },
    /// A document was added to the item's case.
    Attached {
        attachment: Id,
        name: String,
    },
    /// A document was withdrawn from the item's case.
    AttachmentWithdrawn {
        attachment: Id,
        name: String,
        reason: String,
    },
    /// A mail arrived for the item. `note` is its text.
    MailReceived {
        from: Option<String>,
        subject: String,
        note: String,
        /// Whether a machine sent it, as it does a bounce or a notice of absence.
        #[serde(default, skip_serializing_if = "Not::not")]
        automatic: bool,
    },
    /// Someone wrote a mail from the item. `note` is its text.
    MailSent {
        to: String,
        subject: String,
        note: String,
    },
    /// The mail server refused a mail that was written from the item, and will not take it later.
    MailRefused {
        to: String,
        reason: String,
    },
    /// A lead moved the deadline, or restored the original one.
    DeadlineMoved {
        before: Option<Timestamp>,
        after: Option<Timestamp>,
        reason: String,
    },
    Completed {
        outcome: Option<String>,
    },
    Cancelled {
        reason: Option<String>,
        holder: Option<Key>,
    },
    /// A round of signing began, after the work or a correction was completed.
    ReleaseStarted {
        release: Id,
        levels: Vec<Level>,
        makers: Vec<Key>,
        amount: Option<Amount>,
        currency: Option<Currency>,
        highest: Option<HighestAmount>,
    },
    /// The exchange rate came that a release was waiting for.
    RateArrived {
        #[serde(default)]
        levels: Vec<Level>,
    },
    Signed {
        release: Id,
        level: Option<Level>,
    },
    /// A signer returned the work for correction, which voided the earlier signers' signatures.
    Returned {
        release: Id,
        reason: String,
        voided: Vec<Key>,
    },
    Rejected {
        release: Id,
        reason: String,
    },
    Released {
        release: Id,
        signers: Vec<Key>,
    },
    /// The maker took note that a release was rejected or cancelled.
    Acknowledged {
        release: Id,
    },
    /// A customer's order was created or edited. This has nothing to do with sorting. The event is
    /// also recorded on each item whose details changed with the order.
    OrderChanged {
        order: String,
        #[serde(flatten)]
        fields: FieldChanges,
    },
    SettingChanged {
        /// The address of the record, such as `teams/night`.
        setting: String,
        version: i64,
        effect: Effect,
        #[serde(flatten)]
        approval: Option<Approval>,
        #[serde(flatten)]
        fields: FieldChanges,
    },
    AbsenceRecorded {
        absence: Absence,
    },
    AbsenceRemoved {
        absence: Absence,
    },
    PasswordSet {
        user: Key,
        #[serde(flatten)]
        approval: Option<Approval>,
    },
    TokenCreated {
        token: Id,
        user: Key,
        grants: BTreeSet<Grant>,
        #[serde(flatten)]
        approval: Option<Approval>,
    },
    TokenRevoked {
        token: Id,
        user: Key,
    },
    /// An admin ended all of a user's access.
    UserSuspended {
        user: Key,
    },
    /// A suspended user was enabled again.
    SuspensionLifted {
        user: Key,
        #[serde(flatten)]
        approval: Option<Approval>,
    },
    WebhookSecretChanged,
    MailboxSecretSet {
        mailbox: Key,
    },
    JobStarted {
        job: Key,
        run: Id,
    },
    JobPaused {
        job: Key,
    },
    JobResumed {
        job: Key,
    },
    RunCancelled {
        job: Key,
        run: Id,
    },
    RequestsRequeued {
        queue: Key,
        requests: Vec<Id>,
    },
    RequestsDiscarded {
        queue: Key,
        requests: Vec<Id>,
    },
    /// Someone retried, cancelled, put off or bypassed an execution. `remedy` says which.
    ExecutionChanged {
        execution: Id,
        group: Id,
        remedy: String,
        until: Option<Timestamp>,
    },
    GroupDiscarded {
        group: Id,
    },
    /// An admin erased the item's personal text, notes, mail and documents.
    Erased {
        reason: Option<String>,
        #[serde(flatten)]
        approval: Option<Approval>,
    },
    /// Retention removed the history of items that had finished before an instant.
    HistoryPurged {
        before: Timestamp,
        entries: usize,
        /// A digest of the ids of the removed entries.
        digest: String,
    },
}

impl HistoryEvent {
    /// Returns whether the event's actor had a hand in what the item's signers would be asked to
    /// sign. Such a person is one of the work's makers, and may not sign it.
    pub fn alters_the_work(&self) -> bool {
        match self {
            Self::Created { .. } => self.sets_values(),
            Self::Changed(changes) => changes.alters_the_work(),
            // Only work that was begun is paused, even if the draft stays in the host.
            Self::Paused { .. } => true,
            // For its holder, letting an item wait is a way of pausing it.
            Self::Waiting { by_holder, .. } => *by_holder,
            Self::DeadlineChanged { .. }
            | Self::Opened
            | Self::Dealt(_)
            | Self::Assigned { .. }
            | Self::Freed { .. }
            | Self::Claimed
            | Self::TakenOver { .. }
            | Self::Unclaimed
            | Self::HoldBroken { .. }
            | Self::HoldExpired { .. }
            | Self::Resumed { .. }
            | Self::Noted { .. }
            | Self::HandedOver { .. }
            | Self::DeadlineMoved { .. }
            | Self::Attached { .. }
            | Self::AttachmentWithdrawn { .. }
            | Self::MailReceived { .. }
            | Self::MailSent { .. }
            | Self::MailRefused { .. }
            | Self::Erased { .. }
            | Self::Cancelled { .. } => false,
            // Whoever completes the work is made a maker at that moment, without the history.
            Self::Completed { .. } => false,
            Self::ReleaseStarted { .. }
            | Self::RateArrived { .. }
            | Self::Signed { .. }
            | Self::Returned { .. }
            | Self::Rejected { .. }
            | Self::Released { .. }
            | Self::Acknowledged { .. }
            | Self::OrderChanged { .. } => false,
            // These are never recorded on an item.
            Self::SettingChanged { .. }
            | Self::AbsenceRecorded { .. }
            | Self::AbsenceRemoved { .. }
            | Self::PasswordSet { .. }
            | Self::TokenCreated { .. }
            | Self::TokenRevoked { .. }
            | Self::UserSuspended { .. }
            | Self::SuspensionLifted { .. }
            | Self::WebhookSecretChanged
            | Self::MailboxSecretSet { .. }
            | Self::JobStarted { .. }
            | Self::JobPaused { .. }
            | Self::JobResumed { .. }
            | Self::RunCancelled { .. }
            | Self::RequestsRequeued { .. }
            | Self::RequestsDiscarded { .. }
            | Self::ExecutionChanged { .. }
            | Self::GroupDiscarded { .. }
            | Self::HistoryPurged { .. } => false,
        }
    }

    /// Returns whether the event's actor entered or changed the amount, a field or the data. A
    /// case's later steps take those over, so that person is one of their makers too.
    pub fn sets_values(&self) -> bool {
        match self {
            // The items that a release or an outcome creates are nobody's doing.
            Self::Created {
                origin,
                amount,
                has_fields,
                ..
            } => {
                let is_automatic = origin.release.is_some() || origin.outcome.is_some();
                !is_automatic && (amount.is_some() || *has_fields)
            }
            Self::Changed(changes) => changes.alters_the_work(),
            other => other.replaced_host_data(),
        }
    }

    /// Returns whether the host's data on the item was replaced.
    pub fn replaced_host_data(&self) -> bool {
        matches!(
            self,
            Self::Changed(ItemChanges {
                data_changed: true,
                ..
            }) | Self::Paused {
                data_changed: true,
                ..
            }
        )
    }
}

/// What led to a new item. All fields are `None` for an item that a caller created directly.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ItemOrigin {
    pub trigger: Option<Key>,
    pub import: Option<Id>,
    /// The completed item of which this one is a follow-up.
    pub follows: Option<Id>,
    /// The release that this item is a step of, or that held it back as a follow-up.
    pub release: Option<Id>,
    /// The outcome of `follows` that made this item the next step of its case.
    pub outcome: Option<String>,
    /// The mailbox in which the item arrived as a mail.
    pub mailbox: Option<Key>,
    /// The earlier item to which that mail is a reply.
    pub replies_to: Option<Id>,
    /// The subject that a follow-up had to go without, because another item had taken it.
    pub subject_taken: Option<Subject>,
}

impl ItemOrigin {
    /// Returns whether the item is a signature or a correction. A follow-up names its release too.
    pub fn is_step_of_release(&self) -> bool {
        self.release.is_some() && self.follows.is_none()
    }
}

/// What one edit changed about an item.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ItemChanges {
    #[serde(flatten)]
    pub fields: FieldChanges,
    /// The amount before the edit, with its currency. It is set only if the edit changed either.
    pub old_amount: Option<Money>,
    pub new_amount: Option<Money>,
    /// The person or team that lost the item, because they may no longer do it.
    pub taken_from: Option<Key>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub data_changed: bool,
    /// The amount that the signatures now go by, although the work once had a higher one.
    pub amount_confirmed: Option<Money>,
}

impl ItemChanges {
    fn alters_the_work(&self) -> bool {
        self.data_changed
            || self.amount_confirmed.is_some()
            || self.fields.changed().any(ChangedField::decides_signatures)
            || self
                .fields
                .changed()
                .any(|field| field == ChangedField::Fields)
    }
}

/// The release by which a second admin approved a change. The event's actor is that second admin.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    pub release: Id,
    /// The admin who proposed the change.
    pub maker: Key,
}

impl Approval {
    pub fn of(release: &Release) -> Self {
        Self {
            release: release.id,
            maker: release.maker.clone(),
        }
    }
}
