//! Small inputs that would take much memory or time. Each is refused with its limit, and the server goes on serving.
#![cfg(target_os = "linux")]

mod capped;
mod fuzz;
mod packing;

use capped::{CappedServer, run_on};
use packing::{Workbook, gzip, gzip_repeated, row};
use serde_json::json;

use crate::support::{Client, Installation, Reply, Site, assert_has, at};

const MIB: usize = 1 << 20;
const SHARED_CELL: &str = r#"<c t="s"><v>0</v></c>"#;

fn calendar(events: &str) -> String {
    format!("BEGIN:VCALENDAR\n{events}END:VCALENDAR\n")
}

fn event(lines: &str) -> String {
    format!("BEGIN:VEVENT\nDTSTART:20270101\n{lines}\nEND:VEVENT\n")
}

#[track_caller]
fn command_refuses(arguments: &[&str], input: impl AsRef<[u8]>, words: &str) {
    let errors = run_on(&Installation::without_database(), arguments, input.as_ref()).unwrap_err();
    assert!(
        errors.contains(words),
        "expected {words:?}, got {errors:.500}"
    );
}

#[test]
fn a_workbooks_cells_are_limited_as_they_would_be_written_out() {
    let server = CappedServer::start();
    let refuses = |book: Workbook, words| server.refuses("/imports/items", book.pack(), words);
    let header = row(&["kind", "title"]);

    let one_row = format!("<row>{}</row>", SHARED_CELL.repeat(2_000));
    refuses(
        Workbook::of(&one_row).with_shared_text(&"x".repeat(MIB)),
        "row is longer than the limit of 4 MiB",
    );
    let many_rows = header + &format!("<row>{SHARED_CELL}</row>").repeat(2_000);
    refuses(
        Workbook::of(&many_rows).with_shared_text(&"x".repeat(MIB)),
        "limit of 256 MiB",
    );

    refuses(
        Workbook::of(&row(&[&"x".repeat(5 * MIB)])),
        "text or a tag is longer than the limit of 4 MiB",
    );
    let in_pieces = format!("{}&amp;", "x".repeat(MIB)).repeat(5);
    refuses(
        Workbook::of(&row(&[&in_pieces])),
        "cell is longer than the limit of 4 MiB",
    );
    refuses(Workbook::of(&row(&["x"; 16_385])), "limit of 16,384 cells");
}

#[test]
fn a_workbooks_structure_is_limited_wherever_it_lies() {
    let server = CappedServer::start();
    let refuses = |book: Workbook, words| server.refuses("/imports/items", book.pack(), words);
    let book = || Workbook::of(&row(&["kind", "title"]));

    // Each style gets a copy of its number format, and each sheet one of its path.
    let long = "0".repeat(MIB);
    let styles = format!(
        r#"<styleSheet><numFmts><numFmt numFmtId="200" formatCode="{long}"/></numFmts><cellXfs>{}</cellXfs></styleSheet>"#,
        r#"<xf numFmtId="200"/>"#.repeat(2_000)
    );
    refuses(book().with("XL\\Styles.xml", &styles), "limit of 200 MiB");
    let path = format!(
        r#"<Relationships><Relationship Id="r" Type="x/worksheet" Target="{long}"/></Relationships>"#
    );
    let sheets = format!(
        "<workbook>{}</workbook>",
        r#"<sheet name="a" r:id="r"/>"#.repeat(2_000)
    );
    refuses(
        book()
            .with("xl/_rels/workbook.xml.rels", &path)
            .with("xl/workbook.xml", &sheets),
        "limit of 200 MiB",
    );

    let elsewhere = r#"<Relationships><Relationship Id="r" Type="x/worksheet" Target="/a.png"/></Relationships>"#;
    let nested = book()
        .with("xl/_rels/workbook.xml.rels", elsewhere)
        .with("a.png", &"<a>".repeat(100));
    refuses(nested, "nested deeper than the limit of 64");

    let mut crowded = book();
    crowded
        .0
        .extend((0..100).map(|number| (format!("{number:060000}"), Vec::new())));
    refuses(crowded, "list of parts");

    // What is never opened needn't be XML, and a sheet's word on its own size is not believed.
    let rows = row(&["kind", "title"]) + &row(&["incoming", "t"]);
    let sheet = format!(
        r#"<worksheet><dimension ref="A1:XFD1048576"/><sheetData>{rows}</sheetData></worksheet>"#
    );
    let ordinary = book()
        .with("xl/drawings/notes.vml", "<a><br></a>")
        .with("xl/worksheets/sheet1.xml", &sheet);
    assert_has!(server.admin.upload("/imports/previews/items", ordinary.pack()).ok(), { "added": 1 });
}

#[test]
fn a_text_files_rows_and_cells_are_limited() {
    let server = CappedServer::start();
    let commas = format!("a{}b\n", ",".repeat(4_000_000));
    server.refuses(
        "/imports/items",
        gzip_repeated("", &commas, 20),
        "limit of 200 times its size",
    );
    server.refuses(
        "/imports/items?encoding=utf-8",
        gzip_repeated("", &commas, 20),
        "limit of 16,384 cells",
    );
    server.refuses(
        "/imports/items",
        format!("kind,title,{}\n", "x".repeat(MIB)),
        "limit of 1,000 bytes",
    );
    server.refuses(
        "/imports/users",
        format!("key,actions\nann,{}\n", "a ".repeat(MIB)),
        "limit of 10,000 characters",
    );
    let long_lists = format!("ann,{}\n", "a ".repeat(4_000)).repeat(200);
    server.refuses(
        "/imports/users",
        format!("key,actions\n{long_lists}"),
        "limit of 500,000 values",
    );

    // The rows after a long gap must not be dropped in silence.
    let gap = format!(
        "kind,title\nincoming,a\n{}incoming,b\n",
        "\n".repeat(5 * MIB)
    );
    server.refuses(
        "/imports/items?encoding=utf-8",
        gap,
        "empty lines from here on",
    );
}

#[test]
fn large_rows_go_live_in_small_chunks() {
    let site = Site::new();
    let data = "7".repeat(900_000);
    let rows: String = (0..7)
        .map(|number| format!("incoming,{number},{data}\n"))
        .collect();
    site.user("gateway")
        .upload("/imports/items", format!("kind,title,data\n{rows}"))
        .is(201);
    assert!(site.runtime.block_on(site.engine.step_imports()).unwrap());
    // SQLite takes many chunks in one step while nobody waits.
    let created = if site.database.is_shared() { 5 } else { 7 };
    assert_has!(site.user("gateway").get("/imports/1").ok(), { "created": created });
    site.finish_imports();
    assert_has!(site.user("gateway").get("/imports/1").ok(), { "state": "live", "created": 7 });
}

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

fn upload_in_page(browser: &Client, token: &str, what: &str, file: &[u8]) -> Reply {
    let part =
        |name: &str| format!("--boundary\r\nContent-Disposition: form-data; name={name}\r\n\r\n");
    let start = format!(
        "{}{token}\r\n{}{what}\r\n{}",
        part("csrf"),
        part("what"),
        part("file; filename=f")
    );
    let body = [start.as_bytes(), file, b"\r\n--boundary--\r\n"].concat();
    browser
        .with("Content-Type", "multipart/form-data; boundary=boundary")
        .upload("/imports", body)
}

#[test]
fn a_calendar_is_limited() {
    let show = ["calendar", "show", "input", "--year", "2200"];
    let refuses = |events: String, words| command_refuses(&show, calendar(&events), words);
    refuses(event(&"A:\n".repeat(500_001)), "limit of 500,000 values");
    refuses(
        event(&format!("SUMMARY:{}", "x".repeat(MIB))),
        "limit of 60,000 bytes",
    );
    refuses(
        event(&format!("SUMMARY:{}\nRRULE:FREQ=DAILY", "x".repeat(50_000))),
        "limit of 32 MiB",
    );
    refuses(
        event(&"RRULE:FREQ=YEARLY;COUNT=1\n".repeat(1_000)),
        "limit of 100,000 years",
    );
    refuses(event("DTEND:29990101"), "limit of 100,000 days");
    refuses("BEGIN:A\n".repeat(100_000), "limit of 8");
    let moved = event(&format!(
        "UID:a\nRECURRENCE-ID:{}20270101",
        "20270101,".repeat(5_000)
    ));
    refuses(
        moved + &event("UID:a").repeat(300),
        "limit of a million moved days",
    );

    // A long attachment does no harm.
    let attached = calendar(&event(&format!("ATTACH:{}", "x".repeat(MIB))));
    run_on(
        &Installation::without_database(),
        &show,
        attached.as_bytes(),
    )
    .unwrap();
}

#[test]
fn an_event_log_is_limited() {
    let refuses = |log: Vec<u8>, words| {
        command_refuses(&["replay", "input", "--encoding", "utf-8"], log, words)
    };
    let megabyte = "x".repeat(MIB);
    refuses(gzip_repeated("<log><!--", &megabyte, 600), "limit of 4 MiB");
    refuses(gzip("<a>".repeat(100_000)), "limit of 64");
    let large_event = format!(r#"<event><string key="a" value="{megabyte}"/></event>"#);
    refuses(
        format!("<log><trace>{}", large_event.repeat(65)).into(),
        "trace takes more than the limit of 64 MiB",
    );
}

#[test]
fn an_office_file_is_limited_before_it_is_parsed() {
    let refuses = |file: String, words| command_refuses(&["apply", "input"], file, words);
    refuses(
        format!("a = [{}]", "1,".repeat(15_000_000)),
        "limit of 500,000 values",
    );
    let dotted: String = (0..5_000)
        .map(|number| format!("{number}{} = 1\n", ".a".repeat(70)))
        .collect();
    refuses(dotted, "limit of 50,000 tables");
    refuses("\n".repeat(3_000_001), "limit of 3 million");
    // Each entry's path starts with the key. This file is read, and only the call then fails.
    refuses(
        format!("{} = [{}]", "k".repeat(100_000), "1,".repeat(10_000)),
        "--token",
    );
}
