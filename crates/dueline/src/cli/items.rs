//! `dueline items`. Most flags are sent as they were typed, and the server checks them.

mod flags;

use clap::{Args, Subcommand};
use dueline_domain::{Id, Key, limits::PAGE_ROWS};
use serde_json::{Value, json};

pub(super) use self::flags::Filter;
use self::flags::{Assignment, Completion, Correction, Listing, NewItem};
use super::{
    client::{Client, Paging},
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
    Diary(Listing),
    /// Find items in any state, in all your entities
    Search(Search),
    /// Show an item
    Show { id: Id },
    /// Show what happened to an item
    History { id: Id },
    /// Explain an item's rank, and why it is assigned as it is
    Why { id: Id },
    /// Create an item
    Create(Box<NewItem>),
    /// Correct an item that you entered, or fill in the fields of one that you work on
    Correct {
        id: Id,
        #[command(flatten)]
        correction: Box<Correction>,
    },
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
    /// Let an item wait for someone outside the office
    Wait {
        id: Id,
        /// What it is waiting for
        #[arg(long)]
        reason: String,
        /// The date or time at which it comes back [default: the office's, five working days]
        #[arg(long, value_name = "WHEN")]
        until: Option<String>,
    },
    /// End an item's wait
    Resume { id: Id },
    /// Add a note to an item
    Note { id: Id, text: String },
    /// List an item's notes
    Notes {
        id: Id,
        #[command(flatten)]
        paging: Paging,
    },
    /// List the colleagues who could take an item today, with their free time
    Colleagues { id: Id },
    /// Pass on items of someone who will be away or is leaving
    HandOn {
        #[arg(required = true)]
        ids: Vec<Id>,
        #[arg(long, value_name = "USER")]
        from: Key,
        /// The colleague who gets them [default: whoever the balancer chooses]
        #[arg(long, value_name = "USER")]
        to: Option<Key>,
    },
    /// Pass one of your items to a colleague
    HandOver {
        id: Id,
        #[arg(long, value_name = "USER")]
        to: Key,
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
    /// As a lead, move an item's deadline
    MoveDeadline {
        id: Id,
        #[arg(value_name = "TIME", required_unless_present = "restore")]
        due_at: Option<String>,
        /// Restore the original deadline
        #[arg(long, conflicts_with = "due_at")]
        restore: bool,
        #[arg(long)]
        reason: String,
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

#[derive(Args)]
struct Search {
    /// Words in the item's texts, its notes or its customer's name
    #[arg(conflicts_with = "text")]
    words: Vec<String>,
    #[command(flatten)]
    listing: Listing,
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
            print_items(out, page, &columns)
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
            Command::Search(Search { words, mut listing }) => {
                if !words.is_empty() {
                    listing.filter.text = Some(words.join(" "));
                }
                let page = client.get_with_query("/search", &listing)?;
                let columns = ["id", "entity", "state", "assignee", "reference", "title"];
                print_items(out, page, &columns)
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
            Command::Correct { id, correction } => patch(id, json!(correction)),
            Command::Next => {
                let item = client.post_empty("/items/next")?;
                out.print(&item, describe_item)
            }
            Command::Claim { id } => post(id, "claim", json!({})),
            Command::Unclaim { id } => post(id, "unclaim", json!({})),
            Command::Pause { id, note } => post(id, "pause", json!({ "note": note })),
            Command::Wait { id, reason, until } => {
                post(id, "wait", json!({ "reason": reason, "until": until }))
            }
            Command::Resume { id } => post(id, "resume", json!({})),
            Command::Note { id, text } => {
                let note = client.post(&format!("/items/{id}/notes"), &json!({ "text": text }))?;
                out.print_message(&note, &format!("The note is added to item {id}."))
            }
            Command::Notes { id, paging } => {
                let page = client.get_with_query(&format!("/items/{id}/notes"), &paging)?;
                out.print_page(&page, &["at", "author", "text"])
            }
            Command::Colleagues { id } => {
                let page = client.get(&format!("/items/{id}/colleagues"))?;
                out.print_page(&page, &["user", "presence", "free_seconds"])
            }
            Command::HandOn { ids, from, to } => {
                let request = json!({ "from": from, "items": ids, "to": to });
                out.print_record(&client.post("/items/hand-on", &request)?)
            }
            Command::HandOver { id, to, note } => {
                post(id, "hand-over", json!({ "to": to, "note": note }))
            }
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
            Command::MoveDeadline {
                id, due_at, reason, ..
            } => post(
                id,
                "deadline",
                json!({ "due_at": due_at, "reason": reason }),
            ),
            Command::Cancel { id, reason } => post(id, "cancel", json!({ "reason": reason })),
            Command::Assign { id, assignment } => post(id, "assign", json!(assignment)),
        }
    }
}

/// Prints a page of items. The table gives `waiting` as the state of an item that waits.
fn print_items(out: Output, mut page: Value, columns: &[&str]) -> anyhow::Result<()> {
    if !out.json {
        for item in page["data"].as_array_mut().into_iter().flatten() {
            if !item["waiting"].is_null() {
                item["state"] = "waiting".into();
            }
        }
    }
    out.print_page(&page, columns)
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

    let waiting = &item["waiting"];
    if !waiting.is_null() {
        let until = plain_text(&waiting["until"]);
        let reason = plain_text(&waiting["reason"]);
        text += &format!("\nIt is waiting until {until}: {reason}");
    }
    if item["deadline_moved"] == true {
        text += &format!(
            "\nIts deadline is moved to {}.",
            plain_text(&item["due_at"])
        );
    }
    if !item["release"].is_null() {
        text += &format!("\n{}", describe_release(&item["release"]));
    }
    text
}
