//! `dueline releases`. A signature is given on an item, so that command is in `items`.

use clap::{Args, Subcommand};
use dueline_domain::{Id, Key, limits::PAGE_ROWS};
use serde::Serialize;
use serde_json::Value;

use super::{
    client::{Client, Paging},
    orders::parse_typed_id,
    output::{Output, plain_text},
};

#[derive(Args)]
pub(super) struct Releases {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    client: Client,
}

#[derive(Subcommand)]
enum Command {
    /// List releases, the latest first
    List(Listing),
    /// Show a release, with its signatures so far
    Show { id: Id },
    /// Show what happened to a release's work, signatures and corrections
    History { id: Id },
    /// List your rejected and cancelled releases that you have yet to acknowledge
    Unacknowledged(Paging),
    /// Acknowledge a rejected or cancelled release
    Acknowledge { id: Id },
    /// Ask for signatures on work that was done in the host. `dueline items sign` gives one.
    Create(Box<NewRelease>),
}

#[derive(Args, Serialize)]
struct Listing {
    /// waiting-for-rate, pending, returned, released, rejected or cancelled
    #[arg(long)]
    state: Option<String>,
    #[arg(long)]
    subject_type: Option<String>,
    #[arg(long)]
    subject_id: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Args, Serialize)]
struct NewRelease {
    title: String,
    #[arg(long, value_name = "TYPE/ID", value_parser = parse_typed_id)]
    subject: Value,
    #[arg(long)]
    action: Key,
    /// Who did the work
    #[arg(long)]
    maker: Key,
    #[arg(long)]
    amount: Option<String>,
    #[arg(long)]
    currency: Option<String>,
    /// Who is to give the first signature
    #[arg(long)]
    releaser: Option<Key>,
    #[arg(long)]
    reference: Option<String>,
    #[arg(long)]
    order: Option<String>,
}

impl Releases {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let client = &self.client;
        match self.command {
            Command::List(listing) => {
                let page = client.get_with_query("/releases", &listing)?;
                let columns = [
                    "id", "state", "item", "maker", "amount", "currency", "title",
                ];
                out.print_page(&page, &columns)
            }
            Command::Show { id } => {
                let release = client.get(&format!("/releases/{id}"))?;
                out.print_record(&release)
            }
            Command::History { id } => {
                let page = client.get(&format!("/releases/{id}/history?limit={PAGE_ROWS}"))?;
                out.print_page(&page, &["at", "item", "event", "actor", "via", "detail"])
            }
            Command::Unacknowledged(paging) => {
                let page = client.get_with_query("/releases/unacknowledged", &paging)?;
                out.print_page(&page, &["id", "state", "title", "reason"])
            }
            Command::Acknowledge { id } => {
                let release = client.post_empty(&format!("/releases/{id}/acknowledge"))?;
                out.print(&release, describe_release)
            }
            Command::Create(new_release) => {
                let release = client.post("/releases", &new_release)?;
                out.print(&release, describe_release)
            }
        }
    }
}

/// Says in one line how far a release has got.
pub(super) fn describe_release(release: &Value) -> String {
    let id = plain_text(&release["id"]);
    let state = plain_text(&release["state"]).replace('-', " ");

    let mut text = format!("Release {id} is {state}");
    if let Some(item) = release["item"].as_str() {
        text += &format!(", in item {item}");
    }
    if let Some(reason) = release["reason"].as_str() {
        text += &format!(": {reason}");
    }
    text
}
