//! A server inside the test's process, with shortcuts for the calls that many tests make.

use std::{collections::HashMap, path::Path, sync::Mutex};

use dueline::server;
use dueline_domain::Key;
use dueline_engine::{Clock, Config, Engine, access::NewToken, office::NewOrganisation};
use jiff::SignedDuration;
use serde_json::{Value, json};
use tokio::{net::TcpListener, runtime::Runtime};

use super::{Client, OFFICE, Reply, TestDatabase, at, column, id_of, with_fields};

/// A server in this process, with a stopped clock and no background loops. When it is dropped, it
/// asserts that the database passes `dueline check`.
pub struct Site {
    pub url: String,
    pub clock: Clock,
    /// The token of each user who has needed one.
    tokens: Mutex<HashMap<String, String>>,
    // Fields are dropped in order, and the database must outlive the runtime and the engine.
    pub runtime: Runtime,
    pub engine: Engine,
    pub database: TestDatabase,
}

/// Setting up.
impl Site {
    /// Creates the test office, on a Monday at 10:00 in Hamburg.
    pub fn new() -> Self {
        Self::with(|_| {})
    }

    /// Creates the test office, after a change to its office file.
    pub fn with(change: impl FnOnce(&mut Value)) -> Self {
        Self::configured(|_, _| {}, change)
    }

    /// Is like [`Site::with`], but steps may run the programs in the site's folder, write backups
    /// there, and post to this machine.
    pub fn with_steps(change: impl FnOnce(&mut Value)) -> Self {
        let allow_steps = |config: &mut Config, folder: &Path| {
            config.commands = Some(folder.into());
            config.backups = Some(folder.into());
            config.allowed_hosts = vec!["127.0.0.1".into()];
        };
        Self::configured(allow_steps, change)
    }

    /// Is like [`Site::with`], but also changes the node's configuration. `configure` is given the
    /// site's folder.
    pub fn configured(
        configure: impl FnOnce(&mut Config, &Path),
        change: impl FnOnce(&mut Value),
    ) -> Self {
        let site = Self::on(TestDatabase::new(), configure);

        let mut office = toml::from_str(OFFICE).unwrap();
        change(&mut office);
        site.found(office, "admin");
        site
    }

    /// Starts a server on whatever the database holds, and creates no office.
    pub fn on(database: TestDatabase, configure: impl FnOnce(&mut Config, &Path)) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build()
            .unwrap();
        let clock = Clock::stopped_at("2027-02-01T09:00:00Z".parse().unwrap());
        let mut config = Config::default();
        configure(&mut config, database.folder.path());

        let opening = Engine::open(&database.location, clock.clone(), config);
        let engine = runtime.block_on(opening).unwrap();
        let url = serve(&runtime, &engine);
        Self {
            url,
            clock,
            tokens: Mutex::default(),
            runtime,
            engine,
            database,
        }
    }

    /// Creates an organisation from an office file, with an admin whose first entity is Hamburg.
    pub fn found(&self, office: Value, admin: &str) {
        let keys = office["entities"].as_object().unwrap().keys();
        let mut entities: Vec<Key> = keys.map(|key| key.parse().unwrap()).collect();
        entities.sort_by_key(|key| key.as_str() != "hamburg");

        let organisation =
            NewOrganisation::from_document(office, admin.parse().unwrap(), &entities).unwrap();
        self.runtime
            .block_on(self.engine.init(&organisation))
            .unwrap();
    }

    /// Starts another node on the same database, and returns its URL.
    pub fn second_node(&self) -> String {
        self.serve(&self.second_engine())
    }

    /// Serves an engine on a new port, and returns the URL.
    pub fn serve(&self, engine: &Engine) -> String {
        serve(&self.runtime, engine)
    }

    /// Opens another engine on the same database, with the same clock.
    pub fn second_engine(&self) -> Engine {
        let config = Config {
            node: "second".to_owned(),
            ..Config::default()
        };
        let opening = Engine::open(&self.database.location, self.clock.clone(), config);
        self.runtime.block_on(opening).unwrap()
    }

    /// Returns a second engine on PostgreSQL. An SQLite file has only one server, so there it
    /// returns this site's own.
    pub fn second_engine_if_shared(&self) -> Engine {
        if self.database.is_shared() {
            self.second_engine()
        } else {
            self.engine.clone()
        }
    }

    /// Serves [`Self::second_engine_if_shared`] on a new port, and returns the URL.
    pub fn second_node_if_shared(&self) -> String {
        self.serve(&self.second_engine_if_shared())
    }

    /// Moves the clock forward.
    pub fn pass(&self, span: &str) {
        let span: SignedDuration = span.parse().unwrap();
        self.clock.set(self.clock.now() + span);
    }

    /// Writes a shell script into the site's folder.
    pub fn script(&self, name: &str, body: &str) {
        super::script(self.database.folder.path(), name, body);
    }

    /// Returns the text of a file in the site's folder, which is empty if there is no such file.
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.database.folder.path().join(name)).unwrap_or_default()
    }
}

/// Tokens and clients.
impl Site {
    /// Returns the user's token, which is created on first use.
    pub fn token(&self, user: &str) -> String {
        let mut tokens = self.tokens.lock().unwrap();
        let token = tokens
            .entry(user.to_owned())
            .or_insert_with(|| self.create_token(NewToken::of(user.parse().unwrap())));
        token.clone()
    }

    /// Returns a client that calls the API as this user.
    pub fn user(&self, user: &str) -> Client {
        Client::api(&self.url, &self.token(user))
    }

    /// Returns a client with a new token that has these grants.
    pub fn granted(&self, user: &str, grants: &[&str]) -> Client {
        let new = serde_json::from_value(json!({ "user": user, "grants": grants })).unwrap();
        Client::api(&self.url, &self.create_token(new))
    }

    /// Returns a client with the user's token for the paths outside the API, such as `/metrics`.
    pub fn scraper(&self, user: &str) -> Client {
        let authorization = format!("Bearer {}", self.token(user));
        Client::new(self.url.clone()).with("Authorization", &authorization)
    }

    fn create_token(&self, new: NewToken) -> String {
        let creating = self.engine.create_token_as_operator(new);
        self.runtime.block_on(creating).unwrap().token
    }
}

/// Shortcuts for calls to the API.
impl Site {
    /// Creates an item in Hamburg. It is incoming, unless `fields` has another kind.
    #[track_caller]
    pub fn item(&self, title: &str, mut fields: Value) -> Value {
        fields["title"] = title.into();
        if fields.get("kind").is_none() {
            fields["kind"] = "incoming".into();
        }
        self.user("gateway").post("/items", fields).is(201)
    }

    /// Creates incoming items in Hamburg, whose titles count from 0.
    pub fn items(&self, count: usize, fields: Value) {
        let mut items = Vec::new();
        for number in 0..count {
            let mut item = fields.clone();
            item["kind"] = "incoming".into();
            item["title"] = number.to_string().into();
            items.push(item);
        }

        let gateway = self.user("gateway");
        gateway
            .post("/items/bulk", json!({ "items": items }))
            .is(201);
    }

    /// Has someone complete a credit in Hamburg, and returns its release. `amount` is a number and
    /// a currency, like `20000 EUR`.
    #[track_caller]
    pub fn credit_by(&self, maker: &str, amount: &str, completion: Value) -> Value {
        let (amount, currency) = amount.split_once(' ').unwrap();
        let fields = json!({ "action": "credit-open", "amount": amount, "currency": currency });
        let credit = self.item("Credit", fields);
        self.work(maker, &credit, completion)["release"].clone()
    }

    /// Has a clerk claim an item and complete it.
    #[track_caller]
    pub fn work(&self, clerk: &str, item: &Value, completion: Value) -> Value {
        let clerk = self.user(clerk);
        clerk.call(&at(item, "/claim")).ok();
        clerk.post(&at(item, "/complete"), completion).ok()
    }

    /// Returns the open item of a release.
    #[track_caller]
    pub fn step_of(&self, release: &Value) -> Value {
        let release = self.release(release);
        self.reread(&json!({ "id": release["item"] }))
    }

    /// Returns a release as it is now.
    #[track_caller]
    pub fn release(&self, release: &Value) -> Value {
        let path = format!("/releases/{}", id_of(release));
        self.user("gateway").get(&path).ok()
    }

    pub fn sign(&self, signer: &str, release: &Value) -> Reply {
        self.user(signer).call(&at(&self.step_of(release), "/sign"))
    }

    /// Returns an item as it is now.
    #[track_caller]
    pub fn reread(&self, item: &Value) -> Value {
        self.user("gateway").get(&at(item, "")).ok()
    }

    /// Returns the names of the events in an item's history.
    pub fn events(&self, item: &Value) -> Vec<String> {
        let history = self.user("gateway").get(&at(item, "/history")).ok();
        column(&history, "event")
    }

    /// Has a lead run the balancer, and returns the report of the run.
    pub fn balance(&self) -> Value {
        self.user("lead-1").call("/balance").ok()
    }

    /// Has `admin` change some fields of a setting.
    #[track_caller]
    pub fn revise(&self, path: &str, fields: Value) -> Value {
        let admin = self.user("admin");
        let setting = admin.get(path).ok();
        admin.put(path, with_fields(setting, &fields)).ok()
    }

    /// Returns the titles of the unfinished alerts.
    pub fn alerts(&self) -> Vec<String> {
        let alerts = self.user("gateway").get("/items?kind=alert").ok();
        column(&alerts, "title")
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let breaches = self.runtime.block_on(self.engine.check()).unwrap();
            assert_eq!(breaches, [""; 0]);
        }
    }
}

fn serve(runtime: &Runtime, engine: &Engine) -> String {
    // This shows failures inside the server in the test's output. Only the first call succeeds.
    let _ = tracing_subscriber::fmt().with_test_writer().try_init();

    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(server::serve(
        listener,
        engine.clone(),
        server::Options::default(),
        Default::default(),
    ));
    url
}
