//! `dueline apply`, which sends an office file to the server and prints what it changes.

use std::path::PathBuf;

use clap::Args;
use dueline_domain::office::{Difference, Effect};
use dueline_engine::office::Applied;
use serde_json::Value;

use super::{
    client::{Client, input_problems},
    office_file::OfficeFile,
    output::{Output, count},
};

#[derive(Args)]
pub(super) struct Apply {
    #[arg(value_name = "OFFICE.toml")]
    file: PathBuf,
    /// Show the difference and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Remove what the file doesn't have
    #[arg(long)]
    prune: bool,
    #[command(flatten)]
    client: Client,
}

impl Apply {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let file = OfficeFile::read(&self.file)?;
        let path = format!("/apply?dry_run={}&prune={}", self.dry_run, self.prune);

        let response = self.client.post(&path, &file.document);
        let applied = response.map_err(|error| match input_problems(&error) {
            Some(problems) => file.refused(problems),
            None => error,
        })?;
        out.print(&applied, describe_applied)
    }
}

fn describe_applied(applied: &Applied) -> String {
    let mut lines = Vec::new();
    for difference in &applied.changes {
        lines.extend(describe_difference(difference));
    }
    for warning in &applied.warnings {
        lines.push(format!("Warning: {warning}"));
    }
    lines.push(summarise(applied));
    lines.join("\n")
}

fn summarise(applied: &Applied) -> String {
    if applied.changes.is_empty() {
        return "Nothing differs.".to_owned();
    }

    let changes = count(applied.changes.len(), "change");
    if let Some(release) = &applied.release
        && let Some(item) = release.item
    {
        let entity = &release.entity;
        format!(
            "Nothing has changed yet. Another admin must sign {changes}, in item {item} of {entity}."
        )
    } else if applied.needs_signature {
        format!("{changes} would wait for another admin. Nothing was changed.")
    } else if applied.dry_run {
        format!("{changes} would be made. Nothing was changed.")
    } else {
        let deadlines = count(applied.deadlines_recomputed, "deadline");
        format!("Made {changes}, and recomputed {deadlines}.")
    }
}

/// Returns a line that names the record, and one for each field that is added or changed.
fn describe_difference(difference: &Difference) -> Vec<String> {
    let address = &difference.address;
    let mut lines = Vec::new();
    match difference.effect {
        Effect::Added => {
            lines.push(format!("+ {address}"));
            for (name, _, after) in difference.fields() {
                lines.push(format!("    {name}: {after}"));
            }
        }
        Effect::Changed => {
            lines.push(format!("~ {address}"));
            for (name, before, after) in difference.fields() {
                let before = describe_value(before);
                let after = describe_value(after);
                lines.push(format!("    {name}: {before} -> {after}"));
            }
        }
        Effect::Removed => lines.push(format!("- {address}")),
    }
    lines
}

fn describe_value(value: &Value) -> String {
    if value.is_null() {
        "(none)".to_owned()
    } else {
        value.to_string()
    }
}
