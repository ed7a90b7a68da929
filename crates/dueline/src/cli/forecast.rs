//! `dueline forecast`, which asks the server which items will be late.

use clap::Args;
use dueline_domain::{Key, balancing::span_in_words};
use dueline_replay::forecast::{self, Measure, Remedies, Totals};
use serde::Serialize;
use serde_json::json;

use super::{
    client::Client,
    output::{Output, count, table},
};

/// How many of the late items are listed.
const MAX_ROWS: usize = 20;

/// The flags of the command, which are also the body of the request.
#[derive(Args, Serialize)]
pub(super) struct Forecast {
    /// What if this person were away today
    #[arg(long, value_name = "USER")]
    absent: Vec<Key>,
    /// What if this person stayed longer today
    #[arg(long, value_name = "USER:DURATION")]
    longer: Vec<String>,
    /// What if this person were allowed an action
    #[arg(long, value_name = "USER:ACTION")]
    allow: Vec<String>,
    /// What if triage had this patience
    #[arg(long, value_name = "DURATION")]
    patience: Option<String>,
    /// What if triage were by-size, or by-patience
    #[arg(long, value_name = "MODE")]
    triage: Option<String>,
    /// What if people could, or could not, take over from colleagues
    #[arg(long, value_name = "BOOL")]
    #[serde(rename = "help")]
    with_help: Option<bool>,
    /// How many days to look ahead [default: 14]
    #[arg(long)]
    days: Option<u8>,
    /// List the remedies that would save most, in place of the forecast
    #[arg(long, conflicts_with_all = ["absent", "longer", "allow", "patience", "triage", "with_help", "days"])]
    #[serde(skip)]
    remedies: bool,
    #[command(flatten)]
    #[serde(skip)]
    client: Client,
}

impl Forecast {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        if self.remedies {
            return out.print(&self.client.get("/forecast/remedies")?, describe_remedies);
        }
        let forecast = self.client.post("/forecast", &self)?;
        out.print(&forecast, describe_forecast)
    }
}

fn describe_forecast(forecast: &forecast::Forecast) -> String {
    let mut lines = Vec::new();
    if !forecast.late_items.is_empty() {
        let listed = forecast.late_items.iter().take(MAX_ROWS);
        let rows: Vec<_> = listed.map(|item| json!(item)).collect();
        lines.push(table(
            &rows,
            &["id", "due_at", "finishes_at", "user", "title"],
        ));
    }

    let items = count(forecast.items, "item");
    lines.push(format!(
        "Of {items}, {}.",
        describe_totals(&forecast.totals)
    ));

    if let Some(unchanged) = &forecast.unchanged {
        lines.push(format!("As things stand, {}.", describe_totals(unchanged)));
    }
    if forecast.truncated {
        lines.push("Items of lower rank were left out.".to_owned());
    }
    lines.join("\n")
}

fn describe_totals(totals: &Totals) -> String {
    let missing = span_in_words(totals.missing_seconds);
    format!("{} will be late, for want of {missing}", totals.late)
}

fn describe_remedies(remedies: &Remedies) -> String {
    let mut lines = vec![format!("{} will be late.", count(remedies.late, "item"))];
    for remedy in &remedies.remedies {
        let flag = match &remedy.measure {
            Measure::Allow { user, action } => format!("--allow {user}:{action}"),
            Measure::StayLonger { user, longer } => format!("--longer {user}:{longer}"),
            Measure::Triage => "--triage by-size".to_owned(),
        };
        lines.push(format!(
            "{flag} saves {}, and makes {} late.",
            remedy.saves, remedy.costs
        ));
    }
    if remedies.late > 0 && remedies.remedies.is_empty() {
        lines.push("No remedy that was tried saves any.".to_owned());
    }
    lines.join("\n")
}
