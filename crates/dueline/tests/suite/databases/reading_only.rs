//! The commands that only read never create, migrate or write anything.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::support::{Installation, Site, TestDatabase, assert_contains, run_on};

fn format_of(database: &TestDatabase) -> String {
    let sql = "SELECT '' || max(version) FROM dueline_migrations";
    database.query(sql).remove(0)
}

#[test]
fn an_older_database_is_checked_backed_up_and_copied_as_it_is() {
    let old = TestDatabase::in_format("4");
    let rows = old.rows();
    let backup = TestDatabase::sqlite();
    let copy = TestDatabase::new();

    run_on(&old, &["check"]).unwrap();
    run_on(&old, &["backup", &backup.location]).unwrap();
    run_on(&old, &["copy", "--to", &copy.location]).unwrap();
    assert_contains(&run_on(&old, &["seal"]).unwrap_err(), "older format");

    // The backup is one that the older version can restore.
    assert_eq!(old.rows(), rows);
    assert_eq!(backup.rows(), rows);
    assert_ne!(format_of(&copy), "4");
    run_on(&copy, &["check"]).unwrap();
}

#[test]
fn another_programs_database_gets_no_tables() {
    let foreign = TestDatabase::new();
    foreign.run("CREATE TABLE photos (name TEXT); INSERT INTO photos VALUES ('cat')");

    for command in ["check", "seal", "backup copy.db", "token create admin"] {
        let arguments: Vec<_> = command.split(' ').collect();
        assert_contains(
            &run_on(&foreign, &arguments).unwrap_err(),
            "another program",
        );
    }
    assert_eq!(foreign.rows(), ["photos cat"]);
}

#[test]
fn a_restore_needs_no_temporary_folder_and_leaves_the_backup_alone() {
    let backup = TestDatabase::sqlite();
    run_on(&TestDatabase::in_format("4"), &["backup", &backup.location]).unwrap();
    fs::set_permissions(&backup.location, fs::Permissions::from_mode(0o400)).unwrap();
    let bytes = fs::read(&backup.location).unwrap();

    // Nothing with a name can be made in a folder that doesn't exist.
    let installation = Installation::new();
    let variables = [("TMPDIR", "/nonexistent")];
    installation
        .run_with(&variables, &["restore", &backup.location])
        .unwrap();

    installation.run(&["check"]).unwrap();
    assert_eq!(fs::read(&backup.location).unwrap(), bytes);
    assert_eq!(fs::read_dir(backup.folder.path()).unwrap().count(), 1);
}

#[test]
fn no_file_is_made_for_what_is_meant_as_a_server() {
    let installation = Installation::without_database();
    for (location, cause) in [
        (
            "host=/nonexistent dbname=dueline password=secret",
            "PostgreSQL database can't be opened",
        ),
        ("mysql://ann:secret@db/dueline", "doesn't know mysql://"),
    ] {
        let serve = ["serve", "--listen", "127.0.0.1:0", "--database", location];
        let error = installation.run(&serve).unwrap_err();
        assert_contains(&error, cause);
        assert!(!error.contains("secret"), "{error}");
    }
    assert_eq!(
        fs::read_dir(installation.database.folder.path())
            .unwrap()
            .count(),
        0
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_a_role_that_may_only_read_the_tables_can_back_up_and_check() {
    let site = Site::busy();
    site.database.run(
        "CREATE ROLE reader LOGIN; ALTER ROLE reader SET default_transaction_read_only = on;
         GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader",
    );
    let as_reader = format!("{}&user=reader", site.database.location);
    let backup = TestDatabase::sqlite();

    for command in [&["check"][..], &["seal"], &["backup", &backup.location]] {
        let arguments = [command, &["--database", &as_reader]].concat();
        Installation::without_database().run(&arguments).unwrap();
    }

    assert_eq!(backup.rows(), site.database.rows());
    site.database.run("DROP OWNED BY reader; DROP ROLE reader");
}
