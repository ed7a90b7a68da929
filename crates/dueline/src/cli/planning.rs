//! `dueline plan` and `dueline takes`, which show the weeks ahead and how long work really takes.

use clap::{Args, Subcommand};
use dueline_domain::{
    Key,
    balancing::span_in_words,
    staffing::{PlanBy, StaffingPlan},
};
use serde_json::{Value, json};

use super::{
    client::Client,
    output::{Output, elements, table},
};

#[derive(Args)]
pub(super) struct Plan {
    /// How many weeks to plan
    #[arg(long, default_value_t = 6)]
    weeks: u8,
    /// What to group by
    #[arg(long, default_value = "action", value_parser = super::choice::<PlanBy>())]
    by: PlanBy,
    #[command(flatten)]
    client: Client,
}

impl Plan {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let plan = self
            .client
            .get(&format!("/plan?weeks={}&by={}", self.weeks, self.by))?;
        out.print(&plan, describe_plan)
    }
}

fn describe_plan(plan: &StaffingPlan) -> String {
    let mut rows = Vec::new();
    for day in &plan.days {
        for group in &day.groups {
            rows.push(json!({
                "date": day.date,
                "key": group.key.as_deref().unwrap_or("(none)"),
                "work": span_in_words(group.work_seconds),
                "time": span_in_words(group.time_seconds),
                "short": (group.missing_seconds > 0).then(|| span_in_words(group.missing_seconds)),
            }));
        }
    }

    let mut text = table(&rows, &["date", "key", "work", "time", "short"]);
    if plan.too_little_history {
        text +=
            "\nThere is too little history to expect new work reliably. That takes three weeks.";
    }
    text
}

#[derive(Args)]
pub(super) struct Takes {
    #[command(subcommand)]
    command: TakesCommand,
    #[command(flatten)]
    client: Client,
}

#[derive(Subcommand)]
enum TakesCommand {
    /// List each action's configured and learned time
    List,
    /// Put the learned time into an action's settings
    Accept {
        action: Key,
        /// Accept the time of a signature, and not that of the work
        #[arg(long)]
        signature: bool,
    },
}

impl Takes {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        match self.command {
            TakesCommand::List => out.print(&self.client.get("/report/takes")?, describe_takes),
            TakesCommand::Accept { action, signature } => {
                let path = format!("/actions/{action}/accept-takes");
                let outcome: Value = self
                    .client
                    .post(&path, &json!({ "signature": signature }))?;
                let message = match outcome["learned"]["takes"].as_str() {
                    Some(takes) => format!("It now takes {takes}."),
                    None => "Nothing has changed yet. Another admin must sign it.".to_owned(),
                };
                out.print_message(&outcome, &message)
            }
        }
    }
}

fn describe_takes(all: &Value) -> String {
    let mut rows = Vec::new();
    for takes in elements(&all["data"]) {
        let learned = &takes["learned"];
        let in_words = |field: &str| span_in_words(learned[field].as_i64().unwrap_or_default());
        rows.push(json!({
            "action": takes["action"],
            "part": if takes["signature"] == true { "signature" } else { "work" },
            "configured": takes["configured"],
            "learned": learned["takes"],
            "middle_half": format!("{} to {}", in_words("low_seconds"), in_words("high_seconds")),
            "cases": learned["cases"],
        }));
    }
    table(
        &rows,
        &[
            "action",
            "part",
            "configured",
            "learned",
            "middle_half",
            "cases",
        ],
    )
}
