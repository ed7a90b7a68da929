//! Imports of files as people really have them: in any encoding, locale and format.

mod holidays;
mod trackers;
mod workbooks;

pub use holidays::days;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, XlsxError};
use serde_json::{Value, json};

use crate::support::{Site, assert_contains, assert_has, column};

/// A table of two items, in its plainest form.
const CLEAN: &str = "kind,title,amount,currency,received_at,not_before\n\
    incoming,Müller & Söhne,1234.50,EUR,2027-01-13 09:30,2027-03-04\n\
    incoming,Café €,7,USD,2027-01-04 16:00,\n";

/// The same table, as a German spreadsheet saves it.
const GERMAN: &str = "Offene Vorgänge, Stand Januar;;\r\n\
    \r\n KIND ;Title;Amount;Currency;Received At;Not-Before;\r\n\
    incoming;Müller & Söhne;1.234,50;EUR;13.01.2027 09:30;04.03.27;\r\n\
    ;;;;;;\r\n\
    incoming;Café €;7;USD;04.01.2027 16:00;;\r\n";

/// The same table, as an American spreadsheet saves it.
const AMERICAN: &str = "sep=,\n\
    kind,title,amount,currency,received_at,not_before\r\
    incoming,Müller & Söhne,\"1,234.50\",EUR,1/13/2027 9:30 AM,3/4/2027\r\
    incoming,Café €,7,USD,1/4/2027 4:00 PM,\r";

/// Returns the same table as an xlsx file, with a heading and with empty cells around it.
fn workbook() -> Result<Vec<u8>, XlsxError> {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    let date_format = Format::new().set_num_format("dd/mm/yy");

    sheet.write(0, 1, "Open work")?;
    let header = [
        "Kind",
        "Title",
        "Amount",
        "Currency",
        "Received at",
        "Not before",
    ];
    sheet.write_row(2, 1, header)?;

    sheet.write_row(4, 1, ["incoming", "Müller & Söhne"])?;
    sheet.write(4, 3, 1_234.4 + 0.1)?;
    sheet.write(4, 4, "EUR")?;

    sheet.write_row(5, 1, ["incoming", "Café €"])?;
    sheet.write(5, 3, 7.0)?;
    sheet.write(5, 4, "USD")?;

    for (row, column, text) in [
        (4, 5, "2027-01-13 09:30:00"),
        (4, 6, "2027-03-04"),
        (5, 5, "2027-01-04 16:00:00"),
    ] {
        let date = ExcelDateTime::parse_from_str(text)?;
        sheet.write_datetime_with_format(row, column, date, &date_format)?;
    }

    book.save_to_buffer()
}

/// Encodes a text as little-endian UTF-16, with a byte order mark.
fn utf_16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

/// Encodes a text as Windows-1252. The text may have only Latin-1 letters and the euro sign.
fn windows_1252(text: &str) -> Vec<u8> {
    text.chars()
        .map(|letter| if letter == '€' { 0x80 } else { letter as u8 })
        .collect()
}

fn preview(site: &Site, route: &str, file: impl AsRef<[u8]>) -> Value {
    site.user("admin")
        .upload(&format!("/imports/previews/{route}"), file)
        .ok()
}

/// Returns the items that Dueline reads from a file, as JSON text.
fn items_read_from(site: &Site, file: &[u8]) -> String {
    let sample = preview(site, "items", file)["sample"].to_string();
    // A number in a workbook has no trailing zero.
    sample.replace("1234.50", "1234.5")
}

#[test]
fn a_table_gives_the_same_items_however_it_was_saved() {
    let site = Site::new();
    let expected = items_read_from(&site, CLEAN.as_bytes());
    let dates = r#""received_at":"2027-01-13T08:30:00Z","not_before":"2027-03-04""#;
    assert_contains(&expected, dates);

    for file in [
        GERMAN.into(),
        AMERICAN.into(),
        format!("\u{feff}{CLEAN}").into(),
        utf_16(&CLEAN.replace(',', "\t")),
        windows_1252(GERMAN),
        workbook().unwrap(),
    ] {
        let shown = String::from_utf8_lossy(&file);
        assert_eq!(items_read_from(&site, &file), expected, "{shown}");
    }
}

/// Returns the messages of a preview's errors, one on each line.
fn messages(preview: &Value) -> String {
    column(&preview["errors"], "message").join("\n")
}

#[test]
fn what_could_be_read_two_ways_names_the_flag_that_settles_it() {
    let site = Site::new();
    let file = "kind;title;Betrag;currency;due_at;Notiz\nincoming;t;1,234;EUR;03/04/2027;x\n";

    let unmapped = preview(&site, "rates", "currency;rate;Notiz\nUSD;1;x\n");
    assert_contains(&messages(&unmapped), "--column NAME=FIELD");

    let columns = "column=Betrag%3Damount&column=notiz%3D";
    let mapped = preview(&site, &format!("items?{columns}"), file);
    assert_eq!(
        messages(&mapped),
        "\"03/04/2027\" could be read two ways; say --dates day-first or --dates month-first\n\
         \"1,234\" could be read two ways; say --decimal point or --decimal comma"
    );
    site.user("admin")
        .upload(
            &format!("/imports/items?{columns}&skip_bad_rows=true"),
            file,
        )
        .invalid(&["due_at", "amount"]);

    let route = format!("items?{columns}&dates=day-first&decimal=point");
    let settled = preview(&site, &route, file);
    assert_has!(settled["sample"][0], { "amount": "1234", "due_at": "2027-04-03T22:00:00Z" });

    // One date has the day first, and the next has the month first.
    let mixed_dates = "user,from\nclerk-1,13/04/2027\nclerk-1,04/14/2027\n";
    let mixed = preview(&site, "absences", mixed_dates);
    assert_has!(mixed["errors"][0], {
        "line": 3, "field": "from",
        "message": "\"04/14/2027\" is not written in the way that line 2 set",
    });

    // Nothing in such a file settles a third date that fits both ways.
    let with_a_third = format!("{mixed_dates}clerk-1,03/04/2027\n");
    let unsettled = preview(&site, "absences", with_a_third);
    assert_has!(unsettled, { "rows": 0 });
    assert_contains(&unsettled["errors"].to_string(), "could be read two ways");
}

/// A file of two records. Those that aren't added change a record of the test office.
struct RecordFile {
    collection: &'static str,
    text: &'static str,
    added: usize,
}

const RECORD_FILES: [RecordFile; 4] = [
    RecordFile {
        collection: "users",
        text: "User;Name;Roles;Actions;Plannable percent;Release level\n\
               new;Zoë;Clerk, Lead;enquiry;80 %;C\n\
               clerk-2;Ann;;;;B\n",
        added: 1,
    },
    RecordFile {
        collection: "customers",
        text: "Customer,Name,SLA\nnew,New Ltd,gold\nacme,Acme AG,\n",
        added: 1,
    },
    RecordFile {
        collection: "rates",
        text: "Currency;Rate\ngbp;1,170\nUSD;0,95\n",
        added: 1,
    },
    RecordFile {
        collection: "absences",
        text: "User,From,Until,Substitute\n\
               clerk-1,2027-03-01,2027-03-05,clerk-2\n\
               clerk-2,2027-04-01,,\n",
        added: 2,
    },
];

#[test]
fn importing_records_twice_doubles_nothing() {
    let site = Site::new();
    let admin = site.user("admin");

    for file in RECORD_FILES {
        let path = format!("/imports/{}", file.collection);
        let changed = 2 - file.added;

        let previewed = preview(&site, file.collection, file.text);
        assert_has!(previewed, { "added": file.added, "changed": changed, "errors": [] });
        let first = admin.upload(&path, file.text).ok();
        assert_has!(first, { "added": file.added, "changed": changed });
        let second = admin.upload(&path, file.text).ok();
        assert_has!(second, { "added": 0, "changed": 0, "unchanged": 2 });
    }

    assert_has!(admin.get("/users/new").ok(), {
        "roles": ["clerk", "lead"], "entities": ["hamburg"], "plannable_percent": 80,
    });
    assert_has!(admin.get("/users/clerk-2").ok(), {
        "name": "Ann", "team": "credits",
        "release": { "level": "B", "limit": "250000", "currency": "USD" },
    });
    assert_has!(admin.get("/organisation").ok(), {
        "rates": { "GBP": "1.170", "JPY": "0.006", "USD": "0.95" },
    });
    let absences = admin.get("/absences").ok();
    assert_eq!(column(&absences, "until"), ["2027-03-05", "2027-04-01"]);
}

#[test]
fn bad_records_are_named_by_line_and_field_and_change_nothing() {
    let site = Site::new();
    let admin = site.user("admin");
    let file = "key,team,roles\na.b,nope,\ngood,,\nc,,boss\ngood,,\n,credits,\n";

    let refusal = admin
        .upload("/imports/users", file)
        .invalid(&["team", "roles[0]", "key", "key"]);
    assert_eq!(column(&refusal["errors"], "line"), ["2", "4", "5", "6"]);
    admin.get("/users/good").is(404);

    let import = admin.upload("/imports/users?skip_bad_rows=true", file).ok();
    assert_has!(import, { "added": 1, "skipped": 4 });
}

#[test]
fn a_broken_file_is_refused_with_its_cause() {
    let site = Site::new();
    let whole = workbook().unwrap();
    let files: [(&[u8], _); 4] = [
        (&whole[..900], "can't be read"),
        (b"\xd0\xcf\x11\xe0 and so on", "save it as xlsx"),
        (b"\x1f\x8b\x08", "can't be read"),
        (b"", "is empty"),
    ];

    for (file, cause) in files {
        let refusal = site
            .user("admin")
            .upload("/imports/items", file)
            .invalid(&[""]);
        assert_contains(refusal["detail"].as_str().unwrap(), cause);
    }
    site.user("admin")
        .upload("/imports/items?sheet=nope", whole)
        .invalid(&["sheet"]);
}

/// Returns an xlsx file with the sheets `Jan` and `Feb`, each of which has one item of order 1.
fn workbook_of_two_months() -> Result<Vec<u8>, XlsxError> {
    let mut book = Workbook::new();
    for (name, reference) in [("Jan", 1_234_567_890_123_456.0), ("Feb", 7.0)] {
        let sheet = book.add_worksheet();
        sheet.set_name(name)?;
        sheet.write_row(0, 0, ["kind", "title", "order", "reference"])?;
        sheet.write_row(1, 0, ["incoming", name, "1"])?;
        sheet.write(1, 3, reference)?;
    }
    book.save_to_buffer()
}

#[test]
fn each_sheet_of_a_workbook_is_imported_once_and_its_items_run_on_their_orders_clock() {
    let site = Site::new();
    let admin = site.user("admin");
    let file = workbook_of_two_months().unwrap();
    admin.put("/orders/1", json!({ "title": "t" })).is(201);
    site.pass("48h");

    // Without a name, the first sheet is imported. So the third upload repeats the first.
    admin.upload("/imports/items?", &file).is(201);
    admin.upload("/imports/items?sheet=feb", &file).is(201);
    admin.upload("/imports/items?sheet=Jan", &file).is(200);
    site.finish_imports();

    let items = admin.get("/items").ok();
    assert_eq!(column(&items, "reference"), ["1234567890123456", "7"]);
    assert_eq!(column(&items, "received_at"), ["2027-02-01T09:00:00Z"; 2]);
}
