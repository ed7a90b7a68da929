//! The limits on the workbooks and text files that are uploaded for an import.

use super::{
    MIB,
    capped::CappedServer,
    packing::{SHARED_CELL, Workbook, gzip_repeated, row},
};
use crate::support::{Site, assert_has};

#[track_caller]
fn assert_refused(server: &CappedServer, book: Workbook, words: &str) {
    server.refuses("/imports/items", book.pack(), words);
}

fn header_only() -> Workbook {
    Workbook::of(&row(&["kind", "title"]))
}

/// Returns a workbook's list of relationships, which says where its sheet is.
fn sheet_at(path: &str) -> String {
    let relationship = format!(r#"<Relationship Id="r" Type="x/worksheet" Target="{path}"/>"#);
    format!("<Relationships>{relationship}</Relationships>")
}

#[test]
fn a_workbooks_cells_are_limited_as_they_would_be_written_out() {
    let server = CappedServer::start();
    let megabyte = "x".repeat(MIB);

    // A shared text counts once for each cell that shows it.
    let one_row = format!("<row>{}</row>", SHARED_CELL.repeat(2_000));
    let wide = Workbook::of(&one_row).with_shared_text(&megabyte);
    assert_refused(&server, wide, "row is longer than the limit of 4 MiB");

    let many_rows = row(&["kind", "title"]) + &format!("<row>{SHARED_CELL}</row>").repeat(2_000);
    let long = Workbook::of(&many_rows).with_shared_text(&megabyte);
    assert_refused(&server, long, "limit of 256 MiB");

    let long_text = Workbook::of(&row(&[&"x".repeat(5 * MIB)]));
    assert_refused(
        &server,
        long_text,
        "text or a tag is longer than the limit of 4 MiB",
    );

    let in_pieces = format!("{megabyte}&amp;").repeat(5);
    let long_cell = Workbook::of(&row(&[&in_pieces]));
    assert_refused(&server, long_cell, "cell is longer than the limit of 4 MiB");

    let many_cells = Workbook::of(&row(&["x"; 16_385]));
    assert_refused(&server, many_cells, "limit of 16,384 cells");
}

#[test]
fn a_workbooks_structure_is_limited_wherever_it_lies() {
    let server = CappedServer::start();
    let long = "0".repeat(MIB);

    // Each style gets a copy of its number format.
    let format = format!(r#"<numFmt numFmtId="200" formatCode="{long}"/>"#);
    let uses = r#"<xf numFmtId="200"/>"#.repeat(2_000);
    let styles =
        format!("<styleSheet><numFmts>{format}</numFmts><cellXfs>{uses}</cellXfs></styleSheet>");
    let many_styles = header_only().with("XL\\Styles.xml", &styles);
    assert_refused(&server, many_styles, "limit of 200 MiB");

    // Each sheet gets a copy of its path.
    let sheets = r#"<sheet name="a" r:id="r"/>"#.repeat(2_000);
    let many_sheets = header_only()
        .with("xl/_rels/workbook.xml.rels", &sheet_at(&long))
        .with("xl/workbook.xml", &format!("<workbook>{sheets}</workbook>"));
    assert_refused(&server, many_sheets, "limit of 200 MiB");

    // A sheet is checked whatever its part is called.
    let nested = header_only()
        .with("xl/_rels/workbook.xml.rels", &sheet_at("/a.png"))
        .with("a.png", &"<a>".repeat(100));
    assert_refused(&server, nested, "nested deeper than the limit of 64");

    let mut long_names = header_only();
    for number in 0..100 {
        long_names = long_names.with(&format!("{number:060000}"), "");
    }
    assert_refused(&server, long_names, "list of parts");

    // A part that is never opened needn't be XML, and the size that a sheet declares is ignored.
    let rows = row(&["kind", "title"]) + &row(&["incoming", "t"]);
    let sheet = format!(
        r#"<worksheet><dimension ref="A1:XFD1048576"/><sheetData>{rows}</sheetData></worksheet>"#
    );
    let ordinary = header_only()
        .with("xl/drawings/notes.vml", "<a><br></a>")
        .with("xl/worksheets/sheet1.xml", &sheet)
        .pack();
    let preview = server.admin.upload("/imports/previews/items", ordinary);
    assert_has!(preview.ok(), { "added": 1 });
}

#[test]
fn a_text_files_rows_and_cells_are_limited() {
    let server = CappedServer::start();
    let items_in_utf8 = "/imports/items?encoding=utf-8";

    let commas = format!("a{}b\n", ",".repeat(4_000_000));
    let packed = gzip_repeated("", &commas, 20);
    server.refuses("/imports/items", &packed, "limit of 200 times its size");
    server.refuses(items_in_utf8, &packed, "limit of 16,384 cells");

    let long_heading = format!("kind,title,{}\n", "x".repeat(MIB));
    server.refuses("/imports/items", long_heading, "limit of 1,000 bytes");

    let long_list = format!("key,actions\nann,{}\n", "a ".repeat(MIB));
    server.refuses("/imports/users", long_list, "limit of 10,000 characters");

    let rows = format!("ann,{}\n", "a ".repeat(4_000)).repeat(200);
    let many_lists = format!("key,actions\n{rows}");
    server.refuses("/imports/users", many_lists, "limit of 500,000 values");

    // The rows after a long gap must not be dropped in silence.
    let gap = "\n".repeat(5 * MIB);
    let with_gap = format!("kind,title\nincoming,a\n{gap}incoming,b\n");
    server.refuses(items_in_utf8, with_gap, "empty lines from here on");
}

#[test]
fn large_rows_go_live_in_small_chunks() {
    let site = Site::new();
    let gateway = site.user("gateway");
    let data = "7".repeat(900_000);
    let rows: String = (0..7)
        .map(|number| format!("incoming,{number},{data}\n"))
        .collect();
    let file = format!("kind,title,data\n{rows}");
    gateway.upload("/imports/items", file).is(201);

    assert!(site.runtime.block_on(site.engine.step_imports()).unwrap());
    // SQLite takes many chunks in one step while nobody waits.
    let created = if site.database.is_shared() { 5 } else { 7 };
    assert_has!(gateway.get("/imports/1").ok(), { "created": created });

    site.finish_imports();
    assert_has!(gateway.get("/imports/1").ok(), { "state": "live", "created": 7 });
}

#[test]
fn repeats_in_an_ods_file_are_limited_as_they_would_be_written_out() {
    let server = CappedServer::start();
    let cell = |attributes: &str, text: &str| {
        format!(
            r#"<table:table-cell office:value-type="string" {attributes}><text:p>{text}</text:p></table:table-cell>"#
        )
    };
    let ods_with_row = |attributes: &str, cells: String| {
        let content = format!(
            r#"<office:document-content><office:body><office:spreadsheet><table:table table:name="a">
            <table:table-row>{}</table:table-row><table:table-row {attributes}>{cells}</table:table-row>
            </table:table></office:spreadsheet></office:body></office:document-content>"#,
            cell("", "title")
        );
        let sample = include_bytes!("../../../../../testdata/imports/typed.ods");
        Workbook::unpack(sample).with("content.xml", &content)
    };

    let wide = ods_with_row(
        "",
        cell(r#"table:number-columns-repeated="4000000000""#, "x"),
    );
    assert_refused(&server, wide, "limit of 16,384 cells");

    let long = ods_with_row(r#"table:number-rows-repeated="4000000000""#, cell("", "x"));
    assert_refused(&server, long, "limit of 1,048,576 rows");

    let spaces = ods_with_row("", cell("", r#"x<text:s text:c="4000000000"/>x"#));
    assert_refused(&server, spaces, "limit of 4 MiB");
}
