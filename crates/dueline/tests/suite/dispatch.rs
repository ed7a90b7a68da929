mod remedies;
mod results;

use serde_json::{Value, json};

use crate::support::{Installation, OFFICE, Site, assert_has, column, eventually};

/// Notes its payload, fails while a file of that name exists, and prints another of that name.
const BOOK: &str = r#"name=$(tr -d '"'); echo "$name" >> seen; test ! -e "fail-$name" && if [ -e "say-$name" ]; then cat "say-$name"; fi"#;

fn site(mut manager: Value) -> Site {
    let site = Site::with_steps(|_| {});
    site.script("book", BOOK);
    manager["step"] = json!({ "command": ["book"] });
    site.user("admin").put("/managers/m", manager).is(201);
    site
}

pub fn batch(names: &[&str]) -> Value {
    json!({
        "manager": "m",
        "executions": Vec::from_iter(names.iter().map(|name| json!({ "step_transaction": name, "payload": name }))),
    })
}

fn start(site: &Site, names: &[&str]) {
    site.user("gateway")
        .post(
            "/event-groups",
            json!({ "batches": [batch(names)], "dispatch": true }),
        )
        .is(201);
    site.process();
}

fn file(site: &Site, name: &str, content: Option<Value>) {
    let path = site.database.folder.path().join(name);
    content
        .map_or_else(
            || std::fs::remove_file(&path),
            |content| std::fs::write(&path, content.to_string()),
        )
        .unwrap();
}

/// That of the first group, and those of all executions.
fn states(site: &Site) -> String {
    let gateway = site.user("gateway");
    format!(
        "{}: {}",
        gateway.get("/event-groups/1").ok()["state"]
            .as_str()
            .unwrap(),
        column(&gateway.get("/executions").ok(), "state").join(" ")
    )
}

#[test]
fn nothing_runs_before_dispatch_and_then_in_the_order_of_seq() {
    let site = site(json!({}));
    let (gateway, execution) = (
        site.user("gateway"),
        |seq: i64| json!({ "seq": seq, "payload": seq, "source": { "type": "line", "id": seq.to_string() } }),
    );
    gateway
        .post(
            "/event-groups",
            json!({ "batches": [{ "manager": "m", "executions": ([30, -5, 20].map(execution)) }] }),
        )
        .is(201);
    site.pass("15m");
    for _ in 0..2 {
        site.monitor();
        site.process();
    }
    assert_eq!(
        (site.read("seen"), site.alerts()),
        (
            String::new(),
            vec!["The event group 1 was never dispatched".to_owned()]
        )
    );

    for _ in 0..2 {
        gateway.call("/event-groups/1/dispatch").ok();
        site.process();
    }
    gateway
        .post(
            "/event-groups/1/batches",
            json!({ "batches": [batch(&["late"])] }),
        )
        .is(201);
    site.process();
    assert_eq!(
        (site.read("seen"), states(&site)),
        (
            "-5\n20\n30\nlate\n".into(),
            "finished: finished finished finished finished".into()
        )
    );
    assert_has!(gateway.get("/executions?source_type=line&source_id=20").ok()["data"][0], {
        "seq": 20, "created_by": "gateway", "changed_by": null,
    });
    for path in ["/event-groups/1", "/executions/1"] {
        gateway.in_entity("cairo").get(path).is(404);
    }
    assert_eq!(
        gateway.in_entity("cairo").all("/executions?limit=9"),
        json!([])
    );
}

#[test]
fn a_refused_group_writes_nothing() {
    let site = site(json!({}));
    let batches = json!([
        batch(&["a"]), { "manager": "nope", "executions": [{}] }, { "manager": "m", "executions": [{ "seq": 2 }, {}] },
    ]);
    site.user("gateway")
        .post(
            "/event-groups",
            json!({ "batches": batches, "dispatch": true }),
        )
        .invalid(&["batches[1].manager", "batches[2].executions[1].seq"]);
    assert_eq!(
        site.database
            .query("SELECT 'a' FROM event_groups UNION SELECT 'b' FROM executions UNION SELECT 'c' FROM requests"),
        [""; 0]
    );
}

#[test]
fn a_failure_lets_the_rest_go_on_or_skips_it_until_it_is_retried() {
    for (on_failure, failed, seen) in [
        ("continue", "failed: finished failed finished", "a b c b"),
        ("skip", "failed: finished failed skipped", "a b b c"),
    ] {
        let site = site(json!({ "on_failure": on_failure }));
        file(&site, "fail-b", Some(json!(1)));
        start(&site, &["a", "b", "c"]);
        assert_eq!(
            (states(&site), site.alerts()),
            (failed.to_owned(), vec!["The execution b failed".to_owned()])
        );

        file(&site, "fail-b", None);
        site.user("clerk-1")
            .call("/executions/1/retry")
            .refused(409, "finished");
        assert_has!(site.user("clerk-1").call("/executions/2/retry").ok(), { "changed_by": "clerk-1" });
        site.process();
        assert_eq!(
            (states(&site), site.read("seen").trim().replace('\n', " ")),
            ("finished: finished finished finished".into(), seen.into())
        );
    }
}

#[test]
fn an_execution_can_be_cancelled_put_off_or_bypassed() {
    let site = site(json!({}));
    let gateway = site.user("gateway");
    gateway
        .post(
            "/event-groups",
            json!({ "batches": [batch(&["a", "b", "c", "d"])], "dispatch": true }),
        )
        .is(201);
    site.user("clerk-1").call("/executions/1/cancel").is(403);
    gateway.call("/executions/1/cancel").ok();
    gateway
        .post("/executions/2/bypass", json!({ "result": "by hand" }))
        .ok();
    gateway
        .post(
            "/executions/3/put-off",
            json!({ "until": "2027-02-01T10:00:00Z" }),
        )
        .ok();
    site.process();
    assert_eq!(states(&site), "running: cancelled bypassed waiting waiting");
    site.pass("1h");
    site.process();
    assert_eq!(
        (site.read("seen"), states(&site)),
        (
            "c\nd\n".into(),
            "finished: cancelled bypassed finished finished".into()
        )
    );
}

#[test]
fn a_time_out_is_told_apart_from_a_failure() {
    let site = site(json!({ "max_runtime": "1s" }));
    site.script("book", "exec sleep 600");
    start(&site, &["a"]);
    assert_eq!(states(&site), "failed: timed-out");
}

#[test]
fn a_result_adds_batches_to_its_group_down_to_a_bounded_depth() {
    let site = site(json!({}));
    file(
        &site,
        "say-again",
        Some(json!({ "batches": [batch(&["again"])] })),
    );
    start(&site, &["again"]);
    assert_eq!(
        states(&site),
        format!("failed: {}failed", "finished ".repeat(16))
    );
    assert_has!(site.user("gateway").get("/event-groups/1").ok()["batches"][16], { "parent": "16", "depth": 16 });
    assert!(
        site.user("gateway")
            .get("/executions/17")
            .text
            .contains("limit of 16 batches")
    );
}

#[test]
fn a_step_for_a_whole_batch_answers_a_result_for_each() {
    let site = site(json!({ "per": "batch" }));
    site.script("book", r#"cat > got; echo '[7, {"error": "no account"}]'"#);
    start(&site, &["a", "b"]);
    assert_eq!(
        column(&serde_json::from_str(&site.read("got")).unwrap(), "payload"),
        ["a", "b"]
    );
    assert_has!(site.user("gateway").get("/executions/1").ok(), { "result": 7 });
    assert_has!(site.user("gateway").get("/executions/2").ok(), { "state": "failed", "error": "no account" });
    start(&site, &["c"]);
    assert!(
        site.user("gateway")
            .get("/executions/3")
            .text
            .contains("must answer a JSON list of 1")
    );
}

#[test]
fn the_caps_hold_across_nodes_and_a_cancelled_step_makes_room() {
    let installation = Installation::with_office(OFFICE);
    installation.script(
        "wait",
        r#"echo "$DUELINE_MANAGER" >> begun; exec sleep 600"#,
    );
    let serve = || {
        installation.serve_with(&[
            "--listen",
            "127.0.0.1:0",
            "--commands",
            ".",
            "--max-batches",
            "3",
        ])
    };
    let servers = Vec::from_iter(std::iter::repeat_with(serve).take(
        if installation.database.is_shared() {
            2
        } else {
            1
        },
    ));
    let admins = Vec::from_iter(
        servers
            .iter()
            .map(|server| installation.client(server, "admin")),
    );
    let running = || column(&admins[0].get("/executions?state=running").ok(), "id");
    let begun = |count| {
        eventually(|| {
            Some(installation.read("begun")).filter(|begun| begun.lines().count() >= count)
        })
    };
    for (manager, count) in [("m", 2), ("n", 3)] {
        admins[0]
            .put(
                &format!("/managers/{manager}"),
                json!({ "step": { "command": ["wait"] }, "concurrency": 2 }),
            )
            .is(201);
        for admin in admins.iter().cycle().take(4) {
            admin
                .post(
                    "/event-groups",
                    json!({ "batches": [{ "manager": manager, "executions": [{}] }], "dispatch": true }),
                )
                .is(201);
        }
        begun(count);
    }
    assert_eq!(begun(3), "m\nm\nn\n");
    for count in 4..=6 {
        let now = running();
        assert_eq!(now.len(), 3);
        admins[0]
            .call(&format!("/executions/{}/cancel", now[0]))
            .ok();
        assert_eq!(begun(count).lines().count(), count);
    }
}
