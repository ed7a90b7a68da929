use serde_json::json;

use crate::support::{Reply, Site, assert_has, column};

fn upload(site: &Site, query: &str, file: &str) -> Reply {
    let reply = site
        .user("gateway")
        .send("POST", &format!("/imports/items?{query}"), file);
    site.finish_imports();
    reply
}

fn many(rows: usize) -> String {
    (0..rows).fold("kind,title\n".to_owned(), |file, row| {
        file + &format!("incoming,{row}\n")
    })
}

#[test]
fn a_spreadsheets_file_gives_the_items_that_it_shows() {
    let site = Site::new();
    let file = "\u{feff}Title;Kind;Received at;Subject type;Subject ID;Amount;Currency;Data;\r\n\
                \"Müller; Söhne\";incoming;2027-02-01 09:30;credit;007;12.50;usd;\"{\"\"a\"\": 1}\";\r\n;;;;;;;;\r\n";
    upload(&site, "", file).is(201);
    let item = site.user("gateway").get("/subjects/credit/007").ok();
    assert_has!(item, {
        "title": "Müller; Söhne", "received_at": "2027-02-01T08:30:00Z", "amount": "12.50", "currency": "USD", "data": { "a": 1 },
    });
}

#[test]
fn one_bad_row_refuses_the_file_unless_bad_rows_are_to_be_skipped() {
    let site = Site::new();
    let file = many(600) + "odd,x\nincoming,\nincoming,a,b\n";
    let problem = upload(&site, "", &file).invalid(&["kind", "title", ""]);
    assert_eq!(column(&problem["errors"], "line"), ["602", "603", "604"]);
    for table in ["items", "imports", "import_rows"] {
        assert_eq!(
            site.database
                .query(&format!("SELECT '' || count(*) FROM {table}")),
            ["0"],
            "{table}"
        );
    }
    let id = upload(&site, "skip_bad_rows=true", &file).is(201)["id"].clone();
    let import = site
        .user("gateway")
        .get(&format!("/imports/{}", id.as_str().unwrap()))
        .ok();
    assert_has!(import, { "state": "live", "rows": 603, "created": 600, "skipped": 3, "errors": problem["errors"] });
}

#[test]
fn what_could_be_misread_is_refused_with_its_column() {
    let site = Site::new();
    upload(&site, "", "kind,titel,kind\n").invalid(&["titel", "kind", "title"]);
    for (field, cell) in [
        ("amount", "1.500"),
        ("amount", "1,2,3"),
        ("due_at", "01/02/2027 10:00"),
        ("due_at", "46419"),
        ("data", "{"),
    ] {
        let amount = if field == "amount" {
            ("", "")
        } else {
            (";amount", ";1")
        };
        upload(
            &site,
            "",
            &format!(
                "kind;title;currency;{field}{}\nincoming;t;EUR;{cell}{}",
                amount.0, amount.1
            ),
        )
        .invalid(&[field]);
    }
}

#[test]
fn a_file_is_recognised_by_its_hash_and_a_row_by_its_subject() {
    let site = Site::new();
    let file = "kind,title,subject.type,subject.id\nincoming,a,credit,1\nincoming,b,,\n";
    upload(&site, "", file).is(201);
    assert_has!(upload(&site, "", file).ok(), { "repeated": true, "created": 2 });
    let second = upload(
        &site,
        "",
        "kind,title,subject.type,subject.id\nincoming,c,credit,1\nincoming,d,credit,2\n",
    )
    .is(201);
    let second = site
        .user("gateway")
        .get(&format!("/imports/{}", second["id"].as_str().unwrap()))
        .ok();
    assert_has!(second, { "created": 1, "duplicates": 1 });
    assert_eq!(
        column(&site.user("gateway").get("/items").ok(), "title"),
        ["a", "b", "d"]
    );
}

#[test]
fn another_node_goes_on_with_an_import_where_the_first_stopped() {
    let site = Site::new();
    assert_has!(site.user("gateway").send("POST", "/imports/items", &many(700)).is(201), {
        "state": "staged", "created": 0,
    });
    assert_eq!(site.user("gateway").get("/items").ok()["data"], json!([]));
    let other = site.second_engine();
    assert!(site.runtime.block_on(site.engine.step_imports()).unwrap());
    // SQLite takes many chunks in one step while nobody waits.
    let created = if site.database.is_shared() { 250 } else { 700 };
    assert_has!(site.user("gateway").get("/imports/1").ok(), { "created": created });
    while site.runtime.block_on(other.step_imports()).unwrap() {}
    let expected: Vec<_> = (0..700).map(|row| row.to_string()).collect();
    assert_eq!(
        column(&site.user("gateway").all("/items?limit=1000"), "title"),
        expected
    );
}
