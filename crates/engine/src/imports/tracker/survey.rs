//! Finds the people, teams, actions and customers that a tracker names.

use std::{cmp::Reverse, collections::BTreeMap, ops::ControlFlow};

use dueline_domain::{Key, Problem, office::Collection};
use dueline_table::plain_name;
use serde_json::Value;

use crate::imports::{item_rows::fingerprint, names::folded, reader::Reader, upload::Upload};

/// The fields that name records, each with its collection and the most different names that it may
/// have. Teams come before people, who are put into them.
const FIELDS: [(&str, Collection, usize); 4] = [
    ("team", Collection::Teams, 200),
    ("assignee", Collection::Users, 200),
    ("action", Collection::Actions, 200),
    ("customer", Collection::Customers, 1_000),
];

/// A name that a tracker has in one of its columns, in any case.
#[derive(Debug, Clone)]
pub struct FoundName {
    pub collection: Collection,
    /// The name, as it is first written.
    pub text: String,
    /// The name that is proposed for its record: the most frequent of those that differ from it only
    /// in accents and punctuation.
    pub proposed: String,
    pub rows: u64,
    pub(super) field: &'static str,
    /// For a person, how many of their rows each team has, by its [`folded`] name.
    pub(super) rows_by_team: BTreeMap<String, u64>,
}

impl FoundName {
    /// Returns a short text that stands for this name in [`TrackerChoices`](super::TrackerChoices).
    pub fn id(&self) -> String {
        hex::encode(fingerprint(&format!(
            "{}:{}",
            self.field,
            folded(&self.text)
        )))
    }
}

/// Returns the names of each collection in turn, the most frequent first.
pub(super) fn survey(upload: Upload) -> Result<Survey, Problem> {
    let reader = Reader::open_verbatim(upload)?;
    let mut found = FIELDS.map(|_| BTreeMap::<String, FoundName>::new());
    let mut problems = Vec::new();

    reader.for_each_row(|_, record| {
        let record = record.unwrap_or_default();
        for ((field, collection, most), names) in FIELDS.into_iter().zip(&mut found) {
            let Some(text) = record[field].as_str() else {
                continue;
            };
            if names.len() < most || names.contains_key(&folded(text)) {
                count(names, field, collection, &record);
            } else if collection != Collection::Customers {
                let message = format!(
                    "has more than the limit of {most} different names; keep that column instead"
                );
                problems.push(Problem::new(field, message));
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    })?;

    let mut names = Vec::new();
    for of_collection in found {
        let mut of_collection: Vec<_> = of_collection.into_values().collect();
        of_collection.sort_by_key(|name| Reverse(name.rows));
        propose_merges(&mut of_collection);
        names.extend(of_collection);
    }
    Ok(Survey { names, problems })
}

/// Proposes the same name for spellings such as "Tom O'Neil" and "Tom ONeil". The first one counts.
fn propose_merges(names: &mut [FoundName]) {
    let mut first_spellings = BTreeMap::new();
    for name in names {
        let spelling = spelling_of(&name.text);
        name.proposed = first_spellings
            .entry(spelling)
            .or_insert_with(|| name.text.clone())
            .clone();
    }
}

/// Returns a name's letters and digits in lower case, the Latin ones without their accents.
fn spelling_of(name: &str) -> String {
    let mut spelling = String::new();
    for letter in plain_name(name).chars() {
        match Key::from_name(&letter.to_string()) {
            Some(plain) => spelling.push_str(&plain),
            None => spelling.push(letter),
        }
    }
    spelling
}

pub(super) struct Survey {
    pub names: Vec<FoundName>,
    pub problems: Vec<Problem>,
}

fn count(
    names: &mut BTreeMap<String, FoundName>,
    field: &'static str,
    collection: Collection,
    record: &Value,
) {
    let text = record[field].as_str().unwrap_or_default();
    let name = names.entry(folded(text)).or_insert_with(|| FoundName {
        collection,
        text: text.to_owned(),
        proposed: text.to_owned(),
        rows: 0,
        field,
        rows_by_team: BTreeMap::new(),
    });

    name.rows += 1;
    if collection == Collection::Users
        && let Some(team) = record["team"].as_str()
    {
        *name.rows_by_team.entry(folded(team)).or_default() += 1;
    }
}
