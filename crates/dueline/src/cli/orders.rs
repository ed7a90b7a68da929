//! `dueline orders` and `dueline contract`. Both show a set of items, which the API calls steps.

use clap::{Args, Subcommand};
use dueline_domain::{Key, balancing::span_in_words, worklist::link::escaped};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    client::{Client, Paging},
    output::{Output, elements, plain_text, table},
};

#[derive(Args)]
pub(super) struct Orders {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    client: Client,
}

#[derive(Subcommand)]
enum Command {
    /// List an entity's orders
    List(Paging),
    /// Show an order, with the working and waiting time of each step
    Show { id: String },
    /// Create an order, or replace its terms
    Put {
        id: String,
        #[command(flatten)]
        terms: Terms,
    },
}

#[derive(Args, Serialize)]
struct Terms {
    title: String,
    #[arg(long)]
    customer: Option<String>,
    /// Its service class
    #[arg(long)]
    sla: Option<Key>,
    #[arg(long, value_name = "TIME")]
    due_at: Option<String>,
}

impl Orders {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let client = &self.client;
        match self.command {
            Command::List(paging) => {
                let page = client.get_with_query("/orders", &paging)?;
                out.print_page(&page, &["id", "customer", "sla", "title"])
            }
            Command::Show { id } => {
                let order = client.get(&format!("/orders/{}", escaped(&id)))?;
                out.print(&order, describe_order)
            }
            Command::Put { id, terms } => {
                let order = client.put(&format!("/orders/{}", escaped(&id)), &terms)?;
                out.print(&order, describe_order)
            }
        }
    }
}

#[derive(Args)]
pub(super) struct Contract {
    #[arg(value_name = "TYPE/ID", value_parser = parse_typed_id)]
    contract: Value,
    #[command(flatten)]
    client: Client,
}

impl Contract {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let contract_type = escaped(self.contract["type"].as_str().unwrap_or_default());
        let id = escaped(self.contract["id"].as_str().unwrap_or_default());

        let contract = self
            .client
            .get(&format!("/contracts/{contract_type}/{id}"))?;
        out.print(&contract, describe_steps)
    }
}

/// Parses a subject or a contract that is written as `TYPE/ID`. The id may hold more slashes.
pub(super) fn parse_typed_id(text: &str) -> Result<Value, &'static str> {
    let (type_name, id) = text.split_once('/').ok_or("write it like credit/LC-4101")?;
    Ok(json!({ "type": type_name, "id": id }))
}

fn describe_order(order: &Value) -> String {
    format!("{}\n{}", plain_text(&order["title"]), describe_steps(order))
}

/// Lists the steps of an order or a contract, followed by its state and its total times.
fn describe_steps(parent: &Value) -> String {
    let mut rows = elements(&parent["steps"]).to_vec();
    if rows.is_empty() {
        return "It has no items yet.".to_owned();
    }

    for row in &mut rows {
        row["worked"] = describe_seconds(&row["worked_seconds"]).into();
        row["waited"] = describe_seconds(&row["waiting_seconds"]).into();
    }
    let columns = [
        "id", "kind", "action", "state", "outcome", "assignee", "worked", "waited", "title",
    ];
    let steps = table(&rows, &columns);

    let state = plain_text(&parent["state"]);
    let worked = describe_seconds(&parent["worked_seconds"]);
    let waited = describe_seconds(&parent["waiting_seconds"]);
    let mut text =
        format!("{steps}\nIt is {state}, after {worked} of work and {waited} of waiting.");

    let waited_for_others = &parent["waited_for_others_seconds"];
    if *waited_for_others != 0 {
        let span = describe_seconds(waited_for_others);
        text += &format!("\nIt waited for people outside the office for {span} of working time.");
    }
    text
}

fn describe_seconds(seconds: &Value) -> String {
    span_in_words(seconds.as_i64().unwrap_or(0))
}
