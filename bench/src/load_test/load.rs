//! Clients of every sort. They call any node, repeat nothing, and note what they were told. Some misbehave on purpose.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::{
        Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use jiff::{SignedDuration, Timestamp};
use rand::seq::IndexedRandom;
use serde_json::{Value, json};
use ureq::{Agent, http::Request};

use super::mock_host::Host;
use crate::{
    report::Samples,
    server::{dueline, printed, text},
};

pub const CLERKS: [&str; 4] = ["a", "b", "c", "d"];
pub const EXECUTIONS: usize = 4;
const PACE: Duration = Duration::from_millis(40);
/// Longer than the queue's limit, and than the monitor takes to notice.
const DAWDLE: Duration = Duration::from_secs(4);

const OFFICE: &str = r#"
[organisation]
key = "trial"
currency = "EUR"
time_zone = "UTC"
hours = { mon-sun = ["00:00-24:00"] }

[entities.e]

[actions.credit]
signatures = [{ levels = ["C", "C"] }]

[queues.q]
checkout_limit = "2s"
max_attempts = 1000

[managers.m]
step = { http = "http://HOST" }

[triggers.book]
on = "release-released"
manager = "m"

[users]
"#;

/// What was acknowledged.
#[derive(Default)]
pub struct Told {
    pub items: BTreeSet<String>,
    /// An item and a person.
    pub claims: Vec<(String, String)>,
    pub finishes: Vec<(String, String)>,
    /// With its payload.
    pub requests: BTreeMap<String, Value>,
    pub delivered: BTreeMap<String, Value>,
    /// A request, a lease that was sent as its result, and whether that counted.
    pub reports: Vec<(String, String, bool)>,
    /// A request and a lease, whenever one was handed out, with its attempt.
    pub leases: BTreeMap<(String, i64), String>,
    /// With the mark that its executions carry.
    pub groups: BTreeMap<String, u64>,
    pub jobs: BTreeSet<String>,
    /// Answers that no fault excuses.
    pub surprises: Vec<String>,
    pub unanswered: usize,
    pub milliseconds: Samples,
}

pub struct Load {
    pub host: Host,
    pub nodes: Mutex<Vec<String>>,
    told: Mutex<Told>,
    tokens: BTreeMap<&'static str, String>,
    agent: Agent,
    sending: AtomicBool,
    working: AtomicBool,
}

impl Load {
    pub fn found(database: &str, folder: &Path) -> anyhow::Result<Self> {
        let (host, file) = (Host::start()?, folder.join("office.toml"));
        let clerk = |key| {
            format!(
                "{key} = {{ roles = [\"clerk\"], entities = [\"e\"], actions = [\"*\"], release = {{ level = \"C\" }} }}\n"
            )
        };
        std::fs::write(&file, OFFICE.replace("HOST", &host.address) + &CLERKS.map(clerk).concat())?;
        printed(dueline()?.args(["init", "--database", database]).arg(file))?;
        let token = |user| Ok((user, printed(dueline()?.args(["token", "create", user, "--database", database]))?));
        let tokens = CLERKS.into_iter().chain(["admin"]).map(token).collect::<anyhow::Result<_>>()?;
        let agent = Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .timeout_global(Some(Duration::from_secs(3)))
            .build()
            .new_agent();
        Ok(Self {
            host,
            nodes: Mutex::default(),
            told: Mutex::default(),
            tokens,
            agent,
            sending: true.into(),
            working: true.into(),
        })
    }

    pub fn told(&self) -> MutexGuard<'_, Told> {
        self.told.lock().expect("no holder panics")
    }

    /// Keeps the load up for as long as `meanwhile` takes, and then until the machines' work is done or is plainly stuck.
    pub fn during<T>(&self, meanwhile: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
        let repeat = |flag: &AtomicBool, pause: Duration, turn: &dyn Fn() -> Option<()>| {
            while flag.load(Ordering::Relaxed) {
                thread::sleep(if turn().is_some() { pause } else { pause.max(PACE) });
            }
        };
        thread::scope(|scope| {
            scope.spawn(|| repeat(&self.sending, PACE * 4, &|| self.send_item()));
            scope.spawn(|| repeat(&self.sending, PACE, &|| self.send_request()));
            scope.spawn(|| repeat(&self.sending, PACE * 10, &|| self.send_group()));
            scope.spawn(|| repeat(&self.sending, PACE * 50, &|| self.send_job()));
            scope.spawn(|| repeat(&self.sending, PACE * 5, &|| self.meddle()));
            scope.spawn(|| repeat(&self.sending, PACE, &|| self.work_requests(DAWDLE)));
            for clerk in CLERKS {
                scope.spawn(move || repeat(&self.sending, PACE, &|| self.work_item(clerk)));
                scope.spawn(|| repeat(&self.working, Duration::ZERO, &|| self.work_requests(PACE)));
            }
            let outcome = meanwhile();
            self.sending.store(false, Ordering::Relaxed);
            let stopped = Instant::now();
            while outcome.is_ok()
                && stopped.elapsed() < Duration::from_secs(90)
                && (stopped.elapsed() < DAWDLE * 2 || self.is_idle() != Some(true))
            {
                thread::sleep(PACE * 10);
            }
            self.working.store(false, Ordering::Relaxed);
            outcome
        })
    }

    fn is_idle(&self) -> Option<bool> {
        let (counts, groups) = (self.get("/queues/q")?["counts"].take(), self.get("/event-groups?state=running")?);
        Some(counts["queued"] == 0 && counts["checked_out"] == 0 && groups["data"] == json!([]))
    }

    pub fn get(&self, path: &str) -> Option<Value> {
        self.call("admin", "GET", path, None)
    }

    fn post(&self, user: &str, path: &str, body: Value) -> Option<Value> {
        self.call(user, "POST", path, Some(body))
    }

    /// Answers nothing where the call was refused or its fate is unknown.
    fn call(&self, user: &str, method: &str, path: &str, body: Option<Value>) -> Option<Value> {
        let node = self.nodes.lock().ok()?.choose(&mut rand::rng())?.clone();
        let request = Request::builder()
            .method(method)
            .uri(format!("{node}/api/v1{path}"))
            .header("Authorization", format!("Bearer {}", self.tokens[user]));
        let (started, request) =
            (Instant::now(), request.body(body.map(|body| body.to_string()).unwrap_or_default()).ok()?);
        let answer = self
            .agent
            .run(request)
            .and_then(|mut answer| Ok((answer.status().as_u16(), answer.body_mut().read_to_string()?)));
        let mut told = self.told();
        match answer {
            Ok((200 | 201, text)) => {
                told.milliseconds
                    .0
                    .extend((!path.ends_with("checkout")).then(|| started.elapsed().as_secs_f64() * 1e3));
                return serde_json::from_str(&text).ok();
            }
            Ok((204 | 403 | 409, _)) => {}
            Ok((503, _)) | Err(_) => told.unanswered += 1,
            Ok((_, text)) => told.surprises.push(format!("{method} {path}: {text}")),
        }
        None
    }

    fn send_item(&self) -> Option<()> {
        let item =
            self.post("admin", "/items", json!({ "kind": "incoming", "title": "A credit", "action": "credit" }))?;
        self.told().items.insert(text(&item["id"]).to_owned());
        Some(())
    }

    fn work_item(&self, clerk: &str) -> Option<()> {
        // One that was taken in a call whose answer was lost comes first.
        let held = self.call(clerk, "GET", "/worklist?state=held&limit=1", None)?["data"].as_array_mut()?.pop();
        let item = held.or_else(|| {
            let item = self.post(clerk, "/items/next", json!({}))?;
            self.told().claims.push((text(&item["id"]).to_owned(), clerk.to_owned()));
            Some(item)
        })?;
        self.finish(clerk, &item)
    }

    fn finish(&self, clerk: &str, item: &Value) -> Option<()> {
        let (id, verb) = (text(&item["id"]), if item["kind"] == "release" { "sign" } else { "complete" });
        self.post(clerk, &format!("/items/{id}/{verb}"), json!({}))?;
        self.told().finishes.push((id.to_owned(), clerk.to_owned()));
        Some(())
    }

    /// Everyone goes for the same item at once, whether or not it is theirs to take or to sign.
    fn meddle(&self) -> Option<()> {
        let item = &self.get("/items?limit=5")?["data"].as_array()?.choose(&mut rand::rng())?.clone();
        let grab = |clerk: &str| {
            let claimed = self.post(clerk, &format!("/items/{}/claim", text(&item["id"])), json!({}));
            self.told().claims.extend(claimed.map(|_| (text(&item["id"]).to_owned(), clerk.to_owned())));
            self.finish(clerk, item)
        };
        thread::scope(|scope| CLERKS.into_iter().for_each(|clerk| drop(scope.spawn(move || grab(clerk)))));
        Some(())
    }

    fn send_request(&self) -> Option<()> {
        let payload = json!(rand::random::<u64>().to_string());
        let sent = self.post("admin", "/queues/q/requests", json!({ "payload": payload }))?;
        self.told().requests.insert(text(&sent["id"]).to_owned(), payload);
        Some(())
    }

    fn work_requests(&self, takes: Duration) -> Option<()> {
        let request =
            self.post("admin", "/queues/q/checkout", json!({ "wait": "1s" }))?["requests"].as_array_mut()?.pop()?;
        let (id, lease, attempt) =
            (text(&request["id"]).to_owned(), text(&request["lease"]).to_owned(), request["attempt"].as_i64()?);
        self.told().delivered.insert(id.clone(), request["payload"].clone());
        self.told().leases.insert((id.clone(), attempt), lease.clone());
        // A second attempt lasts until the dawdler of the first has reported.
        thread::sleep(if attempt == 2 { takes.max(Duration::from_millis(1_900)) } else { takes });
        let answer = self.post("admin", "/queues/q/complete", json!({ "leases": [lease], "result": lease }))?;
        self.told().reports.push((id, lease, answer["stale"] == json!([])));
        Some(())
    }

    fn send_group(&self) -> Option<()> {
        let mark = u64::from(rand::random::<u32>());
        let executions = Vec::from_iter(
            (0..EXECUTIONS).rev().map(|seq| json!({ "seq": seq, "payload": { "mark": mark, "seq": seq } })),
        );
        let group = self.post(
            "admin",
            "/event-groups",
            json!({ "batches": [{ "manager": "m", "executions": executions }], "dispatch": true }),
        )?;
        self.told().groups.insert(text(&group["id"]).to_owned(), mark);
        Some(())
    }

    fn send_job(&self) -> Option<()> {
        let (key, at) = (format!("j{}", rand::random::<u32>()), Timestamp::now() + SignedDuration::from_secs(2));
        let job = json!({
            "schedule": { "every": "once", "at": at.to_string() },
            "step": { "http": format!("http://{}", self.host.address) },
        });
        let saved = self.call("admin", "PUT", &format!("/jobs/{key}"), Some(job))?;
        // One that was saved after its time has no slot.
        self.told().jobs.extend((!saved["next_start_at"].is_null() || !saved["last_run"].is_null()).then_some(key));
        Some(())
    }
}
