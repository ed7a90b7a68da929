//! The four promises, held against what is stored. It reads through the API, and shares no code with the server.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, ensure};
use serde_json::Value;

use super::load::{EXECUTIONS, Load, Told};
use crate::server::{dueline, printed, text};

struct Checker<'a> {
    load: &'a Load,
    told: Told,
    breaches: Vec<String>,
}

/// Prints what was checked, and fails if anything is broken.
pub fn check(load: &Load, database: &str) -> anyhow::Result<()> {
    let told = std::mem::take(&mut *load.told());
    let mut checker = Checker { load, breaches: told.surprises.clone(), told };
    let released = checker.items().and_then(|()| checker.releases())?;
    checker.requests()?;
    checker.executions(&released)?;
    checker.jobs()?;
    let Checker { told, breaches, .. } = checker;
    let stale = told.reports.iter().filter(|(.., counted)| !counted).count();
    let counts = [
        ("items", told.items.len()),
        ("completions and signatures", told.finishes.len()),
        ("releases", released.len()),
        ("requests", told.requests.len()),
        ("stale reports", stale),
        ("event groups", told.groups.len()),
        ("jobs", told.jobs.len()),
    ];
    println!(
        "Checked {}. {} calls got no answer, or 503.",
        counts.map(|(what, count)| format!("{count} {what}")).join(", "),
        told.unanswered
    );
    ensure!(
        breaches.is_empty(),
        "{} breaches, among them:\n{}",
        breaches.len(),
        breaches[..breaches.len().min(20)].join("\n")
    );
    ensure!(counts.iter().all(|(_, count)| *count > 0), "the load was too light to show anything");
    println!("No promise is broken. {}", printed(dueline()?.args(["check", "--database", database]))?);
    Ok(())
}

impl Checker<'_> {
    fn require(&mut self, promise: u8, holds: bool, breach: impl FnOnce() -> String) {
        self.breaches.extend((!holds).then(|| format!("promise {promise}: {}", breach())));
    }

    fn get(&self, path: &str) -> anyhow::Result<Value> {
        (0..5).find_map(|_| self.load.get(path)).with_context(|| format!("{path} can't be read"))
    }

    fn all(&self, path: &str) -> anyhow::Result<Vec<Value>> {
        let (mut rows, mut after) = (Vec::new(), Some(String::new()));
        while let Some(cursor) = after {
            let page = self.get(&format!("{path}limit=1000&after={cursor}"))?;
            rows.extend(page["data"].as_array().into_iter().flatten().cloned());
            after = page["next"].as_str().map(str::to_owned);
        }
        Ok(rows)
    }

    /// Plays each item's history, and finds in it all that was acknowledged.
    fn items(&mut self) -> anyhow::Result<()> {
        let mut history = self.all("/history?")?;
        history.sort_by_key(|entry| text(&entry["id"]).parse::<u64>().unwrap_or_default());
        let (mut holders, mut created, mut claims, mut finishes) =
            (BTreeMap::new(), BTreeSet::new(), BTreeSet::new(), BTreeMap::new());
        for entry in &history {
            let (item, actor) = (text(&entry["item"]), text(&entry["actor"]));
            match text(&entry["event"]) {
                "created" => _ = created.insert(item),
                "claimed" | "taken-over" => {
                    claims.insert((item, actor));
                    self.require(2, holders.insert(item, actor).is_none_or(|holder| holder == actor), || {
                        format!("item {item} had two holders")
                    });
                }
                "completed" | "signed" => {
                    let is_sound = holders.remove(item).is_none_or(|holder| holder == actor)
                        && finishes.insert(item, actor).is_none();
                    self.require(2, is_sound, || format!("item {item} was finished twice, or not by its holder"));
                }
                "unclaimed" | "hold-expired" | "hold-broken" => _ = holders.remove(item),
                _ => {}
            }
        }
        let lost = self
            .told
            .items
            .iter()
            .filter(|item| !created.contains(item.as_str()))
            .map(|item| format!("item {item} is lost"));
        let claims = self
            .told
            .claims
            .iter()
            .filter(|(item, by)| !claims.contains(&(item, by)))
            .map(|(item, by)| format!("{by}'s claim of {item} is lost"));
        let finishes = self.told.finishes.iter().filter(|(item, by)| finishes.get(item.as_str()) != Some(&by.as_str()));
        let lost: Vec<_> = lost
            .chain(claims)
            .chain(finishes.map(|(item, by)| format!("item {item} is not stored as finished by {by}")))
            .collect();
        lost.into_iter().for_each(|breach| self.require(1, false, || breach));
        Ok(())
    }

    /// Answers those that are released.
    fn releases(&mut self) -> anyhow::Result<Vec<String>> {
        let (releases, finishers) = (self.all("/releases?")?, BTreeMap::from_iter(self.told.finishes.clone()));
        for release in &releases {
            let signers = Vec::from_iter(
                release["signatures"].as_array().into_iter().flatten().map(|signature| text(&signature["by"])),
            );
            let maker = finishers.get(text(&release["work"])).map_or(text(&release["maker"]), String::as_str);
            let hands = BTreeSet::from_iter(signers.iter().copied().chain([maker]));
            let is_sound = hands.len() == signers.len() + 1 && (release["state"] == "released") == (signers.len() == 2);
            self.require(2, is_sound, || {
                format!("release {} by {maker} is {}, signed by {signers:?}", release["id"], release["state"])
            });
        }
        Ok(releases
            .iter()
            .filter(|release| release["state"] == "released")
            .map(|release| text(&release["id"]).to_owned())
            .collect())
    }

    fn requests(&mut self) -> anyhow::Result<()> {
        let mut results = BTreeMap::new();
        for (id, payload) in self.told.requests.clone() {
            let stored = self.get(&format!("/queues/q/requests/{id}")).unwrap_or_default();
            self.require(1, stored["payload"] == payload, || format!("request {id} is lost"));
            let is_done = stored["state"] == "processed" && self.told.delivered.get(&id) == Some(&payload);
            self.require(3, is_done, || format!("request {id} is {}, or was never delivered", stored["state"]));
            let last = self.told.leases.get(&(id.clone(), stored["attempts"].as_i64().unwrap_or_default()));
            self.require(3, !is_done || last.is_some_and(|lease| stored["result"] == **lease), || {
                format!("request {id} has the result of an earlier lease")
            });
            results.insert(id, stored["result"].clone());
        }
        for (id, lease, counted) in self.told.reports.clone() {
            let agrees = results.get(&id).is_none_or(|result| (*result == lease) == counted);
            self.require(3, agrees, || format!("the report under {lease} was answered otherwise than it is stored"));
        }
        Ok(())
    }

    fn executions(&mut self, released: &[String]) -> anyhow::Result<()> {
        let (executions, posts) =
            (self.all("/executions?")?, self.load.host.posts.lock().expect("no holder panics").clone());
        let (mut sizes, mut bookings, mut orders) =
            (BTreeMap::<_, usize>::new(), BTreeMap::<_, usize>::new(), BTreeMap::<_, Vec<_>>::new());
        for execution in &executions {
            *sizes.entry(text(&execution["group"])).or_default() += 1;
            *bookings.entry(text(&execution["source"]["id"])).or_default() += 1;
            self.require(3, execution["state"] == "finished", || {
                format!("execution {} is {}", execution["id"], execution["state"])
            });
        }
        for (mark, seq) in posts.iter().filter_map(|post| post["mark"].as_u64().zip(post["seq"].as_u64())) {
            let order = orders.entry(mark).or_default();
            order.extend((!order.contains(&(seq as usize))).then_some(seq as usize));
        }
        for (group, mark) in self.told.groups.clone() {
            self.require(1, sizes.get(group.as_str()) == Some(&EXECUTIONS), || format!("group {group} is lost"));
            self.require(3, orders.get(&mark) == Some(&Vec::from_iter(0..EXECUTIONS)), || {
                format!("group {group} was delivered as {:?}", orders.get(&mark))
            });
        }
        let booked = BTreeSet::from_iter(posts.iter().map(|post| text(&post["data"]["id"])));
        for release in released.iter().map(String::as_str) {
            self.require(3, bookings.get(release) == Some(&1) && booked.contains(release), || {
                format!("release {release} was not booked by one batch")
            });
        }
        Ok(())
    }

    fn jobs(&mut self) -> anyhow::Result<()> {
        let posts = self.load.host.posts.lock().expect("no holder panics").clone();
        for job in self.told.jobs.clone() {
            let runs = self.all(&format!("/jobs/{job}/runs?")).unwrap_or_default();
            let begun =
                BTreeSet::from_iter(posts.iter().filter(|post| post["job"] == job).map(|post| text(&post["run"])));
            let is_one = matches!(&runs[..], [run] if run["state"] == "finished" && begun == [text(&run["id"])].into());
            self.require(4, is_one, || format!("job {job} has the runs {runs:?}, and the host heard of {begun:?}"));
        }
        Ok(())
    }
}
