//! `dueline mail`, which delivers mail to a mailbox, writes it from an item, and sets the secret
//! with which a mailbox is fetched.

use std::{
    fmt,
    io::{self, Read},
};

use anyhow::Context;
use clap::{Args, Subcommand};
use dueline_domain::{Id, Key};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    client::Client,
    output::{Output, plain_text},
};

#[derive(Args)]
pub(super) struct Mail {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    client: Client,
}

#[derive(Subcommand)]
enum Command {
    /// Deliver the raw message on standard input, as a mail server's pipe does
    ///
    /// If that fails, the exit status is 75, which tells a mail server to try again later.
    Deliver { mailbox: Key },
    /// Write a mail from an item
    Write {
        item: Id,
        #[command(flatten)]
        mail: NewMail,
    },
    /// Set a mailbox's password or client secret, from standard input
    Secret { mailbox: Key },
}

#[derive(Args, Serialize)]
struct NewMail {
    text: String,
    /// [default: the address that was last written to, or else the case's first sender]
    #[arg(long, value_name = "ADDRESS")]
    to: Option<String>,
    /// [default: that of the case's last mail, or the item's title]
    #[arg(long)]
    subject: Option<String>,
    /// Let the item wait for the answer
    #[arg(long)]
    wait: bool,
    /// When the item comes back, if no answer has come
    #[arg(long, value_name = "WHEN", requires = "wait")]
    until: Option<String>,
}

/// Marks the error of a delivery. The mail server must keep the message, and not bounce it.
#[derive(Debug)]
pub(super) struct NotDelivered;

impl NotDelivered {
    /// This is `EX_TEMPFAIL` of `sysexits.h`.
    pub const EXIT_STATUS: u8 = 75;
}

impl fmt::Display for NotDelivered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the mail was not delivered")
    }
}

impl Mail {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let client = &self.client;
        match self.command {
            Command::Deliver { mailbox } => {
                let path = format!("/mailboxes/{mailbox}/messages");
                let delivered: Value = client.upload(&path, io::stdin()).context(NotDelivered)?;
                out.print(&delivered, describe_delivery)
            }
            Command::Write { item, mail } => {
                let written = client.post(&format!("/items/{item}/mails"), &mail)?;
                out.print_message(&written, "The mail is on its way.")
            }
            Command::Secret { mailbox } => {
                let mut input = String::new();
                io::stdin().read_to_string(&mut input)?;
                let secret = json!({ "secret": input.trim_end_matches(['\r', '\n']) });
                let result = client.put(&format!("/mailboxes/{mailbox}/secret"), &secret)?;
                out.print_message(&result, "The secret is set.")
            }
        }
    }
}

fn describe_delivery(delivered: &Value) -> String {
    let item = plain_text(&delivered["item"]);
    if delivered["duplicate"] == true {
        format!("The mail had arrived before, at item {item}.")
    } else {
        format!("The mail is at item {item}.")
    }
}
