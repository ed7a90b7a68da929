//! Seeded fuzzing of every reader, in the real binary under a memory cap. Any input may be refused, but none may crash
//! the process, fail inside it, or take too much memory.
//!
//! `DUELINE_FUZZ_SEEDS=100..500` runs other seeds than the usual ones.

use std::ops::Range;

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use super::{
    SHARED_CELL,
    capped::{CappedServer, run_on},
    packing::{Workbook, gzip, row},
    upload_in_page,
};
use crate::support::{Installation, OFFICE, Reply};

const ITEMS: &str =
    "kind,title,amount,currency,due_at,data\nincoming,\"a, b\",1.50,EUR,2027-03-04 10:00,[1]\n";
const USERS: &str = "key;name;roles;plannable_percent;enabled\nann;Zoë;clerk lead;80%;yes\n";
const HOLIDAYS: &str = include_str!("../../../../../examples/files/holidays.ics");
const CSV_LOG: &str =
    "case,activity,resource,start,end\n1,a,ann,2027-02-01 08:00,2027-02-01 09:00\n";
const XES_LOG: &str = r#"<log><trace><string key="concept:name" value="1"/><event><string key="concept:name" value="a"/>
    <string key="org:resource" value="ann"/><date key="start" value="2027-02-01T08:00:00+01:00"/>
    <date key="end" value="2027-02-01T09:00:00+01:00"/></event></trace></log>"#;
const BODIES: [(&str, &str); 5] = [
    (
        "/apply?dry_run=true",
        r#"{"users": {"ann": {"roles": ["clerk"], "entities": ["hamburg"]}}, "teams": {"a": {"name": "A"}}}"#,
    ),
    (
        "/apply?dry_run=true",
        r#"{"jobs": {"a": {"schedule": {"every": "cron", "expression": "0 8 * * 1-5"}, "step": {"task": "enqueue", "args": {"queue": "q", "payload": [1]}}}}}"#,
    ),
    (
        "/items/bulk",
        r#"{"items": [{"kind": "incoming", "title": "t", "amount": "1.5", "currency": "EUR", "data": [{}]}]}"#,
    ),
    ("/queues/q/requests", r#"{"payload": {"a": [1, "b"]}}"#),
    (
        "/event-groups",
        r#"{"batches": [{"manager": "m", "executions": [{"payload": [1]}, {"seq": 2}]}]}"#,
    ),
];
const FORMS: [(&str, &str); 3] = [
    (
        "/new",
        "kind=incoming&title=t&amount=1234.50&currency=EUR&description=a%0Ab",
    ),
    (
        "/settings/users/-new",
        "do=save&key=ann&name=Ann&roles=clerk&entities=hamburg&actions=enquiry,credit-open",
    ),
    (
        "/settings/balancing",
        "do=preview&rules%23entry=rules[0]&rules[0].priority=1&rules[0].kinds=incoming",
    ),
];
/// What has a meaning in one of the formats.
const TOKENS: [&str; 20] = [
    ",",
    ";",
    "\"",
    "\n",
    "\r",
    "[",
    "{\"a\":",
    "<a>",
    "</c>",
    "<!--",
    "&#x41;",
    "\0",
    "é",
    ".a",
    "-1",
    "1e308",
    "99999999999999999999",
    "BEGIN:A",
    "A;a=\"b\"BEGIN:",
    "\nRRULE:FREQ=YEARLY;BYSETPOS=-366;BYWEEKNO=53;INTERVAL=65535",
];

fn seeds() -> Range<u64> {
    let Ok(given) = std::env::var("DUELINE_FUZZ_SEEDS") else {
        return 0..25;
    };
    let (first, end) = given.split_once("..").expect("a range such as 100..500");
    first.parse().unwrap()..end.parse().unwrap()
}

struct Mutator(StdRng);

impl Mutator {
    fn new(seed: u64) -> Self {
        // A failing test shows its output, whose last line then names the seed.
        println!("seed {seed}");
        Self(StdRng::seed_from_u64(seed))
    }

    /// Makes up to three changes. Most repeat something, as that is what makes a small input costly.
    fn mutate(&mut self, sample: impl AsRef<[u8]>) -> Vec<u8> {
        let mut bytes = sample.as_ref().to_vec();
        for _ in 0..self.0.random_range(1..=3) {
            let span = self.span(&bytes);
            let token = TOKENS.choose(&mut self.0).unwrap().as_bytes();
            let replacement = match self.0.random_range(0..8) {
                0 => Vec::new(),
                1 => span.clone().map(|_| self.0.random()).collect(),
                2 => token.to_vec(),
                3 => self.repeated(token),
                _ => self.repeated(&bytes[span.clone()]),
            };
            bytes.splice(span, replacement);
        }
        bytes
    }

    /// Picks a few bytes, or what lies between two like signs, such as a line, a tag or a list's entry.
    fn span(&mut self, bytes: &[u8]) -> Range<usize> {
        let start = self.0.random_range(0..=bytes.len());
        let sign = b"\n<,\"&".choose(&mut self.0).unwrap();
        let mut signs = (start..bytes.len()).filter(|position| bytes[*position] == *sign);
        let first = signs.next();
        match first.zip(signs.nth(self.0.random_range(0..4))) {
            Some((first, last)) if self.0.random_bool(0.7) => first..last,
            _ => start..bytes.len().min(start + self.0.random_range(1..5)),
        }
    }

    fn repeated(&mut self, piece: &[u8]) -> Vec<u8> {
        let bytes = 1 << self.0.random_range(4..=19);
        piece.repeat(2 + bytes / piece.len().max(1))
    }

    /// Changes a text file, and sometimes packs it.
    fn mutate_file(&mut self, sample: &str) -> Vec<u8> {
        match self.0.random_range(0..8) {
            0 => self.mutate(gzip(sample)),
            1 => gzip(self.mutate(sample)),
            _ => self.mutate(sample),
        }
    }

    /// Changes one part of a workbook, or sometimes the zip file itself.
    fn mutate_workbook(&mut self) -> Vec<u8> {
        let cells = r#"<c r="B2" t="str"><f>A1</f><v>t</v></c><c r="C2" s="0"><v>46419.5</v></c><c><v>1.5</v></c>"#;
        let rows = row(&["kind", "title", "due_at", "reference"])
            + &format!(r#"<row r="2">{SHARED_CELL}{cells}</row>"#);
        let styles = r#"<styleSheet><numFmts><numFmt numFmtId="200" formatCode="dd/mm/yy"/></numFmts>
            <fonts><font><name val="a"/><color rgb="FF000000"/></font></fonts>
            <cellXfs><xf numFmtId="200" fontId="0"/></cellXfs></styleSheet>"#;
        let mut book = Workbook::of(&rows)
            .with_shared_text("incoming")
            .with("xl/styles.xml", styles);
        let index = self.0.random_range(0..=book.0.len());
        let Some((_, part)) = book.0.get_mut(index) else {
            return self.mutate(book.pack());
        };
        *part = self.mutate(&part);
        book.pack()
    }
}

#[track_caller]
fn assert_handled(reply: &Reply) {
    assert!(reply.status < 500, "{} {:.500}", reply.status, reply.text);
}

/// A sample that is refused as it is would never take the fuzzing past the first check.
#[test]
fn the_samples_are_accepted() {
    let server = CappedServer::start();
    let (browser, token) = server.browser();
    let uploads = [
        ("/imports/previews/items", ITEMS),
        ("/imports/previews/users", USERS),
    ];
    let mut replies = Vec::new();
    for (path, sample) in BODIES.into_iter().chain(uploads) {
        replies.push((path, server.admin.upload(path, sample)));
    }
    for (path, sample) in FORMS {
        replies.push((path, browser.upload(path, format!("csrf={token}&{sample}"))));
    }
    for (path, reply) in replies {
        assert!(
            reply.status < 400,
            "{path}: {} {:.500}",
            reply.status,
            reply.text
        );
    }
}

#[test]
fn no_upload_harms_the_server() {
    let server = CappedServer::start();
    let (browser, token) = server.browser();
    for seed in seeds() {
        let mut mutator = Mutator::new(seed);
        assert_handled(
            &server
                .admin
                .upload("/imports/previews/items", mutator.mutate_file(ITEMS)),
        );
        assert_handled(
            &server
                .admin
                .upload("/imports/previews/users", mutator.mutate_file(USERS)),
        );
        assert_handled(
            &server
                .admin
                .upload("/imports/previews/items", mutator.mutate_workbook()),
        );
        assert_handled(&upload_in_page(
            &browser,
            &token,
            "holidays",
            &mutator.mutate_file(HOLIDAYS),
        ));
        server.assert_unharmed();
    }
}

#[test]
fn no_body_harms_the_server() {
    let server = CappedServer::start();
    for seed in seeds() {
        let mut mutator = Mutator::new(seed);
        for (path, sample) in BODIES {
            assert_handled(&server.admin.upload(path, mutator.mutate(sample)));
        }
        server.assert_unharmed();
    }
}

#[test]
fn no_form_harms_the_server() {
    let server = CappedServer::start();
    let (browser, token) = server.browser();
    let start = format!("csrf={token}&");
    for seed in seeds() {
        let mut mutator = Mutator::new(seed);
        for (path, sample) in FORMS {
            assert_handled(
                &browser.upload(path, [start.as_bytes(), &mutator.mutate(sample)].concat()),
            );
        }
        server.assert_unharmed();
    }
}

#[test]
fn no_file_crashes_a_command() {
    let installation = Installation::without_database();
    for seed in seeds() {
        let mut mutator = Mutator::new(seed);
        let runs = [
            ("replay", mutator.mutate_file(CSV_LOG)),
            ("replay", mutator.mutate_file(XES_LOG)),
            ("apply", mutator.mutate(OFFICE)),
        ];
        for (command, input) in runs {
            if let Err(errors) = run_on(&installation, &[command, "input"], &input) {
                assert!(
                    !errors.trim().is_empty(),
                    "{command} failed without saying why"
                );
            }
        }
    }
}
