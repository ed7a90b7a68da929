//! The limits on the files that commands read: calendars, event logs and office files.

use super::{
    MIB,
    capped::run_on,
    packing::{gzip, gzip_repeated},
};
use crate::support::Installation;

/// Asserts that a command refuses its file `input`, in an error with these words.
#[track_caller]
fn assert_refused(arguments: &[&str], input: impl AsRef<[u8]>, words: &str) {
    let installation = Installation::without_database();
    let errors = run_on(&installation, arguments, input.as_ref()).unwrap_err();
    assert!(
        errors.contains(words),
        "expected {words:?}, got {errors:.500}"
    );
}

fn calendar(events: &str) -> String {
    format!("BEGIN:VCALENDAR\n{events}END:VCALENDAR\n")
}

fn event(lines: &str) -> String {
    format!("BEGIN:VEVENT\nDTSTART:20270101\n{lines}\nEND:VEVENT\n")
}

#[test]
fn a_calendar_is_limited() {
    let show = ["calendar", "show", "input", "--year", "2200"];
    let many_lines = event(&"A:\n".repeat(500_001));
    let long_name = event(&format!("SUMMARY:{}", "x".repeat(MIB)));
    let repeated_name = event(&format!("SUMMARY:{}\nRRULE:FREQ=DAILY", "x".repeat(50_000)));
    let many_rules = event(&"RRULE:FREQ=YEARLY;COUNT=1\n".repeat(1_000));
    let long_event = event("DTEND:29990101");
    let deeply_nested = "BEGIN:A\n".repeat(100_000);
    let days = "20270101,".repeat(5_000);
    let moved = event(&format!("UID:a\nRECURRENCE-ID:{days}20270101"));
    let many_moves = moved + &event("UID:a").repeat(300);

    for (events, words) in [
        (many_lines, "limit of 500,000 values"),
        (long_name, "limit of 60,000 bytes"),
        (repeated_name, "limit of 32 MiB"),
        (many_rules, "limit of 100,000 years"),
        (long_event, "limit of 100,000 days"),
        (deeply_nested, "limit of 8"),
        (many_moves, "limit of a million moved days"),
    ] {
        assert_refused(&show, calendar(&events), words);
    }

    // A long attachment does no harm.
    let installation = Installation::without_database();
    let attached = calendar(&event(&format!("ATTACH:{}", "x".repeat(MIB))));
    run_on(&installation, &show, attached.as_bytes()).unwrap();
}

#[test]
fn an_event_log_is_limited() {
    let replay = ["replay", "input", "--encoding", "utf-8"];
    let megabyte = "x".repeat(MIB);

    let long_comment = gzip_repeated("<log><!--", &megabyte, 600);
    assert_refused(&replay, long_comment, "limit of 4 MiB");

    let deeply_nested = gzip("<a>".repeat(100_000));
    assert_refused(&replay, deeply_nested, "limit of 64");

    let large_event = format!(r#"<event><string key="a" value="{megabyte}"/></event>"#);
    let large_trace = format!("<log><trace>{}", large_event.repeat(65));
    assert_refused(
        &replay,
        large_trace,
        "trace takes more than the limit of 64 MiB",
    );
}

#[test]
fn an_office_file_is_limited_before_it_is_parsed() {
    let apply = ["apply", "input"];

    let long_list = format!("a = [{}]", "1,".repeat(15_000_000));
    assert_refused(&apply, long_list, "limit of 500,000 values");

    let dotted_keys: String = (0..5_000)
        .map(|number| format!("{number}{} = 1\n", ".a".repeat(70)))
        .collect();
    assert_refused(&apply, dotted_keys, "limit of 50,000 tables");

    let many_lines = "\n".repeat(3_000_001);
    assert_refused(&apply, many_lines, "limit of 3 million");

    // Each entry's path starts with the long key. This file is read all the same, and the command
    // fails only because it has no token to call the server with.
    let long_key = format!("{} = [{}]", "k".repeat(100_000), "1,".repeat(10_000));
    assert_refused(&apply, long_key, "--token");
}
