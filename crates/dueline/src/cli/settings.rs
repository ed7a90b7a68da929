//! What the commands that change one setting have in common. Such a change may have to wait for the
//! signature of a second admin, and the user must then be told that it has not been made.

use std::fmt::Display;

use serde_json::Value;

use super::{
    client::Client,
    office_file::parse_fields,
    output::{Output, describe_record},
};

/// Creates or replaces the setting at `path`. Each of `fields` is a line of TOML.
pub(super) fn put(
    client: &Client,
    out: Output,
    path: &str,
    fields: &[String],
) -> anyhow::Result<()> {
    let setting = parse_fields(fields)?;
    let response = client.put(path, &setting)?;
    print_change(out, &response, &describe_record(&response))
}

/// Removes the setting at `path`.
pub(super) fn remove(client: &Client, out: Output, path: &str) -> anyhow::Result<()> {
    let response = client.delete(path)?;
    print_change(out, &response, "Removed.")
}

/// Prints `message` if the change was made, and otherwise which item it waits for.
pub(super) fn print_change(out: Output, response: &Value, message: &str) -> anyhow::Result<()> {
    match response["release"]["item"].as_str() {
        Some(item) => out.print_message(response, &waiting_message(item)),
        None => out.print_message(response, message),
    }
}

/// Returns the message for a change that waits for a signature in this item.
pub(super) fn waiting_message(item: impl Display) -> String {
    format!("Nothing has changed yet. Another admin must sign it, in item {item}.")
}
