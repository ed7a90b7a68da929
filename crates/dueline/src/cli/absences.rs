//! `dueline absences`, which lists, records and removes absences.

use clap::{Args, Subcommand};
use dueline_calendar::Moment;
use dueline_domain::{Id, Key, office::NewAbsence};
use dueline_engine::balancing::Impact;

use super::{
    client::{Client, Paging},
    output::{Output, printable},
    stuck::describe_impact,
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
        /// The start: a date, or a time with its offset
        from: Moment,
        /// The end, which can be left out for one whole day
        until: Option<Moment>,
        /// Who is absent [default: you]
        #[arg(long)]
        user: Option<Key>,
        /// Who stands in
        #[arg(long)]
        substitute: Option<Key>,
        /// Show what it would strand or make late, and record nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Remove an absence
    Remove { id: Id },
}

impl Absences {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let client = &self.client;
        match self.command {
            Command::List(paging) => {
                let page = client.get_with_query("/absences", &paging)?;
                out.print_page(&page, &["id", "user", "from", "until", "substitute"])
            }
            Command::Add {
                from,
                until,
                user,
                substitute,
                dry_run,
            } => {
                let new_absence = NewAbsence {
                    user,
                    from,
                    until: until.unwrap_or(from),
                    substitute,
                };
                let impact: Impact = client.post("/absences/preview", &new_absence)?;
                if dry_run {
                    return out.print(&impact, describe_impact);
                }
                for warning in &impact.warnings {
                    eprintln!("warning: {}", printable(warning));
                }
                if !impact.plan.short_days.is_empty() || !impact.plan.uncovered.is_empty() {
                    eprintln!(
                        "warning: it leaves a day short, or work with nobody; `dueline plan` shows the days"
                    );
                }
                let absence = client.post("/absences", &new_absence)?;
                out.print_record(&absence)
            }
            Command::Remove { id } => {
                let response = client.delete(&format!("/absences/{id}"))?;
                out.print_message(&response, "Removed.")
            }
        }
    }
}
