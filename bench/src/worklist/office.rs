//! Generates and runs the office that the worklist benchmarks measure.
//!
//! It has 1,000 people, 50 actions and 5 entities, and works around the clock. The people's skills
//! and the items come from a seeded generator, so that each run has the same ones.

use std::{
    collections::{BTreeMap, HashSet},
    fmt::Write,
    sync::Mutex,
    thread,
};

use anyhow::Context;
use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use rand::{
    RngExt, SeedableRng,
    rngs::StdRng,
    seq::{SliceRandom, index},
};
use serde_json::{Value, json};

use crate::{
    database::{Backend, Database},
    server::{Caller, Server, init_database, text},
};

const PEOPLE: usize = 1_000;
const ACTIONS: usize = 50;
pub const ENTITIES: usize = 5;
/// How many specialists, and how many clerks, make the measured calls. The specialists are the
/// users `p0` to `p49`, and the calling clerks come next.
const CALLERS_PER_ROLE: usize = 50;
const MAX_ITEMS_PER_CALL: usize = 10_000;
/// How many calls are made at once to let many items wait.
const PARALLEL_CALLS: usize = 16;
/// How many references of each bulk call are kept to search for.
const REFERENCES_PER_CALL: usize = 20;

/// The part of the settings that is not generated. `ZONE` is replaced with a time zone.
const BASE_SETTINGS: &str = r#"
[organisation]
key = "bench"
currency = "EUR"
time_zone = "ZONE"
hours = { mon-sun = ["00:00-24:00"] }

[slas]
gold = { within = "8h", stops_clock = true }
standard = { within_days = 3, stops_clock = true }
Z = { within_days = 10, stops_clock = true }

[balancing]
target = "none"
rules = [
  { kinds = ["release"], priority = 1, sort = "amount" },
  { due_within = "60m", priority = 2, sort = "due" },
  { sla = "gold", priority = 3, sort = "due" },
]

[users.gateway]
roles = ["service"]
entities = ["e0", "e1", "e2", "e3", "e4"]

[users.boss]
roles = ["admin", "lead", "clerk"]
entities = ["e0", "e1", "e2", "e3", "e4"]
actions = ["*"]
release = { level = "A" }
"#;

/// What each action's settings gain in an office with releases: the signatures that an amount
/// needs, and how long signing takes.
const RELEASE_SETTINGS: &str = r#"signatures = [
  { up_to = "99", levels = [] },
  { up_to = "500000", levels = ["C"] },
  { levels = ["C", "A"] },
]
release_takes = "5m""#;

/// The authorities to sign releases, which are given to the people in rotation.
const AUTHORITIES: [&str; 3] = [
    r#"{ level = "C", limit = "250000" }"#,
    r#"{ level = "B", limit = "750000" }"#,
    r#"{ level = "A" }"#,
];

/// The SLAs that items draw from. One that is listed twice is twice as likely.
const SLAS: [&str; 5] = ["gold", "standard", "standard", "Z", "Z"];

/// The users who make API calls, with their tokens.
#[derive(Clone)]
pub struct Staff {
    /// An admin and lead, who may do every action in every entity.
    pub boss: Caller,
    /// The service account that creates the items.
    gateway: Caller,
    /// Each clerk may do 10 actions in one entity.
    pub clerks: Vec<Caller>,
    /// Each specialist may do 2 or 3 actions in one entity, which is 1% of the items.
    pub specialists: Vec<Caller>,
}

/// A running server with the generated office in its database.
pub struct Office {
    // Fields are dropped in order, so the server stops before its database is removed.
    pub server: Server,
    pub database: Database,
    pub staff: Staff,
    /// The references of some of the items.
    pub references: Vec<String>,
    /// The ids of the items that were created as work, and not as signatures.
    work_ids: Vec<String>,
    finished_ids: Mutex<HashSet<String>>,
    /// The actions of the finished items that have yet to be replaced, by entity.
    to_replace: Mutex<BTreeMap<String, Vec<Value>>>,
    rng: StdRng,
    /// Whether a fifth of the new items are releases, which need signatures.
    with_releases: bool,
}

impl Office {
    /// Starts an office that has no items. Its balancer ranks items, but doesn't deal (assign) them
    /// to people until [`Self::start_dealing`] is called.
    pub fn new(backend: Backend, with_releases: bool) -> anyhow::Result<Self> {
        let database = Database::new(backend)?;
        let mut rng = StdRng::seed_from_u64(1);
        init_database(&database, &generate_settings(&mut rng, with_releases)?)?;

        let boss = Caller::create(&database, "boss")?;
        let gateway = Caller::create(&database, "gateway")?;
        let server = Server::start(&database)?;

        let mut specialists = Vec::new();
        let mut clerks = Vec::new();
        for person in 0..2 * CALLERS_PER_ROLE {
            let caller = server.issue_token(&boss, &format!("p{person}"))?;
            if is_specialist(person) {
                specialists.push(caller);
            } else {
                clerks.push(caller);
            }
        }

        let staff = Staff {
            boss,
            gateway,
            clerks,
            specialists,
        };
        Ok(Self {
            server,
            database,
            staff,
            references: Vec::new(),
            work_ids: Vec::new(),
            finished_ids: Mutex::default(),
            to_replace: Mutex::default(),
            rng,
            with_releases,
        })
    }

    /// Starts a server on the database of a stopped office, or on a copy of it.
    pub fn reopen(database: Database, staff: &Staff) -> anyhow::Result<Self> {
        Ok(Self {
            server: Server::start(&database)?,
            database,
            staff: staff.clone(),
            references: Vec::new(),
            work_ids: Vec::new(),
            finished_ids: Mutex::default(),
            to_replace: Mutex::default(),
            rng: StdRng::seed_from_u64(2),
            with_releases: false,
        })
    }

    /// Stops the server, and returns its database.
    pub fn stop(self) -> Database {
        self.database
    }

    /// Creates items, spread evenly over the entities and the actions.
    pub fn add_items(&mut self, count: usize) -> anyhow::Result<()> {
        let items_per_call = (count / ENTITIES).min(MAX_ITEMS_PER_CALL);
        for call in 0..count / items_per_call {
            self.add_items_to_entity(call % ENTITIES, items_per_call)?;
        }
        Ok(())
    }

    /// Creates items in the entity with this number.
    pub fn add_items_to_entity(&mut self, entity: usize, count: usize) -> anyhow::Result<()> {
        let gateway = self.staff.gateway.in_entity(&format!("e{entity}"));
        let mut items: Vec<Value> = (0..count).map(|_| random_item(&mut self.rng)).collect();

        if self.with_releases {
            let releases: Vec<Value> = items
                .drain(..count / 5)
                .map(|item| into_release(item, entity, &mut self.rng))
                .collect();
            let body = json!({ "releases": releases });
            self.server.post(&gateway, "/releases/bulk", &body)?;
        }

        for item in items.iter().take(REFERENCES_PER_CALL) {
            self.references.push(text(&item["reference"]).to_owned());
        }

        let body = json!({ "items": items });
        let created = self.server.post(&gateway, "/items/bulk", &body)?;
        for id in created["ids"].as_array().into_iter().flatten() {
            self.work_ids.push(text(id).to_owned());
        }
        Ok(())
    }

    /// Creates items in the first entity that were received over the past eight weeks.
    pub fn add_past_items(&mut self, count: usize) -> anyhow::Result<()> {
        let gateway = self.staff.gateway.in_entity("e0");
        for _ in 0..count / MAX_ITEMS_PER_CALL {
            let mut items = Vec::new();
            for _ in 0..MAX_ITEMS_PER_CALL {
                let age = SignedDuration::from_mins(self.rng.random_range(0..8 * 7 * 24 * 60));
                let mut item = random_item(&mut self.rng);
                item["received_at"] = json!(Timestamp::now() - age);
                items.push(item);
            }
            self.server
                .post(&gateway, "/items/bulk", &json!({ "items": items }))?;
        }
        Ok(())
    }

    /// Creates an item of the same entity and action for each that has been finished since the last
    /// call, so that nobody in a small office runs out of work.
    pub fn replace_finished_items(&mut self) -> anyhow::Result<()> {
        let to_replace = std::mem::take(self.to_replace.get_mut().expect("no thread panics"));
        for (entity, actions) in to_replace {
            let mut items = Vec::new();
            for action in actions {
                let mut item = random_item(&mut self.rng);
                item["action"] = action;
                items.push(item);
            }
            let gateway = self.staff.gateway.in_entity(&entity);
            self.server
                .post(&gateway, "/items/bulk", &json!({ "items": items }))?;
        }
        self.balance()?;
        Ok(())
    }

    /// Lets this many of the open items wait, chosen at random.
    pub fn let_wait(&mut self, count: usize) -> anyhow::Result<()> {
        self.work_ids.shuffle(&mut self.rng);
        let candidates = Mutex::new(self.work_ids.iter());
        let next_candidate = || candidates.lock().expect("no thread panics").next();

        let let_some_wait = |share: usize| {
            let mut waiting = 0;
            while waiting < share {
                let id = next_candidate().context("too few items are open; use more")?;
                if self.let_wait_if_open(id)? {
                    waiting += 1;
                }
            }
            anyhow::Ok(())
        };
        thread::scope(|scope| {
            let share = count.div_ceil(PARALLEL_CALLS);
            let threads: Vec<_> = (0..PARALLEL_CALLS)
                .map(|_| scope.spawn(move || let_some_wait(share)))
                .collect();
            for thread in threads {
                thread.join().expect("no thread panics")?;
            }
            Ok(())
        })
    }

    /// Lets an item wait, and returns `false` if an earlier measurement has finished it.
    fn let_wait_if_open(&self, id: &str) -> anyhow::Result<bool> {
        if self
            .finished_ids
            .lock()
            .expect("no thread panics")
            .contains(id)
        {
            return Ok(false);
        }
        let body = json!({ "reason": "The applicant's answer" });
        self.server
            .post(&self.staff.gateway, &format!("/items/{id}/wait"), &body)?;
        Ok(true)
    }

    /// Tells the balancer to deal items to users, as it does by default, and waits until it has.
    pub fn start_dealing(&self) -> anyhow::Result<()> {
        let boss = &self.staff.boss;
        let mut balancing = self.server.get(boss, "/balancing")?;
        balancing["target"] = "user".into();
        self.server
            .call_raw(boss, "PUT", "/balancing", &balancing.to_string())?;

        self.balance()?;
        Ok(())
    }

    /// Runs the balancer once, and returns its summary of the run.
    pub fn balance(&self) -> anyhow::Result<Value> {
        self.server.post(&self.staff.boss, "/balance", &json!({}))
    }

    /// Notes that an item is finished, and has to be replaced.
    fn note_finished(&self, item: &Value) {
        let mut finished_ids = self.finished_ids.lock().expect("no thread panics");
        finished_ids.insert(text(&item["id"]).to_owned());

        let mut to_replace = self.to_replace.lock().expect("no thread panics");
        let entity = text(&item["entity"]).to_owned();
        let actions = to_replace.entry(entity).or_default();
        actions.push(item["action"].clone());
    }

    /// Finishes an item that the caller has claimed, in a way that creates no further item.
    pub fn finish_item(&self, caller: &Caller, item: &Value) -> anyhow::Result<()> {
        self.note_finished(item);

        let id = text(&item["id"]);
        if item["kind"] == "release" {
            let body = json!({ "reason": "r" });
            self.server
                .post(caller, &format!("/items/{id}/reject"), &body)?;
        } else {
            // This amount is too small to need a signature.
            let body = json!({ "amount": "1" });
            self.server
                .post(caller, &format!("/items/{id}/complete"), &body)?;
        }
        Ok(())
    }
}

fn is_specialist(person: usize) -> bool {
    person < CALLERS_PER_ROLE
}

/// Returns the office's settings in TOML.
fn generate_settings(rng: &mut StdRng, with_releases: bool) -> anyhow::Result<String> {
    let mut settings = BASE_SETTINGS.replace("ZONE", &early_morning_zone());

    for entity in 0..ENTITIES {
        writeln!(settings, "[entities.e{entity}]")?;
    }

    for action in 0..ACTIONS {
        let minutes = 5 + action % 8 * 5;
        writeln!(settings, "[actions.a{action}]")?;
        writeln!(settings, r#"takes = "{minutes}m""#)?;
        if with_releases {
            writeln!(settings, "{RELEASE_SETTINGS}")?;
        }
    }

    for person in 0..PEOPLE {
        let action_count = if is_specialist(person) {
            2 + person % 2
        } else {
            10
        };
        let actions: Vec<String> = index::sample(rng, ACTIONS, action_count)
            .iter()
            .map(|action| format!("a{action}"))
            .collect();

        writeln!(settings, "[users.p{person}]")?;
        writeln!(settings, r#"roles = ["clerk"]"#)?;
        writeln!(settings, r#"entities = ["e{}"]"#, person % ENTITIES)?;
        writeln!(settings, "actions = {actions:?}")?;
        if with_releases {
            let authority = AUTHORITIES[person % AUTHORITIES.len()];
            writeln!(settings, "release = {authority}")?;
        }
    }
    Ok(settings)
}

/// Returns a time zone in which it is now about 06:00, so that no day ends during a run.
pub fn early_morning_zone() -> String {
    let utc_hour = TimeZone::UTC.to_datetime(Timestamp::now()).hour();

    // The signs in these names are reversed: `Etc/GMT+3` is three hours behind UTC.
    let hours_behind_utc = (utc_hour + 6) % 24 - 12;
    format!("Etc/GMT{hours_behind_utc:+}")
}

/// Returns a new item that was received within the last eight hours.
fn random_item(rng: &mut StdRng) -> Value {
    let number: u64 = rng.random();
    let action = rng.random_range(0..ACTIONS);
    let sla = SLAS[rng.random_range(0..SLAS.len())];
    let amount = rng.random_range(100..1_000_000);
    let age = SignedDuration::from_secs(rng.random_range(0..8 * 3_600));

    json!({
        "kind": "incoming",
        "title": format!("Documents presented under credit {}", number % 1_000_000),
        "reference": format!("LC-{}", number % 100_000_000),
        "subject": { "type": "message", "id": format!("{number:x}") },
        "action": format!("a{action}"),
        "sla": sla,
        "amount": format!("{amount}.00"),
        "currency": "EUR",
        "received_at": (Timestamp::now() - age).to_string(),
    })
}

/// Turns an item into a release of the same work, whose maker is a random person in the entity.
fn into_release(mut item: Value, entity: usize, rng: &mut StdRng) -> Value {
    let maker = rng.random_range(0..PEOPLE / ENTITIES) * ENTITIES + entity;
    item["kind"] = "release".into();
    item["maker"] = format!("p{maker}").into();
    if let Some(fields) = item.as_object_mut() {
        fields.remove("received_at");
    }
    item
}
