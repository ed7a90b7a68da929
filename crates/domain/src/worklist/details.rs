//! What the creator of an item says about it.

use std::collections::BTreeMap;

use dueline_calendar::{Duration, Moment, WorkingTime, parse_instant};
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::value::{RawValue, to_raw_value};
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{RefOr, Schema},
};

use super::{Data, Inherited, kinds};
use crate::{
    Amount, Currency, Key, Money, Problems, Refusal, decode,
    limits::{LABEL_CHARS, TEXT_CHARS, TITLE_CHARS},
    office::Office,
};

/// The thing in the host that an item is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Subject {
    pub r#type: String,
    pub id: String,
    /// Tells apart the signatures of a transaction and the services of an order.
    pub sub_id: Option<String>,
}

impl Subject {
    pub fn check(&self, problems: &mut Problems) {
        problems.filled("subject.type", Some(&self.r#type), LABEL_CHARS);
        problems.filled("subject.id", Some(&self.id), LABEL_CHARS);
        problems.filled("subject.sub_id", self.sub_id.as_deref(), LABEL_CHARS);
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Contract {
    pub r#type: String,
    pub id: String,
}

/// An incoming message, such as an MT700 from a BIC.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Message {
    pub r#type: Option<String>,
    pub sender: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewItem {
    pub kind: Key,
    /// Required, unless it is to be the order's.
    #[serde(default)]
    pub title: String,
    pub reference: Option<String>,
    pub description: Option<String>,
    /// Unique among the entity's unfinished items.
    pub subject: Option<Subject>,
    pub contract: Option<Contract>,
    pub order: Option<String>,
    pub customer: Option<String>,
    pub message: Option<Message>,
    /// Decides who may do it, how long it takes, and the link into the host.
    pub action: Option<Key>,
    pub amount: Option<Amount>,
    pub currency: Option<Currency>,
    /// The order's class, else the customer's, else `Z`, unless given.
    pub sla: Option<Key>,
    /// The order's, else now, unless given.
    #[serde(default, deserialize_with = "optional_instant")]
    pub received_at: Option<Timestamp>,
    /// Computed from the class, unless given.
    #[serde(default, deserialize_with = "optional_instant")]
    pub due_at: Option<Timestamp>,
    pub takes: Option<Duration>,
    /// Only this team's members may do it.
    pub team: Option<Key>,
    /// Gives it to this person, and keeps the balancer from moving it.
    pub assignee: Option<Key>,
    /// It is `scheduled` until then. A date means that day's opening, or the next working day's.
    pub not_before: Option<Moment>,
    pub data: Option<Data>,
}

pub(crate) fn optional_instant<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Timestamp>, D::Error> {
    Option::<String>::deserialize(deserializer)?
        .map(|text| parse_instant(&text).map_err(D::Error::custom))
        .transpose()
}

impl NewItem {
    /// Checks all that doesn't depend on its entity or its order.
    pub fn check(&self, office: &Office) -> Result<(), Refusal> {
        let details = self.details(Timestamp::UNIX_EPOCH);
        details.check(office)?;
        details.check_is_free()?;
        match self
            .assignee
            .as_ref()
            .filter(|assignee| !office.users.contains_key(*assignee))
        {
            Some(assignee) => Err(Refusal::invalid(
                "assignee",
                format!("unknown user \"{assignee}\""),
            )),
            None => self.data.as_ref().map_or(Ok(()), Data::check),
        }
    }

    /// The details, which leave out the assignee and the data.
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
            inherited: Inherited::default(),
        }
    }
}

/// What was said about an item. Where `sla`, `due_at` and `takes` are empty, [`super::Terms`] works them out.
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
    #[serde(skip)]
    pub inherited: Inherited,
}

impl Details {
    /// The least that an item needs.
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
            inherited: Inherited::default(),
        }
    }

    pub fn money(&self) -> Option<Money> {
        Money::of(self.amount, self.currency)
    }

    pub fn check(&self, office: &Office) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        if !office.knows_kind(&self.kind) {
            problems.add("kind", format!("unknown kind \"{}\"", self.kind));
        }
        self.check_texts(&mut problems);
        if let Some(action) = self
            .action
            .as_ref()
            .filter(|action| !office.actions.contains_key(*action))
        {
            problems.add("action", format!("unknown action \"{action}\""));
        }
        if let Some(class) = self.sla.as_ref().filter(|class| !office.knows_class(class)) {
            problems.add("sla", format!("unknown service class \"{class}\""));
        }
        if let Some(team) = self
            .team
            .as_ref()
            .filter(|team| !office.teams.contains_key(*team))
        {
            problems.add("team", format!("unknown team \"{team}\""));
        }
        match (self.amount, self.currency) {
            (Some(_), None) => problems.add("currency", "is required where an amount is given"),
            (None, Some(_)) => problems.add("amount", "is required where a currency is given"),
            _ => {}
        }
        problems.finish()
    }

    /// `not_before` as an instant. A date means that day's opening, or the next working day's.
    pub fn opens_at(&self, time: &WorkingTime) -> Option<Timestamp> {
        match self.not_before? {
            Moment::Date(date) => time.next_opening(time.zone.start_of(date)),
            Moment::Instant(at) => Some(at),
        }
    }

    /// Refuses a kind or a subject whose items only Dueline makes. Such a subject lets an item's people see what it names.
    pub fn check_is_free(&self) -> Result<(), Refusal> {
        if self.kind == kinds::RELEASE {
            return Err(Refusal::invalid(
                "kind",
                "only a release can make a release item",
            ));
        }
        if self
            .subject
            .as_ref()
            .is_some_and(|subject| subject.r#type.parse::<crate::alert::Topic>().is_ok())
        {
            return Err(Refusal::invalid(
                "subject.type",
                "is kept for Dueline's own items",
            ));
        }
        Ok(())
    }

    fn check_texts(&self, problems: &mut Problems) {
        match self.title.as_str() {
            "" => problems.add("title", "is required"),
            title => problems.filled("title", Some(title), TITLE_CHARS),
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

/// New values for some of an item's fields. `null` clears one.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Patch(BTreeMap<String, Box<RawValue>>);

impl Patch {
    pub fn set(&mut self, field: &str, value: impl Serialize) {
        self.0.insert(
            field.to_owned(),
            to_raw_value(&value).expect("a field is plain data"),
        );
    }

    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The details after the patch, and the new data if the patch names that.
    pub fn apply(&self, details: &Details) -> Result<(Details, Option<Option<Data>>), Refusal> {
        if self.0.contains_key("assignee") {
            return Err(Refusal::invalid(
                "assignee",
                "is changed by assigning the item",
            ));
        }
        let mut merged: Self = serde_json::from_str(&json(details)).expect("details are an object");
        merged.0.extend(self.0.clone());
        let patched: NewItem = decode(&mut serde_json::Deserializer::from_str(&json(&merged.0)))
            .map_err(|problem| vec![problem])?;
        Ok((
            patched.details(details.received_at),
            self.0.contains_key("data").then_some(patched.data),
        ))
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("fields are plain data")
}

impl ToSchema for Patch {
    fn name() -> std::borrow::Cow<'static, str> {
        "ItemPatch".into()
    }
}

impl PartialSchema for Patch {
    fn schema() -> RefOr<Schema> {
        let mut schema = NewItem::schema();
        if let RefOr::T(Schema::Object(object)) = &mut schema {
            object.required.clear();
            object.properties.shift_remove("assignee");
            object.description =
                Some("New values for some of an item's fields. `null` clears one.".into());
        }
        schema
    }
}
