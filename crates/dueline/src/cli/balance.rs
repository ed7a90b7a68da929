use clap::Args;
use dueline_domain::balancing::Done;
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
        out.print(
            &self
                .client
                .post(&format!("/balance?dry_run={}", self.dry_run), &json!({}))?,
            in_words,
        )
    }
}

fn in_words(report: &RunReport) -> String {
    let Done {
        opened,
        holds_freed,
        dealt,
        moved,
        unassigned,
        ..
    } = report.done;
    let summary = format!(
        "{dealt} dealt, {moved} moved, {opened} opened, {holds_freed} holds freed, {unassigned} left with nobody"
    );
    match report.moves.as_deref() {
        None => format!("{summary}, in {} ms.", report.duration_milliseconds),
        Some([]) => format!("A run would leave {summary}."),
        Some(moves) => {
            let moves: Vec<_> = moves.iter().map(|step| json!(step)).collect();
            format!(
                "{}\nA run would leave {summary}.",
                table(
                    &moves,
                    &["item", "cause", "from", "assignee", "assigned_team"]
                )
            )
        }
    }
}
