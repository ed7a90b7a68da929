//! Backups, copies, checks, older formats, and databases that are in a bad way.

mod loops;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{
    Client, Installation, OFFICE, Server, Site, TestDatabase, assert_has, at_once,
};

fn operator_of(database: &TestDatabase) -> impl Fn(&[&str]) -> Result<String, String> {
    let (installation, location) = (Installation::without_database(), database.location.clone());
    move |arguments| installation.run(&[arguments, &["--database", &location]].concat())
}

#[test]
fn a_restored_backup_and_a_copy_equal_their_source_row_for_row() {
    let (site, file, restored) = (Site::busy(), TestDatabase::sqlite(), Installation::new());
    let rows = site.database.rows();
    operator_of(&site.database)(&["backup", &file.location]).unwrap();
    assert!(
        operator_of(&site.database)(&["backup", &file.location])
            .unwrap_err()
            .contains("exists")
    );
    restored.run(&["restore", &file.location]).unwrap();
    let copy = TestDatabase::new();
    operator_of(&file)(&["copy", "--to", &copy.location]).unwrap();
    assert!(rows.len() > 100);
    [&file, &restored.database, &copy]
        .iter()
        .for_each(|database| assert_eq!(database.rows(), rows));

    // The tokens are among the rows, and new ids follow the old.
    let server = restored.serve();
    let (admin, item) = (
        Client::api(&server.url, &site.token("admin")),
        json!({ "kind": "incoming", "title": "Later" }),
    );
    admin.post("/items", item.clone()).is(201);
    assert!(
        restored
            .run(&["restore", &file.location])
            .unwrap_err()
            .contains("--replace")
    );
    restored
        .run(&["restore", &file.location, "--replace"])
        .unwrap();
    assert_eq!(admin.get("/items?text=later").ok()["data"], json!([]));
    admin.post("/items", item).is(201);
    assert_eq!(restored.run(&["check"]).unwrap(), "The database is sound.");
}

#[test]
fn check_names_each_breach() {
    let site = Site::busy();
    let breaches = [
        (
            "UPDATE items SET holder = 'x' WHERE id = 1",
            "state and its holder disagree: 1",
        ),
        (
            "UPDATE items SET state = 'done' WHERE id = 1",
            "state and its end disagree: 1",
        ),
        (
            "INSERT INTO finished_items SELECT * FROM items WHERE id = 1",
            "both live and archived: 1",
        ),
        ("DELETE FROM history WHERE item = 1", "has no history: 1"),
        ("DELETE FROM item_words WHERE item = 2", "search index: 2"),
        (
            "UPDATE tallies SET items = items + 1",
            "a running total differs",
        ),
        ("UPDATE releases SET item = 2", "has no open item: 1"),
        (
            "UPDATE releases SET makers = '[\"lead-1\"]'",
            "signed by its maker",
        ),
        (
            "UPDATE job_agendas SET current_run = 1",
            "unfinished run disagree: x",
        ),
        (
            "INSERT INTO request_ends (id, attempts, ended_at) SELECT id, 1, 1 FROM request_turns",
            "both processed and not",
        ),
        (
            "UPDATE queues SET dead = 1",
            "differ from its requests: manager/x",
        ),
        (
            "UPDATE event_groups SET state = 'running'",
            "waits for nobody: 1",
        ),
        (
            "DELETE FROM settings WHERE key = 'credits'",
            "settings are unsound",
        ),
    ];
    let copy = TestDatabase::new();
    operator_of(&site.database)(&["copy", "--to", &copy.location]).unwrap();
    breaches.iter().for_each(|(sql, _)| drop(copy.query(sql)));
    let said = operator_of(&copy)(&["check"]).unwrap_err();
    breaches
        .iter()
        .for_each(|(_, words)| assert!(said.contains(words), "{words}: {said}"));
}

#[test]
fn a_damaged_a_foreign_or_a_newer_database_is_refused_by_name() {
    let installation = Installation::without_database();
    installation.write("office.toml", OFFICE);
    installation.run(&["init", "office.toml"]).unwrap();
    let whole = std::fs::read(&installation.database.location).unwrap();
    installation.write("cut.db", &whole[..whole.len() / 2]);
    installation.write("text.db", OFFICE);
    let foreign = TestDatabase::sqlite();
    foreign.query("CREATE TABLE photos (name TEXT)");
    installation
        .database
        .query("INSERT INTO dueline_migrations VALUES (999)");
    for (file, cause) in [
        ("cut.db", "is damaged"),
        ("text.db", "is damaged"),
        (&foreign.location, "another program"),
        (&installation.database.location, "newer version"),
    ] {
        for command in [
            &["serve", "--listen", "127.0.0.1:0", "--database", file][..],
            &["restore", file, "--database", "new.db"],
        ] {
            let said = installation.run(command).unwrap_err();
            assert!(said.contains(file) && said.contains(cause), "{said}");
        }
    }
}

/// A limit on the size of files stands in for the disk, because it takes no privileges and can be lifted.
#[test]
#[ignore = "needs prlimit"]
fn a_full_disk_loses_nothing_and_is_got_over() {
    let installation = Installation::without_database();
    installation.write("office.toml", format!("{OFFICE}\n[queues.q]"));
    installation.run(&["init", "office.toml"]).unwrap();
    let (token, script) = (
        installation.token("gateway"),
        "trap '' XFSZ; exec prlimit --fsize=2000000:unlimited \"$0\" serve --listen 127.0.0.1:0 --log off --database \"$1\"",
    );
    let server = Server::start(Command::new("sh").args([
        "-c",
        script,
        env!("CARGO_BIN_EXE_dueline"),
        &installation.database.location,
    ]));
    let gateway = Client::api(&server.url, &token);
    let send = || {
        gateway.post(
            "/queues/q/requests",
            json!({ "payload": "x".repeat(50_000) }),
        )
    };
    let (acknowledged, refusal) = std::iter::repeat_with(send)
        .take(1_000)
        .enumerate()
        .find(|(_, reply)| reply.status != 201)
        .unwrap();
    refusal.refused(503, "disk-full");
    assert_has!(gateway.get("/queues/q").ok()["counts"], { "queued": acknowledged });

    assert!(
        Command::new("prlimit")
            .args([
                "--fsize=unlimited",
                "--pid",
                &server.process.id().to_string()
            ])
            .status()
            .unwrap()
            .success()
    );
    send().is(201);
    drop(server);
    assert_has!(installation.client(&installation.serve(), "gateway").get("/queues/q").ok()["counts"], {
        "queued": acknowledged + 1,
    });
    installation.run(&["check"]).unwrap();
}

#[test]
fn postgresql_is_reached_over_tls_only_where_its_certificate_holds() {
    let (installation, Ok(authority)) = (
        Installation::new(),
        std::env::var("DUELINE_TEST_POSTGRES_CA"),
    ) else {
        return;
    };
    let open = |options: &str| {
        installation.run(&[
            "check",
            "--database",
            &format!("{}&{options}", installation.database.location),
        ])
    };
    assert!(
        open("sslmode=verify-full")
            .unwrap_err()
            .contains("certificate")
    );
    let _server = installation.serve_with(&[
        "--listen",
        "127.0.0.1:0",
        "--database",
        &format!("{}&sslrootcert={authority}", installation.database.location),
    ]);
    let sql = "SELECT DISTINCT ssl::text FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
               WHERE datname = current_database() AND application_name = 'dueline'";
    assert_eq!(installation.database.query(sql), ["true"]);
}

#[test]
fn a_node_goes_on_after_its_connections_were_cut() {
    let site = Site::new();
    if site.database.is_shared() {
        at_once(&[(); 8], |()| site.item("t", json!({})));
        site.database.query("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'dueline'");
        assert_has!(site.item("t", json!({})), { "id": "9" });
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_transactions_keep_their_isolation_level_whatever_the_default_is() {
    for default in ["repeatable read", "serializable"] {
        let database = TestDatabase::new();
        let name = &database.query("SELECT current_database()")[0];
        database.run(&format!(
            "ALTER DATABASE {name} SET default_transaction_isolation = '{default}'"
        ));
        let site = Site::on(database, |_, _| {});
        site.found(toml::from_str(OFFICE).unwrap(), "admin");
        site.database.run("ALTER TABLE history ADD level TEXT");
        site.database.run(
            "ALTER TABLE history ALTER level SET DEFAULT current_setting('transaction_isolation')",
        );

        // These writers all change one running total, which at a stricter level makes them collide.
        at_once(&[(); 12], |()| {
            for _ in 0..5 {
                site.item("t", json!({}));
            }
        });
        site.revise("/teams/credits", json!({ "name": "Credits" }));

        assert_eq!(
            site.database.query("SELECT DISTINCT level FROM history"),
            ["read committed"]
        );
    }
}

const FORMATS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/formats");

/// Each folder has a database as SQL for both sorts, and what the API answered on it.
#[test]
fn a_database_of_each_stored_format_opens_whole() {
    let formats: Vec<_> = std::fs::read_dir(FORMATS)
        .unwrap()
        .map(|folder| folder.unwrap().path())
        .collect();
    assert!(!formats.is_empty());
    for folder in formats {
        let (database, read) = (TestDatabase::new(), |name: &str| {
            std::fs::read_to_string(folder.join(name)).unwrap()
        });
        let dialect = if database.is_shared() {
            "postgres"
        } else {
            "sqlite"
        };
        database.run(&read(&format!("{dialect}.sql")));
        let site = Site::on(database, |_, _| {});
        for (path, answer) in
            serde_json::from_str::<serde_json::Map<_, _>>(&read("answers.json")).unwrap()
        {
            assert_keeps(&site.user("admin").get(&path).ok(), &answer, &path);
        }
        assert_has!(site.sign("lead-2", &json!({ "id": "1" })).ok()["release"], { "state": "released" });
    }
}

#[test]
fn a_user_who_was_disabled_in_format_4_comes_back_without_their_tokens() {
    let database = TestDatabase::new();
    let dialect = if database.is_shared() {
        "postgres"
    } else {
        "sqlite"
    };
    database.run(&std::fs::read_to_string(format!("{FORMATS}/4/{dialect}.sql")).unwrap());
    database
        .run(r#"UPDATE settings SET body = replace(body, '"enabled":true', '"enabled":false') WHERE key = 'clerk-1'"#);

    let site = Site::on(database, |_, _| {});
    site.revise("/users/clerk-1", json!({ "enabled": true }));

    let tokens = site.user("admin").get("/tokens").ok();
    let revoked = tokens["data"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|token| !token["revoked_at"].is_null());
    assert_eq!(
        Vec::from_iter(revoked.map(|token| &token["user"])),
        ["clerk-1"]
    );
}

/// A later version may add fields.
fn assert_keeps(now: &Value, then: &Value, at: &str) {
    match then {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(name, field)| assert_keeps(&now[name], field, &format!("{at} {name}"))),
        Value::Array(entries) => entries
            .iter()
            .enumerate()
            .for_each(|(index, entry)| assert_keeps(&now[index], entry, at)),
        _ => assert_eq!(now, then, "{at}"),
    }
}

/// Stores today's format, unless that has been done: `.ci/postgres cargo test --test suite -- --ignored stores`.
#[test]
#[ignore = "needs PostgreSQL, pg_dump and sqlite3"]
fn stores_the_current_format() {
    let site = Site::busy();
    let folder = std::path::Path::new(FORMATS).join(
        &site
            .database
            .query("SELECT '' || max(version) FROM dueline_migrations")[0],
    );
    if folder.exists() {
        return;
    }
    assert!(
        site.database.is_shared(),
        "the current format is not stored yet, which takes PostgreSQL"
    );
    let (file, admin) = (TestDatabase::sqlite(), site.user("admin"));
    operator_of(&site.database)(&["backup", &file.location]).unwrap();
    let is_stored = |route: &String| {
        !["export", "forecast", "secret", "nodes", "versions"]
            .iter()
            .any(|word| route.contains(word))
    };
    let paths = site
        .routes()
        .into_iter()
        .filter(|(method, route)| method == "GET" && is_stored(route))
        .map(|(_, route)| site.fill(&route));
    let answers: serde_json::Map<_, _> = paths
        .chain(["/items/2".into(), "/users/x/versions".into()])
        .filter(|path| path != "/history")
        .map(|path| (path.clone(), admin.get(&path).ok()))
        .collect();
    let dump = |program: &str, arguments: &[&str]| {
        let text = String::from_utf8(
            Command::new(program)
                .args(arguments)
                .output()
                .unwrap()
                .stdout,
        )
        .unwrap();
        text.lines()
            .filter(|line| !line.is_empty() && !line.starts_with(['\\']) && !line.starts_with("--"))
            .flat_map(|line| [line, "\n"])
            .collect::<String>()
    };
    std::fs::create_dir_all(&folder).unwrap();
    let files = [
        (
            "answers.json",
            serde_json::to_string_pretty(&answers).unwrap(),
        ),
        ("sqlite.sql", dump("sqlite3", &[&file.location, ".dump"])),
        (
            "postgres.sql",
            dump(
                "pg_dump",
                &["--inserts", "--no-owner", &site.database.location],
            ),
        ),
    ];
    files
        .iter()
        .for_each(|(name, text)| std::fs::write(folder.join(name), text).unwrap());
}
