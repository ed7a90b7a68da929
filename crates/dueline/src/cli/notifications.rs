//! `dueline notifications`, which lists the caller's notifications and chooses what they are told of.

use anyhow::bail;
use clap::{Args, Subcommand};
use dueline_domain::Id;
use serde_json::{Value, json};

use super::{
    client::{Client, Paging},
    output::Output,
};

const PREFERENCES: &str = "/notifications/preferences";

#[derive(Args)]
pub(super) struct Notifications {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    client: Client,
}

#[derive(Subcommand)]
enum Command {
    /// List your notifications, the latest first
    List {
        /// Leave out those that you have marked as read
        #[arg(long)]
        unread: bool,
        #[command(flatten)]
        paging: Paging,
    },
    /// Mark your notifications as read
    Read {
        /// The latest one to mark [default: all]
        until: Option<Id>,
    },
    /// Show what you are told of, or change it
    Preferences {
        /// A preference to turn on, such as summary
        #[arg(long, value_name = "NAME")]
        on: Vec<String>,
        /// A preference to turn off, such as by_mail
        #[arg(long, value_name = "NAME")]
        off: Vec<String>,
    },
}

impl Notifications {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let client = &self.client;
        match self.command {
            Command::List { unread, paging } => {
                let page =
                    client.get_with_query(&format!("/notifications?unread={unread}"), &paging)?;
                out.print_page(&page, &["id", "at", "topic", "item", "text", "read"])
            }
            Command::Read { until } => {
                let response = client.post("/notifications/read", &json!({ "until": until }))?;
                out.print_message(&response, "Marked as read.")
            }
            Command::Preferences { on, off } => {
                let mut preferences: Value = client.get(PREFERENCES)?;
                if !on.is_empty() || !off.is_empty() {
                    set_all(&mut preferences, &on, true)?;
                    set_all(&mut preferences, &off, false)?;
                    preferences = client.put(PREFERENCES, &preferences)?;
                }
                out.print_record(&preferences)
            }
        }
    }
}

fn set_all(preferences: &mut Value, names: &[String], value: bool) -> anyhow::Result<()> {
    for name in names {
        let Some(preference) = preferences.get_mut(name.replace('-', "_")) else {
            bail!("there is no preference {name:?}; without flags, this command lists them");
        };
        *preference = value.into();
    }
    Ok(())
}
