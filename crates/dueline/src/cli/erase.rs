//! `dueline erase`, which erases the personal data of finished work.

use clap::{ArgGroup, Args};
use dueline_domain::{Id, worklist::erasure};
use dueline_engine::erasure::Erasure;
use serde_json::Value;

use super::{
    client::Client,
    output::{Output, count},
};

#[derive(Args)]
#[command(group(ArgGroup::new("whose").required(true)))]
pub(super) struct Erase {
    /// Any item of the case to erase
    #[arg(long, group = "whose")]
    item: Option<Id>,
    /// The key or name of the customer whose finished cases to erase
    #[arg(long, group = "whose")]
    customer: Option<String>,
    /// Why, such as the number of the request. It stays in the history
    #[arg(long)]
    reason: Option<String>,
    /// Count what would be erased, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    client: Client,
}

impl Erase {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let request = erasure::Erase {
            item: self.item,
            customer: self.customer,
            reason: self.reason,
        };
        if self.dry_run {
            let covered = self.client.post("/erasures/preview", &request)?;
            return out.print(&covered, |covered| describe("Would erase", covered));
        }

        let answer: Value = self.client.post("/erasures", &request)?;
        if let Some(item) = answer["release"]["item"].as_str() {
            let message = format!("Nothing is erased yet. Another admin must sign item {item}.");
            return out.print_message(&answer, &message);
        }
        let covered = serde_json::from_value(answer)?;
        out.print(&covered, |covered| describe("Erased", covered))
    }
}

fn describe(verb: &str, covered: &Erasure) -> String {
    let mut lines = Vec::new();
    if covered.cases.is_empty() {
        lines.push("There is no finished work here with anything to erase.".to_owned());
    } else {
        lines.push(format!(
            "{verb} the personal data of {}, with {} and {}.",
            count(covered.cases.len(), "case"),
            count(covered.items, "item"),
            count(covered.documents, "document")
        ));
    }

    if covered.unfinished_cases > 0 {
        let cases = count(covered.unfinished_cases, "case");
        lines.push(format!("Not ended, and so left as it is: {cases}."));
    }
    if covered.further_cases > 0 {
        let cases = count(covered.further_cases, "case");
        lines.push(format!("Left for another erasure: {cases}."));
    }
    lines.join("\n")
}
