//! The fields in which a person enters an item or corrects it, and how they are read.

use dueline_calendar::{Moment, Zone};
use dueline_domain::{Refusal, office::Collection};
use dueline_engine::Context;
use jiff::Timestamp;
use maud::{Markup, html};
use serde_json::{Value, json};

use crate::web::common::{amount, field::Field, form::Form, ui::Ui};

/// The form's fields that become the API's fields of the same names, as they were typed.
pub const PLAIN_FIELDS: [&str; 9] = [
    "title",
    "description",
    "reference",
    "action",
    "customer",
    "order",
    "currency",
    "takes",
    "team",
];

/// Renders the fields, which start with the values in `initial`.
pub struct ItemFields<'a> {
    pub ui: &'a Ui<'a>,
    pub initial: &'a Form,
}

impl<'a> ItemFields<'a> {
    pub fn field(&self, name: &'a str, label: &'a str) -> Field<'a> {
        self.ui.field(name, label).or(self.initial.raw(name))
    }

    /// Renders all the fields. `only_when_new` are the controls that a correction doesn't have, and
    /// follow the choice of the action.
    pub fn render(&self, only_when_new: Markup) -> Markup {
        html! {
            div.fields { (self.field("title", "Title").required().autofocus().input()) }
            div.fields { (self.action_and_customer()) }
            (only_when_new)
            (self.times())
            (self.references())
            (self.work())
            (amount::question(self.ui))
            (self.field("description", "Description").textarea())
        }
    }

    fn action_and_customer(&self) -> Markup {
        let office = self.ui.office;
        let actions = self.ui.named(Collection::Actions, office.actions.keys());

        let mut customers = Vec::new();
        for (key, name) in self
            .ui
            .named(Collection::Customers, office.customers.keys())
        {
            customers.push((key.as_str(), name));
        }
        // An item may name a customer that the settings don't have.
        if let Some(customer) = self.initial.text("customer")
            && !office.customers.contains_key(customer)
        {
            customers.push((customer, customer));
        }

        html! {
            (self.field("action", "Action").select(Some("None"), actions))
            (self.field("customer", "Customer").select(Some("None"), customers))
        }
    }

    fn times(&self) -> Markup {
        let date = |name, label| self.field(name, label).input_type("date").input();
        let time = |name, label| self.field(name, label).input_type("time").input();
        html! {
            div.fields {
                (date("received_at", "Received (empty for now)"))
                (time("received_time", "At (empty for the day's start)"))
                (date("due_at", "Due (empty for its class's terms)"))
                (time("due_time", "At (empty for the day's end)"))
            }
            div.fields {
                (date("not_before", "Not before (empty for now)"))
                (time("opening_time", "At (empty for the opening)"))
                (self.field("takes", "Time needed, like 45m").input())
            }
        }
    }

    fn references(&self) -> Markup {
        html! {
            div.fields {
                (self.field("reference", "Reference").input())
                (self.field("contract.type", "Contract type").input())
                (self.field("contract.id", "Contract").input())
                (self.field("order", "Order").input())
            }
        }
    }

    fn work(&self) -> Markup {
        let teams = self
            .ui
            .named(Collection::Teams, self.ui.office.teams.keys());
        html! {
            div.fields {
                (self.field("amount", "Amount").input())
                (self.field("currency", "Currency").input())
                @if !teams.is_empty() {
                    (self.field("team", "Only for the team").select(Some("Any"), teams))
                }
            }
        }
    }
}

/// A moment as a field for a date and one for a time show it.
#[derive(Default)]
pub struct DateAndTime {
    pub date: Option<String>,
    /// This is `None` for a moment that is only a date.
    pub time: Option<String>,
}

impl DateAndTime {
    pub fn of(moment: Option<Moment>, zone: &Zone) -> Self {
        match moment {
            Some(Moment::Instant(at)) => Self {
                date: Some(zone.date(at).to_string()),
                time: Some(zone.local(at).strftime("%H:%M").to_string()),
            },
            Some(Moment::Date(date)) => Self {
                date: Some(date.to_string()),
                time: None,
            },
            None => Self::default(),
        }
    }
}

/// Reads when the item was received. A date alone means the start of that day.
pub fn read_received_at(cx: &Context, form: &Form) -> Result<Option<Timestamp>, Refusal> {
    let zone = cx.home_zone();
    let received = form.moment("received_at", "received_time", zone)?;
    let received_at = received.map(|moment| moment.start(zone));
    if received_at.is_some_and(|received_at| received_at > cx.now) {
        return Err(Refusal::invalid("received_at", "is in the future"));
    }
    Ok(received_at)
}

/// Reads the deadline. A date alone means the end of that day.
pub fn read_due_at(form: &Form, zone: &Zone) -> Result<Option<Timestamp>, Refusal> {
    let due = form.moment("due_at", "due_time", zone)?;
    Ok(due.map(|moment| moment.end(zone)))
}

pub fn read_not_before(form: &Form, zone: &Zone) -> Result<Option<Moment>, Refusal> {
    form.moment("not_before", "opening_time", zone)
}

/// Returns the contract as the API takes it. Half a contract is passed on too, so that the person
/// is told which half is missing.
pub fn read_contract(form: &Form) -> Value {
    let contract_type = form.text("contract.type");
    let contract_id = form.text("contract.id");
    if contract_type.is_none() && contract_id.is_none() {
        return Value::Null;
    }
    json!({
        "type": contract_type.unwrap_or_default(),
        "id": contract_id.unwrap_or_default(),
    })
}
