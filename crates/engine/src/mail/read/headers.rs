//! Reads who sent a message, what it answers, and whether a machine wrote it.

use dueline_domain::{
    limits::TITLE_CHARS,
    mail::{ParsedMail, is_address},
};
use mail_parser::{Address, HeaderValue, Message, MessageParser, MimeHeaders};

/// How many of the ids in `References` are looked up, from the latest back.
const MAX_REFERENCES: usize = 20;

pub(super) fn from_headers(message: &Message) -> ParsedMail {
    let mut answers = ids(message.in_reply_to());
    answers.extend(
        ids(message.references())
            .into_iter()
            .rev()
            .take(MAX_REFERENCES),
    );

    ParsedMail {
        sender: first_address(message.from()),
        reply_to: first_address(message.reply_to()),
        subject: message.subject().unwrap_or_default().to_owned(),
        message_id: message
            .message_id()
            .filter(|id| is_usable_id(id))
            .map(str::to_owned),
        answers,
        is_automatic: is_automatic(message),
        ..ParsedMail::default()
    }
}

fn first_address(header: Option<&Address>) -> Option<String> {
    // A name with a comma and no quotation marks reads as two entries, of which one has the address.
    let address = header?.iter().find_map(|entry| entry.address())?;
    (is_address(address) && !address.contains('\0')).then(|| address.to_lowercase())
}

fn ids(header: &HeaderValue) -> Vec<String> {
    let all = header.as_text_list().unwrap_or_default().iter();
    let usable = all.filter(|id| is_usable_id(id));
    usable
        .map(ToString::to_string)
        .take(10 * MAX_REFERENCES)
        .collect()
}

/// Returns whether a Message-ID can be stored, and be quoted in the header of an answer.
fn is_usable_id(id: &str) -> bool {
    (1..=TITLE_CHARS).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_graphic())
}

/// Returns whether a machine sent a message. RFC 3834 and RFC 6522 say how that is marked, and some
/// programs have older ways.
fn is_automatic(message: &Message) -> bool {
    let header = |name: &'static str| {
        let value = message.header_raw(name)?;
        Some(value.trim().to_lowercase())
    };
    let sender = message.from().and_then(Address::first);
    let sender = sender
        .and_then(|sender| sender.address())
        .unwrap_or_default()
        .to_lowercase();

    // A mailing list marks the mails of people as bulk too.
    let is_from_list = header("List-Id").is_some();
    let has_automatic_precedence = match header("Precedence").as_deref() {
        Some("auto_reply") => true,
        Some("bulk" | "junk") => !is_from_list,
        _ => false,
    };

    header("Auto-Submitted").is_some_and(|value| !value.starts_with("no"))
        || has_automatic_precedence
        || header("X-Autoreply").is_some()
        || header("X-Autorespond").is_some()
        || header("Return-Path").is_some_and(|value| value == "<>")
        || message.is_content_type("multipart", "report")
        || sender.starts_with("mailer-daemon")
}

/// Returns the ids of the messages that a report of delivery has within it, whole or as headers.
pub(super) fn returned_ids(message: &Message) -> Vec<String> {
    let mut ids = Vec::new();
    if !message.is_content_type("multipart", "report") {
        return ids;
    }

    for part in &message.parts {
        if part.is_message() || part.is_content_type("text", "rfc822-headers") {
            let returned = MessageParser::new().parse_headers(part.contents());
            let id = returned.as_ref().and_then(Message::message_id);
            ids.extend(id.filter(|id| is_usable_id(id)).map(str::to_owned));
        }
    }
    ids
}
