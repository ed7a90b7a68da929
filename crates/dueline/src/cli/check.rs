//! `dueline check` and `dueline seal`, which show that the stored data can be trusted. They only read.

use anyhow::{Context, ensure};
use clap::Args;
use dueline_engine::{Checked, Head};
use serde_json::json;

use super::{
    operator::Location,
    output::{Output, spinner},
};

#[derive(Args)]
pub(super) struct Check {
    /// Also prove that the history up to this head, from `dueline seal`, is untouched
    #[arg(long, value_name = "HEAD")]
    seal: Option<Head>,
    #[command(flatten)]
    location: Location,
}

impl Check {
    pub async fn run(self, out: Output) -> anyhow::Result<()> {
        let spinner = spinner("Checking");
        let engine = self.location.open_read_only().await?;
        let checked = engine.check_with_head(self.seal).await?;
        spinner.finish_and_clear();

        // Without `--json`, the faults appear only in the error.
        if out.json || checked.faults.is_empty() {
            let mut lines = vec!["The database is sound.".to_owned()];
            if self.seal.is_some() {
                lines.extend(describe_history(&checked));
            }
            out.print_message(&json!(checked), &lines.join("\n"))?;
        }
        ensure_no_faults(&checked.faults)
    }
}

fn describe_history(checked: &Checked) -> Vec<String> {
    let history = &checked.history;
    let sealed = history.sealed;

    let mut lines = Vec::new();
    if history.removed == 0 && history.erased == 0 {
        lines.push(format!(
            "The {sealed} entries up to the head are untouched."
        ));
    } else {
        lines.push(format!(
            "Of the {sealed} entries up to the head, retention has since removed {}, and erasures \
             have taken the text of {}. The rest are untouched.",
            history.removed, history.erased
        ));
        lines.push(
            "`dueline history --event history-purged` or `--event erased` lists the records."
                .to_owned(),
        );
    }

    if history.sealed_at_upgrade > 0 {
        lines.push(format!(
            "The first {} were sealed at an upgrade, so a change before that would not show.",
            history.sealed_at_upgrade
        ));
    }
    lines
}

pub(super) fn ensure_no_faults(faults: &[String]) -> anyhow::Result<()> {
    ensure!(
        faults.is_empty(),
        "the database is not sound\n{}",
        faults.join("\n")
    );
    Ok(())
}

pub(super) async fn print_seal(location: Location, out: Output) -> anyhow::Result<()> {
    let engine = location.open_read_only().await?;
    let head = engine.seal_as_operator().await?;
    let head = head.context("no history is sealed yet")?.to_string();
    out.print_message(&json!({ "head": head }), &head)
}
