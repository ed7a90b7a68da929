//! A step begins again only if another node has taken it over, and a failed write loses nothing of
//! it.

use std::{process::Command, time::Duration};

use serde_json::json;

use super::{output_of, start_job, wait_for_end, wait_for_lines};
use crate::{
    dispatch::batch,
    serving::{serve_with_log, signal},
    support::{Client, Installation, OFFICE, TestDatabase, assert_has, is_alive, wait_until},
};

/// A script that appends its process id to the file that its argument names, and then prints until
/// the file `done` exists.
const WAIT: &str = r#"echo $$ >> "$1"; until [ -e done ]; do echo waiting; sleep 0.1; done"#;

/// The sorts of work that run a step. Each gives its name to [`WAIT`] as the argument.
const SORTS: [&str; 3] = ["job", "request", "execution"];

/// Starts [`WAIT`] as a job, a request and an execution, and returns the path of the job's run.
fn start_each_sort(installation: &Installation, admin: &Client) -> String {
    installation.script("wait", WAIT);

    let queue = json!({ "processor": { "command": ["wait", "request"] } });
    admin.put("/queues/q", queue).is(201);
    let request = json!({ "payload": 1 });
    admin.post("/queues/q/requests", request).is(201);

    let manager = json!({ "step": { "command": ["wait", "execution"] } });
    admin.put("/managers/m", manager).is(201);
    let group = json!({ "batches": [batch(&["a"])], "dispatch": true });
    admin.post("/event-groups", group).is(201);

    let run = start_job(admin, json!({ "step": { "command": ["wait", "job"] } }));

    for sort in SORTS {
        wait_for_lines(installation, sort, 1);
    }
    run
}

/// Lets the steps of [`start_each_sort`] end, and returns how often each has begun.
fn finish_each_sort(installation: &Installation, admin: &Client, run: &str) -> [usize; 3] {
    installation.write("done", "");

    assert_has!(wait_for_end(admin, run), { "state": "finished" });
    wait_until(|| admin.get("/queues/q").ok()["counts"]["processed"] == 1);
    wait_until(|| admin.get("/event-groups/1").ok()["state"] == "finished");

    SORTS.map(|sort| installation.read(sort).lines().count())
}

/// Makes one sort of write fail, such as `INSERT ON job_output`, until [`accept_writes`].
fn refuse_writes(database: &TestDatabase, write: &str, condition: &str) {
    let trigger = format!("CREATE TRIGGER refuse BEFORE {write} FOR EACH ROW WHEN ({condition})");
    if database.is_shared() {
        database.run(
            "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql \
             AS 'BEGIN RAISE ''refused''; END'",
        );
        database.run(&format!("{trigger} EXECUTE FUNCTION refuse()"));
    } else {
        database.run(&format!(
            "{trigger} BEGIN SELECT RAISE(ABORT, 'refused'); END"
        ));
    }
}

fn accept_writes(database: &TestDatabase) {
    if database.is_shared() {
        database.run("DROP FUNCTION refuse CASCADE");
    } else {
        database.run("DROP TRIGGER refuse");
    }
}

fn wait_for_a_refused_write(installation: &Installation) {
    wait_until(|| installation.read("log").contains("refused"));
}

fn is_suspended(process: &str) -> bool {
    let state = Command::new("ps")
        .args(["-o", "stat=", "-p", process])
        .output()
        .unwrap()
        .stdout;
    state.trim_ascii().starts_with(b"T")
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

    // The job goes on printing for some seconds, in which the server could start a step again.
    let bytes_printed = || output_of(&admin, &run)["next"].as_u64().unwrap();
    let before = bytes_printed();
    wait_until(|| bytes_printed() > before + 800);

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
    for sort in SORTS {
        let process = wait_for_lines(&installation, sort, 1).remove(0);
        wait_until(|| is_suspended(&process));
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

    // The first node is frozen until the second has started each step again.
    signal(&first, "-STOP");
    let superseded = SORTS.map(|sort| wait_for_lines(&installation, sort, 2).remove(0));
    signal(&first, "-CONT");
    wait_until(|| superseded.iter().all(|process| !is_alive(process)));

    let admin = installation.client(&second, "admin");
    assert_eq!(finish_each_sort(&installation, &admin, &run), [2, 2, 2]);
}

#[test]
fn output_whose_write_failed_is_stored_by_the_next() {
    let installation = Installation::with_office(OFFICE);
    let script = "echo first; until [ -e done ]; do sleep 0.1; done; echo second";
    installation.script("talk", script);
    let server = serve_with_log(&installation, &["--commands", "."]);
    let admin = installation.client(&server, "admin");
    refuse_writes(&installation.database, "INSERT ON job_output", "true");

    let run = start_job(&admin, json!({ "step": { "command": ["talk"] } }));
    wait_for_a_refused_write(&installation);
    accept_writes(&installation.database);
    installation.write("done", "");

    assert_has!(wait_for_end(&admin, &run), { "state": "finished", "attempts": 1 });
    assert_has!(output_of(&admin, &run), { "text": "first\nsecond\n", "dropped": 0 });
}

#[test]
fn a_failed_write_between_two_entities_repeats_neither() {
    let installation = Installation::with_office(OFFICE);
    let database = &installation.database;
    installation.script("close", r#"echo "$DUELINE_ENTITY" >> seen"#);
    let server = serve_with_log(&installation, &["--commands", "."]);
    let admin = installation.client(&server, "admin");
    refuse_writes(database, "UPDATE ON job_runs", "NEW.entity = 'hamburg'");

    let job = json!({ "step": { "command": ["close"] }, "each_entity": true });
    let run = start_job(&admin, job);
    wait_for_a_refused_write(&installation);
    accept_writes(database);

    assert_has!(wait_for_end(&admin, &run), { "state": "finished", "attempts": 1 });
    assert_eq!(installation.read("seen"), "cairo\nhamburg\nhub\n");
}
