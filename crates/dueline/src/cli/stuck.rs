//! `dueline stuck`, which lists and mends the work that nobody can take. It also puts into words
//! what a change would strand, for the commands that have `--dry-run`.

use clap::{Args, Subcommand};
use dueline_domain::balancing::span_in_words;
use dueline_engine::balancing::{AffectedItems, Impact, Mend};
use serde_json::{Value, json};

use super::{
    client::Client,
    output::{Output, count},
};

#[derive(Args)]
pub(super) struct Stuck {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    client: Client,
}

#[derive(Subcommand)]
enum Command {
    /// List the groups of items that nobody can take, with the reasons
    List,
    /// Free a group for any team if that helps, or else ask the admins to change the settings
    Mend { group: String },
}

impl Stuck {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        match self.command {
            Command::List => {
                let board: Value = self.client.get("/board")?;
                let page = json!({ "data": board["stuck"] });
                out.print_page(&page, &["group", "items", "reason", "remedy"])
            }
            Command::Mend { group } => {
                let mended = self.client.post("/board/mend", &Mend { group })?;
                out.print_record(&mended)
            }
        }
    }
}

pub(super) fn describe_impact(impact: &Impact) -> String {
    let mut lines = impact.warnings.clone();
    lines.extend(describe_affected("Nobody could take", &impact.stranded));
    lines.extend(describe_affected("Would be late", &impact.late));

    for day in &impact.plan.short_days {
        lines.push(format!(
            "{} would be {} short.",
            day.date,
            span_in_words(day.missing_seconds)
        ));
    }
    for work in &impact.plan.uncovered {
        let level = work
            .level
            .map(|level| format!(" at level {level}"))
            .unwrap_or_default();
        let days = count(work.days.len(), "day");
        lines.push(format!(
            "Nobody else is there for {}{level} in {} on {days}.",
            work.action, work.entity
        ));
    }

    if !impact.to_hand_on.is_empty() {
        let ids: Vec<_> = impact.to_hand_on.iter().map(ToString::to_string).collect();
        lines.push("To pass on what they could not do themselves, run:".to_owned());
        lines.push(format!(
            "  dueline items hand-on --from {} {}",
            impact.user,
            ids.join(" ")
        ));
    }
    if impact.truncated {
        lines.push("Only the 30,000 items of highest rank were looked at.".to_owned());
    }
    lines.push("Nothing was changed.".to_owned());
    lines.join("\n")
}

fn describe_affected(heading: &str, items: &AffectedItems) -> Vec<String> {
    let mut lines = vec![format!("{heading}: {}", items.count)];
    for item in &items.first {
        lines.push(format!("  {}  {}", item.id, item.title));
    }
    if items.count > items.first.len() {
        lines.push(format!("  and {} more", items.count - items.first.len()));
    }
    lines
}
