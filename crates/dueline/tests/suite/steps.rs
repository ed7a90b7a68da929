//! Steps with real programs, a real receiver and a real mail server.

mod interruptions;

use serde_json::{Value, json};

use crate::support::{
    Client, Installation, MailServer, OFFICE, Receiver, Site, assert_has, eventually, free_port,
    is_alive,
};

fn start(admin: &Client, mut job: Value) -> String {
    job["schedule"] = json!({ "every": "manual" });
    assert!(admin.put("/jobs/j", job).status < 300);
    format!(
        "/jobs/j/runs/{}",
        admin.call("/jobs/j/run").is(201)["id"].as_str().unwrap()
    )
}

fn ended(admin: &Client, run: &str) -> Value {
    eventually(|| Some(admin.get(run).ok()).filter(|run| !run["ended_at"].is_null()))
}

fn lines(installation: &Installation, name: &str, count: usize) -> Vec<String> {
    eventually(|| {
        Some(Vec::from_iter(
            installation.read(name).lines().map(str::to_owned),
        ))
        .filter(|lines| lines.len() >= count)
    })
}

#[test]
fn a_program_gets_its_arguments_unchanged_and_none_of_the_servers_secrets() {
    let installation = Installation::with_office(OFFICE);
    installation.script(
        "show",
        r#"printf '%s\n' "$@" "$DUELINE_JOB $DUELINE_ENTITY [$DUELINE_DATABASE]"; cat"#,
    );
    let server = installation.serve();
    let (admin, odd) = (
        installation.client(&server, "admin"),
        "$(id) `id`; 'a' \"b\" * > x",
    );
    let run = start(&admin, json!({ "step": { "command": ["show", odd] } }));
    ended(&admin, &run);
    let printed = installation
        .run_as(&server, "admin", &["job", "output", "j"])
        .unwrap();
    assert_eq!(
        printed,
        format!(
            "{odd}\nj hamburg []\n{}",
            json!({ "entity": "hamburg", "job": "j", "run": "1", "slot": null })
        )
    );
}

#[test]
fn a_script_that_overruns_or_is_cancelled_leaves_nothing_behind() {
    let installation = Installation::with_office(OFFICE);
    installation.script(
        "slow",
        "sleep 600 & echo $! >> pids; (trap '' TERM; exec sleep 600) & echo $! >> pids; echo begun; wait",
    );
    let server = installation.serve();
    let admin = installation.client(&server, "admin");
    let run = start(
        &admin,
        json!({ "step": { "command": ["slow"] }, "max_runtime": "1s" }),
    );
    assert_has!(ended(&admin, &run), { "state": "timed-out" });

    let run = start(&admin, json!({ "step": { "command": ["slow"] } }));
    eventually(|| (admin.get(&format!("{run}/output")).ok()["text"] == "begun\n").then_some(()));
    admin.call(&format!("{run}/cancel")).ok();
    assert_has!(ended(&admin, &run), { "state": "cancelled" });
    lines(&installation, "pids", 4)
        .iter()
        .for_each(|sleep| eventually(|| (!is_alive(sleep)).then_some(())));
}

#[test]
fn a_server_killed_in_the_second_entity_goes_on_with_the_second() {
    let installation = Installation::with_office(OFFICE);
    installation.script("close", r#"echo "$DUELINE_ENTITY" >> seen; [ "$DUELINE_ENTITY$DUELINE_ATTEMPT" != hamburg1 ] || { echo $$ > pid; exec sleep 600; }"#);
    let server = installation.serve();
    let run = start(
        &installation.client(&server, "admin"),
        json!({ "step": { "command": ["close"] }, "each_entity": true }),
    );
    let sleep = lines(&installation, "pid", 1).remove(0);
    drop(server);
    eventually(|| (!is_alive(&sleep)).then_some(()));

    let server = installation.serve();
    assert_has!(ended(&installation.client(&server, "admin"), &run), { "state": "finished", "attempts": 2 });
    assert_eq!(
        lines(&installation, "seen", 4),
        ["cairo", "hamburg", "hamburg", "hub"]
    );
}

#[test]
#[cfg(target_os = "linux")]
fn gigabytes_of_output_do_not_grow_the_server() {
    let installation = Installation::with_office(OFFICE);
    installation.script("flood", "yes | head -c 2000000000; echo end");
    let server = installation.serve();
    let (admin, before) = (installation.client(&server, "admin"), server.peak_memory());
    let run = start(&admin, json!({ "step": { "command": ["flood"] } }));
    ended(&admin, &run);
    let output = admin.get(&format!("{run}/output")).ok();
    assert_has!(output, { "next": 2_000_000_004, "dropped": 2_000_000_004 - (1 << 20) });
    assert!(output["text"].as_str().unwrap().ends_with("y\nend\n"));
    assert!(
        server.peak_memory() < before + 100,
        "from {before} to {}",
        server.peak_memory()
    );
}

#[test]
fn a_webhook_is_posted_once_and_a_redirect_is_a_failure() {
    let site = Site::with_steps(|_| {});
    let (admin, receiver) = (site.user("admin"), Receiver::on(&site.runtime));
    for (status, state) in [(200, "finished"), (307, "failed"), (500, "failed")] {
        let run = start(
            &admin,
            json!({ "step": { "http": format!("{}/{status}", receiver.url) } }),
        );
        site.run_jobs();
        assert_has!(admin.get(&run).ok(), { "state": state });
        let [(headers, body)] = &Vec::from_iter(receiver.posts.try_iter())[..] else {
            panic!("one post is made")
        };
        assert_eq!(
            headers["webhook-timestamp"],
            site.clock.now().as_second().to_string()
        );
        assert_has!(serde_json::from_str(body).unwrap(), { "job": "j" });
    }
}

#[test]
#[ignore = "needs aiosmtpd"]
fn an_alert_is_mailed_once_the_mail_server_is_back() {
    let port = free_port();
    let site = Site::configured(
        |config, _| {
            config.mail = Some(
                dueline_engine::MailServer::new(
                    &format!("smtp://127.0.0.1:{port}"),
                    "dueline@bank.example",
                )
                .unwrap(),
            )
        },
        |office| office["alerts"] = json!({ "mail_to": ["desk@bank.example"] }),
    );
    let step = json!({ "task": "balance" });
    start(
        &site.user("admin"),
        json!({ "name": "Close\r\nBcc: other@bank.example", "owner": "clerk-1", "step": step }),
    );
    site.run_jobs();
    let send = || site.runtime.block_on(site.engine.step_mail());
    assert_eq!((site.alerts().len(), send().is_err()), (1, true));

    let mut server = MailServer::on(port);
    site.pass("1m");
    assert!(send().unwrap());
    let mail = server.next_mail();
    assert!(
        mail.contains("\nSubject: [harbour] The job Close  Bcc: other@bank.example failed")
            && mail.contains("\nTo: desk@bank.example"),
        "{mail}"
    );
    site.pass("1h");
    assert!(!send().unwrap());
}
