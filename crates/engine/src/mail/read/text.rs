//! Reads the text of a message. HTML is turned into text.

use dueline_domain::limits::MAIL_FILES;
use mail_parser::{Message, MessagePart, PartType};

/// How much of a message's HTML is turned into text. An item holds far less than this gives.
const HTML_BYTES: usize = 512 << 10;

/// The width to which HTML is laid out. It is generous, because the page wraps the lines itself.
const LINE_LENGTH: usize = 1_000;

/// The characters with which the lines between a table's rows are drawn.
const RULES: &str = "─┬┴┼│ ";

pub(super) fn text_of(message: &Message) -> String {
    let mut text = joined(message.text_bodies());
    if text.trim().is_empty() {
        text = joined(message.html_bodies());
    }

    let files = message.attachment_count();
    if files > MAIL_FILES {
        format!("[Only its first {MAIL_FILES} files are listed. All are in message.eml.]\n\n{text}")
    } else if files > 0 && text.trim().is_empty() {
        "[The mail has no text. See its documents.]".to_owned()
    } else {
        text
    }
}

fn joined<'a>(parts: impl Iterator<Item = &'a MessagePart<'a>>) -> String {
    let mut texts = Vec::new();
    for part in parts {
        match &part.body {
            PartType::Text(text) => texts.push(text.to_string()),
            PartType::Html(html) => texts.push(html_as_text(html)),
            _ => {}
        }
    }
    texts.join("\n\n")
}

fn html_as_text(html: &str) -> String {
    let start = &html[..html.floor_char_boundary(HTML_BYTES)];
    let converted = html2text::config::plain_no_decorate()
        .link_footnotes(true)
        .allow_width_overflow()
        .string_from_read(start.as_bytes(), LINE_LENGTH);
    let Ok(laid_out) = converted else {
        return "[Its HTML can't be shown as text. It is in message.eml.]".to_owned();
    };

    let mut text = without_layout(&laid_out);
    if start.len() < html.len() {
        text.push_str("\n[The mail goes on. All of it is in message.eml.]");
    }
    text
}

/// Removes the padding and the horizontal lines of tables. A bar stays between a row's cells.
fn without_layout(laid_out: &str) -> String {
    let mut lines = Vec::new();
    for line in laid_out.lines() {
        let is_rule = line.contains('─') && line.chars().all(|letter| RULES.contains(letter));
        if !is_rule {
            let spaced = line.replace('│', " | ");
            let words: Vec<&str> = spaced.split_whitespace().collect();
            lines.push(words.join(" "));
        }
    }
    lines.join("\n")
}
