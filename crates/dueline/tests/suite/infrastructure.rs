//! Dueline among the things that a bank runs: proxies, mail servers, identity providers, containers
//! and systemd. The browser tests have nginx and the providers themselves.

mod identities;
mod mail_servers;
mod proxies;

use std::{fs, process::Command};

use serde_json::json;

use crate::support::{Installation, OFFICE, Server, eventually, wait_until};

#[test]
fn the_systems_time_zones_never_decide_a_deadline() {
    let installation = Installation::with_office(OFFICE);

    // In this database of zones, which is a TZif file of version 1, Berlin is always at UTC.
    let mut zone = b"TZif".to_vec();
    zone.extend([0; 32]);
    zone.extend(b"\0\0\0\x01\0\0\0\x04\0\0\0\0\0\0UTC\0");
    fs::create_dir_all(installation.database.folder.path().join("zones/Europe")).unwrap();
    installation.write("zones/Europe/Berlin", zone);

    let mut command = installation.command(&["serve", "--listen", "127.0.0.1:0"]);
    let server = Server::start(command.env("TZDIR", "zones"));
    let item = json!({ "kind": "incoming", "title": "t", "sla": "gold", "received_at": "2026-02-02T00:00:00Z" });
    let item = installation
        .client(&server, "gateway")
        .post("/items", item)
        .is(201);
    assert_eq!(item["due_at"], "2026-02-02T10:00:00Z");
}

/// Returns the id and the state of each child of a process.
fn children_of(process: &str) -> Vec<(String, String)> {
    let arguments = ["-o", "pid=,stat=", "--ppid", process];
    let output = Command::new("ps").args(arguments).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();

    let lines = text.lines().filter_map(|line| line.trim().split_once(' '));
    lines
        .map(|(id, state)| (id.to_owned(), state.trim().to_owned()))
        .collect()
}

#[test]
#[ignore = "needs unshare, and a kernel that allows namespaces"]
fn as_process_1_it_reaps_orphans_and_stops_on_sigterm() {
    let office = format!(
        "{OFFICE}\n[jobs.j]\nschedule = {{ every = 'manual' }}\nstep = {{ task = 'nothing' }}"
    );
    let installation = Installation::with_office(&office);
    installation.script("orphans", "tail -f /dev/null & tail -f /dev/null &");

    let mut command = Command::new("unshare");
    command
        .args([
            "--map-root-user",
            "--pid",
            "--kill-child",
            env!("CARGO_BIN_EXE_dueline"),
        ])
        .args(["serve", "--listen", "127.0.0.1:0", "--commands", "."])
        .args(["--database", &installation.database.location])
        .current_dir(installation.database.folder.path());
    let mut server = Server::start(&mut command);
    let (process_1, _) = children_of(&server.process.id().to_string()).remove(0);

    let admin = installation.client(&server, "admin");
    let job = json!({ "schedule": { "every": "manual" }, "step": { "command": ["orphans"] } });
    admin.put("/jobs/j", job).ok();
    admin.call("/jobs/j/run");
    let run = eventually(|| {
        let run = admin.get("/jobs/j/runs/1").ok();
        (!run["ended_at"].is_null()).then_some(run)
    });
    assert_eq!(run["state"], "finished");

    // All that is left is the server itself.
    wait_until(|| children_of(&process_1).len() == 1);
    assert!(
        Command::new("kill")
            .arg(&process_1)
            .status()
            .unwrap()
            .success()
    );
    assert!(server.process.wait().unwrap().success());
}

#[test]
#[ignore = "needs systemd-analyze"]
fn systemd_has_nothing_to_say_against_the_unit() {
    let installation = Installation::without_database();
    let unit = include_str!("../../../../deploy/dueline.service");
    let unit = unit.replace("/usr/local/bin/dueline", env!("CARGO_BIN_EXE_dueline"));
    installation.write("dueline.service", unit);

    let output = Command::new("systemd-analyze")
        .args(["verify", "./dueline.service"])
        .current_dir(installation.database.folder.path())
        .output()
        .unwrap();

    let complaints = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.success() && !complaints.contains("dueline.service"),
        "{complaints}"
    );
}
