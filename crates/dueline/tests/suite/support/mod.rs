mod busy;
mod client;
mod database;
mod peers;
mod process;
mod site;
mod source;

pub use busy::SECRET;
pub use client::{Client, Reply};
pub use database::TestDatabase;
pub use peers::{MailServer, Process, Receiver, eventually, free_port, is_alive, script};
pub use process::{Installation, Server};
use serde_json::Value;
pub use site::Site;
pub use source::{SourceFile, read_sources};

pub const OFFICE: &str = include_str!("../../../../../testdata/office.toml");

/// One field of each row of a list or a page.
pub fn column(rows: &Value, field: &str) -> Vec<String> {
    let rows = rows.as_array().or(rows["data"].as_array()).expect("a list");
    rows.iter()
        .map(|row| {
            row[field]
                .as_str()
                .map_or_else(|| row[field].to_string(), str::to_owned)
        })
        .collect()
}

/// The path of an item, or of something that can be done to it.
pub fn at(item: &Value, rest: &str) -> String {
    format!("/items/{}{rest}", item["id"].as_str().expect("an item"))
}

/// Makes one call for each input, all at the same moment.
pub fn at_once<I: Sync, T: Send>(inputs: &[I], call: impl Fn(&I) -> T + Sync) -> Vec<T> {
    let start = std::sync::Barrier::new(inputs.len());
    let wait_and_call = |input| {
        start.wait();
        call(input)
    };
    std::thread::scope(|scope| {
        let calls: Vec<_> = inputs
            .iter()
            .map(|input| scope.spawn(move || wait_and_call(input)))
            .collect();
        calls.into_iter().map(|call| call.join().unwrap()).collect()
    })
}

/// Does something when its scope ends, also by a panic.
pub struct OnDrop<F: Fn()>(pub F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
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
