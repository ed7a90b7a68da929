//! The hash chain over the history: what `check` finds, and what a kept head proves.

use serde_json::{Value, json};

use crate::support::{
    Installation, OFFICE, Site, TestDatabase, assert_contains, at, column, run_on, wait_until,
};

/// Creates an office in which `lead-1` has signed a release that has a note, and seals its history.
fn signed_and_sealed() -> Site {
    let site = Site::new();
    let release = site.credit_by("clerk-1", "20000 EUR", json!({}));
    let note = json!({ "text": "Checked against the invoice" });
    site.user("lead-1").post("/items/2/notes", note).is(201);
    site.sign("lead-1", &release).ok();
    site.seal();
    site
}

fn copy_of(site: &Site) -> TestDatabase {
    let copy = TestDatabase::new();
    run_on(&site.database, &["copy", "--to", &copy.location]).unwrap();
    copy
}

fn entry_of(site: &Site, event: &str) -> i64 {
    let sql = format!("SELECT '' || min(id) FROM history WHERE event = '{event}'");
    site.database.query(&sql)[0].parse().unwrap()
}

/// Works the chain out anew, as someone could who has the database and the source code.
fn seal_anew(database: TestDatabase) -> Site {
    database.run(
        "DELETE FROM history_seals; DELETE FROM unsealed_entries;
         INSERT INTO unsealed_entries SELECT id FROM history",
    );
    let site = Site::on(database, |_, _| {});
    site.seal();
    site
}

#[test]
fn check_names_the_first_entry_that_was_changed_removed_or_put_in() {
    let site = signed_and_sealed();
    let signed = entry_of(&site, "signed");
    let noted = entry_of(&site, "noted");
    let changed = |entry| format!("history entry {entry} was changed");

    let cases = [
        (
            "UPDATE history SET actor = 'lead-2' WHERE id >= ID",
            signed,
            changed(signed),
        ),
        (
            "UPDATE history SET at = at + 1 WHERE id = ID",
            signed,
            changed(signed),
        ),
        (
            "UPDATE history SET event = 'nonsense' WHERE id = ID",
            signed,
            changed(signed),
        ),
        (
            "UPDATE history SET detail = replace(detail, 'Checked', 'Not') WHERE id = ID",
            noted,
            changed(noted),
        ),
        (
            "UPDATE history SET detail = '{\"note\":\"(erased)\"}' WHERE id = ID",
            noted,
            changed(noted),
        ),
        (
            "DELETE FROM history WHERE id = ID",
            noted,
            format!("history entry {noted} was removed"),
        ),
        (
            "DELETE FROM history WHERE id = ID; DELETE FROM history_seals WHERE entry = ID",
            noted,
            format!(
                "history entry {} comes after an entry that was removed",
                noted + 1
            ),
        ),
        (
            "INSERT INTO history (id, org, item, at, event) SELECT 900, org, item, at, event
             FROM history WHERE id = ID",
            noted,
            "history entry 900 was put in".to_owned(),
        ),
        (
            "UPDATE releases SET signatures = replace(signatures, 'lead-1', 'lead-2')",
            signed,
            "a release and its history name different signers: 1".to_owned(),
        ),
        (
            "UPDATE releases SET signatures = '[]'",
            signed,
            "a release and its history name different signers: 1".to_owned(),
        ),
        (
            r#"UPDATE releases SET signatures = replace(signatures, '[{',
                   '[{"by":"lead-2","at":"2020-01-01T00:00:00Z","item":"99"},{')"#,
            signed,
            "a release and its history name different signers: 1".to_owned(),
        ),
        (
            "DELETE FROM releases",
            signed,
            "a release that the history has is gone: 1".to_owned(),
        ),
        (
            "UPDATE releases SET amount = '20'",
            signed,
            "a release and its history differ".to_owned(),
        ),
        (
            "UPDATE releases SET makers = '[]'",
            signed,
            "a release and its history differ".to_owned(),
        ),
        (
            "UPDATE items SET finished_by = 'lead-2' WHERE id = 2",
            signed,
            "an item and its history name different signers: 2".to_owned(),
        ),
    ];
    for (sql, entry, expected) in cases {
        let copy = copy_of(&site);
        copy.run(&sql.replace("ID", &entry.to_string()));

        let report = run_on(&copy, &["check"]).unwrap_err();
        let first_fault = report.lines().nth(1).unwrap();
        assert!(first_fault.starts_with(&expected), "{sql}: {report}");
    }
}

#[test]
fn a_kept_head_shows_a_chain_that_was_worked_out_anew_or_cut_off() {
    let site = signed_and_sealed();
    let head = run_on(&site.database, &["seal"]).unwrap();
    assert_eq!(site.user("admin").get("/history/seal").ok()["head"], head);
    let check_with_head = |database: &TestDatabase| run_on(database, &["check", "--seal", &head]);

    let cut = copy_of(&site);
    cut.run(
        "DELETE FROM history WHERE event = 'released';
         DELETE FROM history_seals WHERE entry NOT IN (SELECT id FROM history)",
    );
    assert_contains(&check_with_head(&cut).unwrap_err(), "its end was cut off");

    // The head goes on vouching for the history while that grows.
    site.item("Later", json!({}));
    site.seal();
    assert_contains(
        &check_with_head(&site.database).unwrap(),
        "up to the head are untouched",
    );

    let forged = copy_of(&site);
    forged.run("UPDATE history SET actor = 'clerk-2' WHERE event = 'noted'");
    let forged = seal_anew(forged);
    run_on(&forged.database, &["check"]).unwrap();
    assert_contains(
        &check_with_head(&forged.database).unwrap_err(),
        "changed and sealed anew",
    );
}

/// Creates an office whose retention has removed the signed release. Also returns the head from
/// before that.
fn after_retention() -> (Site, String) {
    let site = signed_and_sealed();
    let head = run_on(&site.database, &["seal"]).unwrap();
    site.revise("/balancing", json!({ "retention": "30d" }));
    site.balance();

    // This note isn't sealed yet when its item goes.
    site.pass("745h");
    let note = json!({ "text": "Late" });
    site.user("lead-1").post("/items/1/notes", note).is(201);
    site.balance();
    site.user("gateway").get("/items/1").is(404);
    site.seal();
    (site, head)
}

#[test]
fn retention_a_backup_and_a_restore_keep_the_history_verifiable() {
    let (site, head) = after_retention();
    let backup = TestDatabase::sqlite();
    run_on(&site.database, &["backup", &backup.location]).unwrap();
    let restored = TestDatabase::new();
    run_on(&restored, &["restore", &backup.location]).unwrap();

    let purges = site.user("admin").get("/history?event=history-purged").ok();
    let removed = purges["data"][0]["detail"]["entries"].as_i64().unwrap();
    for database in [&site.database, &backup, &restored] {
        let report = run_on(database, &["check", "--seal", &head, "--json"]).unwrap();
        let report: Value = serde_json::from_str(&report).unwrap();
        assert_eq!(report["history"]["removed"], removed - 1);
    }
}

#[test]
fn a_removal_cannot_hide_behind_retention() {
    let (site, _) = after_retention();
    let copy = copy_of(&site);
    copy.run(
        "DELETE FROM history WHERE id = 1;
         UPDATE history_seals SET entry_digest = hash,
             removed_by = (SELECT max(removed_by) FROM history_seals) WHERE entry = 1",
    );

    let report = run_on(&copy, &["check"]).unwrap_err();
    assert_contains(&report, "was removed, and not by retention");
}

#[test]
fn the_history_of_an_earlier_release_is_sealed_at_the_upgrade_and_marked_so() {
    let site = Site::on(TestDatabase::in_format("4"), |_, _| {});
    let item = site.item("New", json!({}));
    site.seal();

    let admin = site.user("admin");
    let old = admin.get("/history?item=1").ok();
    assert_eq!(old["data"][0]["sealed_at_upgrade"], true);
    let new = admin
        .get(&format!("/history?item={}", item["id"].as_str().unwrap()))
        .ok();
    assert_eq!(column(&new, "sealed_at_upgrade"), ["null"]);

    let head = run_on(&site.database, &["seal"]).unwrap();
    let report = run_on(&site.database, &["check", "--seal", &head]).unwrap();
    assert_contains(&report, "were sealed at an upgrade");
}

#[test]
fn a_server_seals_by_itself() {
    let installation = Installation::with_office(OFFICE);
    let server = installation.serve();
    let gateway = installation.client(&server, "gateway");
    let before = installation.run(&["seal"]).unwrap();

    gateway
        .post("/items", json!({ "kind": "incoming", "title": "t" }))
        .is(201);

    wait_until(|| installation.run(&["seal"]).unwrap() != before);
    installation.run(&["check", "--seal", &before]).unwrap();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_an_entry_that_commits_late_is_sealed_late_and_holds_up_nobody() {
    let site = Site::new();
    let item = site.item("t", json!({}));

    // This stands for a slow transaction of another node.
    let mut connection = site.database.connect();
    let mut slow = connection.transaction().unwrap();
    slow.batch_execute(
        "WITH added AS (INSERT INTO history (org, at, event) VALUES (1, 0, 'claimed') RETURNING id)
         INSERT INTO unsealed_entries SELECT id FROM added",
    )
    .unwrap();

    site.user("clerk-1").call(&at(&item, "/claim")).ok();
    site.seal();
    slow.commit().unwrap();
    site.seal();

    let sql =
        "SELECT '' || at FROM history JOIN history_seals ON entry = id ORDER BY position DESC";
    assert_eq!(site.database.query(sql)[0], "0");
}
