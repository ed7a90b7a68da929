//! The programs under `examples/`.

use std::process::Command;

use serde_json::json;

use crate::support::{Process, Site, TestDatabase, assert_has, wait_until};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");

#[test]
#[ignore = "needs both clients, which .ci/clients installs"]
fn the_example_workers_complete_and_fail_requests() {
    let site = Site::new();
    let admin = site.user("admin");

    for (interpreter, file) in [("python3", "worker.py"), ("node", "worker.js")] {
        // Each worker has a queue that is named after its interpreter.
        let queue = format!("/queues/{interpreter}");
        admin.put(&queue, json!({ "max_attempts": 1 })).is(201);
        let good_and_bad = json!({
            "requests": [{ "payload": { "amounts": [2, 3] } }, { "payload": {} }],
        });
        let sent = admin
            .post(&format!("{queue}/requests/bulk"), good_and_bad)
            .is(201);

        let worker = Command::new(interpreter)
            .args([&format!("{EXAMPLES}/{file}"), interpreter])
            .env("DUELINE_URL", &site.url)
            .env("DUELINE_TOKEN", site.token("gateway"))
            .spawn();
        let _worker = Process(worker.unwrap());

        wait_until(|| admin.get(&queue).ok()["counts"]["dead"] == 1);
        let good = sent["ids"][0].as_str().unwrap();
        assert_has!(admin.get(&format!("{queue}/requests/{good}")).ok(), { "result": 5 });
    }
}

#[test]
#[ignore = "needs the Python client, which .ci/clients installs"]
fn the_example_host_goes_the_whole_round_and_accepts_every_signature() {
    let database = TestDatabase::new();

    let host = Command::new("python3")
        .arg(format!("{EXAMPLES}/host/host.py"))
        .arg(env!("CARGO_BIN_EXE_dueline"))
        .env("DUELINE_DATABASE", &database.location)
        .output()
        .unwrap();

    let story = "A message arrives.\n\
        Tomas works it.\n\
        Aiko and Mara sign, and it is released.\n\
        On Tomas's list: Mend the booking: The execution post-entries failed\n\
        He retries it.\n\
        The host hears group-finished, having done: reserve-limit, post-entries, send-advice.\n";
    let errors = String::from_utf8_lossy(&host.stderr);
    assert_eq!(String::from_utf8_lossy(&host.stdout), story, "{errors}");
}
