//! The fixtures and assertions that the tests share.
//!
//! Most tests start from a [`Site`], which is a server in the test's own process with a stopped
//! clock. Tests of the real binary start from an [`Installation`]. Both are called with a
//! [`Client`].

mod busy;
mod client;
mod database;
mod dovecot;
mod four_eyes;
mod loops;
mod page_routes;
mod peers;
mod process;
mod site;
mod source;

use std::sync::Barrier;

pub use busy::SECRET;
pub use client::{Client, Reply};
pub use database::{FORMATS, TestDatabase};
pub use dovecot::Dovecot;
pub use page_routes::page_routes;
pub use peers::{
    MailServer, Process, Receiver, eventually, free_port, is_alive, script, wait_until,
};
pub use process::{Installation, Server, run_on};
use serde_json::Value;
pub use site::Site;
pub use source::{SourceFile, read_sources};

/// The office file of the test office.
pub const OFFICE: &str = include_str!("../../../../../testdata/office.toml");

/// Returns one field of each row of a list or a page. A value that isn't a string becomes JSON.
pub fn column(rows: &Value, field: &str) -> Vec<String> {
    let rows = rows.as_array().or(rows["data"].as_array()).expect("a list");
    rows.iter()
        .map(|row| match &row[field] {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        })
        .collect()
}

/// Returns the id of a record.
#[track_caller]
pub fn id_of(record: &Value) -> &str {
    record["id"].as_str().expect("a record with an id")
}

/// Returns the path of an item, or of something that can be done to it.
pub fn at(item: &Value, rest: &str) -> String {
    format!("/items/{}{rest}", id_of(item))
}

/// Returns a JSON object with these fields added or replaced.
pub fn with_fields(mut object: Value, fields: &Value) -> Value {
    for (name, value) in fields.as_object().unwrap() {
        object[name] = value.clone();
    }
    object
}

/// Makes one call for each input, all at the same moment.
pub fn at_once<I: Sync, T: Send>(inputs: &[I], call: impl Fn(&I) -> T + Sync) -> Vec<T> {
    let start = Barrier::new(inputs.len());
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for input in inputs {
            threads.push(scope.spawn(|| {
                start.wait();
                call(input)
            }));
        }

        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    })
}

/// Calls a function at the end of its scope, even if a panic ends it.
pub struct OnDrop<F: Fn()>(pub F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// Asserts that a text contains a part, and shows both if it doesn't.
#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in: {text}");
}

/// Asserts that a JSON value has these fields, whatever else it has.
macro_rules! assert_has {
    ($value:expr, $expected:tt) => {{
        let value: &serde_json::Value = &$value;
        for (field, expected) in serde_json::json!($expected).as_object().unwrap() {
            assert_eq!(value.get(field), Some(expected), "{field} of {value}");
        }
    }};
}

pub(crate) use assert_has;
