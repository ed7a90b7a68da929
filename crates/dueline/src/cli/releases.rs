use clap::{Args, Subcommand};
use dueline_domain::{Id, Key, limits::PAGE_ROWS};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    client::{Client, Paging},
    orders::typed_id,
    output::{Output, page, plain, record},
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
    /// Take a rejected or cancelled release off that list
    Acknowledge { id: Id },
    /// Have work signed that was done in the host. `dueline items sign` gives a signature.
    Create(Box<New>),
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
struct New {
    title: String,
    #[arg(long, value_name = "TYPE/ID", value_parser = typed_id)]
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
        let columns = [
            "id", "state", "item", "maker", "amount", "currency", "title",
        ];
        match self.command {
            Command::List(listing) => {
                out.print(&self.client.find("/releases", &listing)?, page(&columns))
            }
            Command::Show { id } => {
                out.print(&self.client.get(&format!("/releases/{id}"))?, record)
            }
            Command::History { id } => {
                let entries = self
                    .client
                    .get(&format!("/releases/{id}/history?limit={PAGE_ROWS}"))?;
                out.print(
                    &entries,
                    page(&["at", "item", "event", "actor", "via", "detail"]),
                )
            }
            Command::Unacknowledged(paging) => {
                let releases = self.client.find("/releases/unacknowledged", &paging)?;
                out.print(&releases, page(&["id", "state", "title", "reason"]))
            }
            Command::Acknowledge { id } => {
                let release = self
                    .client
                    .post(&format!("/releases/{id}/acknowledge"), &json!({}))?;
                out.print(&release, progress)
            }
            Command::Create(new) => out.print(&self.client.post("/releases", &new)?, progress),
        }
    }
}

pub(super) fn progress(release: &Value) -> String {
    let item = release["item"]
        .as_str()
        .map(|item| format!(", in item {item}"))
        .unwrap_or_default();
    let reason = release["reason"]
        .as_str()
        .map(|reason| format!(": {reason}"))
        .unwrap_or_default();
    format!(
        "Release {} is {}{item}{reason}",
        plain(&release["id"]),
        plain(&release["state"]).replace('-', " ")
    )
}
