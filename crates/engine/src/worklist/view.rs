//! The form in which the API and the pages get an item: one flat record, with the values that apply
//! in place of those that were given.

use std::num::NonZeroU16;

use dueline_calendar::{Duration, Moment};
use dueline_domain::{
    Amount, Currency, Id, Key,
    case::{FieldValues, StepAhead},
    office::{Level, Role},
    release::{HighestAmount, Release},
    worklist::{Assignment, Contract, Data, Item, Message, Phase, State, Subject, Urgency, kinds},
};
use dueline_store::{release::releases, worklist::data};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Context, Result};

/// One piece of work that needs a person.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = Item)]
pub struct ItemView {
    pub id: Id,
    /// Goes up when the item's fields or data change, and when it finishes. It is also the ETag.
    pub version: i64,
    pub entity: Key,
    pub kind: Key,
    pub title: String,
    pub reference: Option<String>,
    pub description: Option<String>,
    pub subject: Option<Subject>,
    pub contract: Option<Contract>,
    pub order: Option<String>,
    pub customer: Option<String>,
    pub message: Option<Message>,
    pub action: Option<Key>,
    /// The action's link into the host.
    pub url: Option<String>,
    pub amount: Option<Amount>,
    pub currency: Option<Currency>,
    /// The amount in the organisation's currency. Empty where there is no rate.
    pub base_amount: Option<Amount>,
    /// The earlier amount that signatures go by. Empty where that is `amount` itself.
    pub highest: Option<HighestAmount>,
    /// The values of its action's fields, and of those of its case's earlier steps.
    #[schema(value_type = Object)]
    pub fields: FieldValues,
    /// The id of its case's first item. Its steps, signatures and corrections all have the same.
    pub case: Id,
    /// The steps and signatures that are expected to follow it, if it is a step of a case.
    pub ahead: Vec<StepAhead>,
    pub sla: Key,
    pub received_at: Timestamp,
    pub not_before: Option<Moment>,
    /// `not_before` as an instant. For a date, that is the opening on it or on the next working day.
    pub opens_at: Option<Timestamp>,
    pub start_by: Option<Timestamp>,
    pub due_at: Option<Timestamp>,
    /// Whether a lead has moved the deadline.
    pub deadline_moved: bool,
    /// The deadline as it would be if no lead had moved it.
    pub original_due_at: Option<Timestamp>,
    pub urgency: Urgency,
    pub takes: Duration,
    /// Only this team's members may do it.
    pub team: Option<Key>,
    pub assignee: Option<Key>,
    pub assigned_team: Option<Key>,
    pub assignment: Assignment,
    /// Priority 1 comes first. An item that no rule matches has none, and comes last.
    #[schema(value_type = Option<u16>)]
    pub priority: Option<NonZeroU16>,
    /// Where a lead pinned it within its priority.
    #[schema(value_type = Option<u16>)]
    pub position: Option<NonZeroU16>,
    pub state: State,
    pub paused: bool,
    /// The wait that the item is in now. Its `state` is then `open`, but it can't be claimed.
    pub waiting: Option<WaitingView>,
    pub holder: Option<Key>,
    pub held_at: Option<Timestamp>,
    /// How long it has been held, over all its holds and up to now.
    pub worked_seconds: i64,
    /// The working time for which it has waited, over all its waits and up to now.
    pub waited_for_others_seconds: i64,
    pub created_at: Timestamp,
    pub finished_at: Option<Timestamp>,
    pub finished_by: Option<Key>,
    pub outcome: Option<String>,
    /// The signing level that it needs, if it is a signature.
    pub level: Option<Level>,
    /// The release that it is a step of, or that its completion began. Lists leave it out.
    // Here and in `data`, `None` leaves the field out, and `Some(None)` is `null`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Release>)]
    pub release: Option<Option<Release>>,
    /// The host's JSON. Lists leave it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Value>)]
    pub data: Option<Option<Data>>,
}

/// A wait for someone outside the office.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = Waiting)]
pub struct WaitingView {
    pub reason: String,
    pub since: Timestamp,
    /// When the item comes back by itself. Where its clock runs on, this may be earlier than was
    /// asked for.
    pub until: Timestamp,
    /// Whether the deadline will move by the working time of the wait.
    pub stops_clock: bool,
}

impl WaitingView {
    fn of(item: &Item) -> Option<Self> {
        let waiting = item.waiting.as_ref()?;
        Some(Self {
            reason: waiting.reason.clone(),
            since: waiting.since,
            until: item.returns_at()?,
            stops_clock: item.wait_stops_clock(waiting.since),
        })
    }
}

impl ItemView {
    pub fn phase(&self) -> Phase<'_> {
        Phase::of(
            self.state,
            self.paused,
            self.waiting.is_some(),
            self.holder.as_ref(),
        )
    }

    /// Returns the item's release. An item in a list never has one.
    pub fn loaded_release(&self) -> Option<&Release> {
        self.release.as_ref()?.as_ref()
    }

    /// Returns whether an unfinished item is to be signed, returned or rejected, and not completed.
    /// This needs the item in full, not as a list shows it.
    pub fn is_signature(&self) -> bool {
        self.loaded_release().is_some() && self.kind != kinds::CORRECTION
    }

    /// Returns whether the item is a step in a change of Dueline's own settings, passwords or
    /// tokens. This needs the item in full, not as a list shows it.
    pub fn is_of_settings(&self) -> bool {
        self.loaded_release()
            .is_some_and(|release| release.of_settings)
    }
}

impl Context<'_> {
    /// Returns an item as lists show it: without its release and its data, which cost a query each.
    pub(crate) fn brief(&self, item: Item) -> ItemView {
        let url = item.link(self.office);
        let urgency = item.urgency(self.now);
        let worked_seconds = item.worked_until(self.now);
        let waited_for_others_seconds = item.waited_until(self.office, self.now);
        let waiting = WaitingView::of(&item);
        let original_due_at = item.original_due_at();
        let highest = item.past.higher_than(item.details.money(), self.office);
        let case = item.case();
        let ahead = item.steps_ahead(self.office);
        let Item {
            details,
            terms,
            hold,
            finish,
            ..
        } = item;

        ItemView {
            id: item.id,
            version: item.revision,
            entity: item.entity,
            kind: details.kind,
            title: details.title,
            reference: details.reference,
            description: details.description,
            subject: details.subject,
            contract: details.contract,
            order: details.order,
            customer: details.customer,
            message: details.message,
            action: details.action,
            url,
            amount: details.amount,
            currency: details.currency,
            base_amount: terms.base_amount,
            highest,
            fields: details.fields,
            case,
            ahead,
            sla: terms.sla,
            received_at: details.received_at,
            not_before: details.not_before,
            opens_at: terms.opens_at,
            start_by: terms.start_by,
            due_at: terms.due_at,
            deadline_moved: details.adjustments.moved_due_at.is_some(),
            original_due_at,
            urgency,
            takes: terms.takes,
            team: details.team,
            assignee: item.assignee,
            assigned_team: item.assigned_team,
            assignment: item.assignment,
            priority: item.standing.priority,
            position: item.pin.map(|pin| pin.position),
            state: item.state,
            paused: item.paused,
            waiting,
            held_at: hold.as_ref().map(|hold| hold.held_at),
            holder: hold.map(|hold| hold.holder),
            worked_seconds,
            waited_for_others_seconds,
            created_at: item.created_at,
            finished_at: finish.as_ref().map(|finish| finish.at),
            finished_by: finish.as_ref().and_then(|finish| finish.by.clone()),
            outcome: finish.and_then(|finish| finish.outcome),
            level: item.slot.and_then(|slot| slot.signer.level()),
            release: None,
            data: None,
        }
    }

    /// Returns an item in full, with its release and its data.
    pub(crate) fn view(&mut self, item: Item) -> Result<ItemView> {
        let release = match item.release {
            Some(id) => releases::get(&mut self.tx, self.org, id)?,
            None => None,
        };

        // The data of an admin's item can show a change of the users, so it is only for the roles
        // that may read those.
        let may_see_data = !item.for_admins || self.is(&[Role::Admin, Role::Auditor, Role::Lead]);
        let data = if may_see_data {
            data::get(&mut self.tx, item.id)?
        } else {
            None
        };

        Ok(ItemView {
            release: Some(release),
            data: Some(data),
            ..self.brief(item)
        })
    }
}
