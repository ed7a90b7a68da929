//! Event groups, whose batches of executions are run by execution managers.

mod remedies;
mod results;

use serde_json::{Value, json};

use crate::support::{
    Client, Installation, OFFICE, Site, assert_contains, assert_has, column, wait_until,
};

/// The step of the manager `m`. Its payload is a name, which it appends to the file `seen`. It
/// fails while the file `fail-NAME` exists, and otherwise prints the file `say-NAME`, if any.
const BOOK: &str = r#"name=$(tr -d '"')
echo "$name" >> seen
test ! -e "fail-$name" && if [ -e "say-$name" ]; then cat "say-$name"; fi"#;

/// Creates the test office with a manager `m` that has these settings and runs [`BOOK`].
fn site_with_manager(mut manager: Value) -> Site {
    let site = Site::with_steps(|_| {});
    site.script("book", BOOK);
    manager["step"] = json!({ "command": ["book"] });
    site.user("admin").put("/managers/m", manager).is(201);
    site
}

/// Returns a batch for the manager `m`, with one execution for each name.
pub fn batch(names: &[&str]) -> Value {
    let executions: Vec<_> = names
        .iter()
        .map(|name| json!({ "step_transaction": name, "payload": name }))
        .collect();
    json!({ "manager": "m", "executions": executions })
}

/// Creates and dispatches a group of one batch.
fn dispatch(client: &Client, batch: Value) {
    let group = json!({ "batches": [batch], "dispatch": true });
    client.post("/event-groups", group).is(201);
}

/// Dispatches a batch with one execution for each name, and runs it as far as it gets.
fn run_batch(site: &Site, names: &[&str]) {
    dispatch(&site.user("gateway"), batch(names));
    site.process();
}

fn write_file(site: &Site, name: &str, content: &str) {
    std::fs::write(site.database.folder.path().join(name), content).unwrap();
}

/// Makes [`BOOK`] fail for this name.
fn start_failing(site: &Site, name: &str) {
    write_file(site, &format!("fail-{name}"), "");
}

fn stop_failing(site: &Site, name: &str) {
    let path = site.database.folder.path().join(format!("fail-{name}"));
    std::fs::remove_file(path).unwrap();
}

/// Returns the state of the first group and, after a colon, the states of all executions.
fn states(site: &Site) -> String {
    let gateway = site.user("gateway");
    let group = gateway.get("/event-groups/1").ok();
    let executions = gateway.get("/executions").ok();

    let group_state = group["state"].as_str().unwrap();
    let execution_states = column(&executions, "state").join(" ");
    format!("{group_state}: {execution_states}")
}

#[test]
fn nothing_runs_before_dispatch_and_then_in_the_order_of_seq() {
    let site = site_with_manager(json!({}));
    let gateway = site.user("gateway");
    let executions = [30, -5, 20].map(|seq: i64| {
        json!({ "seq": seq, "payload": seq, "source": { "type": "line", "id": seq.to_string() } })
    });
    let group = json!({ "batches": [{ "manager": "m", "executions": executions }] });
    gateway.post("/event-groups", group).is(201);

    site.pass("15m");
    for _ in 0..2 {
        site.monitor();
        site.process();
    }
    assert_eq!(site.read("seen"), "");
    assert_eq!(site.alerts(), ["The event group 1 was never dispatched"]);

    // A second dispatch runs nothing again, and a batch that is added later needs none.
    for _ in 0..2 {
        gateway.call("/event-groups/1/dispatch").ok();
        site.process();
    }
    let late = json!({ "batches": [batch(&["late"])] });
    gateway.post("/event-groups/1/batches", late).is(201);
    site.process();
    assert_eq!(site.read("seen"), "-5\n20\n30\nlate\n");
    assert_eq!(
        states(&site),
        "finished: finished finished finished finished"
    );

    let found = gateway
        .get("/executions?source_type=line&source_id=20")
        .ok();
    assert_has!(found["data"][0], { "seq": 20, "created_by": "gateway", "changed_by": null });

    let in_cairo = gateway.in_entity("cairo");
    in_cairo.get("/event-groups/1").is(404);
    in_cairo.get("/executions/1").is(404);
    assert_eq!(in_cairo.all("/executions?limit=9"), json!([]));
}

#[test]
fn a_refused_group_writes_nothing() {
    let site = site_with_manager(json!({}));
    let group = json!({
        "batches": [
            batch(&["a"]),
            { "manager": "nope", "executions": [{}] },
            { "manager": "m", "executions": [{ "seq": 2 }, {}] },
        ],
        "dispatch": true,
    });

    let reply = site.user("gateway").post("/event-groups", group);

    reply.invalid(&["batches[1].manager", "batches[2].executions[1].seq"]);
    let written = site.database.query(
        "SELECT 'a' FROM event_groups
         UNION SELECT 'b' FROM executions
         UNION SELECT 'c' FROM requests",
    );
    assert_eq!(written, [""; 0]);
}

#[test]
fn a_failure_lets_the_rest_go_on_or_skips_it_until_it_is_retried() {
    for (on_failure, states_after_failure, order_of_runs) in [
        ("continue", "failed: finished failed finished", "a b c b"),
        ("skip", "failed: finished failed skipped", "a b b c"),
    ] {
        let site = site_with_manager(json!({ "on_failure": on_failure }));
        start_failing(&site, "b");
        run_batch(&site, &["a", "b", "c"]);
        assert_eq!(states(&site), states_after_failure);
        assert_eq!(site.alerts(), ["The execution b failed"]);

        stop_failing(&site, "b");
        let clerk = site.user("clerk-1");
        clerk.call("/executions/1/retry").refused(409, "finished");
        assert_has!(clerk.call("/executions/2/retry").ok(), { "changed_by": "clerk-1" });
        site.process();

        assert_eq!(states(&site), "finished: finished finished finished");
        assert_eq!(site.read("seen").trim().replace('\n', " "), order_of_runs);
    }
}

#[test]
fn an_execution_can_be_cancelled_put_off_or_bypassed() {
    let site = site_with_manager(json!({}));
    let gateway = site.user("gateway");
    dispatch(&gateway, batch(&["a", "b", "c", "d"]));

    site.user("clerk-1").call("/executions/1/cancel").is(403);
    gateway.call("/executions/1/cancel").ok();
    gateway
        .post("/executions/2/bypass", json!({ "result": "by hand" }))
        .ok();
    let for_an_hour = json!({ "until": "2027-02-01T10:00:00Z" });
    gateway.post("/executions/3/put-off", for_an_hour).ok();
    site.process();
    assert_eq!(states(&site), "running: cancelled bypassed waiting waiting");

    site.pass("1h");
    site.process();
    assert_eq!(site.read("seen"), "c\nd\n");
    assert_eq!(
        states(&site),
        "finished: cancelled bypassed finished finished"
    );
}

#[test]
fn a_time_out_is_told_apart_from_a_failure() {
    let site = site_with_manager(json!({ "max_runtime": "1s" }));
    site.script("book", "exec sleep 600");

    run_batch(&site, &["a"]);

    assert_eq!(states(&site), "failed: timed-out");
}

#[test]
fn a_result_adds_batches_to_its_group_down_to_a_bounded_depth() {
    let site = site_with_manager(json!({}));
    let result = json!({ "batches": [batch(&["again"])] });
    write_file(&site, "say-again", &result.to_string());

    run_batch(&site, &["again"]);

    let sixteen_finished = "finished ".repeat(16);
    assert_eq!(states(&site), format!("failed: {sixteen_finished}failed"));
    let gateway = site.user("gateway");
    let group = gateway.get("/event-groups/1").ok();
    assert_has!(group["batches"][16], { "parent": "16", "depth": 16 });
    assert_contains(&gateway.get("/executions/17").text, "limit of 16 batches");
}

#[test]
fn a_step_for_a_whole_batch_returns_a_result_for_each() {
    let site = site_with_manager(json!({ "per": "batch" }));
    site.script("book", r#"cat > got; echo '[7, {"error": "no account"}]'"#);
    let gateway = site.user("gateway");

    run_batch(&site, &["a", "b"]);
    let input: Value = serde_json::from_str(&site.read("got")).unwrap();
    assert_eq!(column(&input, "payload"), ["a", "b"]);
    assert_has!(gateway.get("/executions/1").ok(), { "result": 7 });
    assert_has!(gateway.get("/executions/2").ok(), { "state": "failed", "error": "no account" });

    // The step returns two results again, which is one too many.
    run_batch(&site, &["c"]);
    let execution = gateway.get("/executions/3");
    assert_contains(&execution.text, "must answer a JSON list of 1");
}

/// Waits until at least `count` steps have begun, and returns their managers, one on each line.
fn wait_for_steps(installation: &Installation, count: usize) -> String {
    wait_until(|| installation.read("begun").lines().count() >= count);
    installation.read("begun")
}

#[test]
fn the_caps_hold_across_nodes_and_a_cancelled_step_makes_room() {
    let installation = Installation::with_office(OFFICE);
    let note_and_hang = r#"echo "$DUELINE_MANAGER" >> begun; exec sleep 600"#;
    installation.script("wait", note_and_hang);

    let flags = [
        "--listen",
        "127.0.0.1:0",
        "--commands",
        ".",
        "--max-batches",
        "3",
    ];
    let mut servers = vec![installation.serve_with(&flags)];
    if installation.database.is_shared() {
        servers.push(installation.serve_with(&flags));
    }
    let admins: Vec<_> = servers
        .iter()
        .map(|server| installation.client(server, "admin"))
        .collect();
    let admin = &admins[0];

    // Each manager gets four batches and may run two at once, but only three may run in all.
    for (manager, begun_in_all) in [("m", 2), ("n", 3)] {
        let settings = json!({ "step": { "command": ["wait"] }, "concurrency": 2 });
        admin.put(&format!("/managers/{manager}"), settings).is(201);
        for sender in admins.iter().cycle().take(4) {
            dispatch(sender, json!({ "manager": manager, "executions": [{}] }));
        }
        wait_for_steps(&installation, begun_in_all);
    }
    assert_eq!(wait_for_steps(&installation, 3), "m\nm\nn\n");

    for count in 4..=6 {
        let running = column(&admin.get("/executions?state=running").ok(), "id");
        assert_eq!(running.len(), 3);

        admin
            .call(&format!("/executions/{}/cancel", running[0]))
            .ok();
        assert_eq!(wait_for_steps(&installation, count).lines().count(), count);
    }
}
