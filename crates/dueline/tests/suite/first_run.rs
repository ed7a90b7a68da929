//! The link that sets up an office in an empty database, and the people that are proposed from its
//! tracker. The pages are tested in a real browser.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use dueline_engine::{Caller, imports::TrackerChoices};
use serde_json::json;

use crate::support::{Client, Installation, Reply, Server, Site, assert_contains, at_once};

const ANSWERS: &str = "office_name=Harbour+Trade&time_zone=Europe/Berlin&currency=eur&days=mon&\
    opens=09:00&closes=17:00&within_days=2&name=Ana+Sousa&\
    password=a-long-password&password_again=a-long-password";

/// Starts a server on an empty database, and returns it with the path of its link.
fn serve_empty(installation: &Installation) -> (Server, String) {
    let mut command = installation.command(&["serve", "--listen", "127.0.0.1:0"]);
    let mut process = command.stdout(Stdio::piped()).spawn().unwrap();

    let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
    let line = lines.nth(1).expect("the server prints a link").unwrap();
    let (url, query) = line
        .rsplit(' ')
        .next()
        .unwrap()
        .split_once("/setup")
        .unwrap();

    let server = Server {
        url: url.to_owned(),
        process,
    };
    (server, format!("/setup{query}"))
}

fn answer(visitor: &Client, link: &str, user: &str) -> Reply {
    visitor.send("POST", link, &format!("user={user}&{ANSWERS}"))
}

#[test]
fn only_the_holder_of_the_latest_link_sets_up_the_office() {
    let installation = Installation::new();
    let (first_server, old_link) = serve_empty(&installation);
    drop(first_server);
    let (server, link) = serve_empty(&installation);
    let visitor = Client::new(server.url.clone());

    for path in ["/setup", "/setup?key=", &old_link] {
        visitor.get(path).is(403);
        answer(&visitor, path, "eve").is(403);
    }
    let secret = link.rsplit('=').next().unwrap();
    assert!(!visitor.get("/sign-in").text.contains(secret));

    let reply = answer(&visitor, &link, "ana");
    assert_eq!(reply.header("location"), "/imports/tracker");
    let organisation = installation
        .client(&server, "ana")
        .get("/organisation")
        .ok();
    assert_eq!(organisation["currency"], "EUR");
}

#[test]
fn the_link_works_once_however_many_use_it_at_the_same_moment() {
    let installation = Installation::new();
    let (server, link) = serve_empty(&installation);
    let visitor = Client::new(server.url.clone());

    let mut statuses = at_once(&["ana", "ben", "cem"], |user| {
        answer(&visitor, &link, user).status
    });

    statuses.sort_unstable();
    assert_eq!(statuses, [303, 409, 409]);
    visitor.get(&link).is(409);
}

#[test]
fn a_wrong_answer_creates_nothing_and_keeps_the_others() {
    let installation = Installation::new();
    let (server, link) = serve_empty(&installation);
    let visitor = Client::new(server.url.clone());

    for (right, wrong) in [
        ("a-long-password", "short"),
        ("=eur", "=euros"),
        ("days=mon&", ""),
    ] {
        let form = format!("user=ana&{}", ANSWERS.replace(right, wrong));
        let reply = visitor.send("POST", &link, &form);

        reply.is(422);
        assert_contains(&reply.text, r#"value="Harbour Trade""#);
    }

    answer(&visitor, &link, "ana").is(303);
}

#[test]
fn spellings_of_one_person_are_merged_and_a_bad_cell_loses_nobody() {
    let site = Site::with(|office| office["users"] = json!({}));
    let tracker = "Task,Owner,Due\na,María Gómez,\nb,María Gómez,\nc,maria gomez,\nd,李伟,\ne,王伟,\nf,Ann,ASAP\ng,,2027-03-01\n";
    let path = site.database.folder.path().join("tracker.csv");
    std::fs::write(&path, tracker).unwrap();

    let admin = Caller::with_token(&site.token("admin"));
    let file = std::fs::File::open(path).unwrap();
    let previewing = site
        .engine
        .preview_tracker(&admin, file, TrackerChoices::default());
    let preview = site.runtime.block_on(previewing).unwrap();

    let mut clerks: Vec<_> = preview
        .clerks
        .iter()
        .map(|clerk| clerk.name.as_str())
        .collect();
    clerks.sort_unstable();
    assert_eq!(clerks, ["Ann", "María Gómez", "李伟", "王伟"]);
    let bad_fields: Vec<_> = preview
        .outcome
        .errors
        .iter()
        .map(|error| &error.field)
        .collect();
    assert_eq!(bad_fields, ["due_at"]);
}
