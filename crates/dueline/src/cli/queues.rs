//! `dueline queue`, for queues and their requests. Its `work` command is in `worker`.

use std::{io, num::NonZeroU16};

use anyhow::Context;
use clap::{Args, Subcommand};
use dueline_domain::{
    Id, Key,
    queue::{NewRequest, RequestState},
    worklist::Data,
};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    client::{Client, Paging},
    output::{Output, count, elements, plain_text},
    settings,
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
        /// The payload, as JSON [default: standard input]
        payload: Option<String>,
        /// Drop the request if the queue already has one with this key
        #[arg(long)]
        key: Option<String>,
        #[arg(long, value_name = "TIME", value_parser = dueline_calendar::parse_instant)]
        not_before: Option<Timestamp>,
        /// Priority 1 is checked out first, and requests without one last
        #[arg(long)]
        priority: Option<NonZeroU16>,
        /// Groups take turns, so that none starves another
        #[arg(long)]
        group: Option<String>,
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
    /// Stop check-outs, but keep accepting requests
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

/// The requests that a command applies to: either those with these ids, or the dead ones.
#[derive(Args)]
struct Selection {
    queue: Key,
    #[arg(required_unless_present = "dead")]
    ids: Vec<Id>,
    /// Select the requests that are dead
    #[arg(long, conflicts_with = "ids")]
    dead: bool,
}

const QUEUE_COLUMNS: [&str; 7] = [
    "key",
    "counts.queued",
    "counts.checked_out",
    "counts.processed",
    "counts.dead",
    "oldest_seconds",
    "suspended",
];

impl Queues {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let client = &self.client;
        match self.command {
            Command::List(paging) => {
                let page = client.get_with_query("/queues", &paging)?;
                out.print_page(&page, &QUEUE_COLUMNS)
            }
            Command::Show { queue } => {
                let record = client.get(&format!("/queues/{queue}"))?;
                out.print_record(&record)
            }
            Command::Put { queue, fields } => {
                settings::put(client, out, &format!("/queues/{queue}"), &fields)
            }
            Command::Remove { queue } => settings::remove(client, out, &format!("/queues/{queue}")),
            Command::Send {
                queue,
                payload,
                key,
                not_before,
                priority,
                group,
            } => {
                let request = NewRequest {
                    payload: read_payload(payload)?,
                    key,
                    not_before,
                    priority,
                    group,
                };
                let response: Value =
                    client.post(&format!("/queues/{queue}/requests"), &request)?;
                out.print_message(&response, &plain_text(&response["id"]))
            }
            Command::Requests {
                queue,
                state,
                paging,
            } => {
                let state = state.map(|state| state.to_string()).unwrap_or_default();
                let path = format!("/queues/{queue}/requests?state={state}");
                let page = client.get_with_query(&path, &paging)?;
                let columns = [
                    "id",
                    "state",
                    "created_at",
                    "attempts",
                    "requestor",
                    "key",
                    "priority",
                    "group",
                ];
                out.print_page(&page, &columns)
            }
            Command::Request { queue, id } => {
                let request = client.get(&format!("/queues/{queue}/requests/{id}"))?;
                out.print_record(&request)
            }
            Command::Suspend { queue } => {
                let response = client.post_empty(&format!("/queues/{queue}/suspend"))?;
                settings::print_change(out, &response, &format!("{queue} is suspended."))
            }
            Command::Resume { queue } => {
                let response = client.post_empty(&format!("/queues/{queue}/resume"))?;
                settings::print_change(out, &response, &format!("{queue} is resumed."))
            }
            Command::Requeue(selection) => {
                let response = selection.post(client, "requeue")?;
                out.print_message(
                    &response,
                    &format!("Requeued {}.", count_requests(&response)),
                )
            }
            Command::Discard(selection) => {
                let response = selection.post(client, "discard")?;
                out.print_message(
                    &response,
                    &format!("Discarded {}.", count_requests(&response)),
                )
            }
            Command::Work(worker) => worker.run(client),
        }
    }
}

impl Selection {
    /// Asks the server to apply an action to the selected requests.
    fn post(self, client: &Client, action: &str) -> anyhow::Result<Value> {
        // Without ids, the server takes the dead requests.
        let ids = if self.dead { None } else { Some(self.ids) };
        let path = format!("/queues/{}/{action}", self.queue);
        client.post(&path, &json!({ "ids": ids }))
    }
}

/// Parses the payload that was given as an argument, or else the one on standard input.
fn read_payload(argument: Option<String>) -> anyhow::Result<Data> {
    let json = match argument {
        Some(json) => json,
        None => io::read_to_string(io::stdin())?,
    };
    serde_json::from_str(&json).context("the payload is not JSON")
}

fn count_requests(response: &Value) -> String {
    count(elements(&response["ids"]).len(), "request")
}
