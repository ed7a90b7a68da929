use std::path::PathBuf;

use clap::Args;
use dueline_domain::{
    office::{Difference, Effect},
    release::Release,
};
use dueline_engine::office::Applied;
use serde_json::Value;

use super::{
    client::{Client, problems_of},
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
        let applied = self.client.post(
            &format!("/apply?dry_run={}&prune={}", self.dry_run, self.prune),
            &file.document,
        );
        let applied = applied.map_err(|error| {
            problems_of(&error)
                .map(|problems| file.refused(problems))
                .unwrap_or(error)
        })?;
        out.print(&applied, in_words)
    }
}

pub(super) fn or_waiting(answer: &Value, done: String) -> String {
    answer["release"]["item"].as_str().map_or(done, |item| {
        format!("Nothing has changed yet. Another admin must sign it, in item {item}.")
    })
}

fn in_words(applied: &Applied) -> String {
    let changes = count(applied.changes.len(), "change");
    let summary = match applied {
        Applied { changes, .. } if changes.is_empty() => "Nothing differs.".to_owned(),
        Applied {
            release:
                Some(Release {
                    item: Some(item),
                    entity,
                    ..
                }),
            ..
        } => {
            format!(
                "Nothing has changed yet. Another admin must sign {changes}, in item {item} of {entity}."
            )
        }
        Applied {
            needs_signature: true,
            ..
        } => {
            format!("{changes} would wait for another admin. Nothing was changed.")
        }
        Applied { dry_run: true, .. } => format!("{changes} would be made. Nothing was changed."),
        Applied {
            deadlines_recomputed,
            ..
        } => {
            format!(
                "Made {changes}, and recomputed {}.",
                count(*deadlines_recomputed, "deadline")
            )
        }
    };
    let warnings = applied
        .warnings
        .iter()
        .map(|warning| format!("Warning: {warning}"));
    applied
        .changes
        .iter()
        .flat_map(lines)
        .chain(warnings)
        .chain([summary])
        .collect::<Vec<_>>()
        .join("\n")
}

fn lines(difference: &Difference) -> Vec<String> {
    let shown = |value: &Value| {
        if value.is_null() {
            "(none)".to_owned()
        } else {
            value.to_string()
        }
    };
    let field = |(name, before, after)| match difference.effect {
        Effect::Added => Some(format!("    {name}: {after}")),
        Effect::Changed => Some(format!("    {name}: {} -> {}", shown(before), shown(after))),
        Effect::Removed => None,
    };
    let sign = match difference.effect {
        Effect::Added => '+',
        Effect::Changed => '~',
        Effect::Removed => '-',
    };
    [format!("{sign} {}", difference.address)]
        .into_iter()
        .chain(difference.fields().into_iter().filter_map(field))
        .collect()
}
