//! Imports of items, which are staged first and then go live in chunks.

mod again;
mod undo;

use serde_json::{Value, json};

use crate::support::{Reply, Site, assert_has, column, id_of};

/// Uploads a file of items, and lets the import run to its end.
fn upload(site: &Site, query: &str, file: &str) -> Reply {
    let path = format!("/imports/items?{query}");
    let reply = site.user("gateway").upload(&path, file);
    site.finish_imports();
    reply
}

/// Returns an import as it is now.
fn reread_import(site: &Site, import: &Value) -> Value {
    let path = format!("/imports/{}", id_of(import));
    site.user("gateway").get(&path).ok()
}

/// Returns a file of good rows, whose titles count from 0.
fn numbered_rows(count: usize) -> String {
    let mut file = "kind,title\n".to_owned();
    for number in 0..count {
        file += &format!("incoming,{number}\n");
    }
    file
}

#[test]
fn a_spreadsheets_file_gives_the_items_that_it_shows() {
    let site = Site::new();
    let file = "\u{feff}Title;Kind;Received at;Subject type;Subject ID;Amount;Currency;Data;\r\n\
        \"Müller; Söhne\";incoming;2027-02-01 09:30;credit;007;12.50;usd;\"{\"\"a\"\": 1}\";\r\n\
        ;;;;;;;;\r\n";

    upload(&site, "", file).is(201);

    let item = site.user("gateway").get("/subjects/credit/007").ok();
    assert_has!(item, {
        "title": "Müller; Söhne", "received_at": "2027-02-01T08:30:00Z",
        "amount": "12.50", "currency": "USD", "data": { "a": 1 },
    });
}

#[test]
fn one_bad_row_refuses_the_file_unless_bad_rows_are_to_be_skipped() {
    let site = Site::new();
    let file = numbered_rows(600) + "odd,x\nincoming,\nincoming,a,b\n";

    let problem = upload(&site, "", &file).invalid(&["kind", "title", ""]);
    assert_eq!(column(&problem["errors"], "line"), ["602", "603", "604"]);
    for table in ["items", "imports", "import_rows"] {
        let sql = format!("SELECT '' || count(*) FROM {table}");
        assert_eq!(site.database.query(&sql), ["0"], "{table}");
    }

    let import = upload(&site, "skip_bad_rows=true", &file).is(201);
    assert_has!(reread_import(&site, &import), {
        "state": "live", "rows": 603, "created": 600, "skipped": 3, "errors": problem["errors"],
    });
}

#[test]
fn what_could_be_misread_is_refused_with_its_column() {
    let site = Site::new();

    upload(&site, "", "kind,titel,kind\n").invalid(&["kind", "titel", "title"]);

    for amount in ["1.500", "1,2,3"] {
        let file = format!("kind;title;currency;amount\nincoming;t;EUR;{amount}");
        upload(&site, "", &file).invalid(&["amount"]);
    }

    for (field, cell) in [
        ("due_at", "01/02/2027 10:00"),
        ("due_at", "46419"),
        ("data", "{"),
    ] {
        let file = format!("kind;title;currency;{field};amount\nincoming;t;EUR;{cell};1");
        upload(&site, "", &file).invalid(&[field]);
    }
}

#[test]
fn a_file_is_recognised_by_its_hash_and_a_row_by_its_subject() {
    let site = Site::new();
    let first = "kind,title,subject.type,subject.id\nincoming,a,credit,1\nincoming,b,,\n";
    upload(&site, "", first).is(201);

    assert_has!(upload(&site, "", first).ok(), { "repeated": true, "created": 2 });

    let second = "kind,title,subject.type,subject.id\nincoming,c,credit,1\nincoming,d,credit,2\n";
    let import = upload(&site, "", second).is(201);
    assert_has!(reread_import(&site, &import), { "created": 1, "duplicates": 1 });

    let items = site.user("gateway").get("/items").ok();
    assert_eq!(column(&items, "title"), ["a", "b", "d"]);
}

#[test]
fn another_node_goes_on_with_an_import_where_the_first_stopped() {
    let site = Site::new();
    let gateway = site.user("gateway");
    let import = gateway.upload("/imports/items", numbered_rows(700)).is(201);
    assert_has!(import, { "state": "staged", "created": 0 });
    assert_eq!(gateway.get("/items").ok()["data"], json!([]));
    let other = site.second_engine();

    // The first node takes one step. On SQLite, a step takes many chunks while nobody waits.
    assert!(site.runtime.block_on(site.engine.step_imports()).unwrap());
    let created = if site.database.is_shared() { 250 } else { 700 };
    assert_has!(gateway.get("/imports/1").ok(), { "created": created });

    while site.runtime.block_on(other.step_imports()).unwrap() {}

    let expected: Vec<_> = (0..700).map(|row| row.to_string()).collect();
    assert_eq!(column(&gateway.all("/items?limit=1000"), "title"), expected);
}
