//! Orders and contracts.

use clap::{Args, Subcommand};
use dueline_domain::{Key, balancing::span_in_words, worklist::link::escaped};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    client::{Client, Paging},
    output::{Output, page, plain, rows, table},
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
        let path = |id: &str| format!("/orders/{}", escaped(id));
        let order = |order: &Value| format!("{}\n{}", plain(&order["title"]), steps(order));
        match self.command {
            Command::List(paging) => out.print(
                &self.client.find("/orders", &paging)?,
                page(&["id", "customer", "sla", "title"]),
            ),
            Command::Show { id } => out.print(&self.client.get(&path(&id))?, order),
            Command::Put { id, terms } => {
                out.print(&self.client.send("PUT", &path(&id), &terms)?, order)
            }
        }
    }
}

#[derive(Args)]
pub(super) struct Contract {
    #[arg(value_name = "TYPE/ID", value_parser = typed_id)]
    contract: Value,
    #[command(flatten)]
    client: Client,
}

impl Contract {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let [r#type, id] =
            ["type", "id"].map(|part| escaped(self.contract[part].as_str().unwrap_or_default()));
        out.print(&self.client.get(&format!("/contracts/{type}/{id}"))?, steps)
    }
}

/// Reads a subject or a contract. Its id may hold slashes too.
pub(super) fn typed_id(text: &str) -> Result<Value, &'static str> {
    let (r#type, id) = text.split_once('/').ok_or("write it like credit/LC-4101")?;
    Ok(json!({ "type": r#type, "id": id }))
}

fn steps(whole: &Value) -> String {
    let span = |of: &Value, field| span_in_words(of[field].as_i64().unwrap_or(0));
    let row = |step: &Value| {
        let mut row = step.clone();
        (row["worked"], row["waited"]) = (
            span(step, "worked_seconds").into(),
            span(step, "waiting_seconds").into(),
        );
        row
    };
    let rows: Vec<_> = rows(&whole["steps"]).iter().map(row).collect();
    if rows.is_empty() {
        return "It has no items yet.".to_owned();
    }
    let steps = table(
        &rows,
        &[
            "id", "kind", "state", "assignee", "worked", "waited", "title",
        ],
    );
    let (worked, waited) = (
        span(whole, "worked_seconds"),
        span(whole, "waiting_seconds"),
    );
    format!(
        "{steps}\nIt is {}, after {worked} of work and {waited} of waiting.",
        plain(&whole["state"])
    )
}
