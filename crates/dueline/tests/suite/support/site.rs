use std::{collections::HashMap, sync::Mutex};

use dueline::server;
use dueline_domain::Key;
use dueline_engine::{Clock, Config, Engine, access::NewToken, office::Founding};
use serde_json::{Value, json};
use tokio::{net::TcpListener, runtime::Runtime};

use super::{Client, OFFICE, TestDatabase};

/// A server in this process, with a stopped clock and no background loops.
pub struct Site {
    pub url: String,
    pub clock: Clock,
    tokens: Mutex<HashMap<String, String>>,
    // In the order of closing.
    pub runtime: Runtime,
    pub engine: Engine,
    pub database: TestDatabase,
}

impl Site {
    /// The test office, on a Monday at 10:00 in Hamburg.
    pub fn new() -> Self {
        Self::with(|_| {})
    }

    /// The same, after a change to its file.
    pub fn with(change: impl FnOnce(&mut Value)) -> Self {
        Self::configured(|_, _| {}, change)
    }

    /// The same, after a change to what the operator says, who is given a folder.
    pub fn configured(
        configure: impl FnOnce(&mut Config, &std::path::Path),
        change: impl FnOnce(&mut Value),
    ) -> Self {
        let (site, mut office) = (
            Self::on(TestDatabase::new(), configure),
            toml::from_str(OFFICE).unwrap(),
        );
        change(&mut office);
        site.found(office, "admin");
        site
    }

    /// With whatever the database holds.
    pub fn on(
        database: TestDatabase,
        configure: impl FnOnce(&mut Config, &std::path::Path),
    ) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build()
            .unwrap();
        let clock = Clock::stopped_at("2027-02-01T09:00:00Z".parse().unwrap());
        let mut config = Config::default();
        configure(&mut config, database.folder.path());
        let engine = runtime
            .block_on(Engine::open(&database.location, clock.clone(), config))
            .unwrap();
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

    pub fn found(&self, office: Value, admin: &str) {
        let mut entities: Vec<Key> = office["entities"]
            .as_object()
            .unwrap()
            .keys()
            .map(|key| key.parse().unwrap())
            .collect();
        entities.sort_by_key(|key| key.as_str() != "hamburg");
        let founding = Founding::from_document(office, admin.parse().unwrap(), &entities).unwrap();
        self.runtime.block_on(self.engine.init(&founding)).unwrap();
    }

    /// Another node on the same database. Answers its address.
    pub fn second_node(&self) -> String {
        serve(&self.runtime, &self.second_engine())
    }

    pub fn serve(&self, engine: &Engine) -> String {
        serve(&self.runtime, engine)
    }

    pub fn second_engine(&self) -> Engine {
        let config = Config {
            node: "second".to_owned(),
            ..Config::default()
        };
        self.runtime
            .block_on(Engine::open(
                &self.database.location,
                self.clock.clone(),
                config,
            ))
            .unwrap()
    }

    pub fn token(&self, user: &str) -> String {
        let issue = || {
            self.runtime
                .block_on(
                    self.engine
                        .create_token_as_operator(NewToken::of(user.parse().unwrap())),
                )
                .unwrap()
                .token
        };
        self.tokens
            .lock()
            .unwrap()
            .entry(user.to_owned())
            .or_insert_with(issue)
            .clone()
    }

    pub fn user(&self, user: &str) -> Client {
        Client::api(&self.url, &self.token(user))
    }

    /// Creates an incoming item in Hamburg.
    #[track_caller]
    pub fn item(&self, title: &str, mut fields: Value) -> Value {
        fields["title"] = title.into();
        fields
            .as_object_mut()
            .unwrap()
            .entry("kind")
            .or_insert("incoming".into());
        self.user("gateway").post("/items", fields).is(201)
    }

    /// Creates items in Hamburg whose titles count from 0.
    pub fn items(&self, count: usize, fields: Value) {
        let item = |number: usize| {
            let mut item = fields.clone();
            (item["kind"], item["title"]) = ("incoming".into(), number.to_string().into());
            item
        };
        self.user("gateway")
            .post(
                "/items/bulk",
                json!({ "items": (0..count).map(item).collect::<Vec<_>>() }),
            )
            .is(201);
    }

    /// Has someone complete a credit in Hamburg, and answers its release.
    #[track_caller]
    pub fn credit_by(&self, maker: &str, amount: &str, completion: Value) -> Value {
        let (amount, currency) = amount.split_once(' ').unwrap();
        let work = self.item(
            "Credit",
            json!({ "action": "credit-open", "amount": amount, "currency": currency }),
        );
        self.work(maker, &work, completion)["release"].clone()
    }

    /// Claims and completes.
    #[track_caller]
    pub fn work(&self, clerk: &str, item: &Value, completion: Value) -> Value {
        self.user(clerk).call(&super::at(item, "/claim")).ok();
        self.user(clerk)
            .post(&super::at(item, "/complete"), completion)
            .ok()
    }

    /// The open item of a release.
    #[track_caller]
    pub fn step_of(&self, release: &Value) -> Value {
        self.reread(&json!({ "id": self.release(release)["item"] }))
    }

    /// A release as it is now.
    #[track_caller]
    pub fn release(&self, release: &Value) -> Value {
        self.user("gateway")
            .get(&format!("/releases/{}", release["id"].as_str().unwrap()))
            .ok()
    }

    pub fn sign(&self, signer: &str, release: &Value) -> super::Reply {
        self.user(signer)
            .call(&super::at(&self.step_of(release), "/sign"))
    }

    /// A client with a new token that has these grants.
    pub fn granted(&self, user: &str, grants: &[&str]) -> Client {
        let new = serde_json::from_value(json!({ "user": user, "grants": grants })).unwrap();
        Client::api(
            &self.url,
            &self
                .runtime
                .block_on(self.engine.create_token_as_operator(new))
                .unwrap()
                .token,
        )
    }

    /// An item as it is now.
    #[track_caller]
    pub fn reread(&self, item: &Value) -> Value {
        self.user("gateway").get(&super::at(item, "")).ok()
    }

    pub fn events(&self, item: &Value) -> Vec<String> {
        super::column(
            &self.user("gateway").get(&super::at(item, "/history")).ok(),
            "event",
        )
    }

    pub fn balance(&self) -> Value {
        self.user("lead-1").call("/balance").ok()
    }

    /// Changes some fields of a setting.
    #[track_caller]
    pub fn revise(&self, path: &str, fields: Value) -> Value {
        let mut setting = self.user("admin").get(path).ok();
        setting
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        self.user("admin").put(path, setting).ok()
    }

    pub fn pass(&self, span: &str) {
        self.clock
            .set(self.clock.now() + span.parse::<jiff::SignedDuration>().unwrap());
    }

    /// The same, where steps may run the programs in its folder, and post to this machine.
    pub fn with_steps(change: impl FnOnce(&mut Value)) -> Self {
        Self::configured(
            |config, folder| {
                (config.commands, config.backups, config.allowed_hosts) = (
                    Some(folder.into()),
                    Some(folder.into()),
                    vec!["127.0.0.1".into()],
                )
            },
            change,
        )
    }

    pub fn script(&self, name: &str, body: &str) {
        super::script(self.database.folder.path(), name, body);
    }

    /// Runs the jobs that are due, to their end.
    pub fn run_jobs(&self) {
        self.run_jobs_on(&self.engine);
    }

    pub fn run_jobs_on(&self, engine: &Engine) {
        self.runtime.block_on(async {
            for run in engine.step_scheduler().await.unwrap() {
                run.await.unwrap();
            }
        });
    }

    /// Runs the processors and the managers, until they have nothing that they can do now.
    pub fn process(&self) {
        self.runtime
            .block_on(self.engine.step_processors())
            .unwrap();
    }

    pub fn monitor(&self) {
        self.runtime.block_on(self.engine.step_monitor()).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.database.folder.path().join(name)).unwrap_or_default()
    }

    /// The titles of the unfinished alerts.
    pub fn alerts(&self) -> Vec<String> {
        super::column(&self.user("gateway").get("/items?kind=alert").ok(), "title")
    }

    pub fn finish_imports(&self) {
        while self.runtime.block_on(self.engine.step_imports()).unwrap() {}
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.runtime.block_on(self.engine.check()).unwrap(), [""; 0]);
        }
    }
}

fn serve(runtime: &Runtime, engine: &Engine) -> String {
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    // Failures inside the server show in the test's output.
    let _ = tracing_subscriber::fmt().with_test_writer().try_init();
    runtime.spawn(server::serve(
        listener,
        engine.clone(),
        server::Options::default(),
        Default::default(),
    ));
    url
}
