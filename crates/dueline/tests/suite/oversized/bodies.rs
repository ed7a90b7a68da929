//! The limits on the API's JSON bodies and on the pages' forms.

use serde_json::json;

use super::{MIB, capped::CappedServer};
use crate::support::{Client, Site, assert_contains, at};

/// Returns the text of a JSON list that has the same entry `length` times.
fn list(entry: &str, length: usize) -> String {
    let all_but_last = format!("{entry},").repeat(length - 1);
    format!("[{all_but_last}{entry}]")
}

#[test]
fn a_body_is_limited_by_what_it_would_be_parsed_into() {
    let server = CappedServer::start();

    let holidays = list("1", 600_000);
    let office = format!(r#"{{"calendars": {{"de": {{"holidays": {holidays}}}}}}}"#);
    server.refuses("/apply", office, "limit of 500,000 values");

    let records = list(r#"{"a":1}"#, 50_000);
    let office = format!(r#"{{"data": {records}}}"#);
    server.refuses("/apply", office, "limit of 50,000 records");

    let batch = format!(r#"{{"manager": "m", "executions": {}}}"#, list("1", 10_000));
    let group = format!(r#"{{"batches": {}}}"#, list(&batch, 20));
    server.refuses("/event-groups", group, "limit of 100,000 entries");

    // A field called `data` isn't counted, so where it isn't a host's data, nothing may keep its
    // content.
    let data = list("1", 15_000_000);
    let schedule = format!(r#"{{"schedule": {{"every": "month", "day": {{"data": {data}}}}}}}"#);
    server.refuses("/schedules/preview", schedule, "from 1 to 31");

    // The host's own JSON is kept as text, so only its length counts.
    let data = list("1", 500_000);
    let item = format!(r#"{{"kind": "incoming", "title": "t", "data": {data}}}"#);
    let item = server.admin.send("POST", "/items", &item).is(201);

    let fields: serde_json::Map<_, _> = (0..500_001)
        .map(|number| (number.to_string(), json!(1)))
        .collect();
    let reply = server.admin.patch(&at(&item, ""), fields.into());
    reply.refused(413, "too-large");
    server.assert_unharmed();
}

#[test]
fn settings_just_within_the_limits_do_no_harm() {
    let server = CappedServer::start();
    let payload = vec![json!({ "a": 1 }); 49_900];
    let step = json!({ "task": "enqueue", "args": { "queue": "q", "payload": payload } });
    let office = json!({ "jobs": { "a": { "schedule": { "every": "day" }, "step": step } } });

    server.admin.post("/apply", office).ok();

    server.assert_unharmed();
}

#[test]
fn a_refusal_stays_short_whatever_it_quotes() {
    let site = Site::new();
    let admin = site.user("admin");

    let long_name = "x".repeat(100_000);
    let reply = admin.post("/apply", json!({ "teams": { "a": { long_name: 1 } } }));
    assert_eq!(reply.status, 422, "{:.500}", reply.text);
    assert!(reply.text.len() < 5_000, "{:.500}", reply.text);
    assert_contains(&reply.text, "expected `name`");

    let reply = admin.put("/alerts", json!({ "mail_to": vec!["x"; 20_000] }));
    let problem = reply.refused(422, "invalid");
    assert_eq!(problem["errors"].as_array().unwrap().len(), 10_000);
}

#[test]
fn a_form_is_limited_before_anyone_has_signed_in() {
    let server = CappedServer::start();
    let visitor = Client::new(server.server.url.clone());
    let multipart = visitor.with("Content-Type", "multipart/form-data; boundary=b");

    let replies = [
        visitor.upload("/sign-in", "a&".repeat(20_001)),
        visitor.upload("/items/1", "a&".repeat(20_001)),
        visitor.upload("/sign-in", "a".repeat(2 * MIB + 1)),
        multipart.upload("/imports", format!("--b\r\nName: {}", "a".repeat(2 * MIB))),
    ];
    for reply in replies {
        reply.is(413);
        let limit = "limit of 2 MiB or of 20,000 values";
        assert!(reply.text.contains(limit), "{reply:?}");
    }

    // A file doesn't count towards that limit.
    let session = server.sign_in();
    let rows = format!("incoming,t,{}\n", "x".repeat(10_000)).repeat(300);
    let file = format!("kind,title,description\n{rows}");
    let preview = session.upload("items", file.as_bytes()).text;
    assert!(preview.contains("Import 300 rows"), "{preview:.2000}");
    server.assert_unharmed();
}

#[test]
fn a_form_of_the_settings_is_read_into_no_more_than_was_sent() {
    let server = CappedServer::start();
    let session = server.sign_in();
    let save = |path: &str, fields: &str| session.submit(path, format!("do=save&key=new&{fields}"));

    // One long entry is listed 2,000 times.
    let listing = "rates%23entry=rates[0]&".repeat(2_000);
    let entry = format!("rates[0]%23key=USD&rates[0]={}", "x".repeat(MIB));
    let reply = save("/settings/organisation", &(listing + &entry));
    assert_eq!(reply.status, 422, "{:.500}", reply.text);
    server.assert_unharmed();

    // One field holds JSON with very many values.
    let arguments = format!("step.args=[{}1]", r#"{"a":1},"#.repeat(250_000));
    let reply = save("/settings/jobs/-new", &arguments);
    assert_eq!(reply.status, 413, "{:.500}", reply.text);
    assert!(reply.text.contains("20,000 values"), "{:.500}", reply.text);
    server.assert_unharmed();
}
