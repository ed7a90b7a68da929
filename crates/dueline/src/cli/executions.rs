use std::{collections::BTreeMap, path::PathBuf};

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
    output::{Output, page, plain, record, rows, table},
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
    /// Look executions up
    List(Search),
    /// Show an execution, with its payload and its result
    Show { id: Id },
    /// Run an execution again, and then what its failure skipped
    Retry { id: Id },
    /// Cancel an execution, and stop its step
    Cancel { id: Id },
    /// Put an execution off, and with it the rest of its batch
    PutOff {
        id: Id,
        #[arg(value_name = "WHEN")]
        until: String,
    },
    /// End an execution without running it
    Bypass {
        id: Id,
        /// JSON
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

impl Executions {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let client = &self.client;
        let remedy = |id: Id, verb: &str, body: &str| {
            let answer = client.call(
                "POST",
                &format!("/executions/{id}/{verb}"),
                Some("application/json"),
                body.to_owned(),
            )?;
            out.print(&answer, |execution: &Value| {
                format!("Execution {id} is {}.", plain(&execution["state"]))
            })
        };
        let tree = |group: &Value| {
            format!(
                "Group {} is {}.\n{}",
                plain(&group["id"]),
                plain(&group["state"]),
                table(
                    rows(&group["batches"]),
                    &["id", "manager", "parent", "counts"]
                )
            )
        };
        match self.command {
            Command::List(search) => out.print(
                &client.find("/executions", &search)?,
                page(&[
                    "id",
                    "group",
                    "batch",
                    "seq",
                    "step_transaction",
                    "state",
                    "error",
                ]),
            ),
            Command::Show { id } => out.print(&client.get(&format!("/executions/{id}"))?, record),
            Command::Retry { id } => remedy(id, "retry", ""),
            Command::Cancel { id } => remedy(id, "cancel", ""),
            Command::PutOff { id, until } => {
                remedy(id, "put-off", &json!({ "until": until }).to_string())
            }
            Command::Bypass { id, result } => {
                let result = result
                    .map(|json| serde_json::from_str::<Data>(&json))
                    .transpose()
                    .context("the result is not JSON")?;
                remedy(
                    id,
                    "bypass",
                    &serde_json::to_string(&BTreeMap::from([("result", result)]))?,
                )
            }
            Command::Groups { state, paging } => {
                let path = format!(
                    "/event-groups?state={}",
                    state.map(|state| state.to_string()).unwrap_or_default()
                );
                out.print(
                    &client.find(&path, &paging)?,
                    page(&["id", "state", "created_at", "created_by", "ended_at"]),
                )
            }
            Command::Group { group } => {
                out.print(&client.get(&format!("/event-groups/{group}"))?, tree)
            }
            Command::Write { file } => {
                let json = std::fs::read_to_string(&file)
                    .with_context(|| format!("{} can't be read as UTF-8 text", file.display()))?;
                let group = client.call(
                    "POST",
                    "/event-groups",
                    Some("application/json"),
                    json.trim_start_matches('\u{feff}').to_owned(),
                )?;
                out.print(&group, |group: &Value| plain(&group["id"]))
            }
            Command::Dispatch { group } => out.print(
                &client.post(&format!("/event-groups/{group}/dispatch"), &json!({}))?,
                tree,
            ),
            Command::Discard { group } => out.print(
                &client.call::<Value>("DELETE", &format!("/event-groups/{group}"), None, "")?,
                |_| "Removed.".to_owned(),
            ),
        }
    }
}
