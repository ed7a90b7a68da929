//! The input with which the host application asks for signatures on work that was done there.

use jiff::Timestamp;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::{
    Amount, Currency, Key, Refusal,
    case::FieldValues,
    worklist::{Contract, Data, Details, Subject, kinds, optional_instant},
};

/// Work that was done in the host, and is to be signed here.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRelease {
    /// The default is `release`. A `change-release` always takes at least one signature.
    pub kind: Option<Key>,
    /// An entity has at most one unfinished release for each subject.
    pub subject: Subject,
    /// The action's bands say who must sign. Only a `change-release` may leave it out.
    pub action: Option<Key>,
    /// The default is the order's title.
    #[serde(default)]
    pub title: String,
    pub amount: Option<Amount>,
    pub currency: Option<Currency>,
    /// Who did the work, and so can't sign it.
    pub maker: Key,
    /// Who is to give the first signature.
    pub releaser: Option<Key>,
    pub reference: Option<String>,
    pub description: Option<String>,
    pub contract: Option<Contract>,
    pub order: Option<String>,
    pub customer: Option<String>,
    pub sla: Option<Key>,
    #[serde(default, deserialize_with = "optional_instant")]
    pub due_at: Option<Timestamp>,
    /// The values of the action's fields.
    #[schema(value_type = Option<Object>)]
    pub fields: Option<FieldValues>,
    pub data: Option<Data>,
}

impl NewRelease {
    /// Returns the details that the release's items start from. They have yet to be checked.
    pub fn details(&self, received_at: Timestamp) -> Result<Details, Refusal> {
        let kind = self.kind.clone().unwrap_or(kinds::RELEASE);
        if kind != kinds::RELEASE && kind != kinds::CHANGE_RELEASE {
            return Err(Refusal::invalid(
                "kind",
                "must be release or change-release",
            ));
        }
        if kind == kinds::RELEASE && self.action.is_none() {
            return Err(Refusal::invalid("action", "is required"));
        }

        Ok(Details {
            reference: self.reference.clone(),
            description: self.description.clone(),
            subject: Some(self.subject.clone()),
            contract: self.contract.clone(),
            order: self.order.clone(),
            customer: self.customer.clone(),
            action: self.action.clone(),
            amount: self.amount,
            currency: self.currency,
            sla: self.sla.clone(),
            due_at: self.due_at,
            fields: self.fields.clone().unwrap_or_default(),
            ..Details::new(kind, self.title.clone(), received_at)
        })
    }
}
