//! The commands of the real binary that set up an office and work its items.

use serde_json::Value;

use crate::support::{Client, Installation, OFFICE, assert_contains, assert_has, id_of};

/// Returns the number of the first line of the test office that starts with this text.
fn line_of(text: &str) -> usize {
    let index = OFFICE.lines().position(|line| line.starts_with(text));
    index.unwrap() + 1
}

/// A mistake in the office file, and how the message about it starts.
struct Fault {
    good: &'static str,
    bad: &'static str,
    message: &'static str,
}

const FAULTS: [Fault; 7] = [
    Fault {
        good: "time_zone = \"Africa/Cairo\"",
        bad: "time_zone = \"Africa/Kairo\"",
        message: "entities.cairo.time_zone: ",
    },
    Fault {
        good: "currency = \"EUR\"",
        bad: "currency = \"EUX\"",
        message: "organisation.currency: unknown currency code",
    },
    Fault {
        good: "plannable_percent",
        bad: "planable_percent",
        message: "users.clerk-2.planable_percent: unknown field",
    },
    Fault {
        good: "actions = [\"credit-open\"]",
        bad: "actions = [\"credit-opn\"]",
        message: "users.lead-2.actions: unknown action",
    },
    Fault {
        good: "hours = { sun-thu",
        bad: "hours = { fri",
        message: "entities.cairo.hours: these hours never open",
    },
    Fault {
        good: "  { levels = [\"C\", \"A\"]",
        bad: "  { levels = [\"C\", \"F\"]",
        message: "actions.credit-open.signatures[2].levels[1]: unknown variant",
    },
    Fault {
        good: "[teams.credits]",
        bad: "[teams.credits",
        message: "",
    },
];

#[test]
fn a_faulty_office_file_is_refused_by_file_line_and_field() {
    let installation = Installation::new();

    for Fault { good, bad, message } in FAULTS {
        installation.write("office.toml", OFFICE.replacen(good, bad, 1));
        let error = installation.run(&["init", "office.toml"]).unwrap_err();

        let line = line_of(good);
        assert_contains(&error, &format!("office.toml:{line}: {message}"));
    }

    // None of the attempts has created the admin.
    installation.run(&["token", "create", "admin"]).unwrap_err();
}

#[test]
fn init_makes_an_admin_who_can_sign_in_and_refuses_to_run_twice() {
    let installation = Installation::new();
    // The file has a byte order mark, Windows line endings and a date without quotes.
    let office = format!("\u{feff}{OFFICE}")
        .replace('\n', "\r\n")
        .replace("\"2026-01-01\"", "2026-01-01");
    installation.write("office.toml", office);

    let printed = installation
        .run(&["init", "office.toml", "--admin", "root"])
        .unwrap();
    let password = printed.rsplit(' ').next().unwrap();

    let error = installation.run(&["init", "office.toml"]).unwrap_err();
    assert_contains(&error, "already exists");

    installation.write("other.toml", OFFICE.replace("\"harbour\"", "\"other\""));
    let error = installation.run(&["init", "other.toml"]).unwrap_err();
    let line = line_of("[users.clerk-1]");
    let expected = format!("other.toml:{line}: users.clerk-1: another organisation");
    assert_contains(&error, &expected);

    let config = "listen = \"127.0.0.1:0\"\nsecure_cookies = true";
    installation.write("serve.toml", config);
    let server = installation.serve_with(&["--config", "serve.toml"]);
    let root = installation.client(&server, "root").get("/users/root").ok();
    assert_has!(root, { "entities": ["hamburg", "cairo", "hub"] });

    let form = format!("user=root&password={password}");
    let signed_in = Client::new(server.url.clone()).send("POST", "/sign-in", &form);
    assert_contains(signed_in.header("set-cookie"), "Secure");
}

#[test]
fn apply_shows_the_difference_and_names_the_lines_of_what_the_server_refuses() {
    let installation = Installation::with_office(OFFICE);
    let server = installation.serve();
    let run = |arguments: &[&str]| installation.run_as(&server, "admin", arguments);
    let slower = OFFICE.replace("takes = \"30m\"", "takes = \"40m\"");

    let faulty = slower.replace("sla = \"gold\"\n", "sla = \"golden\"\n");
    installation.write("new.toml", faulty);
    let error = run(&["apply", "new.toml"]).unwrap_err();
    let line = line_of("sla = \"gold\"");
    let expected = format!("new.toml:{line}: customers.acme.sla: unknown service class");
    assert_contains(&error, &expected);

    installation.write("new.toml", slower);
    let difference = "~ actions.enquiry\n    takes: \"30m\" -> \"40m\"\n";
    assert_eq!(
        run(&["apply", "new.toml", "--dry-run"]).unwrap(),
        format!("{difference}1 change would be made. Nothing was changed.")
    );
    assert_eq!(
        run(&["apply", "new.toml"]).unwrap(),
        format!("{difference}Made 1 change, and recomputed 0 deadlines.")
    );
    assert_eq!(
        run(&["apply", "new.toml", "--prune"]).unwrap(),
        "Nothing differs."
    );
}

#[test]
fn a_file_is_imported_and_its_items_are_worked_from_the_command_line() {
    // The binary reads the real clock, and people whose home is the hub work on any day.
    let office = OFFICE.replace("[\"hamburg\", \"cairo\", \"hub\"]", "[\"hub\"]");
    let installation = Installation::with_office(&office);
    let server = installation.serve();
    let run = |user, arguments: &[&str]| {
        installation.run_as(&server, user, &[arguments, &["--entity", "hub"]].concat())
    };
    let file = "kind,title,action\nincoming,Red \u{1b}[31m,enquiry\nincoming,Second,nope\n";
    installation.write("items.csv", file);

    let error = run("gateway", &["import", "items", "items.csv"]).unwrap_err();
    assert!(error.ends_with("items.csv:3: action: unknown action \"nope\""));
    let error = run("clerk-1", &["import", "items", "items.csv"]).unwrap_err();
    assert_contains(&error, "needs the role lead or service");

    let import = ["import", "items", "items.csv", "--skip-bad-rows"];
    assert_eq!(
        run("gateway", &import).unwrap(),
        "Created 1 item in hub, from 2 rows. Left out 1 row with errors.\n\
         To take it back: dueline import undo 2"
    );
    let balanced = run("lead-1", &["balance"]).unwrap();
    assert_contains(&balanced, " 0 left with nobody");

    // The title's escape character doesn't reach the terminal.
    let list = run("lead-1", &["items", "list"]).unwrap();
    assert!(list.ends_with("Red \u{fffd}[31m"));

    let claimed = run("clerk-1", &["items", "next", "--json"]).unwrap();
    let item: Value = serde_json::from_str(&claimed).unwrap();
    let id = id_of(&item);
    let error = run("lead-1", &["items", "complete", id]).unwrap_err();
    assert_eq!(error, "error: clerk-1 has the item in hand");

    let completed = run("clerk-1", &["items", "complete", id]).unwrap();
    assert!(completed.starts_with(&format!("Item {id} is done")));
    let next = run("clerk-1", &["items", "next"]).unwrap();
    assert_eq!(next, "There is nothing to take.");
}

#[test]
fn a_database_from_a_newer_version_is_refused() {
    let installation = Installation::with_office(OFFICE);
    installation
        .database
        .run("INSERT INTO dueline_migrations (version) VALUES (999)");

    let error = installation.run(&["token", "create", "admin"]).unwrap_err();

    assert_contains(&error, "format 999, from a newer version");
}

#[test]
fn the_demo_stays_out_of_a_database_that_holds_an_office() {
    let installation = Installation::with_office(OFFICE);
    let location = &installation.database.location;

    let error = installation
        .run(&["demo", "--database", location, "--listen", "127.0.0.1:0"])
        .unwrap_err();

    assert_contains(&error, "the demo needs an empty one");
}
