//! The flags of `dueline items`. Each group serializes as the query or the body that the API takes.

use std::num::NonZeroU16;

use clap::Args;
use dueline_domain::Key;
use serde::Serialize;
use serde_json::Value;
use serde_with::{As, Map, Same, skip_serializing_none};

use crate::cli::{client::Paging, orders::parse_typed_id};

#[derive(Args, Serialize)]
pub(super) struct Listing {
    #[command(flatten)]
    #[serde(flatten)]
    pub filter: Filter,
    #[command(flatten)]
    #[serde(flatten)]
    paging: Paging,
}

/// The flags that select items, for a list or an export.
#[skip_serializing_none]
#[derive(Args, Serialize)]
pub(in crate::cli) struct Filter {
    /// scheduled, open, held, done or cancelled [default: all unfinished]
    #[arg(long)]
    state: Option<String>,
    #[arg(long)]
    kind: Option<Key>,
    #[arg(long)]
    action: Option<Key>,
    #[arg(long)]
    assignee: Option<Key>,
    /// Only what is assigned to nobody
    #[arg(long, num_args = 0, default_missing_value = "true")]
    unassigned: Option<bool>,
    #[arg(long)]
    team: Option<Key>,
    /// green, yellow or red
    #[arg(long)]
    urgency: Option<String>,
    /// The contract's id, without its type
    #[arg(long, value_name = "ID")]
    contract: Option<String>,
    #[arg(long, value_name = "TYPE")]
    contract_type: Option<String>,
    #[arg(long)]
    order: Option<String>,
    #[arg(long)]
    customer: Option<String>,
    /// Only waiting items or, with --waiting=false, only the others
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    waiting: Option<bool>,
    /// The first date or time
    #[arg(long, value_name = "WHEN")]
    from: Option<String>,
    /// The last date or time
    #[arg(long, value_name = "WHEN")]
    until: Option<String>,
    /// What --from and --until are about: received, due or finished [default: received, and in
    /// the diary when an item opens]
    #[arg(long)]
    date: Option<String>,
    /// Words in the item's texts, its notes or its customer's name
    #[arg(long)]
    pub(super) text: Option<String>,
}

#[skip_serializing_none]
#[derive(Args, Serialize)]
pub(super) struct NewItem {
    title: String,
    #[arg(long, default_value = "registered")]
    kind: Key,
    #[arg(long)]
    assignee: Option<Key>,
    #[command(flatten)]
    #[serde(flatten)]
    fields: Fields,
}

#[skip_serializing_none]
#[derive(Args, Serialize)]
pub(super) struct Correction {
    #[arg(long)]
    title: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    fields: Fields,
}

// These are the fields that a person can both enter and correct.
#[skip_serializing_none]
#[derive(Args, Serialize)]
struct Fields {
    #[arg(long)]
    action: Option<Key>,
    #[arg(long)]
    reference: Option<String>,
    #[arg(long)]
    description: Option<String>,
    #[arg(long)]
    customer: Option<String>,
    #[arg(long)]
    order: Option<String>,
    #[arg(long, value_name = "TYPE/ID", value_parser = parse_typed_id)]
    contract: Option<Value>,
    #[arg(long)]
    amount: Option<String>,
    #[arg(long)]
    currency: Option<String>,
    /// Its service class
    #[arg(long)]
    sla: Option<Key>,
    /// When it arrived, from which its deadline counts
    #[arg(long, value_name = "TIME")]
    received_at: Option<String>,
    #[arg(long, value_name = "TIME")]
    due_at: Option<String>,
    /// The date or time until which it is scheduled
    #[arg(long, value_name = "WHEN")]
    not_before: Option<String>,
    #[arg(long, value_name = "DURATION")]
    takes: Option<String>,
    #[arg(long)]
    team: Option<Key>,
    #[command(flatten)]
    #[serde(flatten)]
    values: FieldValues,
}

#[derive(Args, Serialize)]
struct FieldValues {
    /// The value of one of the action's fields. An empty value clears it
    #[arg(long = "field", value_name = "KEY=VALUE", value_parser = parse_field)]
    #[serde(skip_serializing_if = "Vec::is_empty", with = "As::<Map<Same, Same>>")]
    fields: Vec<(String, String)>,
}

fn parse_field(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it like vessel=Aurora")?;
    Ok((key.to_owned(), value.to_owned()))
}

#[skip_serializing_none]
#[derive(Args, Serialize)]
pub(super) struct Completion {
    #[command(flatten)]
    #[serde(flatten)]
    values: FieldValues,
    #[arg(long)]
    outcome: Option<String>,
    /// Who is to give the first signature
    #[arg(long)]
    releaser: Option<Key>,
    /// The final amount
    #[arg(long)]
    amount: Option<String>,
    #[arg(long)]
    currency: Option<String>,
}

#[skip_serializing_none]
#[derive(Args, Serialize)]
pub(super) struct Assignment {
    #[arg(long)]
    assignee: Option<Key>,
    #[arg(long)]
    team: Option<Key>,
    /// Hand it back to the balancer
    #[arg(long)]
    free: bool,
    /// Pin its rank
    #[arg(long)]
    urgent: bool,
    #[arg(long)]
    priority: Option<NonZeroU16>,
    #[arg(long)]
    position: Option<NonZeroU16>,
}
