use std::io::Write;

use serde_json::{Value, json};

use crate::support::{Installation, OFFICE, assert_has};

/// One person is present from 08:00 to 14:00.
const LOG: &str = "case_id,activity,resource,start_time,end_time
slow,Check,ann,2027-02-01 08:00:00,2027-02-01 10:00:00
slow,Check,ann,2027-02-01 10:00:00,2027-02-01 12:00:00
quick,Check,ann,2027-02-01 12:00:00,2027-02-01 14:00:00
";

fn replay(log: impl AsRef<[u8]>, flags: &[&str]) -> Result<Value, String> {
    let installation = Installation::without_database();
    installation.write("log", log);
    installation.write("office.toml", OFFICE);
    Ok(
        serde_json::from_str(&installation.run(&[&["replay", "log", "--json"], flags].concat())?)
            .unwrap(),
    )
}

fn left_out(outcome: &Value) -> Vec<String> {
    let rows = outcome["left_out"].as_array().unwrap().iter();
    rows.map(|row| format!("{} {}", row["first_lines"], row["cause"].as_str().unwrap()))
        .collect()
}

/// Each policy's figure, in the order of the table.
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
    assert_has!(outcome["policies"][2], { "name": "pool-oldest", "late_percent": 33.333, "worst_hours_late": 1.5 });
    assert_eq!(
        figures(&outcome, "late_percent"),
        [0.0, 0.0, 33.333, 0.0, 0.0, 0.0, 0.0]
    );

    let overloaded = replay(LOG, &["--load", "3", "--policy", "pool-oldest"]).unwrap();
    assert_has!(overloaded["policies"][0], { "unfinished": 2, "late_percent": 66.667 });
}

#[test]
fn a_log_gives_the_same_result_in_every_form() {
    let rows = LOG
        .lines()
        .skip(1)
        .map(|row| <[&str; 5]>::try_from(row.split(',').collect::<Vec<_>>()).unwrap());
    let events = rows.flat_map(|[case, activity, who, start, end]| {
        [
            [case, activity, who, "start", start],
            [case, activity, who, "COMPLETE", end],
        ]
    });
    let trace = |[case, activity, who, step, at]: [&str; 5]| {
        format!(
            r#"<trace><event><string key="concept:name" value="{activity}"/><string key="org:resource" value="{who}"/>
            <string key="lifecycle:transition" value="{step}"/><date key="time:timestamp" value="{}.000+01:00"/></event>
            <string key="concept:name" value="{case}"/></trace>"#,
            at.replace(' ', "T")
        )
    };
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    write!(
        packed,
        "<?xml version=\"1.0\"?><log>{}</log>",
        events.clone().map(trace).collect::<String>()
    )
    .unwrap();
    let one_event_each = events
        .map(|event| event.join(",") + "\n")
        .collect::<String>();

    let clean = replay(LOG, &["--load", "2"]);
    for (form, flags) in [
        (packed.finish().unwrap(), &[][..]),
        (
            format!("Case ID,Activity,Resource,Lifecycle,Timestamp\n{one_event_each}").into(),
            &[],
        ),
        (
            format!(
                "\u{feff}{}",
                LOG.replace(',', ";")
                    .replace('\n', "\r\n")
                    .replace("2027-02-01", "01.02.2027")
            )
            .into(),
            &[],
        ),
        (
            LOG.replace("2027-02-01", "02/01/2027")
                .replace("resource", "who")
                .into(),
            &["--dates", "month-first", "--resource", "who"],
        ),
    ] {
        assert_eq!(
            replay(&form, &[flags, &["--load", "2"]].concat()),
            clean,
            "{}",
            String::from_utf8_lossy(&form)
        );
    }
}

#[test]
fn every_row_that_gives_no_item_is_named_with_its_cause() {
    let faulty = "x,Check,ann,2027-02-01 12:00,2027-02-01 11:00\nx,Check,,2027-02-01 12:00,2027-02-01 13:00\nx,Check,ann,noon,\nx,Check\n";
    assert_eq!(
        left_out(&replay(LOG.to_owned() + faulty, &[]).unwrap()),
        [
            "[8] it has another number of cells than the header",
            "[7] a time can't be read; write it like 2027-02-01 09:30:00",
            "[5] its end is before its start",
            "[6] it has no resource",
        ]
    );
    let events =
        "case,activity,resource,lifecycle,time\n1,A,ann,start,2027-02-01 09:00\n1,A,ann,complete,2027-02-01 09:30
        1,A,ann,complete,2027-02-01 09:40\n2,A,ann,start,2027-02-01 09:50";
    let outcome = replay(events, &[]).unwrap();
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
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn the_report_stands_alone_and_shows_names_as_text() {
    let installation = Installation::without_database();
    installation.write("log.csv", LOG.replace("ann", "<script>"));
    let table = installation
        .run(&["replay", "log.csv", "--report", "report.html"])
        .unwrap();
    assert!(
        table.starts_with("3 items for 1 person") && table.contains("\ntriage "),
        "{table}"
    );
    let report =
        std::fs::read_to_string(installation.database.folder.path().join("report.html")).unwrap();
    assert!(
        report.contains("&lt;script&gt;")
            && report.contains("Assumptions")
            && report.matches("<polyline").count() == 14
    );
    assert!(
        ["<script", "href=", "src="]
            .iter()
            .all(|outside| !report.contains(outside))
    );
}
