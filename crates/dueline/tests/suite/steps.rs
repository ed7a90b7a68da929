//! Tests of steps, with real programs, a real HTTP receiver and a real mail server.

mod headers;
mod interruptions;

use serde_json::{Value, json};

use crate::support::{
    Client, Installation, MailServer, OFFICE, Receiver, Site, assert_contains, assert_has,
    eventually, free_port, id_of, is_alive, wait_until,
};

/// Saves these settings as the job `j`, starts it by hand, and returns the path of the run.
fn start_job(admin: &Client, mut job: Value) -> String {
    job["schedule"] = json!({ "every": "manual" });
    assert!(admin.put("/jobs/j", job).status < 300);

    let run = admin.call("/jobs/j/run").is(201);
    format!("/jobs/j/runs/{}", id_of(&run))
}

/// Waits until the run at this path has ended, and returns it.
fn wait_for_end(admin: &Client, path: &str) -> Value {
    eventually(|| {
        let run = admin.get(path).ok();
        let has_ended = !run["ended_at"].is_null();
        has_ended.then_some(run)
    })
}

/// Waits until a file has at least `count` lines, and returns its lines.
fn wait_for_lines(installation: &Installation, file_name: &str, count: usize) -> Vec<String> {
    eventually(|| {
        let text = installation.read(file_name);
        let lines: Vec<_> = text.lines().map(str::to_owned).collect();
        (lines.len() >= count).then_some(lines)
    })
}

/// Returns what the run at this path has printed so far.
fn output_of(admin: &Client, path: &str) -> Value {
    admin.get(&format!("{path}/output")).ok()
}

#[test]
fn a_program_gets_its_arguments_unchanged_and_none_of_the_servers_secrets() {
    let installation = Installation::with_office(OFFICE);
    let script = r#"printf '%s\n' "$@" "$DUELINE_JOB $DUELINE_ENTITY [$DUELINE_DATABASE]"; cat"#;
    installation.script("show", script);
    let server = installation.serve();
    let admin = installation.client(&server, "admin");

    let argument = "$(id) `id`; 'a' \"b\" * > x";
    let run = start_job(&admin, json!({ "step": { "command": ["show", argument] } }));
    wait_for_end(&admin, &run);

    let printed = installation
        .run_as(&server, "admin", &["job", "output", "j"])
        .unwrap();
    let input = json!({ "job": "j", "run": "1", "slot": null, "entity": "hamburg" });
    assert_eq!(printed, format!("{argument}\nj hamburg []\n{input}"));
}

#[test]
fn a_script_that_overruns_or_is_cancelled_leaves_nothing_behind() {
    let installation = Installation::with_office(OFFICE);
    // The script starts two processes, of which the second ignores SIGTERM.
    let script = "
        sleep 600 & echo $! >> pids
        (trap '' TERM; exec sleep 600) & echo $! >> pids
        echo begun
        wait";
    installation.script("slow", script);
    let server = installation.serve();
    let admin = installation.client(&server, "admin");
    let step = json!({ "command": ["slow"] });

    let run = start_job(&admin, json!({ "step": step, "max_runtime": "1s" }));
    assert_has!(wait_for_end(&admin, &run), { "state": "timed-out" });

    let run = start_job(&admin, json!({ "step": step }));
    wait_until(|| output_of(&admin, &run)["text"] == "begun\n");
    admin.call(&format!("{run}/cancel")).ok();
    assert_has!(wait_for_end(&admin, &run), { "state": "cancelled" });

    for process in wait_for_lines(&installation, "pids", 4) {
        wait_until(|| !is_alive(&process));
    }
}

#[test]
fn a_server_killed_in_the_second_entity_goes_on_with_the_second() {
    let installation = Installation::with_office(OFFICE);
    // The script hangs on its first attempt in Hamburg.
    let script = r#"
        echo "$DUELINE_ENTITY" >> seen
        [ "$DUELINE_ENTITY$DUELINE_ATTEMPT" != hamburg1 ] || { echo $$ > pid; exec sleep 600; }"#;
    installation.script("close", script);
    let server = installation.serve();
    let admin = installation.client(&server, "admin");
    let job = json!({ "step": { "command": ["close"] }, "each_entity": true });
    let run = start_job(&admin, job);
    let process = wait_for_lines(&installation, "pid", 1).remove(0);

    // Killing the server ends the program too.
    drop(server);
    wait_until(|| !is_alive(&process));

    let server = installation.serve();
    let admin = installation.client(&server, "admin");
    assert_has!(wait_for_end(&admin, &run), { "state": "finished", "attempts": 2 });
    let entities = wait_for_lines(&installation, "seen", 4);
    assert_eq!(entities, ["cairo", "hamburg", "hamburg", "hub"]);
}

#[test]
#[cfg(target_os = "linux")]
fn gigabytes_of_output_do_not_grow_the_server() {
    let installation = Installation::with_office(OFFICE);
    installation.script("flood", "yes | head -c 2000000000; echo end");
    let server = installation.serve();
    let admin = installation.client(&server, "admin");
    let before = server.peak_memory();

    let run = start_job(&admin, json!({ "step": { "command": ["flood"] } }));
    wait_for_end(&admin, &run);

    let output = output_of(&admin, &run);
    assert_has!(output, { "next": 2_000_000_004, "dropped": 2_000_000_004 - (1 << 20) });
    assert!(output["text"].as_str().unwrap().ends_with("y\nend\n"));
    let after = server.peak_memory();
    assert!(after < before + 100, "from {before} to {after}");
}

#[test]
fn a_webhook_is_posted_once_and_a_redirect_is_a_failure() {
    let site = Site::with_steps(|_| {});
    let admin = site.user("admin");
    let receiver = Receiver::on(&site.runtime);

    for (status, state) in [(200, "finished"), (307, "failed"), (500, "failed")] {
        let url = format!("{}/{status}", receiver.url);
        let run = start_job(&admin, json!({ "step": { "http": url } }));
        site.run_jobs();
        assert_has!(admin.get(&run).ok(), { "state": state });

        let posts: Vec<_> = receiver.posts.try_iter().collect();
        assert_eq!(posts.len(), 1, "one post is made");
        let (headers, body) = &posts[0];
        let now = site.clock.now().as_second().to_string();
        assert_eq!(headers["webhook-timestamp"], now);
        assert_has!(serde_json::from_str(body).unwrap(), { "job": "j" });
    }
}

#[test]
#[ignore = "needs aiosmtpd"]
fn an_alert_is_mailed_once_the_mail_server_is_back() {
    let port = free_port();
    let url = format!("smtp://127.0.0.1:{port}");
    let mail_settings = dueline_engine::MailServer::new(&url, "dueline@bank.example").unwrap();
    let site = Site::configured(
        |config, _| config.mail = Some(mail_settings),
        |office| office["alerts"] = json!({ "mail_to": ["desk@bank.example"] }),
    );
    let send_mail = || site.runtime.block_on(site.engine.step_mail());

    // The job fails, because a clerk may not run the balancer. Its name tries to add a header.
    let job = json!({
        "name": "Close\r\nBcc: other@bank.example",
        "owner": "clerk-1",
        "step": { "task": "balance" },
    });
    start_job(&site.user("admin"), job);
    site.run_jobs();
    assert_eq!(site.alerts().len(), 1);
    assert!(send_mail().is_err());

    let mut server = MailServer::on(port);
    site.pass("1m");
    assert!(send_mail().unwrap());
    let mail = server.next_mail();
    let subject = "\nSubject: [harbour] The job Close  Bcc: other@bank.example failed";
    assert_contains(&mail, subject);
    assert_contains(&mail, "\nTo: desk@bank.example");

    site.pass("1h");
    assert!(!send_mail().unwrap());
}
