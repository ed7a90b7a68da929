use serde_json::Value;

use crate::support::{Client, Installation, OFFICE, assert_has};

fn line_of(text: &str) -> usize {
    OFFICE
        .lines()
        .position(|line| line.starts_with(text))
        .unwrap()
        + 1
}

#[test]
fn a_faulty_office_file_is_refused_by_file_line_and_field() {
    let installation = Installation::new();
    let faults = [
        (
            "time_zone = \"Africa/Cairo\"",
            "time_zone = \"Africa/Kairo\"",
            "entities.cairo.time_zone: ",
        ),
        (
            "currency = \"EUR\"",
            "currency = \"EUX\"",
            "organisation.currency: unknown currency code",
        ),
        (
            "plannable_percent",
            "planable_percent",
            "users.clerk-2.planable_percent: unknown field",
        ),
        (
            "actions = [\"credit-open\"]",
            "actions = [\"credit-opn\"]",
            "users.lead-2.actions: unknown action",
        ),
        (
            "hours = { sun-thu",
            "hours = { fri",
            "entities.cairo.hours: these hours never open",
        ),
        (
            "  { levels = [\"C\", \"A\"]",
            "  { levels = [\"C\", \"F\"]",
            "actions.credit-open.signatures[2].levels[1]: unknown variant",
        ),
        ("[teams.credits]", "[teams.credits", ""),
    ];
    for (good, bad, message) in faults {
        installation.write("office.toml", OFFICE.replacen(good, bad, 1));
        let error = installation.run(&["init", "office.toml"]).unwrap_err();
        assert!(
            error.contains(&format!("office.toml:{}: {message}", line_of(good))),
            "{error}"
        );
    }
    installation.run(&["token", "create", "admin"]).unwrap_err();
}

#[test]
fn init_makes_an_admin_who_can_sign_in_and_refuses_to_run_twice() {
    let installation = Installation::new();
    installation.write(
        "office.toml",
        format!(
            "\u{feff}{}",
            OFFICE
                .replace('\n', "\r\n")
                .replace("\"2026-01-01\"", "2026-01-01")
        ),
    );
    let printed = installation
        .run(&["init", "office.toml", "--admin", "root"])
        .unwrap();
    assert!(
        installation
            .run(&["init", "office.toml"])
            .unwrap_err()
            .contains("already exists")
    );
    installation.write("other.toml", OFFICE.replace("\"harbour\"", "\"other\""));
    let error = installation.run(&["init", "other.toml"]).unwrap_err();
    assert!(
        error.contains(&format!(
            "other.toml:{}: users.clerk-1: another organisation",
            line_of("[users.clerk-1]")
        )),
        "{error}"
    );

    installation.write(
        "serve.toml",
        "listen = \"127.0.0.1:0\"\nsecure_cookies = true",
    );
    let server = installation.serve_with(&["--config", "serve.toml"]);
    assert_has!(installation.client(&server, "root").get("/users/root").ok(), {
        "entities": ["hamburg", "cairo", "hub"],
    });
    let form = format!("user=root&password={}", printed.rsplit(' ').next().unwrap());
    assert!(
        Client::new(server.url.clone())
            .send("POST", "/sign-in", &form)
            .header("set-cookie")
            .contains("Secure")
    );
}

#[test]
fn apply_shows_the_difference_and_names_the_lines_of_what_the_server_refuses() {
    let installation = Installation::with_office(OFFICE);
    let server = installation.serve();
    let apply = |office: String, flags: &[&str]| {
        installation.write("new.toml", office);
        installation.run_as(&server, "admin", &[&["apply", "new.toml"], flags].concat())
    };
    let slower = OFFICE.replace("takes = \"30m\"", "takes = \"40m\"");
    let error = apply(
        slower.replace("sla = \"gold\"\n", "sla = \"golden\"\n"),
        &[],
    )
    .unwrap_err();
    assert!(
        error.contains(&format!(
            "new.toml:{}: customers.acme.sla: unknown service class",
            line_of("sla = \"gold\"")
        )),
        "{error}"
    );
    let difference = "~ actions.enquiry\n    takes: \"30m\" -> \"40m\"\n";
    assert_eq!(
        apply(slower.clone(), &["--dry-run"]).unwrap(),
        format!("{difference}1 change would be made. Nothing was changed.")
    );
    assert_eq!(
        apply(slower.clone(), &[]).unwrap(),
        format!("{difference}Made 1 change, and recomputed 0 deadlines.")
    );
    assert_eq!(apply(slower, &["--prune"]).unwrap(), "Nothing differs.");
}

#[test]
fn a_file_is_imported_and_its_items_are_worked_from_the_command_line() {
    // The binary reads the real clock, and people whose home is the hub work on any day.
    let installation = Installation::with_office(
        &OFFICE.replace("[\"hamburg\", \"cairo\", \"hub\"]", "[\"hub\"]"),
    );
    let server = installation.serve();
    let run = |user, arguments: &[&str]| {
        installation.run_as(&server, user, &[arguments, &["--entity", "hub"]].concat())
    };
    installation.write(
        "items.csv",
        "kind,title,action\nincoming,Red \u{1b}[31m,enquiry\nincoming,Second,nope\n",
    );
    assert!(
        run("gateway", &["import", "items", "items.csv"])
            .unwrap_err()
            .ends_with("items.csv:3: action: unknown action \"nope\"")
    );
    assert!(
        run("clerk-1", &["import", "items", "items.csv"])
            .unwrap_err()
            .contains("needs the role service")
    );
    let imported = run(
        "gateway",
        &["import", "items", "items.csv", "--skip-bad-rows"],
    )
    .unwrap();
    assert_eq!(
        imported,
        "Created 1 item in hub, from 2 rows. Left out 1 row with errors."
    );
    assert!(
        run("lead-1", &["balance"])
            .unwrap()
            .contains(" 0 left with nobody")
    );
    assert!(
        run("lead-1", &["items", "list"])
            .unwrap()
            .ends_with("Red \u{fffd}[31m")
    );

    let item: Value =
        serde_json::from_str(&run("clerk-1", &["items", "next", "--json"]).unwrap()).unwrap();
    let id = item["id"].as_str().unwrap();
    assert_eq!(
        run("lead-1", &["items", "complete", id]).unwrap_err(),
        "error: clerk-1 has the item in hand"
    );
    assert!(
        run("clerk-1", &["items", "complete", id])
            .unwrap()
            .starts_with(&format!("Item {id} is done"))
    );
    assert_eq!(
        run("clerk-1", &["items", "next"]).unwrap(),
        "There is nothing to take."
    );
}

#[test]
fn a_database_from_a_newer_version_is_refused() {
    let installation = Installation::with_office(OFFICE);
    installation
        .database
        .query("INSERT INTO dueline_migrations (version) VALUES (999)");
    assert!(
        installation
            .run(&["token", "create", "admin"])
            .unwrap_err()
            .contains("format 999, from a newer version")
    );
}

#[test]
fn the_demo_stays_out_of_a_database_that_holds_an_office() {
    let installation = Installation::with_office(OFFICE);
    let location = &installation.database.location;
    let error = installation
        .run(&["demo", "--database", location, "--listen", "127.0.0.1:0"])
        .unwrap_err();
    assert!(error.contains("the demo needs an empty one"), "{error}");
}
