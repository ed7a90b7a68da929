//! Tests of the SQL function by which a host enqueues inside its own transaction.

use postgres::Client as Connection;
use serde_json::json;

use crate::support::{
    Client, Installation, OFFICE, Server, Site, assert_contains, assert_has, column, eventually,
};

const QUEUES: &str = r#"
[queues.advices]
[queues.new-items]
processor = { task = "create-item" }
"#;

/// A running server whose tables are in the schema `dueline`, beside a host's own table `items`.
struct Shared {
    api: Client,
    _server: Server,
    installation: Installation,
}

impl Shared {
    fn new() -> Self {
        let installation = Installation::new();
        installation.database.run("CREATE TABLE items (name text)");
        installation.write("office.toml", format!("{OFFICE}{QUEUES}"));

        let location = format!("{}&schema=dueline", installation.database.location);
        let run = |arguments: &[&str]| {
            installation
                .run(&[arguments, &["--database", &location]].concat())
                .unwrap()
        };
        run(&["init", "office.toml"]);
        let token = run(&["token", "create", "gateway"]);
        let server = installation.serve_with(&["--listen", "127.0.0.1:0", "--database", &location]);
        Self {
            api: Client::api(&server.url, &token),
            _server: server,
            installation,
        }
    }

    /// Connects under a new role, which has only the two grants that the manual names.
    fn host(&self) -> Connection {
        let role = format!("host_{}", rand::random::<u32>());
        let mut connection = self.installation.database.connect();
        connection
            .batch_execute(&format!(
                "CREATE ROLE {role};
                 GRANT USAGE ON SCHEMA dueline TO {role};
                 GRANT EXECUTE ON FUNCTION dueline.enqueue TO {role};
                 SET ROLE {role}"
            ))
            .unwrap();
        connection
    }

    fn next_payloads(&self) -> Vec<String> {
        let checkout = json!({ "max": 10, "wait": "60s" });
        let taken = self.api.post("/queues/advices/checkout", checkout).ok();
        column(&taken["requests"], "payload")
    }
}

fn error_of(connection: &mut Connection, sql: &str) -> String {
    let error = connection.batch_execute(sql).unwrap_err();
    error.as_db_error().unwrap().message().to_owned()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_a_request_commits_with_the_host_and_a_long_transaction_holds_up_nobody() {
    let shared = Shared::new();
    let mut slow = shared.host();
    let mut quick = shared.host();
    slow.batch_execute("BEGIN; SELECT dueline.enqueue('advices', '1', key => 'k')")
        .unwrap();
    quick
        .batch_execute("BEGIN; SELECT dueline.enqueue('advices', '2'); ROLLBACK")
        .unwrap();
    quick
        .batch_execute("SELECT dueline.enqueue('advices', '3')")
        .unwrap();
    assert_eq!(shared.next_payloads(), ["3"]);

    // A change of the settings waits for all of Dueline's writers, and the host isn't one.
    let location = format!("{}&schema=dueline", shared.installation.database.location);
    let enable = ["user", "enable", "clerk-1", "--database", &location];
    shared.installation.run(&enable).unwrap();

    let rest = "SELECT dueline.enqueue('advices', '4', key => 'k');
                SELECT dueline.enqueue('advices', '5', not_before => now() + '1 day');
                SELECT dueline.enqueue('advices', '6', priority => 1, group_name => 'acme');
                COMMIT";
    slow.batch_execute(rest).unwrap();
    assert_eq!(shared.next_payloads(), ["6", "1"]);

    assert_contains(
        &error_of(&mut quick, "SELECT FROM dueline.requests"),
        "permission denied",
    );
    let in_public = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'";
    assert_eq!(shared.installation.database.query(in_public), ["items"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_a_request_can_become_an_item_and_bad_ones_fail_in_the_host() {
    let shared = Shared::new();
    let mut host = shared.host();
    let new = json!({ "kind": "incoming", "title": "From SQL" }).to_string();
    host.execute(
        "SELECT dueline.enqueue('new-items', $1::text::jsonb, entity => 'cairo')",
        &[&new],
    )
    .unwrap();

    let in_cairo = shared.api.in_entity("cairo");
    let item = eventually(|| in_cairo.get("/items").ok()["data"].get(0).cloned());
    assert_has!(item, { "title": "From SQL" });

    let nested = |depth| format!("'advices', '{}{}'", "[".repeat(depth), "]".repeat(depth));
    host.batch_execute(&format!("SELECT dueline.enqueue({})", nested(64)))
        .unwrap();
    for (arguments, cause) in [
        ("'nope', '1'", "there is no queue 'nope'"),
        ("'advices', NULL", "payload: is required"),
        ("'advices', to_jsonb(repeat('x', 1048576))", "1 MiB"),
        (&nested(65), "nested deeper"),
        ("'advices', '1', priority => 0", "priority"),
        ("'advices', '1', key => ''", "key"),
        ("'advices', '1', not_before => 'infinity'", "not_before"),
        (
            "'advices', '1', entity => 'paris'",
            "there is no entity 'paris'",
        ),
        (
            "'advices', '1', requestor => 'swift'",
            "no enabled requestor",
        ),
    ] {
        assert_contains(
            &error_of(&mut host, &format!("SELECT dueline.enqueue({arguments})")),
            cause,
        );
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_a_request_outlasts_the_removal_of_its_queue() {
    let site = Site::with(|office| {
        office["queues"]["q"] = json!({});
        office["requestors"]["swift"] = json!({ "queue": "q" });
    });
    let admin = site.user("admin");
    let pick_up = || site.runtime.block_on(site.engine.step_inbox()).unwrap();
    let mut host = site.database.connect();
    assert_contains(
        &error_of(&mut host, "SELECT enqueue('q', '1')"),
        "only from its requestors",
    );

    host.batch_execute("BEGIN; SELECT enqueue('q', '1', requestor => 'swift')")
        .unwrap();
    admin.delete("/requestors/swift").is(204);
    admin.delete("/queues/q").is(204);
    host.batch_execute("COMMIT").unwrap();
    pick_up();
    assert_eq!(
        site.alerts(),
        ["A host has sent requests to the removed queue q"]
    );

    admin.put("/queues/q", json!({})).is(201);
    pick_up();
    assert_eq!(
        column(&admin.get("/queues/q/requests").ok(), "requestor"),
        ["swift"]
    );
}
