//! Checks after a load test that the server kept its promises in `docs/guarantees.md`.
//!
//! It compares three sources: what the clients were told, what the mock host received, and what is
//! stored. It reads the stored data through the API, and shares no code with the server.

mod cases;
mod order;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{bail, ensure};
use serde_json::Value;

use super::{
    api_client::ApiClient,
    client_log::{ClientLog, ItemAction},
    clients::EXECUTIONS_PER_GROUP,
    load::Load,
};
use crate::{
    process::{dueline, run_command},
    server::text,
};

const READ_ATTEMPTS: usize = 5;
const MAX_BREACHES_SHOWN: usize = 20;

/// The promises, with the numbers that the manual gives them.
#[derive(Clone, Copy)]
enum Promise {
    /// What was acknowledged survives a crash.
    Durability = 1,
    /// An item has at most one holder, and nobody signs their own work or signs twice.
    Exclusivity = 2,
    /// A request or an execution is delivered at least once, and a stale lease changes nothing.
    Delivery = 3,
    /// A schedule's slot makes one run.
    OneRunPerSlot = 4,
    /// The feed has every event, in one order.
    Feed = 10,
    /// A group's requests are processed in the order of arrival.
    GroupOrder = 11,
    /// A mail makes one item, a wait ends, and an outcome makes one next step.
    Cases = 12,
    /// Every history entry is sealed, and a head that was given out stays valid.
    Seal = 13,
}

/// Prints what was checked, and fails if any promise was broken or `dueline check` finds an error.
pub fn check(load: &Load, database: &str) -> anyhow::Result<()> {
    let log = std::mem::take(&mut *load.api.log());
    let mut checker = Checker {
        api: &load.api,
        log: &log,
        breaches: log.unexpected_responses.clone(),
    };

    let mut entries = checker.read_all("/history")?;
    entries.sort_by_key(|entry| text(&entry["id"]).parse::<u64>().unwrap_or_default());
    checker.check_items(&entries);
    checker.check_mail(&entries, &load.mail_server.subjects());
    checker.check_waits(&entries)?;
    checker.check_steps(&entries);
    checker.check_documents();
    checker.check_seal(&entries, database)?;
    let released = checker.check_releases()?;
    checker.check_requests();

    let executions = checker.read_all("/executions")?;
    let posts = load.host.posts();
    checker.check_executions(&executions, &posts);
    checker.check_bookings(&released, &executions, &posts);
    checker.check_jobs(&load.host.posts());
    checker.check_feed(&released)?;
    checker.check_group_order(&posts);

    let stale_completions = log
        .completions
        .iter()
        .filter(|completion| !completion.accepted);
    let counts = [
        ("items", log.items.len()),
        ("completions and signatures", log.finishes.len()),
        ("releases", released.len()),
        ("mails delivered", log.mails_in.len()),
        ("mails written", log.mails_out.len()),
        ("waits", log.waits.len()),
        ("documents", log.documents.len()),
        ("history entries", entries.len()),
        ("requests", log.enqueued.len()),
        ("requests in groups", log.grouped.len()),
        ("events", log.events.len()),
        ("stale reports", stale_completions.count()),
        ("event groups", log.group_markers.len()),
        ("jobs", log.jobs.len()),
    ];
    let summary = counts
        .map(|(what, count)| format!("{count} {what}"))
        .join(", ");
    println!(
        "Checked {summary}. {} calls got no answer, or 503.",
        log.unanswered_calls
    );

    let mut breaches = checker.breaches;
    if !breaches.is_empty() {
        let total = breaches.len();
        breaches.truncate(MAX_BREACHES_SHOWN);
        bail!("{total} breaches, among them:\n{}", breaches.join("\n"));
    }
    ensure!(
        counts.iter().all(|(_, count)| *count > 0),
        "the load was too light to show anything"
    );

    let integrity_report = run_command(dueline()?.args(["check", "--database", database]))?;
    println!("No promise is broken. {integrity_report}");
    Ok(())
}

/// What the stored history says about the items. Items are given by id, and users by key.
#[derive(Default)]
struct ItemHistory<'a> {
    created: BTreeSet<&'a str>,
    /// Every pair of an item and a user who claimed it.
    claims: BTreeSet<(&'a str, &'a str)>,
    /// The user who completed or signed each item.
    finishers: BTreeMap<&'a str, &'a str>,
}

/// Runs the checks, and collects a message for each breach of a promise.
struct Checker<'a> {
    api: &'a ApiClient,
    log: &'a ClientLog,
    breaches: Vec<String>,
}

impl Checker<'_> {
    fn breach(&mut self, promise: Promise, message: String) {
        self.breaches
            .push(format!("promise {}: {message}", promise as u8));
    }

    /// Reads a path, with retries because a node may still be recovering from the last fault.
    fn read(&self, path: &str) -> anyhow::Result<Value> {
        for _ in 0..READ_ATTEMPTS {
            if let Some(response) = self.api.get("admin", path) {
                return Ok(response);
            }
        }
        bail!("{path} can't be read")
    }

    /// Reads every page of a list, and returns the rows.
    fn read_all(&self, path: &str) -> anyhow::Result<Vec<Value>> {
        let mut rows = Vec::new();
        let mut cursor = String::new();
        loop {
            let page = self.read(&format!("{path}?limit=1000&after={cursor}"))?;
            rows.extend_from_slice(elements(&page["data"]));

            let Some(next) = page["next"].as_str() else {
                return Ok(rows);
            };
            cursor = next.to_owned();
        }
    }

    /// Checks that the history is consistent, and has every acknowledged change to an item.
    fn check_items(&mut self, entries: &[Value]) {
        let history = self.replay_history(entries);

        for item in &self.log.items {
            if !history.created.contains(item.as_str()) {
                self.breach(Promise::Durability, format!("item {item} is lost"));
            }
        }
        for ItemAction { item, user } in &self.log.claims {
            if !history.claims.contains(&(item, user)) {
                self.breach(
                    Promise::Durability,
                    format!("{user}'s claim of {item} is lost"),
                );
            }
        }
        for ItemAction { item, user } in &self.log.finishes {
            if history.finishers.get(item.as_str()) != Some(&user.as_str()) {
                let message = format!("item {item} is not stored as finished by {user}");
                self.breach(Promise::Durability, message);
            }
        }
    }

    /// Goes through the history in order. It checks that no item had two holders at once, and that
    /// none was finished twice or while someone else held it.
    fn replay_history<'h>(&mut self, entries: &'h [Value]) -> ItemHistory<'h> {
        let mut history = ItemHistory::default();
        let mut holders = BTreeMap::new();

        for entry in entries {
            let item = text(&entry["item"]);
            let actor = text(&entry["actor"]);
            let held_by_another = holders.get(item).is_some_and(|holder| *holder != actor);

            match text(&entry["event"]) {
                "created" => {
                    history.created.insert(item);
                }
                "claimed" | "taken-over" => {
                    if held_by_another {
                        self.breach(Promise::Exclusivity, format!("item {item} had two holders"));
                    }
                    history.claims.insert((item, actor));
                    holders.insert(item, actor);
                }
                "completed" | "signed" => {
                    if held_by_another || history.finishers.contains_key(item) {
                        let message =
                            format!("item {item} was finished twice, or not by its holder");
                        self.breach(Promise::Exclusivity, message);
                    }
                    if !held_by_another {
                        history.finishers.insert(item, actor);
                    }
                    holders.remove(item);
                }
                "unclaimed" | "hold-expired" | "hold-broken" | "waiting" => {
                    holders.remove(item);
                }
                _ => {}
            }
        }
        history
    }

    /// Checks that each release's maker and signers are all different people, and that it is
    /// released exactly if it has two signatures. Returns the ids of those that are released.
    fn check_releases(&mut self) -> anyhow::Result<Vec<String>> {
        let finishers: BTreeMap<&str, &str> = self
            .log
            .finishes
            .iter()
            .map(|finish| (finish.item.as_str(), finish.user.as_str()))
            .collect();

        let mut released = Vec::new();
        for release in self.read_all("/releases")? {
            // The maker is whoever completed the work. The clients' word on that comes first.
            let maker = match finishers.get(text(&release["work"])) {
                Some(user) => user,
                None => text(&release["maker"]),
            };
            let signers: Vec<&str> = elements(&release["signatures"])
                .iter()
                .map(|signature| text(&signature["by"]))
                .collect();

            let distinct_signers: BTreeSet<&str> = signers.iter().copied().collect();
            let all_differ = distinct_signers.len() == signers.len() && !signers.contains(&maker);
            let is_released = release["state"] == "released";
            let is_fully_signed = signers.len() == 2;

            if !all_differ || is_released != is_fully_signed {
                let message = format!(
                    "release {} by {maker} is {}, signed by {signers:?}",
                    release["id"], release["state"]
                );
                self.breach(Promise::Exclusivity, message);
            }
            if is_released {
                released.push(text(&release["id"]).to_owned());
            }
        }
        Ok(released)
    }

    /// Checks each enqueued request, and that each worker was told truly whether its completion
    /// took effect. A worker sends its lease as the result.
    fn check_requests(&mut self) {
        let mut stored_results = BTreeMap::new();
        for (id, payload) in &self.log.enqueued {
            // A request that can't be read is null here, and so counts as lost.
            let stored = self
                .read(&format!("/queues/q/requests/{id}"))
                .unwrap_or_default();
            self.check_request(id, payload, &stored);
            stored_results.insert(id, stored["result"].clone());
        }

        for completion in &self.log.completions {
            let Some(result) = stored_results.get(&completion.request) else {
                continue;
            };

            let lease = &completion.lease;
            let took_effect = result == lease;
            if took_effect != completion.accepted {
                let message =
                    format!("the report under {lease} was answered otherwise than it is stored");
                self.breach(Promise::Delivery, message);
            }
        }
    }

    /// Checks that a request is stored, was delivered, and has the result of its last attempt.
    fn check_request(&mut self, id: &str, payload: &Value, stored: &Value) {
        if stored["payload"] != *payload {
            self.breach(Promise::Durability, format!("request {id} is lost"));
        }

        let state = &stored["state"];
        let was_delivered = self.log.delivered.get(id) == Some(payload);
        if state != "processed" || !was_delivered {
            let message = format!("request {id} is {state}, or was never delivered");
            self.breach(Promise::Delivery, message);
            return;
        }

        let last_attempt = stored["attempts"].as_i64().unwrap_or_default();
        let last_lease = self.log.leases.get(&(id.to_owned(), last_attempt));
        if last_lease.is_none_or(|lease| stored["result"] != *lease) {
            let message = format!("request {id} has the result of an earlier lease");
            self.breach(Promise::Delivery, message);
        }
    }

    /// Checks that every execution finished, and that each event group is stored whole and reached
    /// the mock host in order.
    fn check_executions(&mut self, executions: &[Value], posts: &[Value]) {
        let mut group_sizes: BTreeMap<&str, usize> = BTreeMap::new();
        for execution in executions {
            *group_sizes.entry(text(&execution["group"])).or_default() += 1;
            if execution["state"] != "finished" {
                let message = format!("execution {} is {}", execution["id"], execution["state"]);
                self.breach(Promise::Delivery, message);
            }
        }

        let arrival_orders = arrival_orders(posts);
        let expected_order: Vec<u64> = (0..EXECUTIONS_PER_GROUP as u64).collect();
        for (group, marker) in &self.log.group_markers {
            if group_sizes.get(group.as_str()) != Some(&EXECUTIONS_PER_GROUP) {
                self.breach(Promise::Durability, format!("group {group} is lost"));
            }

            let order = arrival_orders.get(marker);
            if order != Some(&expected_order) {
                self.breach(
                    Promise::Delivery,
                    format!("group {group} was delivered as {order:?}"),
                );
            }
        }
    }

    /// Checks that the trigger `book` made exactly one execution for each released release, and
    /// that the mock host received it.
    fn check_bookings(&mut self, released: &[String], executions: &[Value], posts: &[Value]) {
        let mut executions_by_source: BTreeMap<&str, usize> = BTreeMap::new();
        for execution in executions {
            let source = text(&execution["source"]["id"]);
            *executions_by_source.entry(source).or_default() += 1;
        }
        let received: BTreeSet<&str> = posts.iter().map(|post| text(&post["data"]["id"])).collect();

        for release in released {
            let has_one_execution = executions_by_source.get(release.as_str()) == Some(&1);
            if !has_one_execution || !received.contains(release.as_str()) {
                let message = format!("release {release} was not booked by one batch");
                self.breach(Promise::Delivery, message);
            }
        }
    }

    /// Checks that each job has exactly one run, which finished and is the only one that posted.
    fn check_jobs(&mut self, posts: &[Value]) {
        for job in &self.log.jobs {
            let runs = self
                .read_all(&format!("/jobs/{job}/runs"))
                .unwrap_or_default();
            let posted_runs: BTreeSet<&str> = posts
                .iter()
                .filter(|post| post["job"] == *job)
                .map(|post| text(&post["run"]))
                .collect();

            let ran_once = match runs.as_slice() {
                [run] => {
                    run["state"] == "finished" && posted_runs == BTreeSet::from([text(&run["id"])])
                }
                _ => false,
            };
            if !ran_once {
                let message = format!(
                    "job {job} has the runs {runs:?}, and the host heard of {posted_runs:?}"
                );
                self.breach(Promise::OneRunPerSlot, message);
            }
        }
    }
}

/// Returns, by each event group's marker, the order in which its executions reached the mock host.
/// An execution may be delivered more than once, so only its first arrival counts.
fn arrival_orders(posts: &[Value]) -> BTreeMap<u64, Vec<u64>> {
    let mut orders: BTreeMap<u64, Vec<u64>> = BTreeMap::new();
    for post in posts {
        if let Some(marker) = post["mark"].as_u64()
            && let Some(seq) = post["seq"].as_u64()
        {
            let order = orders.entry(marker).or_default();
            if !order.contains(&seq) {
                order.push(seq);
            }
        }
    }
    orders
}

/// Returns the elements of a JSON array, or none if the value is anything else.
fn elements(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}
