use clap::Args;
use dueline_domain::{Key, balancing::span_in_words};
use dueline_replay::forecast::{self, Totals};
use serde::Serialize;
use serde_json::json;

use super::{
    client::Client,
    output::{Output, count, table},
};

const ROWS: usize = 20;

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
    /// What if people could, or could not, take over from colleagues
    #[arg(long, value_name = "BOOL")]
    #[serde(rename = "help")]
    with_help: Option<bool>,
    /// How many days to look ahead [default: 14]
    #[arg(long)]
    days: Option<u8>,
    #[command(flatten)]
    #[serde(skip)]
    client: Client,
}

impl Forecast {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        out.print(&self.client.post("/forecast", &self)?, in_words)
    }
}

fn in_words(forecast: &forecast::Forecast) -> String {
    let totals = |Totals {
                      late,
                      missing_seconds,
                      ..
                  }| {
        format!(
            "{late} will be late, for want of {}",
            span_in_words(missing_seconds)
        )
    };
    let rows: Vec<_> = forecast
        .late_items
        .iter()
        .take(ROWS)
        .map(|item| json!(item))
        .collect();
    let lines = [
        (!rows.is_empty()).then(|| table(&rows, &["id", "due_at", "finishes_at", "user", "title"])),
        Some(format!(
            "Of {}, {}.",
            count(forecast.items, "item"),
            totals(forecast.totals)
        )),
        forecast
            .unchanged
            .map(|unchanged| format!("As things stand, {}.", totals(unchanged))),
        forecast
            .truncated
            .then(|| "Items of lower rank were left out.".to_owned()),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}
