//! Tests of `dueline replay`, which reads an event log and compares policies on its work.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};

use crate::support::{Installation, OFFICE, assert_contains, assert_has};

/// One person is present from 08:00 to 14:00.
const LOG: &str = "case_id,activity,resource,start_time,end_time
slow,Check,ann,2027-02-01 08:00:00,2027-02-01 10:00:00
slow,Check,ann,2027-02-01 10:00:00,2027-02-01 12:00:00
quick,Check,ann,2027-02-01 12:00:00,2027-02-01 14:00:00
";

/// Replays a log, and returns the outcome, or the command's errors.
fn replay(log: impl AsRef<[u8]>, flags: &[&str]) -> Result<Value, String> {
    let installation = Installation::without_database();
    installation.write("log", log);
    installation.write("office.toml", OFFICE);

    let printed = installation.run(&[&["replay", "log", "--json"], flags].concat())?;
    Ok(serde_json::from_str(&printed).unwrap())
}

/// Returns each cause for which rows were left out, after the numbers of their first lines.
fn left_out(outcome: &Value) -> Vec<String> {
    let rows = outcome["left_out"].as_array().unwrap().iter();
    rows.map(|row| format!("{} {}", row["first_lines"], row["cause"].as_str().unwrap()))
        .collect()
}

/// Returns one figure of each policy, in the order of the table.
pub fn figures(outcome: &Value, field: &str) -> Vec<f64> {
    outcome["policies"]
        .as_array()
        .unwrap()
        .iter()
        .map(|policy| policy[field].as_f64().unwrap())
        .collect()
}

#[test]
fn lateness_is_counted_in_office_hours_and_unfinished_work_is_late() {
    // Two items arrive at 09:00, and gold is due after two hours.
    let log = "case,activity,resource,start,end,sla
        1,Check,ann,2027-02-01 09:00,2027-02-01 11:00,Z
        2,Check,ann,2027-02-01 09:00,2027-02-01 10:30,gold
        3,Check,ann,2027-02-01 16:00,2027-02-01 16:30,Z";

    let outcome = replay(log, &["--office", "office.toml"]).unwrap();
    assert_has!(outcome, { "items": 3, "people": 1, "left_out": [] });
    assert_has!(outcome["policies"][2], {
        "name": "pool-oldest",
        "late_percent": 33.333,
        "worst_hours_late": 1.5,
    });
    assert_eq!(
        figures(&outcome, "late_percent"),
        [0.0, 0.0, 33.333, 0.0, 0.0, 0.0, 0.0, 0.0]
    );

    let overloaded = replay(LOG, &["--load", "3", "--policy", "pool-oldest"]).unwrap();
    assert_has!(overloaded["policies"][0], { "unfinished": 2, "late_percent": 66.667 });
}

/// Splits each row of [`LOG`] into a start and a completion. The cells of an event are its case,
/// activity, resource, lifecycle step and time.
fn events_of_log() -> Vec<[&'static str; 5]> {
    let mut events = Vec::new();
    for row in LOG.lines().skip(1) {
        let cells: Vec<_> = row.split(',').collect();
        let [case, activity, resource, start, end] = cells[..] else {
            panic!("a row has five cells");
        };
        events.push([case, activity, resource, "start", start]);
        events.push([case, activity, resource, "COMPLETE", end]);
    }
    events
}

/// Returns [`LOG`] as a gzipped XES file, with a trace for each event.
fn log_as_packed_xes() -> Vec<u8> {
    let mut traces = String::new();
    for [case, activity, resource, step, time] in events_of_log() {
        let time = time.replace(' ', "T");
        traces += &format!(
            r#"<trace>
                <event>
                    <string key="concept:name" value="{activity}"/>
                    <string key="org:resource" value="{resource}"/>
                    <string key="lifecycle:transition" value="{step}"/>
                    <date key="time:timestamp" value="{time}.000+01:00"/>
                </event>
                <string key="concept:name" value="{case}"/>
            </trace>"#
        );
    }

    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    write!(packer, r#"<?xml version="1.0"?><log>{traces}</log>"#).unwrap();
    packer.finish().unwrap()
}

/// Returns [`LOG`] as a CSV file with a row for each event.
fn log_with_a_row_for_each_event() -> String {
    let mut log = "Case ID,Activity,Resource,Lifecycle,Timestamp\n".to_owned();
    for event in events_of_log() {
        log += &event.join(",");
        log.push('\n');
    }
    log
}

#[test]
fn a_log_gives_the_same_result_in_every_form() {
    let german = format!("\u{feff}{LOG}")
        .replace(',', ";")
        .replace('\n', "\r\n")
        .replace("2027-02-01", "01.02.2027");
    let american = LOG
        .replace("2027-02-01", "02/01/2027")
        .replace("resource", "who");
    let american_flags = ["--dates", "month-first", "--resource", "who"];
    let forms: [(Vec<u8>, &[&str]); 4] = [
        (log_as_packed_xes(), &[]),
        (log_with_a_row_for_each_event().into(), &[]),
        (german.into(), &[]),
        (american.into(), &american_flags),
    ];

    let expected = replay(LOG, &["--load", "2"]);

    for (log, flags) in forms {
        let outcome = replay(&log, &[flags, &["--load", "2"]].concat());
        assert_eq!(outcome, expected, "{}", String::from_utf8_lossy(&log));
    }
}

#[test]
fn every_row_that_gives_no_item_is_named_with_its_cause() {
    let faulty_rows = "\
        x,Check,ann,2027-02-01 12:00,2027-02-01 11:00\n\
        x,Check,,2027-02-01 12:00,2027-02-01 13:00\n\
        x,Check,ann,noon,\n\
        x,Check\n";
    let outcome = replay(format!("{LOG}{faulty_rows}"), &[]).unwrap();
    assert_eq!(
        left_out(&outcome),
        [
            "[8] it has another number of cells than the header",
            "[7] a time can't be read; write it like 2027-02-01 09:30:00",
            "[5] its end is before its start",
            "[6] it has no resource",
        ]
    );

    let unpaired_events = "case,activity,resource,lifecycle,time\n\
        1,A,ann,start,2027-02-01 09:00\n\
        1,A,ann,complete,2027-02-01 09:30\n\
        1,A,ann,complete,2027-02-01 09:40\n\
        2,A,ann,start,2027-02-01 09:50";
    let outcome = replay(unpaired_events, &[]).unwrap();
    assert_eq!(outcome["items"], json!(1));
    assert_eq!(
        left_out(&outcome),
        [
            "[5] it is a start without a completion",
            "[4] it is a completion without a start"
        ]
    );
}

#[test]
fn a_log_that_could_be_misread_is_refused() {
    for (log, message) in [
        (
            LOG.replace("resource", "who"),
            "log:1: no column holds the resource; name one with --resource",
        ),
        (
            LOG.replace("2027-02-01", "03/04/2027"),
            "log:2: \"03/04/2027 08:00:00\" could be read two ways; say --dates",
        ),
        (
            LOG.replacen("2027-02-01", "13/04/2027", 2)
                .replace("2027-02-01", "04/13/2027"),
            "log:3: \"04/13/2027 10:00:00\" has day and month in another order than line 2",
        ),
        (
            "<log><trace>".to_owned(),
            "log:1: the XES can't be read: it ends in the middle",
        ),
    ] {
        let error = replay(log, &[]).unwrap_err();
        assert_contains(&error, message);
    }
}

#[test]
fn the_report_stands_alone_and_shows_names_as_text() {
    let installation = Installation::without_database();
    installation.write("log.csv", LOG.replace("ann", "<script>"));

    let table = installation
        .run(&["replay", "log.csv", "--report", "report.html"])
        .unwrap();
    assert!(table.starts_with("3 items for 1 person"), "{table}");
    assert_contains(&table, "\ntriage ");

    let report = installation.read("report.html");
    assert_contains(&report, "&lt;script&gt;");
    assert_contains(&report, "Assumptions");
    assert_eq!(report.matches("<polyline").count(), 16);
    for script_or_link in ["<script", "href=", "src="] {
        assert!(!report.contains(script_or_link), "{script_or_link}");
    }
}

#[test]
fn the_default_leaves_no_more_late_than_a_shared_list_and_reports_its_take_overs() {
    let log = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../examples/synthetic-log.csv"
    );
    for load in ["0.9", "1.3"] {
        let policies = [
            "--policy", "pool-due", "--policy", "fair", "--policy", "help",
        ];
        let arguments = [&["replay", log, "--json", "--load", load], &policies[..]].concat();
        let printed = Installation::without_database().run(&arguments).unwrap();
        let outcome: Value = serde_json::from_str(&printed).unwrap();

        for figure in ["late_percent", "hours_late"] {
            let figures = figures(&outcome, figure);
            assert!(figures[2] <= figures[0], "{outcome}");
        }
        let take_overs = figures(&outcome, "take_overs_per_item");
        assert!(
            take_overs[..2] == [0.0, 0.0] && take_overs[2] > 0.0,
            "{outcome}"
        );
    }
}
