//! Dueline's connections to PostgreSQL.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
};

use serde_json::json;

use crate::support::{
    Installation, OFFICE, Site, TestDatabase, assert_contains, assert_has, at_once,
};

/// Returns the path of a PEM file that `.ci/postgres` has named in a variable.
fn pem_file(variable: &str) -> String {
    std::env::var(variable).expect(".ci/postgres names its certificates")
}

/// Returns a test's database as keywords and values.
fn as_keywords(installation: &Installation) -> String {
    let sql = "SELECT 'port=' || current_setting('port') || ' dbname=' || current_database()";
    format!(
        "host=127.0.0.1 user=dueline {}",
        installation.database.query(sql)[0]
    )
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_each_sslmode_protects_as_much_as_it_says() {
    let installation = Installation::with_office(OFFICE);
    let database = &installation.database;
    let authority = pem_file("DUELINE_TEST_POSTGRES_CA");
    let stranger = pem_file("DUELINE_TEST_POSTGRES_CLIENT");

    // Each token records whether the connection that made it was encrypted.
    database.run(
        "CREATE FUNCTION has_tls() RETURNS text LANGUAGE sql
             AS 'SELECT ssl::text FROM pg_stat_ssl WHERE pid = pg_backend_pid()';
         ALTER TABLE credentials ADD tls TEXT DEFAULT has_tls()",
    );
    let connect = |keywords: &str, variables: &[(&str, &str)]| {
        let location = format!("{} {keywords}", as_keywords(&installation));
        let command = ["token", "create", "admin", "--database", &location];
        match installation.run_with(variables, &command) {
            Ok(_) => database
                .query("SELECT tls FROM credentials ORDER BY id DESC")
                .remove(0),
            Err(error) => error,
        }
    };

    // The certificate is for 127.0.0.1, and not for localhost.
    let by_name = "host=localhost hostaddr=127.0.0.1";
    for (keywords, expected) in [
        (String::new(), "true"),
        ("sslmode=disable".into(), "false"),
        ("sslmode=allow".into(), "false"),
        ("sslmode=prefer".into(), "true"),
        ("sslmode=require".into(), "true"),
        (
            format!("sslmode=require sslrootcert={stranger}"),
            "invalid peer certificate",
        ),
        ("sslmode=verify-ca".into(), "needs sslrootcert"),
        (
            format!("sslmode=verify-ca sslrootcert={stranger}"),
            "invalid peer certificate",
        ),
        (
            format!("sslmode=verify-ca sslrootcert={authority} {by_name}"),
            "true",
        ),
        (
            format!("sslmode=verify-full sslrootcert={authority} {by_name}"),
            "not valid for name",
        ),
        (
            format!("sslmode=verify-full sslrootcert={authority}"),
            "true",
        ),
    ] {
        assert_contains(&connect(&keywords, &[]), expected);
    }

    let verify = ("PGSSLMODE", "verify-full");
    assert_contains(&connect("", &[verify]), "invalid peer certificate");
    assert_eq!(
        connect("", &[verify, ("PGSSLROOTCERT", &authority)]),
        "true"
    );
    assert_contains(&connect("", &[("PGGSSENCMODE", "require")]), "PGGSSENCMODE");

    let url = format!("{}&sslmode=require", database.location);
    let error = installation
        .run(&["check", "--database", &url])
        .unwrap_err();
    assert_contains(&error, "invalid peer certificate");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_a_node_signs_in_with_a_certificate_or_from_the_password_file() {
    let installation = Installation::with_office(OFFICE);
    installation.database.run(
        "CREATE ROLE by_certificate SUPERUSER LOGIN;
         CREATE ROLE by_password SUPERUSER LOGIN PASSWORD 'a:b'",
    );
    let check = |keywords: &str, variables: &[(&str, &str)]| {
        let location = format!("{} {keywords}", as_keywords(&installation));
        installation.run_with(variables, &["check", "--database", &location])
    };

    let client = pem_file("DUELINE_TEST_POSTGRES_CLIENT");
    assert_contains(
        &check("user=by_certificate", &[]).unwrap_err(),
        "certificate",
    );
    let files = format!("user=by_certificate sslcert={client} sslkey={client}");
    check(&files, &[]).unwrap();
    check(&format!("{files} sslmode=allow"), &[]).unwrap();

    assert_contains(&check("user=by_password", &[]).unwrap_err(), "password");
    check(
        "user=by_password channel_binding=require",
        &[("PGPASSWORD", "a:b")],
    )
    .unwrap();

    let home = installation.database.folder.path();
    let at_home = [("HOME", home.to_str().unwrap())];
    installation.write(
        ".pgpass",
        "other:*:*:*:wrong\n127.0.0.1:*:*:by_password:a\\:b\n",
    );
    let set_mode = |mode| fs::set_permissions(home.join(".pgpass"), Permissions::from_mode(mode));
    set_mode(0o644).unwrap();
    assert_contains(
        &check("user=by_password", &at_home).unwrap_err(),
        "others can access it",
    );
    set_mode(0o600).unwrap();
    check("user=by_password", &at_home).unwrap();

    installation
        .database
        .run("DROP ROLE by_certificate, by_password");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_a_write_that_meets_a_read_only_server_gets_503_and_new_connections() {
    let site = Site::new();
    let gateway = site.user("gateway");

    // This item leaves its connection read-only, as a demoted primary would be.
    site.database.run(
        "CREATE FUNCTION demote() RETURNS trigger LANGUAGE plpgsql
             AS 'BEGIN SET default_transaction_read_only = on; RETURN NEW; END';
         CREATE TRIGGER demote BEFORE INSERT ON items FOR EACH ROW
             WHEN (NEW.title = 'Demote') EXECUTE FUNCTION demote()",
    );
    let create = |title| gateway.post("/items", json!({ "kind": "incoming", "title": title }));
    let refusal = std::iter::repeat_with(|| create("Demote")).find(|reply| reply.status != 201);

    refusal.unwrap().refused(503, "unavailable");
    for reply in at_once(&[(); 12], |()| create("After")) {
        reply.is(201);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_a_node_goes_on_after_its_connections_were_cut() {
    let site = Site::new();
    // Calls at the same moment make the node open several connections.
    at_once(&[(); 8], |()| site.item("t", json!({})));

    site.database.query(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
         WHERE datname = current_database() AND application_name = 'dueline'",
    );

    assert_has!(site.item("t", json!({})), { "id": "9" });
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

        // Each history entry records the level of the transaction that wrote it.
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

        let levels = site.database.query("SELECT DISTINCT level FROM history");
        assert_eq!(levels, ["read committed"]);
    }
}
