//! Says which text is personal, and takes it out of history entries and of the copies of items that
//! events carry. Who did what, when, and for which amount is never personal in this sense.
//!
//! The seal of an entry covers what [`erase_in_entry`] leaves of it. So for an event that a release
//! has stored, that result must never change.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use super::Event;
use crate::{Id, Key, Problems, Refusal, limits::LABEL_CHARS};

/// What stands in the place of an erased text.
pub const ERASED: &str = "(erased)";

/// A request to erase the personal data of one finished case, or of all of a customer's.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Erase {
    /// Any item of the case.
    pub item: Option<Id>,
    /// The customer's key, or their name in the settings.
    pub customer: Option<String>,
    /// Why, such as the number of the request. It stays in the history.
    pub reason: Option<String>,
}

/// Whose data an [`Erase`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target<'a> {
    Item(Id),
    Customer(&'a str),
}

impl Erase {
    /// Checks the request, and returns what it names.
    pub fn target(&self) -> Result<Target<'_>, Refusal> {
        let mut problems = Problems::default();
        problems.filled("customer", self.customer.as_deref(), LABEL_CHARS);
        problems.text("reason", self.reason.as_deref(), LABEL_CHARS);
        problems.finish()?;

        match (self.item, &self.customer) {
            (Some(item), None) => Ok(Target::Item(item)),
            (None, Some(customer)) => Ok(Target::Customer(customer)),
            _ => Err(Refusal::invalid(
                "item",
                "give either an item or a customer",
            )),
        }
    }
}

/// Returns an outcome as it is after an erasure. One that could be a key says what was decided, and
/// stays. Any other is somebody's own words.
pub fn erased_outcome(outcome: &str) -> &str {
    if outcome.parse::<Key>().is_ok() {
        outcome
    } else {
        ERASED
    }
}

/// Returns the fields of an event that can hold personal text.
pub fn personal_fields(event: Event) -> &'static [&'static str] {
    match event {
        Event::Created | Event::Completed => &["outcome"],
        Event::Changed | Event::OrderChanged => &["before", "after"],
        Event::Paused | Event::Noted | Event::HandedOver => &["note"],
        Event::Waiting
        | Event::DeadlineMoved
        | Event::Cancelled
        | Event::Returned
        | Event::Rejected => &["reason"],
        Event::Attached | Event::AttachmentWithdrawn => &["name", "reason"],
        Event::MailReceived | Event::MailSent | Event::MailRefused => {
            &["from", "to", "subject", "note", "reason"]
        }
        _ => &[],
    }
}

/// Erases the personal text in the fields of a history entry.
pub fn erase_in_entry(event: Event, detail: &mut Map<String, Value>) {
    for name in personal_fields(event) {
        match detail.get_mut(*name) {
            Some(Value::Object(changed)) => erase_in_record(changed),
            Some(Value::String(text)) if *name == "outcome" => {
                *text = erased_outcome(text).to_owned();
            }
            Some(value) => erase_text(value),
            None => {}
        }
    }
}

/// Erases the personal text in the JSON of an item or a release, or of some of their fields.
fn erase_in_record(record: &mut Map<String, Value>) {
    for (name, value) in record {
        match (name.as_str(), value) {
            ("title" | "description" | "reason" | "sender", value) => erase_text(value),
            ("outcome", Value::String(text)) => *text = erased_outcome(text).to_owned(),
            ("fields", value) => *value = json!({}),
            // The link to the host may have the title in it.
            ("url", value) => *value = Value::Null,
            ("message" | "waiting", Value::Object(inner)) => erase_in_record(inner),
            _ => {}
        }
    }
}

fn erase_text(value: &mut Value) {
    if value.is_string() {
        *value = ERASED.into();
    }
}

/// Returns the record that an event is about, named as the source of an execution is, like `item/7`.
/// Returns `None` if the event can hold nothing of an item.
pub fn source_of_event(event_type: &str, data: &Value) -> Option<String> {
    let kind = match event_type.split_once('-')? {
        (kind @ ("item" | "release" | "request"), _) => kind,
        ("group", "failed") => "event-group",
        _ => return None,
    };
    Some(format!("{kind}/{}", data["id"].as_str()?))
}

/// Does what [`source_of_event`] does, if a trigger has made this payload.
pub fn source_of_payload(payload: &Value) -> Option<String> {
    payload.get("trigger")?;
    source_of_event(payload["type"].as_str()?, &payload["data"])
}

/// Erases the personal text in the `data` of an event. That is an item, a release, a dead request,
/// or a group with the execution that failed. A host's answer goes too, because it may repeat the text.
pub fn erase_in_event(data: &mut Value) {
    let Value::Object(record) = data else {
        return;
    };
    erase_in_record(record);
    erase_answers(record);

    if let Some(Value::Object(execution)) = record.get_mut("failure") {
        erase_answers(execution);
        if let Some(inner) = execution
            .get_mut("payload")
            .and_then(|payload| payload.get_mut("data"))
        {
            erase_in_event(inner);
        }
    }
}

fn erase_answers(request_or_execution: &mut Map<String, Value>) {
    for (name, value) in request_or_execution {
        match name.as_str() {
            "error" => erase_text(value),
            "errors" => *value = json!([]),
            "result" => *value = Value::Null,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_its_amounts_and_loses_its_texts() {
        let mut detail = json!({
            "before": { "title": "Ann", "amount": "5", "message": { "type": "MT700", "sender": "Ann" } },
            "after": { "title": "Anne", "amount": "7", "description": null, "fields": { "iban": "DE1" } },
        });
        erase_in_entry(Event::Changed, detail.as_object_mut().unwrap());

        let expected = json!({
            "before": { "title": ERASED, "amount": "5", "message": { "type": "MT700", "sender": ERASED } },
            "after": { "title": ERASED, "amount": "7", "description": null, "fields": {} },
        });
        assert_eq!(detail, expected);
    }

    #[test]
    fn a_failed_group_loses_the_item_in_its_payload_and_the_hosts_error() {
        let payload = json!({ "type": "item-created", "data": { "id": "7", "title": "Ann" } });
        let mut data =
            json!({ "id": "1", "failure": { "error": "Who is Ann?", "payload": payload } });

        erase_in_event(&mut data);

        assert_eq!(
            source_of_event("group-failed", &data).unwrap(),
            "event-group/1"
        );
        assert!(!data.to_string().contains("Ann"), "{data}");
    }
}
