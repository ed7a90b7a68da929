use super::*;

#[test]
fn a_body_is_limited_by_what_it_would_be_parsed_into() {
    let server = CappedServer::start();
    let list =
        |entry: &str, length: usize| format!("[{}{entry}]", format!("{entry},").repeat(length - 1));

    let holidays = |list: String| format!(r#"{{"calendars": {{"de": {{"holidays": {list}}}}}}}"#);
    server.refuses(
        "/apply",
        holidays(list("1", 600_000)),
        "limit of 500,000 values",
    );
    server.refuses(
        "/apply",
        format!(r#"{{"data": {}}}"#, list(r#"{"a":1}"#, 50_000)),
        "limit of 50,000 records",
    );
    let batch = format!(r#"{{"manager": "m", "executions": {}}}"#, list("1", 10_000));
    server.refuses(
        "/event-groups",
        format!(r#"{{"batches": {}}}"#, list(&batch, 20)),
        "limit of 100,000 entries",
    );

    // A field called `data` isn't counted, so nothing that is no host's data may keep what is in one.
    let schedule = format!(
        r#"{{"schedule": {{"every": "month", "day": {{"data": {}}}}}}}"#,
        list("1", 15_000_000)
    );
    server.refuses("/schedules/preview", schedule, "from 1 to 31");

    // The host's own JSON is kept as text, so only its length counts.
    let item = format!(
        r#"{{"kind": "incoming", "title": "t", "data": {}}}"#,
        list("1", 500_000)
    );
    let item = server.admin.send("POST", "/items", &item).is(201);
    let fields: serde_json::Map<_, _> = (0..500_001)
        .map(|number| (number.to_string(), json!(1)))
        .collect();
    server
        .admin
        .patch(&at(&item, ""), fields.into())
        .refused(413, "too-large");
    server.assert_unharmed();
}

#[test]
fn settings_just_within_the_limits_do_no_harm() {
    let server = CappedServer::start();
    let payload = vec![json!({ "a": 1 }); 49_900];
    let step = json!({ "task": "enqueue", "args": { "queue": "q", "payload": payload } });
    server
        .admin
        .post(
            "/apply",
            json!({ "jobs": { "a": { "schedule": { "every": "day" }, "step": step } } }),
        )
        .ok();
    server.assert_unharmed();
}

#[test]
fn a_refusal_stays_short_whatever_it_quotes() {
    let site = Site::new();
    let long = "x".repeat(100_000);
    let reply = site
        .user("admin")
        .post("/apply", json!({ "teams": { "a": { long: 1 } } }));
    assert!(
        reply.status == 422 && reply.text.len() < 5_000,
        "{:.500}",
        reply.text
    );
    assert!(reply.text.contains("expected `name`"), "{}", reply.text);

    let reply = site
        .user("admin")
        .put("/alerts", json!({ "mail_to": vec!["x"; 20_000] }));
    assert_eq!(
        reply.refused(422, "invalid")["errors"]
            .as_array()
            .unwrap()
            .len(),
        10_000
    );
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
        assert!(
            reply.status == 413 && reply.text.contains("limit of 2 MiB or of 20,000 values"),
            "{reply:?}"
        );
    }

    // A file doesn't count towards that limit.
    let (browser, token) = server.browser();
    let file = format!(
        "kind,title,description\n{}",
        format!("incoming,t,{}\n", "x".repeat(10_000)).repeat(300)
    );
    let preview = upload_in_page(&browser, &token, "items", file.as_bytes());
    assert!(
        preview.text.contains("Import 300 rows"),
        "{:.2000}",
        preview.text
    );
    server.assert_unharmed();
}

#[test]
fn a_form_of_the_settings_is_read_into_no_more_than_was_sent() {
    let server = CappedServer::start();
    let (browser, token) = server.browser();
    let post = |path: &str, fields: String| {
        browser.upload(path, format!("csrf={token}&do=save&key=new&{fields}"))
    };

    // One long entry is listed 2,000 times.
    let entry = format!("rates[0]%23key=USD&rates[0]={}", "x".repeat(MIB));
    let reply = post(
        "/settings/organisation",
        "rates%23entry=rates[0]&".repeat(2_000) + &entry,
    );
    assert_eq!(reply.status, 422, "{:.500}", reply.text);
    server.assert_unharmed();

    let reply = post(
        "/settings/jobs/-new",
        format!("step.args=[{}1]", r#"{"a":1},"#.repeat(250_000)),
    );
    assert!(
        reply.status == 413 && reply.text.contains("20,000 values"),
        "{:.500}",
        reply.text
    );
    server.assert_unharmed();
}
