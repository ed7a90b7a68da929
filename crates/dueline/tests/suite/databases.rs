//! Backups, copies, checks, and databases that are damaged or full.

mod formats;
mod loops;
mod postgresql;
mod reading_only;

use std::process::Command;

use serde_json::json;

use crate::support::{
    Client, Installation, OFFICE, Server, Site, TestDatabase, assert_contains, assert_has, run_on,
};

/// Installs an office on SQLite, even if the suite runs on PostgreSQL.
fn install_on_sqlite(office: &str) -> Installation {
    let installation = Installation::without_database();
    installation.write("office.toml", office);
    installation.run(&["init", "office.toml"]).unwrap();
    installation
}

#[test]
fn a_restored_backup_and_a_copy_equal_their_source_row_for_row() {
    let site = Site::busy();
    let rows = site.database.rows();
    assert!(rows.len() > 100);

    let backup = TestDatabase::sqlite();
    run_on(&site.database, &["backup", &backup.location]).unwrap();
    let error = run_on(&site.database, &["backup", &backup.location]).unwrap_err();
    assert_contains(&error, "exists");

    let restored = Installation::new();
    restored.run(&["restore", &backup.location]).unwrap();
    let copy = TestDatabase::new();
    run_on(&backup, &["copy", "--to", &copy.location]).unwrap();

    for database in [&backup, &restored.database, &copy] {
        assert_eq!(database.rows(), rows);
    }

    // The tokens are among the rows, and new ids follow the old.
    let server = restored.serve();
    let admin = Client::api(&server.url, &site.token("admin"));
    let item = json!({ "kind": "incoming", "title": "Later" });
    admin.post("/items", item.clone()).is(201);

    // Restoring over a database takes a flag, and removes what was added since the backup.
    let error = restored.run(&["restore", &backup.location]).unwrap_err();
    assert_contains(&error, "--replace");
    restored
        .run(&["restore", &backup.location, "--replace"])
        .unwrap();
    assert_eq!(admin.get("/items?text=later").ok()["data"], json!([]));
    admin.post("/items", item).is(201);
    assert_eq!(restored.run(&["check"]).unwrap(), "The database is sound.");
}

/// A statement that damages the busy office's database, and what `check` says about it.
struct Breach {
    sql: &'static str,
    message: &'static str,
}

const BREACHES: [Breach; 13] = [
    Breach {
        sql: "UPDATE items SET holder = 'x' WHERE id = 1",
        message: "state and its holder disagree: 1",
    },
    Breach {
        sql: "UPDATE items SET state = 'done' WHERE id = 1",
        message: "state and its end disagree: 1",
    },
    Breach {
        sql: "INSERT INTO finished_items SELECT * FROM items WHERE id = 1",
        message: "both live and archived: 1",
    },
    Breach {
        sql: "DELETE FROM history WHERE item = 1",
        message: "has no history: 1",
    },
    Breach {
        sql: "DELETE FROM item_words WHERE item = 2",
        message: "search index: 2",
    },
    Breach {
        sql: "UPDATE tallies SET items = items + 1",
        message: "a running total differs",
    },
    Breach {
        sql: "UPDATE releases SET item = 2",
        message: "has no open item: 1",
    },
    Breach {
        sql: "UPDATE releases SET makers = '[\"lead-1\"]'",
        message: "signed by its maker",
    },
    Breach {
        sql: "UPDATE job_agendas SET current_run = 1",
        message: "unfinished run disagree: x",
    },
    Breach {
        sql: "INSERT INTO request_ends (id, attempts, ended_at) SELECT id, 1, 1 FROM request_turns",
        message: "both processed and not",
    },
    Breach {
        sql: "UPDATE queues SET dead = 1",
        message: "differ from its requests: manager/x",
    },
    Breach {
        sql: "UPDATE event_groups SET state = 'running'",
        message: "waits for nobody: 1",
    },
    Breach {
        sql: "DELETE FROM settings WHERE key = 'credits'",
        message: "settings are unsound",
    },
];

#[test]
fn check_names_each_breach() {
    let site = Site::busy();
    let copy = TestDatabase::new();
    run_on(&site.database, &["copy", "--to", &copy.location]).unwrap();
    for breach in BREACHES {
        copy.query(breach.sql);
    }

    let report = run_on(&copy, &["check"]).unwrap_err();

    for breach in BREACHES {
        assert_contains(&report, breach.message);
    }
}

#[test]
fn a_damaged_a_foreign_or_a_newer_database_is_refused_by_name() {
    let installation = install_on_sqlite(OFFICE);
    let whole = std::fs::read(&installation.database.location).unwrap();
    installation.write("cut.db", &whole[..whole.len() / 2]);
    installation.write("text.db", OFFICE);
    let foreign = TestDatabase::sqlite();
    foreign.run("CREATE TABLE photos (name TEXT)");
    let newer = &installation.database;
    newer.run("INSERT INTO dueline_migrations VALUES (999)");

    for (file, cause) in [
        ("cut.db", "is damaged"),
        ("text.db", "is damaged"),
        (&foreign.location, "another program"),
        (&newer.location, "newer version"),
    ] {
        let serve = vec!["serve", "--listen", "127.0.0.1:0", "--database", file];
        let restore = vec!["restore", file, "--database", "new.db"];
        for command in [serve, restore] {
            let error = installation.run(&command).unwrap_err();
            assert_contains(&error, file);
            assert_contains(&error, cause);
        }
    }
}

/// Starts a server whose files can't grow past 2 MB. This stands in for a full disk, because it
/// takes no privileges and can be lifted.
fn serve_with_file_size_limit(installation: &Installation) -> Server {
    let script = "trap '' XFSZ; exec prlimit --fsize=2000000:unlimited \
        \"$0\" serve --listen 127.0.0.1:0 --log off --database \"$1\"";
    let mut command = Command::new("sh");
    command
        .args(["-c", script])
        .arg(env!("CARGO_BIN_EXE_dueline"))
        .arg(&installation.database.location);
    Server::start(&mut command)
}

fn lift_file_size_limit(server: &Server) {
    let status = Command::new("prlimit")
        .args(["--fsize=unlimited", "--pid"])
        .arg(server.process.id().to_string())
        .status()
        .unwrap();
    assert!(status.success());
}

#[test]
#[ignore = "needs prlimit"]
fn a_full_disk_loses_nothing_and_is_got_over() {
    let installation = install_on_sqlite(&format!("{OFFICE}\n[queues.q]"));
    let token = installation.token("gateway");
    let mut server = serve_with_file_size_limit(&installation);
    let gateway = Client::api(&server.url, &token);
    let request = json!({ "payload": "x".repeat(50_000) });

    let mut acknowledged = 0;
    let refusal = loop {
        let reply = gateway.post("/queues/q/requests", request.clone());
        if reply.status != 201 {
            break reply;
        }
        acknowledged += 1;
        assert!(acknowledged < 1_000, "the disk never filled up");
    };
    refusal.refused(503, "disk-full");
    assert_has!(gateway.get("/queues/q").ok()["counts"], { "queued": acknowledged });

    lift_file_size_limit(&server);
    gateway.post("/queues/q/requests", request).is(201);

    server.kill();
    server = installation.serve();
    let gateway = installation.client(&server, "gateway");
    assert_has!(gateway.get("/queues/q").ok()["counts"], { "queued": acknowledged + 1 });

    server.kill();
    installation.run(&["check"]).unwrap();
}
