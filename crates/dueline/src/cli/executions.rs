//! `dueline execution`, for event groups and the executions in them.

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::{Args, Subcommand};
use dueline_domain::{
    Id,
    dispatch::{ExecutionState, GroupState},
    worklist::Data,
};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    client::{Client, Paging},
    output::{Output, elements, plain_text, table},
};

#[derive(Args)]
pub(super) struct Executions {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    client: Client,
}

#[derive(Subcommand)]
enum Command {
    /// List executions
    List(Search),
    /// Show an execution, with its payload and its result
    Show { id: Id },
    /// Run an execution again, and then what its failure skipped
    Retry { id: Id },
    /// Cancel an execution, and stop its step
    Cancel { id: Id },
    /// Postpone an execution, and with it the rest of its batch
    PutOff {
        id: Id,
        #[arg(value_name = "WHEN")]
        until: String,
    },
    /// End an execution without running it
    Bypass {
        id: Id,
        /// The result to record, as JSON
        result: Option<String>,
    },
    /// List event groups, the latest first
    Groups {
        #[arg(long, value_parser = super::choice::<GroupState>())]
        state: Option<GroupState>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Show an event group, with its batches
    Group { group: Id },
    /// Write an event group from a JSON file, and print its id
    Write { file: PathBuf },
    /// Let an event group run
    Dispatch { group: Id },
    /// Remove an event group that has not been dispatched
    Discard { group: Id },
}

#[derive(Args, Serialize)]
struct Search {
    #[arg(long)]
    group: Option<Id>,
    #[arg(long)]
    batch: Option<Id>,
    #[arg(long)]
    step_transaction: Option<String>,
    #[arg(long)]
    source_type: Option<String>,
    #[arg(long)]
    source_id: Option<String>,
    #[arg(long, value_parser = super::choice::<ExecutionState>())]
    state: Option<ExecutionState>,
    #[command(flatten)]
    #[serde(flatten)]
    paging: Paging,
}

/// The body of a bypass. It isn't built as a `Value`, so the result is sent as it was written.
#[derive(Serialize)]
struct Bypass {
    result: Option<Data>,
}

impl Executions {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let client = &self.client;
        match self.command {
            Command::List(search) => {
                let page = client.get_with_query("/executions", &search)?;
                let columns = [
                    "id",
                    "group",
                    "batch",
                    "seq",
                    "step_transaction",
                    "state",
                    "error",
                ];
                out.print_page(&page, &columns)
            }
            Command::Show { id } => {
                let execution = client.get(&format!("/executions/{id}"))?;
                out.print_record(&execution)
            }
            Command::Retry { id } => apply_remedy(client, out, id, "retry", &json!({})),
            Command::Cancel { id } => apply_remedy(client, out, id, "cancel", &json!({})),
            Command::PutOff { id, until } => {
                apply_remedy(client, out, id, "put-off", &json!({ "until": until }))
            }
            Command::Bypass { id, result } => {
                let result = result
                    .map(|json| serde_json::from_str(&json))
                    .transpose()
                    .context("the result is not JSON")?;
                apply_remedy(client, out, id, "bypass", &Bypass { result })
            }
            Command::Groups { state, paging } => {
                let state = state.map(|state| state.to_string()).unwrap_or_default();
                let page =
                    client.get_with_query(&format!("/event-groups?state={state}"), &paging)?;
                out.print_page(
                    &page,
                    &["id", "state", "created_at", "created_by", "ended_at"],
                )
            }
            Command::Group { group } => {
                let group = client.get(&format!("/event-groups/{group}"))?;
                out.print(&group, describe_group)
            }
            Command::Write { file } => write_group(client, out, &file),
            Command::Dispatch { group } => {
                let group = client.post_empty(&format!("/event-groups/{group}/dispatch"))?;
                out.print(&group, describe_group)
            }
            Command::Discard { group } => {
                let response = client.delete(&format!("/event-groups/{group}"))?;
                out.print_message(&response, "Removed.")
            }
        }
    }
}

/// Retries, cancels, postpones or bypasses an execution, and prints its new state.
fn apply_remedy(
    client: &Client,
    out: Output,
    id: Id,
    remedy: &str,
    body: &impl Serialize,
) -> anyhow::Result<()> {
    let execution: Value = client.post(&format!("/executions/{id}/{remedy}"), body)?;
    let state = plain_text(&execution["state"]);
    out.print_message(&execution, &format!("Execution {id} is {state}."))
}

fn write_group(client: &Client, out: Output, file: &Path) -> anyhow::Result<()> {
    let text = std::fs::read_to_string(file)
        .with_context(|| format!("{} can't be read as UTF-8 text", file.display()))?;

    // Some editors start a file with a byte order mark, which is not valid JSON.
    let json = text.trim_start_matches('\u{feff}');
    let group = client.post_verbatim("/event-groups", json)?;
    out.print_message(&group, &plain_text(&group["id"]))
}

fn describe_group(group: &Value) -> String {
    let id = plain_text(&group["id"]);
    let state = plain_text(&group["state"]);
    let batches = table(
        elements(&group["batches"]),
        &["id", "manager", "parent", "counts"],
    );
    format!("Group {id} is {state}.\n{batches}")
}
