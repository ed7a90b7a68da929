use anyhow::Context;
use clap::{Args, Subcommand};
use dueline_domain::{
    Id, Key,
    queue::{NewRequest, RequestState},
};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    client::{Client, Paging},
    output::{Output, count, page, plain, record, rows},
};

#[derive(Args)]
pub(super) struct Queues {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    client: Client,
}

#[derive(Subcommand)]
enum Command {
    /// List the queues, with their counts
    List(Paging),
    /// Show a queue's settings and status
    Show { queue: Key },
    /// Create a queue or replace it, with fields as in the office file
    Put {
        queue: Key,
        /// Such as 'ordered = true'
        #[arg(value_name = "FIELD = VALUE")]
        fields: Vec<String>,
    },
    /// Remove a queue that has nothing unprocessed
    Remove { queue: Key },
    /// Enqueue a request
    Send {
        queue: Key,
        /// JSON [default: standard input]
        payload: Option<String>,
        /// Drops it if the queue has a request with this key
        #[arg(long)]
        key: Option<String>,
        #[arg(long, value_name = "TIME", value_parser = dueline_calendar::parse_instant)]
        not_before: Option<Timestamp>,
    },
    /// List a queue's requests
    Requests {
        queue: Key,
        #[arg(long, value_parser = super::choice::<RequestState>())]
        state: Option<RequestState>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Show a request, with its payload and its result
    Request { queue: Key, id: Id },
    /// Stop check-outs, and go on accepting requests
    Suspend { queue: Key },
    /// End a suspension
    Resume { queue: Key },
    /// Offer requests again at once
    Requeue(Selection),
    /// Remove requests that are not processed
    Discard(Selection),
    /// Run a program on this machine for each request
    Work(super::worker::Worker),
}

#[derive(Args)]
struct Selection {
    queue: Key,
    #[arg(required_unless_present = "dead")]
    ids: Vec<Id>,
    /// Those that are dead
    #[arg(long, conflicts_with = "ids")]
    dead: bool,
}

impl Queues {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let client = &self.client;
        let switch = |queue: Key, verb: &str, done: &str| {
            out.print(
                &client.post(&format!("/queues/{queue}/{verb}"), &json!({}))?,
                |answer| super::apply::or_waiting(answer, format!("{queue} is {done}.")),
            )
        };
        let handle = |Selection { queue, ids, dead }, verb: &str, done: &str| {
            let answer: Value = client.post(
                &format!("/queues/{queue}/{verb}"),
                &json!({ "ids": (!dead).then_some(ids) }),
            )?;
            out.print(&answer, |answer| {
                format!("{done} {}.", count(rows(&answer["ids"]).len(), "request"))
            })
        };
        match self.command {
            Command::List(paging) => out.print(
                &client.find("/queues", &paging)?,
                page(&[
                    "key",
                    "counts.queued",
                    "counts.checked_out",
                    "counts.processed",
                    "counts.dead",
                    "oldest_seconds",
                    "suspended",
                ]),
            ),
            Command::Show { queue } => out.print(&client.get(&format!("/queues/{queue}"))?, record),
            Command::Put { queue, fields } => {
                client.put_setting(out, &format!("/queues/{queue}"), &fields)
            }
            Command::Remove { queue } => client.remove_setting(out, &format!("/queues/{queue}")),
            Command::Send {
                queue,
                payload,
                key,
                not_before,
            } => {
                let payload = serde_json::from_str(
                    &payload.map_or_else(|| std::io::read_to_string(std::io::stdin()), Ok)?,
                )
                .context("the payload is not JSON")?;
                out.print(
                    &client.post(
                        &format!("/queues/{queue}/requests"),
                        &NewRequest {
                            payload,
                            key,
                            not_before,
                        },
                    )?,
                    |answer: &Value| plain(&answer["id"]),
                )
            }
            Command::Requests {
                queue,
                state,
                paging,
            } => {
                let path = format!(
                    "/queues/{queue}/requests?state={}",
                    state.map(|state| state.to_string()).unwrap_or_default()
                );
                out.print(
                    &client.find(&path, &paging)?,
                    page(&["id", "state", "created_at", "attempts", "requestor", "key"]),
                )
            }
            Command::Request { queue, id } => out.print(
                &client.get(&format!("/queues/{queue}/requests/{id}"))?,
                record,
            ),
            Command::Suspend { queue } => switch(queue, "suspend", "suspended"),
            Command::Resume { queue } => switch(queue, "resume", "resumed"),
            Command::Requeue(selection) => handle(selection, "requeue", "Requeued"),
            Command::Discard(selection) => handle(selection, "discard", "Discarded"),
            Command::Work(worker) => worker.run(client),
        }
    }
}
