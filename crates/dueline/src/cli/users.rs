//! `dueline user`. Suspending a user calls a server, whereas enabling one opens the database.

use clap::Subcommand;
use dueline_domain::{Key, worklist::link::escaped};
use dueline_engine::access::Suspension;
use serde_json::{Value, json};

use super::{client::Client, operator::Location, output::Output, stuck::describe_impact};

#[derive(Subcommand)]
pub(super) enum Users {
    /// End all of a user's access now, without a second admin
    Suspend {
        user: Key,
        /// Show what it would strand or make late, and change nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        client: Client,
    },
    /// Enable a user in the database itself, for when no second admin is left to sign for it
    Enable {
        user: Key,
        /// Make them an admin too
        #[arg(long)]
        admin: bool,
        #[command(flatten)]
        location: Location,
    },
}

impl Users {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        match self {
            Self::Suspend {
                user,
                dry_run,
                client,
            } => {
                let path = format!("/users/{}", escaped(&user));
                if dry_run {
                    let mut record: Value = client.get(&path)?;
                    record["enabled"] = false.into();
                    let impact = client.post(&format!("{path}/preview"), &record)?;
                    return out.print(&impact, describe_impact);
                }
                let suspension = client.post_empty(&format!("{path}/suspend"))?;
                out.print(&suspension, describe_suspension)
            }
            Self::Enable {
                user,
                admin,
                location,
            } => super::block_on(async {
                let engine = location.open_existing().await?;
                engine.enable_user_as_operator(&user, admin).await?;
                engine.step_seal().await?;
                out.print_message(&json!({ "user": user }), &format!("{user} is enabled."))
            }),
        }
    }
}

fn describe_suspension(suspension: &Suspension) -> String {
    let mut lines = vec![format!(
        "{} is suspended. Their tokens and sign-ins are revoked.",
        suspension.user
    )];
    for release in &suspension.cancelled_releases {
        lines.push(format!(
            "Release {release} is cancelled, because it would have let them in again."
        ));
    }
    for job in &suspension.jobs {
        lines.push(format!(
            "The job {job} runs as them, and fails until it has another owner."
        ));
    }
    lines.extend(suspension.warning.clone());
    lines.join("\n")
}
