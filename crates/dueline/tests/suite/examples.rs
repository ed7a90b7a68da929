//! The programs under `examples/`.

use std::process::Command;

use serde_json::json;

use crate::support::{Site, assert_has, eventually};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");

#[test]
#[ignore = "needs Python and Node"]
fn the_example_workers_complete_and_fail_requests() {
    let site = Site::new();
    for (interpreter, file) in [("python3", "worker.py"), ("node", "worker.js")] {
        let (admin, queue) = (site.user("admin"), format!("/queues/{interpreter}"));
        admin.put(&queue, json!({ "max_attempts": 1 })).is(201);
        let sent = admin
            .post(
                &format!("{queue}/requests/bulk"),
                json!({ "requests": [{ "payload": { "amounts": [2, 3] } }, { "payload": {} }] }),
            )
            .is(201);
        let mut command = Command::new(interpreter);
        command
            .args([&format!("{EXAMPLES}/{file}"), interpreter])
            .env("DUELINE_URL", &site.url)
            .env("DUELINE_TOKEN", site.token("gateway"));
        let _worker = crate::support::Process(command.spawn().unwrap());
        eventually(|| (admin.get(&queue).ok()["counts"]["dead"] == 1).then_some(()));
        assert_has!(admin.get(&format!("{queue}/requests/{}", sent["ids"][0].as_str().unwrap())).ok(), { "result": 5 });
    }
}

#[test]
#[ignore = "needs Python with standardwebhooks"]
fn the_example_host_goes_the_whole_round_and_accepts_every_signature() {
    let database = crate::support::TestDatabase::new();
    let host = Command::new("python3")
        .args([
            &format!("{EXAMPLES}/host/host.py"),
            env!("CARGO_BIN_EXE_dueline"),
        ])
        .env("DUELINE_DATABASE", &database.location)
        .output()
        .unwrap();
    let story = "A message arrives.\nTomas works it.\nAiko and Mara sign, and it is released.\n\
        On Tomas's list: Mend the booking: The execution post-entries failed\nHe retries it.\n\
        The host hears group-finished, having done: reserve-limit, post-entries, send-advice.\n";
    assert_eq!(
        String::from_utf8_lossy(&host.stdout),
        story,
        "{}",
        String::from_utf8_lossy(&host.stderr)
    );
}
