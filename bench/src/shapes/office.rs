//! Starts an office from generated settings, and makes the calls that several shapes need.

use std::{
    ops::Range,
    thread::{self, ScopedJoinHandle},
    time::Duration,
};

use anyhow::ensure;
use serde_json::{Value, json};

use crate::{
    browser::Browser,
    database::{Backend, Database},
    report::Samples,
    server::{Caller, Server, init_database, text},
    worklist::early_morning_zone,
};

const ENTRIES_PER_CALL: usize = 10_000;

/// The pause between the calls that are made while something else is going on.
const PROBE_PAUSE: Duration = Duration::from_millis(5);

/// Returns the settings of an office with one entity, `e`, which works around the clock. Its actions
/// are `a0`, `a1` and so on, and each takes one signature.
pub fn settings_with_actions(count: usize) -> Value {
    let mut settings = json!({
        "organisation": {
            "key": "bench", "currency": "EUR", "time_zone": early_morning_zone(),
            "hours": { "mon-sun": ["00:00-24:00"] }, "rates": { "USD": "0.9" },
        },
        "entities": { "e": {} },
        "balancing": { "rules": [{ "kinds": ["release"], "priority": 1, "sort": "amount" }] },
        "users": { "boss": { "roles": ["admin", "lead"], "entities": ["e"] }, "ann": clerk() },
    });
    for action in 0..count {
        settings["actions"][format!("a{action}")] = json!({ "signatures": [{ "levels": ["C"] }] });
    }
    settings
}

/// Returns the record of a clerk who may do every action.
pub fn clerk() -> Value {
    json!({ "roles": ["clerk"], "entities": ["e"], "actions": ["*"] })
}

/// Returns an item of one of the first `actions` actions.
pub fn item(number: usize, actions: usize) -> Value {
    json!({
        "kind": "incoming",
        "title": format!("Credit {number}"),
        "action": format!("a{}", number % actions),
    })
}

/// A running server. Unless a call names its caller, `boss` makes it, who is an admin and a lead.
pub struct Office {
    // Fields are dropped in order, so the server stops before its database is removed.
    pub server: Server,
    pub database: Database,
    boss: Caller,
}

impl Office {
    pub fn start(backend: Backend, settings: &Value) -> anyhow::Result<Self> {
        let database = Database::new(backend)?;
        init_database(&database, &toml::to_string(settings)?)?;
        let boss = Caller::create(&database, "boss")?;
        Ok(Self {
            server: Server::start(&database)?,
            database,
            boss,
        })
    }

    /// Starts the server again, so that its peak of memory is that of what follows.
    pub fn restart(self) -> anyhow::Result<Self> {
        let Self {
            server,
            database,
            boss,
        } = self;
        drop(server);
        database.run_maintenance()?;
        Ok(Self {
            server: Server::start(&database)?,
            database,
            boss,
        })
    }

    pub fn caller(&self, user: &str) -> anyhow::Result<Caller> {
        self.server.issue_token(&self.boss, user)
    }

    pub fn sign_in(&self, user: &str) -> anyhow::Result<Browser> {
        Browser::sign_in(&self.server, &self.boss, user)
    }

    pub fn get(&self, path: &str) -> anyhow::Result<Value> {
        self.server.get(&self.boss, path)
    }

    pub fn post(&self, path: &str, body: &Value) -> anyhow::Result<Value> {
        self.server.post(&self.boss, path, body)
    }

    pub fn send(&self, method: &str, path: &str, body: &str) -> anyhow::Result<String> {
        self.server.call_raw(&self.boss, method, path, body)
    }

    /// Changes one field of a record of the settings.
    pub fn change(&self, path: &str, field: &str, value: Value) -> anyhow::Result<()> {
        let mut record = self.get(path)?;
        record[field] = value;
        self.send("PUT", path, &record.to_string())?;
        Ok(())
    }

    pub fn balance(&self) -> anyhow::Result<Value> {
        self.post("/balance", &json!({}))
    }

    /// Creates `items` or `releases` in bulk, one for each number.
    pub fn add(
        &self,
        what: &str,
        numbers: Range<usize>,
        entry: impl Fn(usize) -> Value,
    ) -> anyhow::Result<()> {
        let numbers: Vec<_> = numbers.collect();
        for chunk in numbers.chunks(ENTRIES_PER_CALL) {
            let entries: Vec<_> = chunk.iter().map(|number| entry(*number)).collect();
            self.post(&format!("/{what}/bulk"), &json!({ what: entries }))?;
        }
        Ok(())
    }

    /// Deals the items, and lets the database settle.
    pub fn settle(&self) -> anyhow::Result<()> {
        self.balance()?;
        self.database.run_maintenance()
    }

    /// Times a caller's `next`, and then gives the item back.
    pub fn time_next(&self, caller: &Caller, times: &mut Samples) -> anyhow::Result<()> {
        let response = times.time(|| self.server.call_raw(caller, "POST", "/items/next", ""))?;
        ensure!(!response.is_empty(), "there should be a next item");

        let item: Value = serde_json::from_str(&response)?;
        let unclaim = format!("/items/{}/unclaim", text(&item["id"]));
        self.server.post(caller, &unclaim, &json!({}))?;
        Ok(())
    }
}

/// Runs `copies` of `work` at once, and calls `probe` again and again until all have ended.
pub fn meanwhile(
    copies: usize,
    work: impl Fn() -> anyhow::Result<()> + Sync,
    mut probe: impl FnMut() -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    thread::scope(|scope| {
        let threads: Vec<_> = (0..copies).map(|_| scope.spawn(&work)).collect();
        loop {
            probe()?;
            if threads.iter().all(ScopedJoinHandle::is_finished) {
                break;
            }
            thread::sleep(PROBE_PAUSE);
        }

        for thread in threads {
            thread.join().expect("no thread panics")?;
        }
        Ok(())
    })
}
