//! The checks of cases, with their mail, waits, steps and documents, and of the history's seal.
//! `entries` is always the whole history, oldest first.

use std::{
    collections::{BTreeMap, BTreeSet},
    thread,
    time::{Duration, Instant},
};

use serde_json::Value;

use super::{Checker, Promise, READ_ATTEMPTS, elements};
use crate::{
    process::{dueline, run_command},
    server::text,
};

/// How many of the kept heads are checked. Each check reads the whole database.
const HEADS_CHECKED: usize = 4;

const TIME_TO_SEAL: Duration = Duration::from_secs(5);

fn of_event<'a>(entries: &'a [Value], event: &'a str) -> impl Iterator<Item = &'a Value> {
    entries.iter().filter(move |entry| entry["event"] == event)
}

impl Checker<'_> {
    /// Checks that each mail that came in made one item, and that each that was written has left.
    pub(super) fn check_mail(&mut self, entries: &[Value], sent: &BTreeSet<String>) {
        let mut items_by_subject: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for entry in
            of_event(entries, "created").filter(|entry| entry["detail"]["mailbox"] == "desk")
        {
            let items = items_by_subject.entry(text(&entry["title"])).or_default();
            items.push(text(&entry["item"]));
        }

        for (subject, item) in &self.log.mails_in {
            let items = items_by_subject.get(subject.as_str());
            if items.is_none_or(|items| *items != [item]) {
                let message = format!("the mail {subject} of item {item} made the items {items:?}");
                self.breach(Promise::Cases, message);
            }
        }
        for subject in self.log.mails_out.difference(sent) {
            self.breach(
                Promise::Durability,
                format!("the mail {subject} was never sent"),
            );
        }
    }

    /// Checks that each wait is stored, and has ended exactly once.
    pub(super) fn check_waits(&mut self, entries: &[Value]) -> anyhow::Result<()> {
        let mut events_by_item: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for entry in entries {
            if let event @ ("waiting" | "resumed") = text(&entry["event"]) {
                events_by_item
                    .entry(text(&entry["item"]))
                    .or_default()
                    .push(event);
            }
        }

        for item in &self.log.waits {
            let events = events_by_item.get(item.as_str());
            if events.is_none_or(|events| *events != ["waiting", "resumed"]) {
                self.breach(
                    Promise::Cases,
                    format!("the wait of item {item} went {events:?}"),
                );
            }
        }
        for item in elements(&self.read("/items?waiting=true")?["data"]) {
            self.breach(Promise::Cases, format!("item {} still waits", item["id"]));
        }
        Ok(())
    }

    /// Checks that each first step that was completed, and no other item, has one next step.
    pub(super) fn check_steps(&mut self, entries: &[Value]) {
        let has_passed = |entry: &&Value| entry["detail"]["outcome"] == "pass";
        let completed = of_event(entries, "completed").filter(has_passed);
        let next_steps = of_event(entries, "created").filter(has_passed);

        let mut completed: Vec<_> = completed.map(|entry| text(&entry["item"])).collect();
        let mut followed: Vec<_> = next_steps
            .map(|entry| text(&entry["detail"]["follows"]))
            .collect();
        completed.sort_unstable();
        followed.sort_unstable();
        if completed.is_empty() || completed != followed {
            let message = format!(
                "{} first steps don't match their {} next steps",
                completed.len(),
                followed.len()
            );
            self.breach(Promise::Cases, message);
        }
    }

    pub(super) fn check_documents(&mut self) {
        for document in &self.log.documents {
            let stored =
                (0..READ_ATTEMPTS).find_map(|_| self.api.get_text("admin", &document.path));
            if stored != Some(document.content()) {
                self.breach(
                    Promise::Durability,
                    format!("{} is lost or changed", document.path),
                );
            }
        }
    }

    /// Checks that the chain has caught up with the history, and that heads from all through the run
    /// still hold.
    pub(super) fn check_seal(&mut self, entries: &[Value], database: &str) -> anyhow::Result<()> {
        // The balancer may have written the last entries only a moment ago.
        let deadline = Instant::now() + TIME_TO_SEAL;
        while self.sealed_count()? < entries.len() {
            if Instant::now() > deadline {
                self.breach(
                    Promise::Seal,
                    "some entries were not sealed in time".to_owned(),
                );
                break;
            }
            thread::sleep(TIME_TO_SEAL / 20);
        }

        // Two nodes that gave out different heads for one position would have forked the chain.
        let heads = &self.log.heads;
        let distinct: BTreeSet<_> = heads
            .iter()
            .filter_map(|head| head.split_once(':'))
            .collect();
        let positions: BTreeSet<_> = distinct.iter().map(|(position, _)| position).collect();
        if positions.is_empty() || positions.len() < distinct.len() {
            self.breach(
                Promise::Seal,
                "no head was kept, or two disagree".to_owned(),
            );
        }

        for head in heads.iter().rev().step_by(heads.len() / HEADS_CHECKED + 1) {
            let arguments = ["check", "--database", database, "--seal", head];
            if let Err(error) = run_command(dueline()?.args(arguments)) {
                self.breach(Promise::Seal, format!("the head {head} fails: {error:#}"));
            }
        }
        Ok(())
    }

    fn sealed_count(&self) -> anyhow::Result<usize> {
        let seal = self.read("/history/seal")?;
        let (position, _) = text(&seal["head"]).split_once(':').unwrap_or_default();
        Ok(position.parse()?)
    }
}
