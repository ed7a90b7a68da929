//! What the creator of an item says about it, and the checks on that. The creator is usually the
//! *host*, which is the application whose work Dueline manages.

use dueline_calendar::{Duration, Moment, WorkingTime};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Adjustments, Inherited, kinds};
use crate::{
    Amount, Currency, Key, Money, Problems, Refusal,
    alert::Topic,
    case::{CaseLinks, FieldValues},
    limits::{LABEL_CHARS, TEXT_CHARS, TITLE_CHARS},
    office::Office,
};

/// The record in the host that an item is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Subject {
    pub r#type: String,
    pub id: String,
    /// Tells apart several items about one record, such as the signatures of a transaction or the
    /// services of an order.
    pub sub_id: Option<String>,
}

impl Subject {
    pub fn check(&self, problems: &mut Problems) {
        problems.filled("subject.type", Some(&self.r#type), LABEL_CHARS);
        problems.filled("subject.id", Some(&self.id), LABEL_CHARS);
        problems.filled("subject.sub_id", self.sub_id.as_deref(), LABEL_CHARS);
    }
}

/// The contract in the host that an item belongs to, such as a letter of credit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Contract {
    pub r#type: String,
    pub id: String,
}

/// The incoming message that led to an item, such as a SWIFT MT700 and its sender's BIC.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Message {
    pub r#type: Option<String>,
    pub sender: Option<String>,
}

/// The fields of an item that callers set. [`NewItem`](super::NewItem) explains each of them.
///
/// `sla`, `due_at` and `takes` hold only what was given. The values that apply are in
/// [`Terms`](super::Terms), which works out those that weren't.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Details {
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
    pub amount: Option<Amount>,
    pub currency: Option<Currency>,
    pub sla: Option<Key>,
    pub received_at: Timestamp,
    pub due_at: Option<Timestamp>,
    pub takes: Option<Duration>,
    pub team: Option<Key>,
    pub not_before: Option<Moment>,
    pub fields: FieldValues,
    #[serde(skip)]
    pub case: CaseLinks,
    #[serde(skip)]
    pub inherited: Inherited,
    #[serde(skip)]
    pub adjustments: Adjustments,
}

impl Details {
    /// Makes details that have only the required fields.
    pub fn new(kind: Key, title: String, received_at: Timestamp) -> Self {
        Self {
            kind,
            title,
            reference: None,
            description: None,
            subject: None,
            contract: None,
            order: None,
            customer: None,
            message: None,
            action: None,
            amount: None,
            currency: None,
            sla: None,
            received_at,
            due_at: None,
            takes: None,
            team: None,
            not_before: None,
            fields: FieldValues::new(),
            case: CaseLinks::default(),
            inherited: Inherited::default(),
            adjustments: Adjustments::default(),
        }
    }

    pub fn money(&self) -> Option<Money> {
        Money::of(self.amount, self.currency)
    }

    /// Returns `not_before` as an instant. A date means that day's opening, or the next working
    /// day's. Returns `None` if there is no `not_before`, or if the entity never opens after it.
    pub fn opens_at(&self, time: &WorkingTime) -> Option<Timestamp> {
        self.not_before?.opening(time)
    }

    /// Checks the texts, and that the settings know every key. A refusal lists all the problems.
    pub fn check(&self, office: &Office) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        if !office.knows_kind(&self.kind) {
            problems.add("kind", format!("unknown kind \"{}\"", self.kind));
        }
        self.check_texts(&mut problems);

        if let Some(action) = &self.action
            && !office.actions.contains_key(action)
        {
            problems.add("action", format!("unknown action \"{action}\""));
        }
        if let Some(class) = &self.sla
            && !office.knows_class(class)
        {
            problems.add("sla", format!("unknown service class \"{class}\""));
        }
        if let Some(team) = &self.team
            && !office.teams.contains_key(team)
        {
            problems.add("team", format!("unknown team \"{team}\""));
        }

        if self.amount.is_some() && self.currency.is_none() {
            problems.add("currency", "is required where an amount is given");
        }
        if self.currency.is_some() && self.amount.is_none() {
            problems.add("amount", "is required where a currency is given");
        }
        problems.finish()
    }

    /// Refuses a kind or a type of subject that only Dueline's own items may have. Such a subject
    /// names a job, a queue or the like, and lets the people who work on the item see that.
    pub fn check_not_reserved(&self) -> Result<(), Refusal> {
        if self.kind == kinds::RELEASE {
            return Err(Refusal::invalid(
                "kind",
                "only a release can make a release item",
            ));
        }
        if let Some(subject) = &self.subject
            && subject.r#type.parse::<Topic>().is_ok()
        {
            return Err(Refusal::invalid(
                "subject.type",
                "is kept for Dueline's own items",
            ));
        }
        Ok(())
    }

    fn check_texts(&self, problems: &mut Problems) {
        if self.title.is_empty() {
            problems.add("title", "is required");
        } else {
            problems.filled("title", Some(&self.title), TITLE_CHARS);
        }
        problems.text("reference", self.reference.as_deref(), LABEL_CHARS);
        problems.text("description", self.description.as_deref(), TEXT_CHARS);
        problems.filled("order", self.order.as_deref(), LABEL_CHARS);
        problems.filled("customer", self.customer.as_deref(), LABEL_CHARS);

        if let Some(subject) = &self.subject {
            subject.check(problems);
        }
        if let Some(contract) = &self.contract {
            problems.filled("contract.type", Some(&contract.r#type), LABEL_CHARS);
            problems.filled("contract.id", Some(&contract.id), LABEL_CHARS);
        }
        if let Some(message) = &self.message {
            problems.text("message.type", message.r#type.as_deref(), LABEL_CHARS);
            problems.text("message.sender", message.sender.as_deref(), LABEL_CHARS);
        }
    }
}
