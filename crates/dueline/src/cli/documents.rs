//! `dueline documents`, which adds, lists, saves and withdraws the documents of an item's case.

use std::{io, path::PathBuf};

use anyhow::Context;
use clap::{Args, Subcommand};
use dueline_domain::Id;
use serde_json::json;

use super::{
    client::{Client, Paging},
    export::write_atomically,
    output::{Output, plain_text},
};

#[derive(Args)]
pub(super) struct Documents {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    client: Client,
}

#[derive(Subcommand)]
enum Command {
    /// List the documents of an item's case
    List {
        item: Id,
        #[command(flatten)]
        paging: Paging,
    },
    /// Add a file to an item's case
    Add { item: Id, file: PathBuf },
    /// Save a document
    Get {
        item: Id,
        document: Id,
        /// The file to write [default: standard output]
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Withdraw a document that doesn't belong to the case
    Withdraw {
        item: Id,
        document: Id,
        #[arg(long)]
        reason: String,
    },
}

impl Documents {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let client = &self.client;
        match self.command {
            Command::List { item, paging } => {
                let page = client.get_with_query(&format!("/items/{item}/attachments"), &paging)?;
                let columns = [
                    "id",
                    "name",
                    "size",
                    "added_at",
                    "added_by",
                    "later",
                    "withdrawn",
                ];
                out.print_page(&page, &columns)
            }
            Command::Add { item, file } => {
                let added = client.upload_in_form(&format!("/items/{item}/attachments"), &file)?;
                let id = plain_text(&added["id"]);
                out.print_message(&added, &format!("It is document {id} of item {item}."))
            }
            Command::Get {
                item,
                document,
                output,
            } => {
                let mut content =
                    client.download(&format!("/items/{item}/attachments/{document}"))?;
                match output {
                    Some(file) => write_atomically(&file, content)
                        .with_context(|| format!("{} was not written", file.display())),
                    None => {
                        io::copy(&mut content, &mut io::stdout())?;
                        Ok(())
                    }
                }
            }
            Command::Withdraw {
                item,
                document,
                reason,
            } => {
                let path = format!("/items/{item}/attachments/{document}/withdraw");
                let withdrawn = client.post(&path, &json!({ "reason": reason }))?;
                out.print_message(&withdrawn, &format!("Document {document} is withdrawn."))
            }
        }
    }
}
