//! The rules, tested without a database.

mod deadlines;
mod distribution;
mod fixture;
mod invariants;
mod office;
mod ranking;
mod schedules;

use dueline_domain::{
    Id, Key, Refusal,
    office::{Office, Settings, records_of_document},
    worklist::{Item, NewItem},
};
use jiff::Timestamp;
use serde_json::{Value, json};

fn harbour_document() -> Value {
    toml::from_str(include_str!("../../../../testdata/office.toml")).unwrap()
}

fn read_office(document: Value) -> Result<Office, Refusal> {
    let office = Office::new(Settings::from_records(&records_of_document(document)?)?);
    office.check().map(|()| office)
}

/// The test office, after an edit.
fn harbour(edit: impl FnOnce(&mut Value)) -> Office {
    let mut document = harbour_document();
    edit(&mut document);
    read_office(document).unwrap()
}

/// A clock time in Hamburg on Monday, 1 February 2027.
fn monday(time: &str) -> Timestamp {
    format!("2027-02-01T{time}:00+01:00").parse().unwrap()
}

fn key(text: &str) -> Key {
    text.parse().unwrap()
}

/// An incoming item in Hamburg, unless `fields` say otherwise.
fn item(id: i64, office: &Office, now: Timestamp, mut fields: Value) -> Item {
    let object = fields.as_object_mut().unwrap();
    let entity = object.remove("entity").unwrap_or(json!("hamburg"));
    object.entry("kind").or_insert(json!("incoming"));
    object.entry("title").or_insert(json!("Test"));
    let new: NewItem = serde_json::from_str(&fields.to_string()).unwrap();
    Item::new(Id(id), key(entity.as_str().unwrap()), new.details(now), office, now).unwrap()
}
