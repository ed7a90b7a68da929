//! The office that is measured: 1,000 people, 50 actions and 5 entities, at work round the clock.

use std::fmt::Write;

use jiff::{SignedDuration, Timestamp};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::index};
use serde_json::{Value, json};

use crate::{
    database::{Backend, Database},
    server::{self, Server, Who, text},
};

const PEOPLE: usize = 1_000;
const ACTIONS: usize = 50;
const ENTITIES: usize = 5;
/// How many people of each sort make the measured calls. The specialists are the first by number.
const CALLERS: usize = 50;

const SETTINGS: &str = r#"
[organisation]
key = "bench"
currency = "EUR"
time_zone = "ZONE"
hours = { mon-sun = ["00:00-24:00"] }

[slas]
gold = { within = "8h" }
standard = { within_days = 3 }
Z = { within_days = 10 }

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

const BANDS: &str =
    r#"signatures = [{ up_to = "99", levels = [] }, { up_to = "500000", levels = ["C"] }, { levels = ["C", "A"] }]"#;
/// People have these in turns.
const AUTHORITIES: [&str; 3] =
    [r#"{ level = "C", limit = "250000" }"#, r#"{ level = "B", limit = "750000" }"#, r#"{ level = "A" }"#];

/// Those who call, with their tokens.
#[derive(Clone)]
pub struct Staff {
    pub boss: Who,
    gateway: Who,
    /// Each may do 10 actions in one entity.
    pub clerks: Vec<Who>,
    /// Each may do 2 or 3 actions in one entity, which is 1% of the items.
    pub specialists: Vec<Who>,
}

pub struct Office {
    // In the order of closing.
    pub server: Server,
    pub database: Database,
    pub staff: Staff,
    dice: StdRng,
    /// Whether a fifth of its new items are releases.
    releases: bool,
}

impl Office {
    /// One that ranks its items, and doesn't deal them yet.
    pub fn new(backend: Backend, releases: bool) -> anyhow::Result<Self> {
        let (database, mut dice) = (Database::new(backend)?, StdRng::seed_from_u64(1));
        std::fs::write(database.folder.path().join("office.toml"), file(&mut dice, releases)?)?;
        server::run(&database, &["init", "office.toml"])?;
        let operator =
            |user| server::run(&database, &["token", "create", user]).map(|token| Who { token, entity: None });
        let (boss, gateway) = (operator("boss")?, operator("gateway")?);
        let server = Server::start(&database)?;
        let caller = |person: usize| {
            let issued = server.call(&boss, "POST", "/tokens", &json!({ "user": format!("p{person}") }))?;
            anyhow::Ok(Who { token: text(&issued["token"]).to_owned(), entity: None })
        };
        let mut specialists = (0..2 * CALLERS).map(caller).collect::<Result<Vec<_>, _>>()?;
        let staff = Staff { clerks: specialists.split_off(CALLERS), specialists, boss, gateway };
        Ok(Self { server, database, staff, dice, releases })
    }

    pub fn serve(database: Database, staff: &Staff) -> anyhow::Result<Self> {
        Ok(Self {
            server: Server::start(&database)?,
            database,
            staff: staff.clone(),
            dice: StdRng::seed_from_u64(2),
            releases: false,
        })
    }

    pub fn stop(self) -> (Database, Staff) {
        (self.database, self.staff)
    }

    /// The items are spread evenly over the entities and the actions.
    pub fn add_items(&mut self, count: usize) -> anyhow::Result<()> {
        let size = (count / ENTITIES).min(10_000);
        for call in 0..count / size {
            self.add_to(call % ENTITIES, size)?;
        }
        Ok(())
    }

    pub fn add_to(&mut self, entity: usize, count: usize) -> anyhow::Result<()> {
        let host = self.staff.gateway.in_entity(&format!("e{entity}"));
        let mut items: Vec<_> = (0..count).map(|_| item(&mut self.dice)).collect();
        if self.releases {
            let releases: Vec<_> = items.drain(..count / 5).map(|item| release(item, entity, &mut self.dice)).collect();
            self.server.call(&host, "POST", "/releases/bulk", &json!({ "releases": releases }))?;
        }
        self.server.call(&host, "POST", "/items/bulk", &json!({ "items": items })).map(drop)
    }

    /// Switches to the default target, and waits until all is dealt.
    pub fn start_dealing(&self) -> anyhow::Result<()> {
        let mut balancing = self.server.call(&self.staff.boss, "GET", "/balancing", &json!({}))?;
        balancing["target"] = "user".into();
        self.server.call(&self.staff.boss, "PUT", "/balancing", &balancing)?;
        self.balance().map(drop)
    }

    pub fn balance(&self) -> anyhow::Result<Value> {
        self.server.call(&self.staff.boss, "POST", "/balance", &json!({}))
    }

    pub fn finish(&self, who: &Who, item: &Value) -> anyhow::Result<()> {
        // Work is completed below the first band and a release is rejected, so that neither adds an item.
        let (verb, body) = match text(&item["kind"]) {
            "release" => ("reject", json!({ "reason": "r" })),
            _ => ("complete", json!({ "amount": "1" })),
        };
        self.server.call(who, "POST", &format!("/items/{}/{verb}", text(&item["id"])), &body).map(drop)
    }
}

fn file(dice: &mut StdRng, releases: bool) -> anyhow::Result<String> {
    // A zone in which it is early morning, so that no day ends during a run. These zones' signs are reversed.
    let hour = jiff::tz::TimeZone::UTC.to_datetime(Timestamp::now()).hour();
    let mut file = SETTINGS.replace("ZONE", &format!("Etc/GMT{:+}", (hour + 6) % 24 - 12));
    (0..ENTITIES).try_for_each(|entity| writeln!(file, "[entities.e{entity}]"))?;
    for action in 0..ACTIONS {
        writeln!(file, "[actions.a{action}]\ntakes = \"{}m\"", 5 + action % 8 * 5)?;
        if releases {
            writeln!(file, "{BANDS}\nrelease_takes = \"5m\"")?;
        }
    }
    for person in 0..PEOPLE {
        let count = if person < CALLERS { 2 + person % 2 } else { 10 };
        let actions: Vec<_> = index::sample(dice, ACTIONS, count).iter().map(|action| format!("a{action}")).collect();
        writeln!(
            file,
            "[users.p{person}]\nroles = [\"clerk\"]\nentities = [\"e{}\"]\nactions = {actions:?}",
            person % ENTITIES
        )?;
        if releases {
            writeln!(file, "release = {}", AUTHORITIES[person % AUTHORITIES.len()])?;
        }
    }
    Ok(file)
}

fn item(dice: &mut StdRng) -> Value {
    let number: u64 = dice.random();
    json!({
        "kind": "incoming",
        "title": format!("Documents presented under credit {}", number % 1_000_000),
        "reference": format!("LC-{}", number % 100_000_000),
        "subject": { "type": "message", "id": format!("{number:x}") },
        "action": format!("a{}", dice.random_range(0..ACTIONS)),
        "sla": (["gold", "standard", "standard", "Z", "Z"][dice.random_range(0..5)]),
        "amount": format!("{}.00", dice.random_range(100..1_000_000)),
        "currency": "EUR",
        "received_at": (Timestamp::now() - SignedDuration::from_secs(dice.random_range(0..8 * 3_600))).to_string(),
    })
}

/// The same work, made by one of the entity's people.
fn release(mut item: Value, entity: usize, dice: &mut StdRng) -> Value {
    item["kind"] = "release".into();
    item["maker"] = format!("p{}", dice.random_range(0..PEOPLE / ENTITIES) * ENTITIES + entity).into();
    item.as_object_mut().map(|fields| fields.remove("received_at"));
    item
}
