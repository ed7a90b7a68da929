//! Seeded fuzzing of every reader, in the real binary under a memory cap. Any input may be refused,
//! but none may crash the process, fail inside it, or take too much memory.
//!
//! `DUELINE_FUZZ_SEEDS=100..500` runs other seeds than the usual ones.

use std::ops::Range;

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use super::{
    capped::{CappedServer, run_on},
    packing::{SHARED_CELL, Workbook, gzip, row},
};
use crate::support::{Installation, OFFICE, Reply};

const ITEMS: &str =
    "kind,title,amount,currency,due_at,data\nincoming,\"a, b\",1.50,EUR,2027-03-04 10:00,[1]\n";
const USERS: &str = "key;name;roles;plannable_percent;enabled\nann;Zoë;clerk lead;80%;yes\n";
const HOLIDAYS: &str = include_str!("../../../../../examples/files/holidays.ics");
const CSV_LOG: &str =
    "case,activity,resource,start,end\n1,a,ann,2027-02-01 08:00,2027-02-01 09:00\n";
const XES_LOG: &str = concat!(
    r#"<log><trace><string key="concept:name" value="1"/>"#,
    r#"<event><string key="concept:name" value="a"/>
    <string key="org:resource" value="ann"/><date key="start" value="2027-02-01T08:00:00+01:00"/>
    <date key="end" value="2027-02-01T09:00:00+01:00"/></event></trace></log>"#,
);
const WORKBOOK_CELLS: &str = concat!(
    r#"<c r="B2" t="str"><f>A1</f><v>t</v></c>"#,
    r#"<c r="C2" s="0"><v>46419.5</v></c>"#,
    "<c><v>1.5</v></c>",
);
const WORKBOOK_STYLES: &str = concat!(
    "<styleSheet>",
    r#"<numFmts><numFmt numFmtId="200" formatCode="dd/mm/yy"/></numFmts>
            <fonts><font><name val="a"/><color rgb="FF000000"/></font></fonts>
            <cellXfs><xf numFmtId="200" fontId="0"/></cellXfs></styleSheet>"#,
);

const XLS: &[u8] = include_bytes!("../../../../../testdata/imports/typed.xls");
const ODS: &[u8] = include_bytes!("../../../../../testdata/imports/typed.ods");

/// Paths of the API, each with a valid body.
const BODIES: [(&str, &str); 5] = [
    (
        "/apply?dry_run=true",
        concat!(
            r#"{"users": {"ann": {"roles": ["clerk"], "entities": ["hamburg"]}}, "#,
            r#""teams": {"a": {"name": "A"}}}"#,
        ),
    ),
    (
        "/apply?dry_run=true",
        concat!(
            r#"{"jobs": {"a": {"schedule": {"every": "cron", "expression": "0 8 * * 1-5"}, "#,
            r#""step": {"task": "enqueue", "args": {"queue": "q", "payload": [1]}}}}}"#,
        ),
    ),
    (
        "/items/bulk",
        concat!(
            r#"{"items": [{"kind": "incoming", "title": "t", "#,
            r#""amount": "1.5", "currency": "EUR", "data": [{}]}]}"#,
        ),
    ),
    ("/queues/q/requests", r#"{"payload": {"a": [1, "b"]}}"#),
    (
        "/event-groups",
        r#"{"batches": [{"manager": "m", "executions": [{"payload": [1]}, {"seq": 2}]}]}"#,
    ),
];

/// Paths of the pages, each with a valid form.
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

/// Pieces of text that have a meaning in one of the formats.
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

/// Changes valid samples at random. The same seed gives the same changes.
struct Mutator {
    rng: StdRng,
}

impl Mutator {
    fn new(seed: u64) -> Self {
        // A failing test shows its output, whose last line then names the seed.
        println!("seed {seed}");
        Self {
            rng: StdRng::seed_from_u64(seed),
        }
    }

    /// Makes up to three changes. Most of them repeat something, as that is what makes a small
    /// input costly.
    fn mutate(&mut self, sample: impl AsRef<[u8]>) -> Vec<u8> {
        let mut bytes = sample.as_ref().to_vec();
        for _ in 0..self.rng.random_range(1..=3) {
            let span = self.span(&bytes);
            let token = TOKENS.choose(&mut self.rng).unwrap().as_bytes();
            let replacement = match self.rng.random_range(0..8) {
                0 => Vec::new(),
                1 => span.clone().map(|_| self.rng.random()).collect(),
                2 => token.to_vec(),
                3 => self.repeated(token),
                _ => self.repeated(&bytes[span.clone()]),
            };
            bytes.splice(span, replacement);
        }
        bytes
    }

    /// Picks a few bytes, or what lies between two equal delimiters, such as a line, a tag or a
    /// list's entry.
    fn span(&mut self, bytes: &[u8]) -> Range<usize> {
        let start = self.rng.random_range(0..=bytes.len());
        let delimiter = *b"\n<,\"&".choose(&mut self.rng).unwrap();
        let mut positions = (start..bytes.len()).filter(|&position| bytes[position] == delimiter);
        let first = positions.next();
        let last = positions.nth(self.rng.random_range(0..4));

        if let Some(first) = first
            && let Some(last) = last
            && self.rng.random_bool(0.7)
        {
            return first..last;
        }
        let end = start + self.rng.random_range(1..5);
        start..end.min(bytes.len())
    }

    /// Repeats a piece until it fills between 16 bytes and about 512 KiB.
    fn repeated(&mut self, piece: &[u8]) -> Vec<u8> {
        let bytes = 1 << self.rng.random_range(4..=19);
        piece.repeat(2 + bytes / piece.len().max(1))
    }

    /// Changes a text file, and sometimes packs it.
    fn mutate_file(&mut self, sample: &str) -> Vec<u8> {
        match self.rng.random_range(0..8) {
            0 => self.mutate(gzip(sample)),
            1 => gzip(self.mutate(sample)),
            _ => self.mutate(sample),
        }
    }

    /// Changes one part of a workbook, or sometimes the zip file itself.
    fn mutate_workbook(&mut self) -> Vec<u8> {
        let header = row(&["kind", "title", "due_at", "reference"]);
        let rows = format!(r#"{header}<row r="2">{SHARED_CELL}{WORKBOOK_CELLS}</row>"#);
        let mut book = Workbook::of(&rows)
            .with_shared_text("incoming")
            .with("xl/styles.xml", WORKBOOK_STYLES);

        // The index after the last part stands for the zip file.
        let index = self.rng.random_range(0..=book.parts.len());
        let Some(part) = book.parts.get_mut(index) else {
            return self.mutate(book.pack());
        };
        part.content = self.mutate(&part.content);
        book.pack()
    }

    /// Overwrites a few bytes of an xls file. Adding any would only break its container.
    fn mutate_xls(&mut self) -> Vec<u8> {
        let mut bytes = XLS.to_vec();
        for _ in 0..self.rng.random_range(1..=20) {
            let position = self.rng.random_range(0..bytes.len());
            bytes[position] = *[0, 0x7f, 0xff, self.rng.random()]
                .choose(&mut self.rng)
                .unwrap();
        }
        bytes
    }

    /// Changes the part of an ods file that has its cells.
    fn mutate_ods(&mut self) -> Vec<u8> {
        let mut book = Workbook::unpack(ODS);
        let content = book
            .parts
            .iter_mut()
            .find(|part| part.name == "content.xml")
            .unwrap();
        content.content = self.mutate(&content.content);
        book.pack()
    }
}

#[track_caller]
fn assert_handled(reply: &Reply) {
    assert!(reply.status < 500, "{} {:.500}", reply.status, reply.text);
}

#[track_caller]
fn assert_accepted(path: &str, reply: &Reply) {
    let status = reply.status;
    assert!(status < 400, "{path}: {status} {:.500}", reply.text);
}

/// A sample that is refused as it is would never take the fuzzing past the first check.
#[test]
fn the_samples_are_accepted() {
    let server = CappedServer::start();
    let session = server.sign_in();
    let uploads = [
        ("/imports/previews/items", ITEMS),
        ("/imports/previews/users", USERS),
    ];

    for (path, sample) in BODIES.into_iter().chain(uploads) {
        assert_accepted(path, &server.admin.upload(path, sample));
    }
    for (path, sample) in FORMS {
        assert_accepted(path, &session.submit(path, sample));
    }
}

#[test]
fn no_upload_harms_the_server() {
    let server = CappedServer::start();
    let session = server.sign_in();

    for seed in seeds() {
        let mut mutator = Mutator::new(seed);
        let items = mutator.mutate_file(ITEMS);
        let users = mutator.mutate_file(USERS);
        let workbook = mutator.mutate_workbook();
        let holidays = mutator.mutate_file(HOLIDAYS);

        assert_handled(&server.admin.upload("/imports/previews/items", items));
        assert_handled(&server.admin.upload("/imports/previews/users", users));
        assert_handled(&server.admin.upload("/imports/previews/items", workbook));
        assert_handled(&session.upload("holidays", &holidays));
        for workbook in [mutator.mutate_xls(), mutator.mutate_ods()] {
            assert_handled(
                &server
                    .admin
                    .upload("/imports/previews/items?sheet=Open", workbook),
            );
        }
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
    let session = server.sign_in();

    for seed in seeds() {
        let mut mutator = Mutator::new(seed);
        for (path, sample) in FORMS {
            assert_handled(&session.submit(path, mutator.mutate(sample)));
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
