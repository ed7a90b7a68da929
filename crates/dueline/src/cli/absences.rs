use clap::{Args, Subcommand};
use dueline_calendar::Moment;
use dueline_domain::{Id, Key, office::NewAbsence};
use serde_json::Value;

use super::{
    client::{Client, Paging},
    output::{Output, page, record},
};

#[derive(Args)]
pub(super) struct Absences {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    client: Client,
}

#[derive(Subcommand)]
enum Command {
    /// List the absences that haven't ended
    List(Paging),
    /// Record an absence
    Add {
        /// A date, or a time with its offset
        from: Moment,
        /// Can be left out for one whole day
        until: Option<Moment>,
        /// [default: you]
        #[arg(long)]
        user: Option<Key>,
        /// Who stands in
        #[arg(long)]
        substitute: Option<Key>,
    },
    /// Remove an absence
    Remove { id: Id },
}

impl Absences {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        match self.command {
            Command::List(paging) => out.print(
                &self.client.find("/absences", &paging)?,
                page(&["id", "user", "from", "until", "substitute"]),
            ),
            Command::Add {
                from,
                until,
                user,
                substitute,
            } => {
                let absence = NewAbsence {
                    user,
                    from,
                    until: until.unwrap_or(from),
                    substitute,
                };
                out.print(&self.client.post("/absences", &absence)?, record)
            }
            Command::Remove { id } => out.print(
                &self
                    .client
                    .call::<Value>("DELETE", &format!("/absences/{id}"), None, "")?,
                |_| "Removed.".into(),
            ),
        }
    }
}
