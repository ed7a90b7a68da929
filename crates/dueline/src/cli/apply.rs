use std::path::PathBuf;

use clap::Args;
use dueline_engine::office::{Applied, Difference, Effect};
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
        let applied =
            self.client.post(&format!("/apply?dry_run={}&prune={}", self.dry_run, self.prune), &file.document);
        let applied =
            applied.map_err(|error| problems_of(&error).map(|problems| file.refused(problems)).unwrap_or(error))?;
        out.print(&applied, in_words)
    }
}

fn in_words(applied: &Applied) -> String {
    let changes = count(applied.changes.len(), "change");
    let summary = match applied {
        Applied { changes, .. } if changes.is_empty() => "Nothing differs.".to_owned(),
        Applied { dry_run: true, .. } => format!("{changes} would be made. Nothing was changed."),
        Applied { deadlines_recomputed, .. } => {
            format!("Made {changes}, and recomputed {}.", count(*deadlines_recomputed, "deadline"))
        }
    };
    applied.changes.iter().flat_map(lines).chain([summary]).collect::<Vec<_>>().join("\n")
}

fn lines(Difference { address, effect, before, after }: &Difference) -> Vec<String> {
    let (before, after) = (before.clone().unwrap_or_default(), after.clone().unwrap_or_default());
    let names = [&before, &after].into_iter().filter_map(Value::as_object).flat_map(|fields| fields.keys());
    let names = names.filter(|name| before[name] != after[name]).collect::<std::collections::BTreeSet<_>>();
    let shown = |value: &Value| if value.is_null() { "(none)".to_owned() } else { value.to_string() };
    let field = |name: &String| match effect {
        Effect::Added => Some(format!("    {name}: {}", after[name])),
        Effect::Changed => Some(format!("    {name}: {} -> {}", shown(&before[name]), shown(&after[name]))),
        Effect::Removed => None,
    };
    let sign = match effect {
        Effect::Added => '+',
        Effect::Changed => '~',
        Effect::Removed => '-',
    };
    [format!("{sign} {address}")].into_iter().chain(names.into_iter().filter_map(field)).collect()
}
