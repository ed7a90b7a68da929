//! Holidays from iCalendar files.

use serde_json::{Value, json};

use super::{CLEAN, utf_16, windows_1252};
use crate::support::{Installation, OFFICE, assert_contains, column};

const HOLIDAYS: &str = include_str!("../../../../../examples/files/holidays.ics");

/// Runs `dueline calendar show`. Returns the date and the name of each day, or the error output.
pub fn days(installation: &Installation, arguments: &[&str]) -> Result<Vec<String>, String> {
    let printed = installation.run(&[&["calendar", "show", "--json"], arguments].concat())?;
    let shown: Value = serde_json::from_str(&printed).unwrap();

    let dates = column(&shown["days"], "date");
    let names = column(&shown["days"], "name");
    let days = dates
        .iter()
        .zip(names)
        .map(|(date, name)| format!("{date} {name}"));
    Ok(days.collect())
}

fn days_in(installation: &Installation, year: &str) -> Vec<String> {
    days(installation, &["h.ics", "--year", year]).unwrap()
}

#[test]
fn a_calendar_has_its_series_exceptions_and_long_events_however_it_was_saved() {
    let installation = Installation::without_database();
    let folded = HOLIDAYS
        .replace("Harbour", "Har\n bour")
        .replace('\n', "\r\n");
    let in_singapore = HOLIDAYS
        .replace(";VALUE=DATE:20270802", ":20270801T160000Z")
        .replace(";VALUE=DATE:20270804", ":20270803T160000Z");
    let with_empty_lines = HOLIDAYS.replace("END:VEVENT\n", "END:VEVENT\n\n");

    for file in [
        HOLIDAYS.into(),
        folded.into_bytes(),
        utf_16(HOLIDAYS),
        windows_1252(HOLIDAYS),
        in_singapore.into_bytes(),
        with_empty_lines.into_bytes(),
    ] {
        installation.write("h.ics", file);

        assert_eq!(
            days_in(&installation, "2027"),
            [
                "2027-01-01 New Year's Day",
                "2027-05-31 Spring Day",
                "2027-08-02 Harbour Fête, all day",
                "2027-08-03 Harbour Fête, all day"
            ]
        );
        assert_eq!(days_in(&installation, "2028"), ["2028-05-29 Spring Day"]);
        assert_eq!(
            days_in(&installation, "2029"),
            ["2029-01-01 New Year's Day", "2029-06-04 Spring Day"]
        );
    }

    let mut filtered = vec!["h.ics", "--year", "2027"];
    filtered.extend(["--category", "public holiday", "--except", "Spring Day"]);
    assert_eq!(
        days(&installation, &filtered).unwrap(),
        ["2027-01-01 New Year's Day"]
    );

    let error = days(&installation, &["h.ics", "--name", "Sping Day"]).unwrap_err();
    assert_contains(&error, "no event has the name");
}

#[test]
fn a_broken_calendar_is_refused_with_its_cause() {
    let installation = Installation::without_database();

    for (file, cause) in [
        (&HOLIDAYS[..300], "cut off"),
        (&HOLIDAYS.replace("YEARLY", "OFTEN"), "RRULE"),
        (&HOLIDAYS.replace("20270802", "20271302"), "is not a date"),
        (CLEAN, "not an iCalendar"),
    ] {
        installation.write("h.ics", file);
        let error = days(&installation, &["h.ics"]).unwrap_err();
        assert_contains(&error, cause);
    }
}

#[test]
fn holidays_are_added_to_a_calendar_once() {
    let installation = Installation::with_office(OFFICE);
    let server = installation.serve();
    installation.write("h.ics", HOLIDAYS);
    let import = [
        "import",
        "holidays",
        "h.ics",
        "--calendar",
        "de",
        "--year",
        "2027",
    ];

    let first = installation.run_as(&server, "admin", &import).unwrap();
    let second = installation.run_as(&server, "admin", &import).unwrap();

    assert_eq!(first, "Added 2 holidays to de.");
    assert_eq!(second, "Added 0 holidays to de.");
}

#[test]
fn a_category_may_stand_in_an_events_description() {
    let installation = Installation::without_database();
    installation.write(
        "h.ics",
        include_bytes!("../../../../../testdata/imports/described.ics"),
    );

    let public = days(&installation, &["h.ics", "--category", "Public holiday"]);

    assert_eq!(public.unwrap(), ["2027-01-18 A day off"]);
}

#[test]
fn a_fold_inside_a_letter_and_an_event_across_summer_time_are_read() {
    let installation = Installation::with_office(OFFICE);
    let server = installation.serve();
    installation.write(
        "h.ics",
        include_bytes!("../../../../../testdata/imports/awkward.ics"),
    );
    assert_eq!(days_in(&installation, "2027")[0], "2027-01-06 Drei Könige");

    let import = ["import", "holidays", "h.ics", "--calendar", "new"];
    let mut command = installation.command(&import);
    command.args([
        "--url",
        &server.url,
        "--token",
        &installation.token("admin"),
    ]);
    let warning = String::from_utf8(command.output().unwrap().stderr).unwrap();

    assert_contains(&warning, "these days move no deadline");
    let calendar = installation
        .client(&server, "admin")
        .get("/calendars/new")
        .ok();
    let expected = ["01-06", "03-26", "03-27", "03-28", "03-29"].map(|day| format!("2027-{day}"));
    assert_eq!(calendar["holidays"], json!(expected));
}
