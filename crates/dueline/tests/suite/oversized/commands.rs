use super::*;

#[test]
fn a_calendar_is_limited() {
    let show = ["calendar", "show", "input", "--year", "2200"];
    let refuses = |events: String, words| command_refuses(&show, calendar(&events), words);
    refuses(event(&"A:\n".repeat(500_001)), "limit of 500,000 values");
    refuses(
        event(&format!("SUMMARY:{}", "x".repeat(MIB))),
        "limit of 60,000 bytes",
    );
    refuses(
        event(&format!("SUMMARY:{}\nRRULE:FREQ=DAILY", "x".repeat(50_000))),
        "limit of 32 MiB",
    );
    refuses(
        event(&"RRULE:FREQ=YEARLY;COUNT=1\n".repeat(1_000)),
        "limit of 100,000 years",
    );
    refuses(event("DTEND:29990101"), "limit of 100,000 days");
    refuses("BEGIN:A\n".repeat(100_000), "limit of 8");
    let moved = event(&format!(
        "UID:a\nRECURRENCE-ID:{}20270101",
        "20270101,".repeat(5_000)
    ));
    refuses(
        moved + &event("UID:a").repeat(300),
        "limit of a million moved days",
    );

    // A long attachment does no harm.
    let attached = calendar(&event(&format!("ATTACH:{}", "x".repeat(MIB))));
    run_on(
        &Installation::without_database(),
        &show,
        attached.as_bytes(),
    )
    .unwrap();
}

#[test]
fn an_event_log_is_limited() {
    let refuses = |log: Vec<u8>, words| {
        command_refuses(&["replay", "input", "--encoding", "utf-8"], log, words)
    };
    let megabyte = "x".repeat(MIB);
    refuses(gzip_repeated("<log><!--", &megabyte, 600), "limit of 4 MiB");
    refuses(gzip("<a>".repeat(100_000)), "limit of 64");
    let large_event = format!(r#"<event><string key="a" value="{megabyte}"/></event>"#);
    refuses(
        format!("<log><trace>{}", large_event.repeat(65)).into(),
        "trace takes more than the limit of 64 MiB",
    );
}

#[test]
fn an_office_file_is_limited_before_it_is_parsed() {
    let refuses = |file: String, words| command_refuses(&["apply", "input"], file, words);
    refuses(
        format!("a = [{}]", "1,".repeat(15_000_000)),
        "limit of 500,000 values",
    );
    let dotted: String = (0..5_000)
        .map(|number| format!("{number}{} = 1\n", ".a".repeat(70)))
        .collect();
    refuses(dotted, "limit of 50,000 tables");
    refuses("\n".repeat(3_000_001), "limit of 3 million");
    // Each entry's path starts with the key. This file is read, and only the call then fails.
    refuses(
        format!("{} = [{}]", "k".repeat(100_000), "1,".repeat(10_000)),
        "--token",
    );
}
