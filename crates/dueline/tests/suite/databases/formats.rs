//! Databases that earlier versions wrote still open. Their dumps are in `testdata/formats`.

use std::{fs, path::Path, process::Command};

use serde_json::{Map, Value, json};

use crate::support::{FORMATS, Site, TestDatabase, assert_has, at, column, run_on};

fn stored_formats() -> Vec<String> {
    fs::read_dir(FORMATS)
        .unwrap()
        .map(|folder| folder.unwrap().file_name().into_string().unwrap())
        .collect()
}

/// Asserts that a reply has all that the stored reply had. A later version may add fields.
fn assert_keeps(reply: &Value, stored: &Value, place: &str) {
    match stored {
        Value::Object(fields) => {
            for (name, field) in fields {
                assert_keeps(&reply[name], field, &format!("{place} {name}"));
            }
        }
        Value::Array(entries) => {
            for (index, entry) in entries.iter().enumerate() {
                assert_keeps(&reply[index], entry, place);
            }
        }
        _ => assert_eq!(reply, stored, "{place}"),
    }
}

#[test]
fn a_database_of_each_stored_format_opens_whole() {
    let formats = stored_formats();
    assert!(!formats.is_empty());

    for format in formats {
        let site = Site::on(TestDatabase::in_format(&format), |_, _| {});

        let text = fs::read_to_string(format!("{FORMATS}/{format}/answers.json")).unwrap();
        let stored_replies: Map<String, Value> = serde_json::from_str(&text).unwrap();
        for (path, stored) in stored_replies {
            let reply = site.user("admin").get(&path).ok();
            assert_keeps(&reply, &stored, &path);
        }

        let signed = site.sign("lead-2", &json!({ "id": "1" })).ok();
        assert_has!(signed["release"], { "state": "released" });
    }
}

#[test]
fn the_items_of_format_4_get_notes_waits_documents_steps_and_notifications() {
    let site = Site::on(TestDatabase::in_format("4"), |_, _| {});
    let lead = site.user("lead-1");
    let old = json!({ "id": "1" });
    let action = json!({ "fields": { "port": { "type": "text" } }, "outcomes": { "on": { "next": "enquiry" } } });
    site.user("admin").put("/actions/examine", action).is(201);
    let change = json!({ "action": "examine", "fields": { "port": "Santos" } });
    site.user("gateway").patch("/items/1", change).ok();

    lead.post("/items/1/notes", json!({ "text": "Zebra" }))
        .is(201);
    lead.attach("/items/1/attachments", "letter.txt", "Dear")
        .is(201);
    assert_eq!(column(&lead.get("/search?text=zebra").ok(), "id"), ["1"]);

    lead.post("/items/1/assign", json!({ "assignee": "clerk-1" }))
        .ok();
    lead.post("/items/1/wait", json!({ "reason": "Customer" }))
        .ok();
    lead.call("/items/1/resume").ok();
    let told = site.user("clerk-1").get("/notifications").ok();
    assert_eq!(column(&told, "topic"), ["wait-ended", "handed"]);

    site.work("clerk-1", &old, json!({ "outcome": "on" }));
    let next_step = lead.get("/items?action=enquiry").ok()["data"][0].take();
    assert_has!(next_step, { "case": "1", "fields": { "port": "Santos" } });
    assert_eq!(lead.get(&at(&next_step, "/attachments/1")).text, "Dear");
}

#[test]
fn the_office_of_format_4_gets_mail_imports_the_feed_groups_and_the_plan() {
    let site = Site::on(TestDatabase::in_format("4"), |_, _| {});
    let admin = site.user("admin");

    admin
        .put("/mailboxes/desk", json!({ "entity": "hamburg" }))
        .is(201);
    admin
        .upload("/mailboxes/desk/messages", "Subject: By mail\n\nHello")
        .is(201);
    admin
        .upload("/imports/items", "Task,Ref\nImported,R-1")
        .is(201);
    site.finish_imports();
    let events = admin.get("/events").ok();
    let titles: Vec<_> = events["data"]
        .as_array()
        .unwrap()
        .iter()
        .map(|event| &event["data"]["title"])
        .collect();
    assert_eq!(titles, ["By mail", "Imported"]);

    // A request with a priority passes the one that was queued before the upgrade.
    let urgent = json!({ "payload": "urgent", "priority": 1, "group": "acme" });
    admin.post("/queues/x/requests", urgent).is(201);
    let taken = admin.post("/queues/x/checkout", json!({ "max": 1 })).ok();
    assert_eq!(column(&taken["requests"], "payload"), ["urgent"]);

    site.balance();
    assert_has!(admin.get("/board").ok(), { "stuck": [] });
    assert!(
        !admin.get("/plan?weeks=1").ok()["days"]
            .as_array()
            .unwrap()
            .is_empty()
    );
}

#[test]
fn a_user_who_was_disabled_in_format_4_comes_back_without_their_tokens() {
    let database = TestDatabase::in_format("4");
    database.run(
        r#"UPDATE settings SET body = replace(body, '"enabled":true', '"enabled":false')
           WHERE key = 'clerk-1'"#,
    );

    let site = Site::on(database, |_, _| {});
    site.revise("/users/clerk-1", json!({ "enabled": true }));

    let tokens = site.user("admin").get("/tokens").ok();
    let tokens = tokens["data"].as_array().unwrap();
    let owners_of_revoked: Vec<_> = tokens
        .iter()
        .filter(|token| !token["revoked_at"].is_null())
        .map(|token| &token["user"])
        .collect();
    assert_eq!(owners_of_revoked, ["clerk-1"]);
}

/// Returns the API's reply at each path whose reply is stored with a format.
fn replies_to_store(site: &Site) -> Map<String, Value> {
    let left_out = ["export", "forecast", "secret", "nodes", "versions"];
    let mut paths = Vec::new();
    for (method, route) in site.routes() {
        let is_left_out = route == "/history" || left_out.iter().any(|word| route.contains(word));
        if method == "GET" && !is_left_out {
            paths.push(site.fill(&route));
        }
    }
    paths.push("/items/2".to_owned());
    paths.push("/users/x/versions".to_owned());

    let admin = site.user("admin");
    let mut replies = Map::new();
    for path in paths {
        let reply = admin.get(&path).ok();
        replies.insert(path, reply);
    }
    replies
}

/// Runs a program that prints a database as SQL. Returns the SQL without empty lines, comments and
/// psql's own commands.
fn dump(program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).output().unwrap();

    let mut sql = String::new();
    for line in String::from_utf8(output.stdout).unwrap().lines() {
        if !line.is_empty() && !line.starts_with('\\') && !line.starts_with("--") {
            sql.push_str(line);
            sql.push('\n');
        }
    }
    sql
}

/// Adds an item whose note has been erased, so that a stored format has each state of a seal's text.
fn add_erased_item(site: &Site) {
    let item = site.item("To erase", json!({}));
    let admin = site.user("admin");
    admin
        .post(&at(&item, "/notes"), json!({ "text": "Personal" }))
        .is(201);
    site.work("clerk-1", &item, json!({}));
    admin.post("/erasures", json!({ "item": item["id"] })).ok();
    site.seal();
}

/// Stores the current format, unless that has been done. On SQLite it fails if the format is not
/// stored yet. Run it with `.ci/postgres cargo test --test suite -- --ignored stores`.
#[test]
#[ignore = "needs PostgreSQL, pg_dump and sqlite3"]
fn stores_the_current_format() {
    let site = Site::busy();
    add_erased_item(&site);
    let sql = "SELECT '' || max(version) FROM dueline_migrations";
    let format = site.database.query(sql).remove(0);
    let folder = Path::new(FORMATS).join(format);
    if folder.exists() {
        return;
    }
    assert!(
        site.database.is_shared(),
        "the current format is not stored yet, which takes PostgreSQL"
    );

    let backup = TestDatabase::sqlite();
    run_on(&site.database, &["backup", &backup.location]).unwrap();

    let replies = serde_json::to_string_pretty(&replies_to_store(&site)).unwrap();
    let sqlite = dump("sqlite3", &[&backup.location, ".dump"]);
    let postgres = dump(
        "pg_dump",
        &["--inserts", "--no-owner", &site.database.location],
    );

    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("answers.json"), replies).unwrap();
    fs::write(folder.join("sqlite.sql"), sqlite).unwrap();
    fs::write(folder.join("postgres.sql"), postgres).unwrap();
}
