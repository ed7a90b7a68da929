//! Sets up the office for a load test, and runs the simulated [`clients`] against it.

use std::{
    collections::BTreeMap,
    fmt::Write,
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

use serde_json::json;

use super::{
    api_client::ApiClient,
    case_clients,
    clients::{self, CLERKS},
    mock_host::MockHost,
    mock_mail_server::MockMailServer,
};
use crate::process::{dueline, run_command};

/// The basic pause between a client's steps. Slower clients pause for a multiple of it.
const PAUSE: Duration = Duration::from_millis(40);
/// How long a normal worker takes over a request.
const WORK_TIME: Duration = Duration::from_millis(40);
/// How long the slow worker takes over a request. It exceeds the queue's check-out limit by more
/// than the server needs to notice, so that this worker reports on a stale lease.
const SLOW_WORK_TIME: Duration = Duration::from_secs(4);
/// How long the remaining work may take after the load has stopped, before it counts as stuck.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(150);

/// The office's settings without its clerks. `HOST` is replaced with the mock host's address.
const BASE_SETTINGS: &str = r#"
[organisation]
key = "trial"
currency = "EUR"
time_zone = "UTC"
hours = { mon-sun = ["00:00-24:00"] }
keep_events = "7d"

[entities.e]

[actions.credit]
signatures = [{ levels = ["C", "C"] }]

[actions.examine]
outcomes.pass = { next = "credit" }

[mailboxes.desk]
entity = "e"
action = "examine"

[queues.q]
checkout_limit = "2s"
max_attempts = 1000

[queues.grouped]
processor = { http = "http://HOST" }
group_concurrency = 1
max_attempts = 1000
backoff = "1s"

[managers.m]
step = { http = "http://HOST" }

[triggers.book]
on = "release-released"
manager = "m"
"#;

const CLERK_SETTINGS: &str = r#"roles = ["clerk"]
entities = ["e"]
actions = ["*"]
release = { level = "C" }"#;

/// Everything that surrounds the servers in a load test: the client that calls them, and the host
/// and the mail server that they call.
pub struct Load {
    pub api: ApiClient,
    pub host: MockHost,
    pub mail_server: MockMailServer,
}

impl Load {
    /// Starts the mock host, and sets up the office in an empty database. The caller then starts
    /// the servers, and passes their URLs to [`ApiClient::set_nodes`].
    pub fn set_up(database: &str, folder: &Path) -> anyhow::Result<Self> {
        let host = MockHost::start()?;

        let mut settings = BASE_SETTINGS.replace("HOST", &host.address);
        for clerk in CLERKS {
            writeln!(settings, "[users.{clerk}]\n{CLERK_SETTINGS}")?;
        }
        let settings_file = folder.join("office.toml");
        std::fs::write(&settings_file, settings)?;
        run_command(
            dueline()?
                .args(["init", "--database", database])
                .arg(settings_file),
        )?;

        let mut tokens = BTreeMap::new();
        for user in CLERKS.into_iter().chain(["admin"]) {
            let arguments = ["token", "create", user, "--database", database];
            tokens.insert(user, run_command(dueline()?.args(arguments))?);
        }

        Ok(Self {
            api: ApiClient::new(tokens),
            host,
            mail_server: MockMailServer::start()?,
        })
    }

    /// Runs the clients for as long as `scenario` takes, and returns its result. If it succeeds,
    /// the queue's workers carry on until the requests and event groups are done or are stuck.
    pub fn run_during<T>(&self, scenario: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
        let api = &self.api;
        let host_address = &self.host.address;
        let clients_run = &AtomicBool::new(true);
        let workers_run = &AtomicBool::new(true);

        thread::scope(|scope| {
            scope.spawn(|| repeat(clients_run, PAUSE * 4, || clients::create_item(api)));
            scope.spawn(|| repeat(clients_run, PAUSE * 15, || case_clients::open_case(api)));
            scope.spawn(|| repeat(clients_run, PAUSE * 25, || case_clients::keep_seal(api)));
            scope.spawn(|| repeat(clients_run, PAUSE, || clients::enqueue_request(api)));
            scope.spawn(|| repeat(clients_run, PAUSE * 10, || clients::enqueue_in_groups(api)));
            scope.spawn(|| repeat(clients_run, PAUSE * 2, || clients::follow_feed(api)));
            scope.spawn(|| repeat(clients_run, PAUSE * 10, || clients::dispatch_group(api)));
            scope.spawn(|| {
                repeat(clients_run, PAUSE * 50, || {
                    clients::schedule_job(api, host_address)
                })
            });
            scope.spawn(|| repeat(clients_run, PAUSE * 5, || clients::race_for_item(api)));
            scope.spawn(|| {
                repeat(clients_run, PAUSE, || {
                    clients::work_on_request(api, SLOW_WORK_TIME)
                })
            });
            for clerk in CLERKS {
                scope.spawn(move || {
                    repeat(clients_run, PAUSE, || clients::work_on_item(api, clerk))
                });
            }
            for _ in 0..4 {
                scope.spawn(|| {
                    repeat(workers_run, Duration::ZERO, || {
                        clients::work_on_request(api, WORK_TIME)
                    })
                });
            }

            let outcome = scenario();

            clients_run.store(false, Ordering::Relaxed);
            if outcome.is_ok() {
                self.wait_until_drained();
            }
            workers_run.store(false, Ordering::Relaxed);
            outcome
        })
    }

    /// Waits until no work is left, or until `DRAIN_TIMEOUT`. It always waits long enough for the
    /// slow worker's last report.
    fn wait_until_drained(&self) {
        let started = Instant::now();
        while started.elapsed() < DRAIN_TIMEOUT {
            if started.elapsed() >= SLOW_WORK_TIME * 2 && self.is_idle() {
                return;
            }
            thread::sleep(PAUSE * 10);
        }
    }

    /// Returns whether the queues are empty, no event group is running, no item waits and all mail
    /// has left. If the server can't be reached, it returns `false`.
    fn is_idle(&self) -> bool {
        let is_empty = |path| {
            let queue = self.api.get("admin", path).unwrap_or_default();
            queue["counts"]["queued"] == 0 && queue["counts"]["checked_out"] == 0
        };
        let has_none = |path| {
            let page = self.api.get("admin", path);
            page.is_some_and(|page| page["data"] == json!([]))
        };
        let sent = self.mail_server.subjects();
        let has_sent_all = self.api.log().mails_out.is_subset(&sent);

        is_empty("/queues/q")
            && is_empty("/queues/grouped")
            && has_none("/event-groups?state=running")
            && has_none("/items?waiting=true")
            && has_sent_all
    }
}

/// Repeats a client's step until `running` is cleared. After a step that stopped early it pauses
/// for at least `PAUSE`, so that no client spins while the servers are down.
fn repeat(running: &AtomicBool, pause: Duration, step: impl Fn() -> Option<()>) {
    while running.load(Ordering::Relaxed) {
        match step() {
            Some(()) => thread::sleep(pause),
            None => thread::sleep(pause.max(PAUSE)),
        }
    }
}
