//! `dueline history` and `dueline versions`, which show who did what, and when.

use anyhow::bail;
use clap::Args;
use dueline_domain::{Id, Key, office::Collection};
use serde::Serialize;

use super::{
    client::{Client, Paging},
    output::Output,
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

/// The flags that select history entries, for a search or an export.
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
        let page = self.client.get_with_query("/history", &self.search)?;
        out.print_page(
            &page,
            &[
                "at",
                "event",
                "item",
                "title",
                "reference",
                "amount",
                "currency",
                "actor",
                "via",
                "detail",
            ],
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
        let collection = self.collection;
        let path = match &self.key {
            Some(key) => format!("/{collection}/{key}/versions"),
            None if collection.is_single() => format!("/{collection}/versions"),
            None => bail!("say which of the {collection}"),
        };

        let page = self.client.get_with_query(&path, &self.paging)?;
        out.print_page(&page, &["version", "at", "by", "signed_by", "body"])
    }
}
