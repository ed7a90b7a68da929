//! The input from which an item is created, as the API, imports and follow-ups give it.

use dueline_calendar::{Duration, Moment, parse_instant};
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use utoipa::ToSchema;

use super::{Adjustments, Contract, Data, Details, Inherited, Message, Subject};
use crate::{
    Amount, Currency, Key, Refusal,
    case::{CaseLinks, FieldValues},
    office::Office,
};

/// A request to create an item.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewItem {
    pub kind: Key,
    /// Required, unless the item is to have the title of its order.
    #[serde(default)]
    pub title: String,
    pub reference: Option<String>,
    pub description: Option<String>,
    /// No two unfinished items of an entity can have the same subject.
    pub subject: Option<Subject>,
    pub contract: Option<Contract>,
    pub order: Option<String>,
    pub customer: Option<String>,
    pub message: Option<Message>,
    /// Decides who may do the item, how long it takes, and its link into the host.
    pub action: Option<Key>,
    pub amount: Option<Amount>,
    pub currency: Option<Currency>,
    /// The service class. The default is the order's, or else the customer's, or else `Z`.
    pub sla: Option<Key>,
    /// When the clock starts. The default is the order's `received_at`, or else now.
    #[serde(default, deserialize_with = "optional_instant")]
    pub received_at: Option<Timestamp>,
    /// The deadline. By default it is computed from the service class.
    #[serde(default, deserialize_with = "optional_instant")]
    pub due_at: Option<Timestamp>,
    pub takes: Option<Duration>,
    /// Only this team's members may do the item.
    pub team: Option<Key>,
    /// Assigns the item to this person, and keeps the balancer from moving it.
    pub assignee: Option<Key>,
    /// The item is `scheduled` until then. A date means that day's opening, or the next working
    /// day's.
    pub not_before: Option<Moment>,
    /// The values of the action's fields, by their keys.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub fields: Option<FieldValues>,
    pub data: Option<Data>,
}

impl NewItem {
    /// Checks everything that doesn't depend on the item's entity or its order.
    pub fn check(&self, office: &Office) -> Result<(), Refusal> {
        // No check looks at the time of receipt, so any will do.
        let mut details = self.details(Timestamp::UNIX_EPOCH);
        details.check(office)?;
        details.accept_fields(&FieldValues::new(), office)?;
        details.check_not_reserved()?;

        if let Some(assignee) = &self.assignee
            && !office.users.contains_key(assignee)
        {
            return Err(Refusal::invalid(
                "assignee",
                format!("unknown user \"{assignee}\""),
            ));
        }
        if let Some(data) = &self.data {
            data.check()?;
        }
        Ok(())
    }

    /// Returns all but the assignee and the data. `now` is used if `received_at` was not given.
    pub fn details(&self, now: Timestamp) -> Details {
        Details {
            kind: self.kind.clone(),
            title: self.title.clone(),
            reference: self.reference.clone(),
            description: self.description.clone(),
            subject: self.subject.clone(),
            contract: self.contract.clone(),
            order: self.order.clone(),
            customer: self.customer.clone(),
            message: self.message.clone(),
            action: self.action.clone(),
            amount: self.amount,
            currency: self.currency,
            sla: self.sla.clone(),
            received_at: self.received_at.unwrap_or(now),
            due_at: self.due_at,
            takes: self.takes,
            team: self.team.clone(),
            not_before: self.not_before,
            fields: self.fields.clone().unwrap_or_default(),
            case: CaseLinks::default(),
            inherited: Inherited::default(),
            adjustments: Adjustments::default(),
        }
    }
}

/// Deserializes an optional instant with [`parse_instant`], in place of `jiff`'s own parser.
pub(crate) fn optional_instant<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Timestamp>, D::Error> {
    let Some(text) = Option::<String>::deserialize(deserializer)? else {
        return Ok(None);
    };
    let instant = parse_instant(&text).map_err(D::Error::custom)?;
    Ok(Some(instant))
}
