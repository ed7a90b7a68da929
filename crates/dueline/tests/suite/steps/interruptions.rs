//! A step begins again only if another node has taken it over, and a failed write loses nothing of it.

use std::{process::Command, time::Duration};

use serde_json::json;

use super::{ended, lines, start};
use crate::support::{
    Client, Installation, OFFICE, Server, TestDatabase, assert_has, eventually, is_alive,
};

/// Notes its process in a file named after its argument, and prints until the file `done` exists.
const WAIT: &str = r#"echo $$ >> "$1"; until [ -e done ]; do echo waiting; sleep 0.1; done"#;

fn signal(server: &Server, name: &str) {
    assert!(
        Command::new("kill")
            .args([name, &server.process.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
}

/// Starts `WAIT` as a job, a request and an execution, and returns the path of the job's run.
fn start_each_sort(installation: &Installation, admin: &Client) -> String {
    installation.script("wait", WAIT);
    admin
        .put(
            "/queues/q",
            json!({ "processor": { "command": ["wait", "request"] } }),
        )
        .is(201);
    admin
        .post("/queues/q/requests", json!({ "payload": 1 }))
        .is(201);
    admin
        .put(
            "/managers/m",
            json!({ "step": { "command": ["wait", "execution"] } }),
        )
        .is(201);
    admin
        .post(
            "/event-groups",
            json!({ "batches": [crate::dispatch::batch(&["a"])], "dispatch": true }),
        )
        .is(201);
    let run = start(admin, json!({ "step": { "command": ["wait", "job"] } }));

    for sort in ["job", "request", "execution"] {
        lines(installation, sort, 1);
    }
    run
}

/// Lets the steps of [`start_each_sort`] end, and returns how often each has begun.
fn finish_each_sort(installation: &Installation, admin: &Client, run: &str) -> [usize; 3] {
    installation.write("done", "");
    assert_has!(ended(admin, run), { "state": "finished" });
    eventually(|| (admin.get("/queues/q").ok()["counts"]["processed"] == 1).then_some(()));
    eventually(|| (admin.get("/event-groups/1").ok()["state"] == "finished").then_some(()));
    ["job", "request", "execution"].map(|sort| installation.read(sort).lines().count())
}

/// Makes one sort of write fail, such as `INSERT ON job_output`, until [`accept_writes`].
fn refuse_writes(database: &TestDatabase, write: &str, condition: &str) {
    let trigger = format!("CREATE TRIGGER refuse BEFORE {write} FOR EACH ROW WHEN ({condition})");
    if database.is_shared() {
        database.run("CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''refused''; END'");
        database.run(&format!("{trigger} EXECUTE FUNCTION refuse()"));
    } else {
        database.run(&format!(
            "{trigger} BEGIN SELECT RAISE(ABORT, 'refused'); END"
        ));
    }
}

fn accept_writes(database: &TestDatabase) {
    database.run(if database.is_shared() {
        "DROP FUNCTION refuse CASCADE"
    } else {
        "DROP TRIGGER refuse"
    });
}

/// Starts a server that logs to the file `log`.
fn serve_with_log(installation: &Installation) -> Server {
    let log = std::fs::File::create(installation.database.folder.path().join("log")).unwrap();
    Server::start(
        installation
            .command(&["serve", "--listen", "127.0.0.1:0", "--commands", "."])
            .stderr(log),
    )
}

fn wait_for_a_refused_write(installation: &Installation) {
    eventually(|| installation.read("log").contains("refused").then_some(()));
}

fn is_suspended(process: &str) -> bool {
    Command::new("ps")
        .args(["-o", "stat=", "-p", process])
        .output()
        .unwrap()
        .stdout
        .trim_ascii()
        .starts_with(b"T")
}

#[test]
fn a_lone_server_that_is_paused_begins_no_step_again() {
    let installation = Installation::with_office(OFFICE);
    let server = installation.serve();
    let admin = installation.client(&server, "admin");
    let run = start_each_sort(&installation, &admin);

    // The pause is real time, because a frozen process can't be given another clock.
    signal(&server, "-STOP");
    std::thread::sleep(Duration::from_secs(8));
    signal(&server, "-CONT");
    let printed = || {
        admin.get(&format!("{run}/output")).ok()["next"]
            .as_u64()
            .unwrap()
    };
    let before = printed();
    eventually(|| (printed() > before + 800).then_some(()));

    assert_eq!(finish_each_sort(&installation, &admin, &run), [1, 1, 1]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_a_node_without_heartbeats_suspends_its_programs_and_then_lets_them_go_on() {
    let installation = Installation::with_office(OFFICE);
    let server = installation.serve();
    let admin = installation.client(&server, "admin");
    let run = start_each_sort(&installation, &admin);

    refuse_writes(&installation.database, "INSERT ON nodes", "true");
    for sort in ["job", "request", "execution"] {
        let process = lines(&installation, sort, 1).remove(0);
        eventually(|| is_suspended(&process).then_some(()));
    }
    accept_writes(&installation.database);

    assert_eq!(finish_each_sort(&installation, &admin, &run), [1, 1, 1]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_a_node_stops_the_steps_that_another_has_taken_over() {
    let installation = Installation::with_office(OFFICE);
    let first = installation.serve();
    let run = start_each_sort(&installation, &installation.client(&first, "admin"));
    let second = installation.serve();

    signal(&first, "-STOP");
    let superseded =
        ["job", "request", "execution"].map(|sort| lines(&installation, sort, 2).remove(0));
    signal(&first, "-CONT");
    eventually(|| {
        superseded
            .iter()
            .all(|process| !is_alive(process))
            .then_some(())
    });

    assert_eq!(
        finish_each_sort(&installation, &installation.client(&second, "admin"), &run),
        [2, 2, 2]
    );
}

#[test]
fn output_whose_write_failed_is_stored_by_the_next() {
    let installation = Installation::with_office(OFFICE);
    installation.script(
        "talk",
        "echo first; until [ -e done ]; do sleep 0.1; done; echo second",
    );
    let server = serve_with_log(&installation);
    let admin = installation.client(&server, "admin");
    refuse_writes(&installation.database, "INSERT ON job_output", "true");

    let run = start(&admin, json!({ "step": { "command": ["talk"] } }));
    wait_for_a_refused_write(&installation);
    accept_writes(&installation.database);
    installation.write("done", "");

    assert_has!(ended(&admin, &run), { "state": "finished", "attempts": 1 });
    assert_has!(admin.get(&format!("{run}/output")).ok(), { "text": "first\nsecond\n", "dropped": 0 });
}

#[test]
fn a_failed_write_between_two_entities_repeats_neither() {
    let installation = Installation::with_office(OFFICE);
    installation.script("close", r#"echo "$DUELINE_ENTITY" >> seen"#);
    let server = serve_with_log(&installation);
    let admin = installation.client(&server, "admin");
    refuse_writes(
        &installation.database,
        "UPDATE ON job_runs",
        "NEW.entity = 'hamburg'",
    );

    let run = start(
        &admin,
        json!({ "step": { "command": ["close"] }, "each_entity": true }),
    );
    wait_for_a_refused_write(&installation);
    accept_writes(&installation.database);

    assert_has!(ended(&admin, &run), { "state": "finished", "attempts": 1 });
    assert_eq!(installation.read("seen"), "cairo\nhamburg\nhub\n");
}
