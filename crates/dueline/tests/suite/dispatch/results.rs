//! A step's result is stored whole, or the step fails and names the limit.

use serde_json::{Value, json};

use super::{batch, dispatch, run_batch, site_with_manager, states, write_file};
use crate::support::{Installation, OFFICE, Site, assert_has, id_of};

const MIB: usize = 1 << 20;

/// Returns a JSON string that is this many bytes long, with its quotes.
fn string_of(bytes: usize) -> String {
    format!("\"{}\"", "x".repeat(bytes - 2))
}

/// Sets what the steps of this module return.
fn set_output(site: &Site, output: &str) {
    write_file(site, "output", output);
}

/// Returns a command step that prints the file `output`.
fn command_step(site: &Site) -> Value {
    site.script("print", "cat output");
    json!({ "command": ["print"] })
}

/// Returns an HTTP step whose host replies with the file `output`.
fn http_step(site: &Site) -> Value {
    let path = site.database.folder.path().join("output");
    let host = axum::Router::new().fallback(async move || std::fs::read(&path).unwrap());
    let listener = site
        .runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    site.runtime
        .spawn(axum::serve(listener, host).into_future());

    json!({ "http": url })
}

fn both_steps(site: &Site) -> [Value; 2] {
    [command_step(site), http_step(site)]
}

fn execution(site: &Site, id: usize) -> Value {
    site.user("gateway").get(&format!("/executions/{id}")).ok()
}

#[track_caller]
fn assert_names(error: &Value, limit: &str) {
    assert!(
        error.as_str().is_some_and(|error| error.contains(limit)),
        "{error} doesn't name {limit}"
    );
}

#[test]
fn an_executions_result_is_whole_up_to_its_limit_and_a_failure_past_it() {
    let site = site_with_manager(json!({}));
    let too_deep = format!("{}{}", "[".repeat(65), "]".repeat(65));
    let past_a_limit = [
        (string_of(MIB + 1), "limit of 1 MiB"),
        (string_of(3 * MIB), "limit of 1 MiB"),
        // Text is stored as a JSON string, in which a quote takes two bytes.
        ("\"".repeat(MIB - 9), "limit of 1 MiB"),
        (too_deep, "limit of 64"),
    ];
    let mut last_id = 0;
    let mut execution_with = |output: &str| {
        set_output(&site, output);
        run_batch(&site, &["a"]);
        last_id += 1;
        execution(&site, last_id)
    };

    for step in both_steps(&site) {
        site.revise("/managers/m", json!({ "step": step }));

        for (output, limit) in &past_a_limit {
            assert_names(&execution_with(output)["error"], limit);
        }

        let largest = execution_with(&format!("{}\n", string_of(MIB)));
        assert_eq!(largest["result"].as_str().map(str::len), Some(MIB - 2));
    }
}

#[test]
fn a_batchs_output_has_room_for_ten_thousand_results() {
    let site = site_with_manager(json!({ "per": "batch" }));
    site.script("book", "cat output");
    let results: Vec<_> = (1..=10_000)
        .map(|number| format!("{number:0>200}"))
        .collect();
    set_output(&site, &json!(results).to_string());

    run_batch(&site, &["a"; 10_000]);

    let group = site.user("gateway").get("/event-groups/1").ok();
    assert_eq!(group["batches"][0]["counts"], json!({ "finished": 10_000 }));
    assert_eq!(execution(&site, 10_000)["result"], results[9_999]);
}

#[test]
fn in_a_batchs_output_each_result_has_its_own_limit() {
    let largest = string_of(MIB);
    let too_large = string_of(MIB + 1);

    for make_step in [command_step, http_step] {
        let site = site_with_manager(json!({ "per": "batch" }));
        site.revise("/managers/m", json!({ "step": make_step(&site) }));

        set_output(&site, &format!("[{largest}, {too_large}, {largest}]"));
        run_batch(&site, &["a", "b", "c"]);
        assert_eq!(states(&site), "failed: finished failed finished");
        assert_names(&execution(&site, 2)["error"], "limit of 1 MiB");

        set_output(&site, &format!("[{}]", string_of(65 * MIB)));
        run_batch(&site, &["d"]);
        assert_names(&execution(&site, 4)["error"], "limit of 64 MiB");
    }
}

#[test]
fn a_processors_result_past_the_limit_fails_its_request() {
    let site = Site::with_steps(|_| {});
    let admin = site.user("admin");
    set_output(&site, &string_of(2 * MIB));

    for (number, step) in both_steps(&site).iter().enumerate() {
        let queue = format!("/queues/q{number}");
        let requests = format!("{queue}/requests");
        admin
            .put(&queue, json!({ "processor": step, "max_attempts": 1 }))
            .is(201);
        let sent = admin.post(&requests, json!({ "payload": 1 })).is(201);

        site.process();

        let request = admin.get(&format!("{requests}/{}", id_of(&sent))).ok();
        assert_eq!(request["state"], "dead");
        assert_names(&request["errors"][0]["error"], "limit of 1 MiB");
    }
}

#[test]
fn a_workers_result_past_the_limit_fails_its_request() {
    let office = format!("{OFFICE}\n[queues.q]\nmax_attempts = 1");
    let installation = Installation::with_office(&office);
    installation.write("output", string_of(2 * MIB));
    let server = installation.serve();
    let gateway = installation.client(&server, "gateway");
    let sent = gateway
        .post("/queues/q/requests", json!({ "payload": 1 }))
        .is(201);

    let token = installation.token("gateway");
    let mut arguments = vec!["queue", "work", "q", "--until-empty"];
    arguments.extend(["--url", &server.url, "--token", &token]);
    arguments.extend(["--", "/bin/cat", "output"]);
    installation.run(&arguments).unwrap();

    let path = format!("/queues/q/requests/{}", id_of(&sent));
    let request = gateway.get(&path).ok();
    assert_eq!(request["state"], "dead");
    assert_names(&request["errors"][0]["error"], "limit of 1 MiB");
}

#[test]
fn a_jobs_output_is_a_log_that_keeps_its_end_and_says_what_was_dropped() {
    let site = Site::with_steps(|_| {});
    let admin = site.user("admin");
    set_output(&site, &format!("{}end", "x".repeat(3 * MIB)));

    for (number, step) in both_steps(&site).iter().enumerate() {
        let job = format!("/jobs/j{number}");
        let settings = json!({ "schedule": { "every": "manual" }, "step": step });
        admin.put(&job, settings).is(201);

        let started = admin.call(&format!("{job}/run")).is(201);
        site.run_jobs();

        let run = format!("{job}/runs/{}", id_of(&started));
        assert_has!(admin.get(&run).ok(), { "state": "finished" });
        let output = admin.get(&format!("{run}/output")).ok();
        assert_eq!(output["dropped"], 2 * MIB + 3);
        assert!(output["text"].as_str().unwrap().ends_with("xend"));
    }
}

#[test]
fn a_task_does_not_enqueue_a_payload_past_the_limit() {
    let site = Site::with_steps(|office| {
        office["queues"]["q"] = json!({});
        office["managers"]["m"] =
            json!({ "per": "batch", "step": { "task": "enqueue", "args": { "queue": "q" } } });
    });
    let mut large = batch(&["a", "b"]);
    for execution in large["executions"].as_array_mut().unwrap() {
        execution["payload"] = "x".repeat(MIB - 2).into();
    }

    dispatch(&site.user("gateway"), large);
    site.process();

    assert_names(&execution(&site, 1)["error"], "limit of 1 MiB");
    assert_has!(site.user("gateway").get("/queues/q").ok()["counts"], { "queued": 0 });
}
