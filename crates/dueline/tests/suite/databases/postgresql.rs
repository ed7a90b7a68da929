//! Dueline's connections to PostgreSQL.

use serde_json::json;

use crate::support::{
    Installation, OFFICE, Site, TestDatabase, assert_contains, assert_has, at_once,
};

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_tls_is_used_only_where_the_certificate_holds() {
    let authority = std::env::var("DUELINE_TEST_POSTGRES_CA")
        .expect("DUELINE_TEST_POSTGRES_CA names the server's certificate, as .ci/postgres sets it");
    let installation = Installation::new();
    let location = &installation.database.location;

    let untrusted = format!("{location}&sslmode=verify-full");
    let error = installation
        .run(&["check", "--database", &untrusted])
        .unwrap_err();
    assert_contains(&error, "certificate");

    let trusted = format!("{location}&sslrootcert={authority}");
    let _server = installation.serve_with(&["--listen", "127.0.0.1:0", "--database", &trusted]);
    let sql = "SELECT DISTINCT ssl::text FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
               WHERE datname = current_database() AND application_name = 'dueline'";
    assert_eq!(installation.database.query(sql), ["true"]);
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
