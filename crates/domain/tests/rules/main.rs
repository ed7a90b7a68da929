//! Tests of the domain's rules, without a database. This file has the helpers that they share.
//!
//! Most tests use the office in `testdata/office.toml`, which they call the harbour.

mod deadlines;
mod distribution;
mod fixture;
mod history;
mod invariants;
mod office;
mod phases;
mod ranking;
mod schedules;

use dueline_domain::{
    Id, Key, Refusal,
    office::{Office, Settings, records_of_document},
    worklist::{Item, NewItem},
};
use jiff::Timestamp;
use serde_json::{Value, json};

/// Returns the test office's file as JSON, for a test to edit.
fn harbour_document() -> Value {
    toml::from_str(include_str!("../../../../testdata/office.toml")).unwrap()
}

/// Reads and checks an office file, as the server does when one is applied.
fn read_office(document: Value) -> Result<Office, Refusal> {
    let records = records_of_document(document)?;
    let office = Office::new(Settings::from_records(&records)?);
    office.check()?;
    Ok(office)
}

/// Returns the test office, after an edit to its file.
fn harbour(edit: impl FnOnce(&mut Value)) -> Office {
    let mut document = harbour_document();
    edit(&mut document);
    read_office(document).unwrap()
}

/// Returns the instant of a clock time in Hamburg on Monday, 1 February 2027.
fn monday(time: &str) -> Timestamp {
    format!("2027-02-01T{time}:00+01:00").parse().unwrap()
}

fn key(text: &str) -> Key {
    text.parse().unwrap()
}

/// Returns a new item with the given fields of the API's new item, and optionally an `entity`. It
/// is an incoming item in Hamburg, unless they say otherwise.
fn item(id: i64, office: &Office, now: Timestamp, mut fields: Value) -> Item {
    let object = fields.as_object_mut().unwrap();
    let entity = object.remove("entity").unwrap_or(json!("hamburg"));
    object.entry("kind").or_insert(json!("incoming"));
    object.entry("title").or_insert(json!("Test"));

    let new: NewItem = serde_json::from_str(&fields.to_string()).unwrap();
    let entity = key(entity.as_str().unwrap());
    Item::new(Id(id), entity, new.details(now), office, now).unwrap()
}
