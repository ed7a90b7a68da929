//! Who did what, and when.

use clap::Args;
use dueline_domain::{Id, Key, office::Collection};
use serde::Serialize;

use super::{
    client::{Client, Paging},
    output::{Output, page},
};

#[derive(Args)]
pub(super) struct History {
    #[command(flatten)]
    search: Search,

    #[command(flatten)]
    client: Client,
}

#[derive(Args, Serialize)]
struct Search {
    #[command(flatten)]
    #[serde(flatten)]
    filter: Filter,
    #[command(flatten)]
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Args, Serialize)]
pub(super) struct Filter {
    #[arg(long)]
    item: Option<Id>,
    #[arg(long)]
    actor: Option<Key>,
    /// Such as signed, completed or setting-changed
    #[arg(long)]
    event: Option<String>,
    #[arg(long, value_name = "WHEN")]
    from: Option<String>,
    #[arg(long, value_name = "WHEN")]
    until: Option<String>,
}

impl History {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        out.print(
            &self.client.find("/history", &self.search)?,
            page(&["at", "event", "item", "actor", "via", "detail"]),
        )
    }
}

#[derive(Args)]
pub(super) struct Versions {
    #[arg(value_parser = super::choice::<Collection>())]
    collection: Collection,
    /// The record's key, where the collection has several
    key: Option<Key>,
    #[command(flatten)]
    paging: Paging,
    #[command(flatten)]
    client: Client,
}

impl Versions {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let Self {
            collection,
            key,
            paging,
            client,
        } = self;
        anyhow::ensure!(
            collection.is_single() || key.is_some(),
            "say which of the {collection}"
        );
        let path = format!(
            "/{collection}{}/versions",
            key.map(|key| format!("/{key}")).unwrap_or_default()
        );
        out.print(
            &client.find(&path, &paging)?,
            page(&["version", "at", "by", "signed_by", "body"]),
        )
    }
}
