//! The everyday commands on items. The server checks what they send.

use std::num::NonZeroU16;

use clap::{Args, Subcommand};
use dueline_domain::{Id, Key, limits::PAGE_ROWS};
use serde::Serialize;
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::{
    client::{Client, Paging},
    orders::typed_id,
    output::{Output, page, plain, record, rows},
    releases::progress,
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
    Diary {
        #[command(flatten)]
        days: Days,
    },
    /// Show an item
    Show { id: Id },
    /// Show what happened to an item
    History { id: Id },
    /// Explain an item's rank, and why it has its person or nobody
    Why { id: Id },
    /// Create an item
    Create(Box<New>),
    /// Take your best item in hand
    Next,
    /// Take an item in hand
    Claim { id: Id },
    /// Put an item back, or, as a lead, break someone's hold
    Unclaim { id: Id },
    /// Lay an item aside, to stay with you
    Pause {
        id: Id,
        #[arg(long)]
        note: Option<String>,
    },
    /// Complete an item that you have in hand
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
    /// End a release for good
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
    /// As a lead or the host, set the amount that the signatures go by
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
        order: Order,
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
struct Days {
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
struct New {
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
    #[arg(long, value_name = "TYPE/ID", value_parser = typed_id)]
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
struct Order {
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
        let columns = page(&[
            "id", "priority", "urgency", "due_at", "state", "assignee", "title",
        ]);
        let list = |route, listing| out.print(&client.find(route, &listing)?, &columns);
        let act = |id: Id, verb, body: Value| {
            out.print(
                &client.post(&format!("/items/{id}/{verb}"), &body)?,
                summary,
            )
        };
        let patch = |id: Id, body: Value| {
            out.print(
                &client.send("PATCH", &format!("/items/{id}"), &body)?,
                summary,
            )
        };
        match self.command {
            Command::List(listing) => list("/items", listing),
            Command::Mine(listing) => list("/worklist", listing),
            Command::Diary { days } => out.print(
                &client.find("/diary", &days)?,
                page(&["id", "not_before", "kind", "assignee", "title"]),
            ),
            Command::Show { id } => out.print(&client.get(&format!("/items/{id}"))?, record),
            Command::History { id } => out.print(
                &client.get(&format!("/items/{id}/history?limit={PAGE_ROWS}"))?,
                page(&["at", "event", "actor", "via", "detail"]),
            ),
            Command::Why { id } => out.print(&client.get(&format!("/items/{id}/why"))?, why),
            Command::Create(new) => out.print(&client.post("/items", &new)?, summary),
            Command::Next => out.print(&client.post("/items/next", &json!({}))?, summary),
            Command::Claim { id } => act(id, "claim", json!({})),
            Command::Unclaim { id } => act(id, "unclaim", json!({})),
            Command::Pause { id, note } => act(id, "pause", json!({ "note": note })),
            Command::Complete { id, completion } => act(id, "complete", json!(completion)),
            Command::Sign { id } => act(id, "sign", json!({})),
            Command::Return { id, reason } => act(id, "return", json!({ "reason": reason })),
            Command::Reject { id, reason } => act(id, "reject", json!({ "reason": reason })),
            Command::Move { id, not_before } => patch(id, json!({ "not_before": not_before })),
            Command::SetAmount {
                id,
                amount,
                currency,
            } => patch(id, json!({ "amount": amount, "currency": currency })),
            Command::Cancel { id, reason } => act(id, "cancel", json!({ "reason": reason })),
            Command::Assign { id, order } => act(id, "assign", json!(order)),
        }
    }
}

fn why(why: &Value) -> String {
    let excluded = rows(&why["excluded"])
        .iter()
        .map(|person| format!("  {} {}", plain(&person["user"]), plain(&person["reason"])));
    [plain(&why["rank"]), plain(&why["assignment"])]
        .into_iter()
        .chain(excluded)
        .collect::<Vec<_>>()
        .join("\n")
}

fn summary(item: &Value) -> String {
    if item.is_null() {
        return "There is nothing to take.".to_owned();
    }
    let with = item["assignee"]
        .as_str()
        .or(item["assigned_team"].as_str())
        .filter(|_| item["finished_at"].is_null());
    let with = with.map(|key| format!(", with {key}")).unwrap_or_default();
    let release = Some(&item["release"])
        .filter(|release| !release.is_null())
        .map(|release| format!("\n{}", progress(release)));
    format!(
        "Item {} is {}{with}: {}{}",
        plain(&item["id"]),
        plain(&item["state"]),
        plain(&item["title"]),
        release.unwrap_or_default()
    )
}
