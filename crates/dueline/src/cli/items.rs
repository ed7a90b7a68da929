//! `dueline items`. Most flags are sent as they were typed, and the server checks them.

use std::num::NonZeroU16;

use clap::{Args, Subcommand};
use dueline_domain::{Id, Key, limits::PAGE_ROWS};
use serde::Serialize;
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::{
    client::{Client, Paging},
    orders::parse_typed_id,
    output::{Output, elements, plain_text},
    releases::describe_release,
};

#[derive(Args)]
pub(super) struct Items {
    #[command(subcommand)]
    command: Command,
    /// Change the item only if it is still at this version
    #[arg(long, value_name = "VERSION", global = true)]
    if_version: Option<i64>,
    #[command(flatten)]
    client: Client,
}

#[derive(Subcommand)]
enum Command {
    /// List an entity's items, in rank order
    List(Listing),
    /// List your own items, and the unassigned ones that you may take
    Mine(Listing),
    /// List scheduled items, in the order in which they open
    Diary(DiaryListing),
    /// Show an item
    Show { id: Id },
    /// Show what happened to an item
    History { id: Id },
    /// Explain an item's rank, and why it is assigned as it is
    Why { id: Id },
    /// Create an item
    Create(Box<NewItem>),
    /// Claim your highest-ranked item
    Next,
    /// Claim an item
    Claim { id: Id },
    /// Give up your claim on an item or, as a lead, end someone else's
    Unclaim { id: Id },
    /// Pause an item, which stays assigned to you
    Pause {
        id: Id,
        #[arg(long)]
        note: Option<String>,
    },
    /// Complete an item that you have claimed
    Complete {
        id: Id,
        #[command(flatten)]
        completion: Completion,
    },
    /// Give a signature
    Sign { id: Id },
    /// Send a release back to its maker for correction
    Return {
        id: Id,
        #[arg(long)]
        reason: String,
    },
    /// Reject a release, which ends it
    Reject {
        id: Id,
        #[arg(long)]
        reason: String,
    },
    /// Move a scheduled item to another date or time
    Move {
        id: Id,
        #[arg(value_name = "WHEN")]
        not_before: String,
    },
    /// As a lead or the host, set the amount that decides which signatures are needed
    SetAmount {
        id: Id,
        amount: String,
        currency: String,
    },
    /// Cancel an item
    Cancel {
        id: Id,
        #[arg(long)]
        reason: Option<String>,
    },
    /// Give an item to a person or a team, or hand it back to the balancer
    Assign {
        id: Id,
        #[command(flatten)]
        assignment: Assignment,
    },
}

#[derive(Args, Serialize)]
struct Listing {
    #[command(flatten)]
    #[serde(flatten)]
    filter: Filter,
    #[command(flatten)]
    #[serde(flatten)]
    paging: Paging,
}

/// The flags that select items, for a list or an export.
#[skip_serializing_none]
#[derive(Args, Serialize)]
pub(super) struct Filter {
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
    /// Words in the title, reference or description
    #[arg(long)]
    text: Option<String>,
}

#[derive(Args, Serialize)]
struct DiaryListing {
    #[arg(long, value_name = "WHEN")]
    from: Option<String>,
    #[arg(long, value_name = "WHEN")]
    until: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    listing: Listing,
}

#[skip_serializing_none]
#[derive(Args, Serialize)]
struct NewItem {
    title: String,
    #[arg(long, default_value = "registered")]
    kind: Key,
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
    #[arg(long, value_name = "TIME")]
    due_at: Option<String>,
    /// The date or time until which it is scheduled
    #[arg(long, value_name = "WHEN")]
    not_before: Option<String>,
    #[arg(long, value_name = "DURATION")]
    takes: Option<String>,
    #[arg(long)]
    team: Option<Key>,
    #[arg(long)]
    assignee: Option<Key>,
}

#[skip_serializing_none]
#[derive(Args, Serialize)]
struct Completion {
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
struct Assignment {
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

impl Items {
    pub fn run(mut self, out: Output) -> anyhow::Result<()> {
        self.client.version = self.if_version;
        let client = &self.client;

        let list = |path: &str, listing: Listing| {
            let page = client.get_with_query(path, &listing)?;
            let columns = [
                "id", "priority", "urgency", "due_at", "state", "assignee", "title",
            ];
            out.print_page(&page, &columns)
        };
        let post = |id: Id, action: &str, body: Value| {
            let item = client.post(&format!("/items/{id}/{action}"), &body)?;
            out.print(&item, describe_item)
        };
        let patch = |id: Id, body: Value| {
            let item = client.patch(&format!("/items/{id}"), &body)?;
            out.print(&item, describe_item)
        };

        match self.command {
            Command::List(listing) => list("/items", listing),
            Command::Mine(listing) => list("/worklist", listing),
            Command::Diary(listing) => {
                let page = client.get_with_query("/diary", &listing)?;
                out.print_page(&page, &["id", "not_before", "kind", "assignee", "title"])
            }
            Command::Show { id } => {
                let item = client.get(&format!("/items/{id}"))?;
                out.print_record(&item)
            }
            Command::History { id } => {
                let page = client.get(&format!("/items/{id}/history?limit={PAGE_ROWS}"))?;
                out.print_page(&page, &["at", "event", "actor", "via", "detail"])
            }
            Command::Why { id } => {
                let explanation = client.get(&format!("/items/{id}/why"))?;
                out.print(&explanation, describe_explanation)
            }
            Command::Create(new_item) => {
                let item = client.post("/items", &new_item)?;
                out.print(&item, describe_item)
            }
            Command::Next => {
                let item = client.post_empty("/items/next")?;
                out.print(&item, describe_item)
            }
            Command::Claim { id } => post(id, "claim", json!({})),
            Command::Unclaim { id } => post(id, "unclaim", json!({})),
            Command::Pause { id, note } => post(id, "pause", json!({ "note": note })),
            Command::Complete { id, completion } => post(id, "complete", json!(completion)),
            Command::Sign { id } => post(id, "sign", json!({})),
            Command::Return { id, reason } => post(id, "return", json!({ "reason": reason })),
            Command::Reject { id, reason } => post(id, "reject", json!({ "reason": reason })),
            Command::Move { id, not_before } => patch(id, json!({ "not_before": not_before })),
            Command::SetAmount {
                id,
                amount,
                currency,
            } => patch(id, json!({ "amount": amount, "currency": currency })),
            Command::Cancel { id, reason } => post(id, "cancel", json!({ "reason": reason })),
            Command::Assign { id, assignment } => post(id, "assign", json!(assignment)),
        }
    }
}

fn describe_explanation(explanation: &Value) -> String {
    let mut lines = vec![
        plain_text(&explanation["rank"]),
        plain_text(&explanation["assignment"]),
    ];
    for excluded in elements(&explanation["excluded"]) {
        let user = plain_text(&excluded["user"]);
        let reason = plain_text(&excluded["reason"]);
        lines.push(format!("  {user} {reason}"));
    }
    lines.join("\n")
}

fn describe_item(item: &Value) -> String {
    // The server returns no item when `next` finds none.
    if item.is_null() {
        return "There is nothing to take.".to_owned();
    }

    let id = plain_text(&item["id"]);
    let state = plain_text(&item["state"]);
    let mut text = format!("Item {id} is {state}");

    let assignee = item["assignee"].as_str().or(item["assigned_team"].as_str());
    if let Some(assignee) = assignee
        && item["finished_at"].is_null()
    {
        text += &format!(", with {assignee}");
    }
    text += &format!(": {}", plain_text(&item["title"]));

    if !item["release"].is_null() {
        text += &format!("\n{}", describe_release(&item["release"]));
    }
    text
}
