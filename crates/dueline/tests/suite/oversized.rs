//! Small inputs that would take much memory or time. Each is refused with its limit, and the server goes on serving.
#![cfg(target_os = "linux")]

mod bodies;
mod capped;
mod commands;
mod fuzz;
mod packing;
mod uploads;

use capped::{CappedServer, run_on};
use packing::{Workbook, gzip, gzip_repeated, row};
use serde_json::json;

use crate::support::{Client, Installation, Reply, Site, assert_has, at};

const MIB: usize = 1 << 20;
const SHARED_CELL: &str = r#"<c t="s"><v>0</v></c>"#;

fn calendar(events: &str) -> String {
    format!("BEGIN:VCALENDAR\n{events}END:VCALENDAR\n")
}

fn event(lines: &str) -> String {
    format!("BEGIN:VEVENT\nDTSTART:20270101\n{lines}\nEND:VEVENT\n")
}

#[track_caller]
fn command_refuses(arguments: &[&str], input: impl AsRef<[u8]>, words: &str) {
    let errors = run_on(&Installation::without_database(), arguments, input.as_ref()).unwrap_err();
    assert!(
        errors.contains(words),
        "expected {words:?}, got {errors:.500}"
    );
}

fn upload_in_page(browser: &Client, token: &str, what: &str, file: &[u8]) -> Reply {
    let part =
        |name: &str| format!("--boundary\r\nContent-Disposition: form-data; name={name}\r\n\r\n");
    let start = format!(
        "{}{token}\r\n{}{what}\r\n{}",
        part("csrf"),
        part("what"),
        part("file; filename=f")
    );
    let body = [start.as_bytes(), file, b"\r\n--boundary--\r\n"].concat();
    browser
        .with("Content-Type", "multipart/form-data; boundary=boundary")
        .upload("/imports", body)
}
