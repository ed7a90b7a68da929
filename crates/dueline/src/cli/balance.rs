//! `dueline balance`, which runs the balancer now, or shows what a run would do.

use clap::Args;
use dueline_engine::balancing::RunReport;
use serde_json::json;

use super::{
    client::Client,
    output::{Output, table},
};

#[derive(Args)]
pub(super) struct Balance {
    /// Show the plan and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    client: Client,
}

impl Balance {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let path = format!("/balance?dry_run={}", self.dry_run);
        let report = self.client.post_empty(&path)?;
        out.print(&report, describe_run)
    }
}

fn describe_run(report: &RunReport) -> String {
    let done = &report.done;
    let summary = format!(
        "{} dealt, {} moved, {} opened, {} holds freed, {} left with nobody",
        done.dealt, done.moved, done.opened, done.holds_freed, done.unassigned
    );

    // Only a dry run lists its moves.
    let Some(moves) = &report.moves else {
        return format!("{summary}, in {} ms.", report.duration_milliseconds);
    };
    if moves.is_empty() {
        return format!("A run would leave {summary}.");
    }

    let rows: Vec<_> = moves.iter().map(|planned| json!(planned)).collect();
    let plan = table(
        &rows,
        &["item", "cause", "from", "assignee", "assigned_team"],
    );
    format!("{plan}\nA run would leave {summary}.")
}
