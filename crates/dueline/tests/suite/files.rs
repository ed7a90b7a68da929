//! Files as people really have them.

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::{Value, json};

use crate::support::{Installation, OFFICE, Site, assert_has, column};

const CLEAN: &str = "kind,title,amount,currency,received_at,not_before\n\
    incoming,Müller & Söhne,1234.50,EUR,2027-01-13 09:30,2027-03-04\n\
    incoming,Café €,7,USD,2027-01-04 16:00,\n";

fn preview(site: &Site, route: &str, file: impl AsRef<[u8]>) -> Value {
    site.user("admin")
        .upload(&format!("/imports/previews/{route}"), file)
        .ok()
}

fn workbook() -> Vec<u8> {
    let (mut book, date) = (Workbook::new(), Format::new().set_num_format("dd/mm/yy"));
    let (sheet, at) = (book.add_worksheet(), |text| {
        ExcelDateTime::parse_from_str(text).unwrap()
    });
    sheet
        .write(0, 1, "Open work")
        .unwrap()
        .write_row(
            2,
            1,
            [
                "Kind",
                "Title",
                "Amount",
                "Currency",
                "Received at",
                "Not before",
            ],
        )
        .unwrap();
    for (row, (title, amount, currency, received)) in (4..).zip([
        (
            "Müller & Söhne",
            1_234.4 + 0.1,
            "EUR",
            "2027-01-13 09:30:00",
        ),
        ("Café €", 7.0, "USD", "2027-01-04 16:00:00"),
    ]) {
        sheet
            .write_row(row, 1, ["incoming", title])
            .unwrap()
            .write(row, 3, amount)
            .unwrap()
            .write(row, 4, currency)
            .unwrap();
        sheet
            .write_datetime_with_format(row, 5, at(received), &date)
            .unwrap();
    }
    sheet
        .write_datetime_with_format(4, 6, at("2027-03-04"), &date)
        .unwrap();
    book.save_to_buffer().unwrap()
}

#[test]
fn a_table_gives_the_same_items_however_it_was_saved() {
    let german = "Offene Vorgänge, Stand Januar;;\r\n\r\n KIND ;Title;Amount;Currency;Received At;Not-Before;\r\n\
        incoming;Müller & Söhne;1.234,50;EUR;13.01.2027 09:30;04.03.27;\r\n;;;;;;\r\nincoming;Café €;7;USD;04.01.2027 16:00;;\r\n";
    let american = "sep=,\nkind,title,amount,currency,received_at,not_before\r\
        incoming,Müller & Söhne,\"1,234.50\",EUR,1/13/2027 9:30 AM,3/4/2027\rincoming,Café €,7,USD,1/4/2027 4:00 PM,\r";
    let utf16 = format!("\u{feff}{}", CLEAN.replace(',', "\t"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let windows = german
        .chars()
        .map(|letter| if letter == '€' { 0x80 } else { letter as u8 })
        .collect();
    let site = Site::new();
    let understood = |file: &[u8]| {
        preview(&site, "items", file)["sample"]
            .to_string()
            .replace("1234.50", "1234.5")
    };
    assert!(
        understood(CLEAN.as_bytes())
            .contains(r#""not_before":"2027-03-04","received_at":"2027-01-13T08:30:00Z""#)
    );
    for file in [
        german.into(),
        american.into(),
        format!("\u{feff}{CLEAN}").into(),
        utf16,
        windows,
        workbook(),
    ] {
        assert_eq!(
            understood(&file),
            understood(CLEAN.as_bytes()),
            "{}",
            String::from_utf8_lossy(&file)
        );
    }
}

#[test]
fn what_could_be_read_two_ways_names_the_flag_that_settles_it() {
    let (site, file) = (
        Site::new(),
        "kind;title;Betrag;currency;due_at;Notiz\nincoming;t;1,234;EUR;03/04/2027;x\n",
    );
    let messages = |query: &str| {
        column(
            &preview(&site, &format!("items?{query}"), file)["errors"],
            "message",
        )
        .join("\n")
    };
    assert!(messages("").contains("--column NAME=FIELD"));
    let mapped = "column=Betrag%3Damount&column=notiz%3D";
    let doubts = "\"03/04/2027\" could be read two ways; say --dates day-first or --dates month-first\n\
        \"1,234\" could be read two ways; say --decimal point or --decimal comma";
    assert_eq!(messages(mapped), doubts);
    site.user("admin")
        .upload(&format!("/imports/items?{mapped}&skip_bad_rows=true"), file)
        .invalid(&["due_at", "amount"]);
    let settled = preview(
        &site,
        &format!("items?{mapped}&dates=day-first&decimal=point"),
        file,
    );
    assert_has!(settled["sample"][0], { "amount": "1234", "due_at": "2027-04-03T22:00:00Z" });
    let mixed = preview(
        &site,
        "absences",
        "user,from\nclerk-1,13/04/2027\nclerk-1,04/14/2027\n",
    );
    assert_has!(mixed["errors"][0], {
        "line": 3, "field": "from", "message": "\"04/14/2027\" is not written in the way that line 2 set",
    });
    let torn = preview(
        &site,
        "absences",
        "user,from\nclerk-1,13/04/2027\nclerk-1,04/14/2027\nclerk-1,03/04/2027\n",
    );
    assert!(
        torn["rows"] == 0
            && torn["errors"]
                .to_string()
                .contains("could be read two ways"),
        "{torn}"
    );
}

#[test]
fn importing_records_twice_doubles_nothing() {
    let (site, files) = (
        Site::new(),
        [
            (
                "users",
                "User;Name;Roles;Actions;Plannable percent;Release level\nnew;Zoë;Clerk, Lead;enquiry;80 %;C\nclerk-2;Ann;;;;B\n",
                1,
            ),
            (
                "customers",
                "Customer,Name,SLA\nnew,New Ltd,gold\nacme,Acme AG,\n",
                1,
            ),
            ("rates", "Currency;Rate\ngbp;1,170\nUSD;0,95\n", 1),
            (
                "absences",
                "User,From,Until,Substitute\nclerk-1,2027-03-01,2027-03-05,clerk-2\nclerk-2,2027-04-01,,\n",
                2,
            ),
        ],
    );
    let admin = site.user("admin");
    for (what, file, added) in files {
        assert_has!(preview(&site, what, file), { "added": added, "changed": 2 - added, "errors": [] });
        assert_has!(admin.upload(&format!("/imports/{what}"), file).ok(), { "added": added, "changed": 2 - added });
        assert_has!(admin.upload(&format!("/imports/{what}"), file).ok(), { "added": 0, "changed": 0, "unchanged": 2 });
    }
    assert_has!(admin.get("/users/new").ok(), {
        "roles": ["clerk", "lead"], "entities": ["hamburg"], "plannable_percent": 80,
    });
    assert_has!(admin.get("/users/clerk-2").ok(), {
        "name": "Ann", "team": "credits", "release": { "level": "B", "limit": "250000", "currency": "USD" },
    });
    assert_has!(admin.get("/organisation").ok(), { "rates": { "GBP": "1.170", "JPY": "0.006", "USD": "0.95" } });
    assert_eq!(
        column(&admin.get("/absences").ok(), "until"),
        ["2027-03-05", "2027-04-01"]
    );
}

#[test]
fn bad_records_are_named_by_line_and_field_and_change_nothing() {
    let (site, file) = (
        Site::new(),
        "key,team,roles\na.b,nope,\ngood,,\nc,,boss\ngood,,\n,credits,\n",
    );
    let refusal = site
        .user("admin")
        .upload("/imports/users", file)
        .invalid(&["team", "roles[0]", "key", "key"]);
    assert_eq!(column(&refusal["errors"], "line"), ["2", "4", "5", "6"]);
    site.user("admin").get("/users/good").is(404);
    assert_has!(site.user("admin").upload("/imports/users?skip_bad_rows=true", file).ok(), { "added": 1, "skipped": 4 });
}

#[test]
fn a_broken_file_is_refused_with_its_cause() {
    let (site, whole) = (Site::new(), workbook());
    let files: [(&[u8], _); 4] = [
        (&whole[..900], "can't be read"),
        (b"\xd0\xcf\x11\xe0 and so on", "save it as xlsx"),
        (b"\x1f\x8b\x08", "can't be read"),
        (b"", "is empty"),
    ];
    for (file, cause) in files {
        assert!(
            site.user("admin")
                .upload("/imports/items", file)
                .invalid(&[""])["detail"]
                .as_str()
                .unwrap()
                .contains(cause),
            "{cause}"
        );
    }
    site.user("admin")
        .upload("/imports/items?sheet=nope", whole)
        .invalid(&["sheet"]);
}

const HOLIDAYS: &str = include_str!("../../../../examples/files/holidays.ics");

pub fn days(installation: &Installation, arguments: &[&str]) -> Result<Vec<String>, String> {
    let shown: Value = serde_json::from_str(
        &installation.run(&[&["calendar", "show", "--json"], arguments].concat())?,
    )
    .unwrap();
    Ok(column(&shown["days"], "date")
        .iter()
        .zip(column(&shown["days"], "name"))
        .map(|(date, name)| format!("{date} {name}"))
        .collect())
}

#[test]
fn a_calendar_has_its_series_exceptions_and_long_events_however_it_was_saved() {
    let installation = Installation::without_database();
    let utf16 = format!("\u{feff}{HOLIDAYS}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let in_singapore = HOLIDAYS
        .replace(";VALUE=DATE:20270802", ":20270801T160000Z")
        .replace(";VALUE=DATE:20270804", ":20270803T160000Z");
    let folded = HOLIDAYS
        .replace("Harbour", "Har\n bour")
        .replace('\n', "\r\n");
    let windows = HOLIDAYS.chars().map(|letter| letter as u8).collect();
    for file in [
        HOLIDAYS.into(),
        folded.into_bytes(),
        utf16,
        windows,
        in_singapore.into(),
        HOLIDAYS.replace("END:VEVENT\n", "END:VEVENT\n\n").into(),
    ] {
        installation.write("h.ics", file);
        let of = |year| days(&installation, &["h.ics", "--year", year]).unwrap();
        assert_eq!(
            of("2027"),
            [
                "2027-01-01 New Year's Day",
                "2027-05-31 Spring Day",
                "2027-08-02 Harbour Fête, all day",
                "2027-08-03 Harbour Fête, all day"
            ]
        );
        assert_eq!(
            (of("2028"), of("2029")),
            (
                vec!["2028-05-29 Spring Day".into()],
                vec![
                    "2029-01-01 New Year's Day".into(),
                    "2029-06-04 Spring Day".into()
                ]
            )
        );
    }
    assert_eq!(
        days(
            &installation,
            &[
                "h.ics",
                "--year",
                "2027",
                "--category",
                "public holiday",
                "--except",
                "Spring Day"
            ]
        )
        .unwrap(),
        ["2027-01-01 New Year's Day"]
    );
    assert!(
        days(&installation, &["h.ics", "--name", "Sping Day"])
            .unwrap_err()
            .contains("no event has the name")
    );
    for (file, cause) in [
        (&HOLIDAYS[..300], "cut off"),
        (&HOLIDAYS.replace("YEARLY", "OFTEN"), "RRULE"),
        (&HOLIDAYS.replace("20270802", "20271302"), "is not a date"),
        (CLEAN, "not an iCalendar"),
    ] {
        installation.write("h.ics", file);
        assert!(
            days(&installation, &["h.ics"]).unwrap_err().contains(cause),
            "{cause}"
        );
    }
}

#[test]
fn holidays_are_added_to_a_calendar_once() {
    let installation = Installation::with_office(OFFICE);
    let server = installation.serve();
    installation.write("h.ics", HOLIDAYS);
    let import = || {
        installation
            .run_as(
                &server,
                "admin",
                &[
                    "import",
                    "holidays",
                    "h.ics",
                    "--calendar",
                    "de",
                    "--year",
                    "2027",
                ],
            )
            .unwrap()
    };
    assert_eq!(
        [import(), import()],
        ["Added 2 holidays to de.", "Added 0 holidays to de."]
    );
}

#[test]
fn each_sheet_of_a_workbook_is_imported_once_and_its_items_run_on_their_orders_clock() {
    let (site, mut book) = (Site::new(), Workbook::new());
    for (name, reference) in [("Jan", 1_234_567_890_123_456.0), ("Feb", 7.0)] {
        let sheet = book
            .add_worksheet()
            .set_name(name)
            .unwrap()
            .write_row(0, 0, ["kind", "title", "order", "reference"])
            .unwrap();
        sheet
            .write_row(1, 0, ["incoming", name, "1"])
            .unwrap()
            .write(1, 3, reference)
            .unwrap();
    }
    let (admin, file) = (site.user("admin"), book.save_to_buffer().unwrap());
    admin.put("/orders/1", json!({ "title": "t" })).is(201);
    site.pass("48h");
    assert_eq!(
        ["", "sheet=feb", "sheet=Jan"].map(|query| admin
            .upload(&format!("/imports/items?{query}"), &file)
            .status),
        [201, 201, 200]
    );
    site.finish_imports();
    let items = admin.get("/items").ok();
    assert_eq!(
        [column(&items, "reference"), column(&items, "received_at")],
        [["1234567890123456", "7"], ["2027-02-01T09:00:00Z"; 2]]
    );
}
