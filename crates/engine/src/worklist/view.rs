use std::num::NonZeroU16;

use dueline_calendar::{Duration, Moment};
use dueline_domain::{
    Amount, Currency, Id, Key,
    office::{Level, Role},
    release::{HighestAmount, Release},
    worklist::{Assignment, Contract, Data, Item, Message, State, Subject, Urgency},
};
use dueline_store::{release::releases, worklist::data};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Context, Result};

/// One thing that needs a person.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = Item)]
pub struct ItemView {
    pub id: Id,
    /// Goes up when the content changes: the fields, the data, or the item's end. It is also the ETag.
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
    pub sla: Key,
    pub received_at: Timestamp,
    pub not_before: Option<Moment>,
    pub start_by: Option<Timestamp>,
    pub due_at: Option<Timestamp>,
    pub urgency: Urgency,
    pub takes: Duration,
    /// Only this team's members may do it.
    pub team: Option<Key>,
    pub assignee: Option<Key>,
    pub assigned_team: Option<Key>,
    pub assignment: Assignment,
    /// 1 is first. Empty where no rule matches, which comes last.
    #[schema(value_type = Option<u16>)]
    pub priority: Option<NonZeroU16>,
    /// Where a lead pinned it within its priority.
    #[schema(value_type = Option<u16>)]
    pub position: Option<NonZeroU16>,
    pub state: State,
    pub paused: bool,
    pub holder: Option<Key>,
    pub held_at: Option<Timestamp>,
    /// Time in hand, over all holds and up to now.
    pub worked_seconds: i64,
    pub created_at: Timestamp,
    pub finished_at: Option<Timestamp>,
    pub finished_by: Option<Key>,
    pub outcome: Option<String>,
    /// The level that a signature takes.
    pub level: Option<Level>,
    /// The release that it is a step of, or that its completion began. Lists leave it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Release>)]
    pub release: Option<Option<Release>>,
    /// The host's JSON. Lists leave it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Value>)]
    pub data: Option<Option<Data>>,
}

impl Context<'_> {
    /// An item as lists show it.
    pub(crate) fn brief(&self, item: Item) -> ItemView {
        let (url, urgency, worked_seconds) = (
            item.link(self.office),
            item.urgency(self.now),
            item.worked_until(self.now),
        );
        let highest = item.past.higher_than(item.details.money(), self.office);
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
            sla: terms.sla,
            received_at: details.received_at,
            not_before: details.not_before,
            start_by: terms.start_by,
            due_at: terms.due_at,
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
            held_at: hold.as_ref().map(|hold| hold.held_at),
            holder: hold.map(|hold| hold.holder),
            worked_seconds,
            created_at: item.created_at,
            finished_at: finish.as_ref().map(|finish| finish.at),
            finished_by: finish.as_ref().and_then(|finish| finish.by.clone()),
            outcome: finish.and_then(|finish| finish.outcome),
            level: item.slot.and_then(|slot| slot.signer.level()),
            release: None,
            data: None,
        }
    }

    /// An item with its data and its release. What would change in the settings is for those who may read the users.
    pub(crate) fn view(&mut self, item: Item) -> Result<ItemView> {
        let release = item
            .release
            .map(|id| releases::get(&mut self.tx, self.org, id))
            .transpose()?
            .flatten();
        let shown = !item.for_admins || self.is(&[Role::Admin, Role::Auditor, Role::Lead]);
        let data = if shown {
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
