use super::*;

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
