//! Takes a raw message apart into its [`Letter`] and its files. This never fails: a message that
//! can't be read gives a letter that says so.

use std::{io::Cursor, panic::catch_unwind};

use dueline_domain::{
    alert::clipped,
    limits::{DOCUMENT_BYTES, MAIL_FILES, TITLE_CHARS},
    mail::{Letter, is_address},
};
use mail_parser::{
    Address, Encoding, HeaderValue, Message, MessageParser, MessagePart, MimeHeaders, PartType,
    decoders::{base64::base64_decode, quoted_printable::quoted_printable_decode},
};
use sha2::{Digest, Sha256};

use crate::documents::{NewDocument, without_folders};

/// How much is read of a message that is too large. That is enough for its headers.
pub(super) const HEAD_BYTES: u64 = 64 << 10;

/// How much of a message's HTML is turned into text. An item holds far less than this gives.
const HTML_BYTES: usize = 512 << 10;

/// The most messages and parts that one message may have within it. The parser's memory, and the
/// depth of its stack, grow with them.
const MAX_PARTS: usize = 2_000;

/// How many of the ids in `References` are looked up, from the latest back.
const MAX_REFERENCES: usize = 20;

pub(super) type File = NewDocument<Cursor<Vec<u8>>>;

/// A message as it arrived.
pub(super) struct RawMessage {
    /// All of the message or, if it is too large, its first [`HEAD_BYTES`].
    pub bytes: Vec<u8>,
    /// The size of the whole message.
    pub size: u64,
}

/// What was read from a message.
pub(super) struct ReadMessage {
    pub letter: Letter,
    /// A digest that is the same whenever the same message arrives.
    pub fingerprint: String,
    /// Its files, and last the message itself.
    pub files: Vec<File>,
}

pub(super) fn read(raw: RawMessage) -> ReadMessage {
    let head = MessageParser::new().parse_headers(&raw.bytes);
    let head = head.filter(|head| head.from().is_some() || head.subject().is_some());
    let mut letter = head.as_ref().map(letter_from_headers).unwrap_or_default();
    let fingerprint = fingerprint(&raw, head.as_ref());

    let mut files = Vec::new();
    if raw.size > DOCUMENT_BYTES {
        let mebibytes = raw.size.div_ceil(1 << 20);
        letter.defect = Some(format!(
            "is too large, with {mebibytes} MiB where the limit is 50 MiB, and so is not kept here. \
             Open it in its mailbox, or ask its sender for a smaller one"
        ));
        return ReadMessage {
            letter,
            fingerprint,
            files,
        };
    }

    match head.and_then(|_| read_body(&raw.bytes)) {
        Some(body) => {
            letter.text = body.text;
            letter.answers.extend(body.returned_ids);
            files = body.files;
        }
        None => letter.defect = Some("can't be parsed. It is kept as message.eml".to_owned()),
    }
    files.push(file(
        "message.eml".to_owned(),
        Some("message/rfc822".to_owned()),
        raw.bytes,
    ));
    ReadMessage {
        letter,
        fingerprint,
        files,
    }
}

fn letter_from_headers(message: &Message) -> Letter {
    let mut answers = ids(message.in_reply_to());
    answers.extend(
        ids(message.references())
            .into_iter()
            .rev()
            .take(MAX_REFERENCES),
    );

    Letter {
        sender: first_address(message.from()),
        reply_to: first_address(message.reply_to()),
        subject: message.subject().unwrap_or_default().to_owned(),
        message_id: message
            .message_id()
            .filter(|id| is_usable_id(id))
            .map(str::to_owned),
        answers,
        is_automatic: is_automatic(message),
        ..Letter::default()
    }
}

fn first_address(header: Option<&Address>) -> Option<String> {
    let address = header?.first()?.address()?;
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

    header("Auto-Submitted").is_some_and(|value| !value.starts_with("no"))
        || header("Precedence")
            .is_some_and(|value| matches!(&*value, "auto_reply" | "bulk" | "junk"))
        || header("X-Autoreply").is_some()
        || header("X-Autorespond").is_some()
        || header("Return-Path").is_some_and(|value| value == "<>")
        || message.is_content_type("multipart", "report")
        || sender.starts_with("mailer-daemon")
}

/// Each server on a message's way adds headers, and may change its line ends. So the digest has only
/// the headers that the sender wrote, and the body without its carriage returns.
fn fingerprint(raw: &RawMessage, head: Option<&Message>) -> String {
    let mut hasher = Sha256::new();
    let mut body = raw.bytes.as_slice();

    if let Some(head) = head {
        for name in ["Message-ID", "From", "To", "Date", "Subject", "In-Reply-To"] {
            let value = head.header_raw(name).unwrap_or_default();
            hasher.update(value.split_whitespace().collect::<String>());
            hasher.update("\n");
        }
        body = after_headers(&raw.bytes);
    }
    if raw.size > DOCUMENT_BYTES {
        body = &body[..body.len().min(1 << 10)];
    }

    for between_returns in body.trim_ascii_end().split(|byte| *byte == b'\r') {
        hasher.update(between_returns);
    }
    hex::encode(hasher.finalize())
}

/// Returns a message from its first empty line on. The parser doesn't say where that is when it
/// reads only the headers.
fn after_headers(message: &[u8]) -> &[u8] {
    let lines = message.split_inclusive(|byte| *byte == b'\n');
    let headers = lines.take_while(|line| !matches!(*line, b"\n" | b"\r\n"));
    let length: usize = headers.map(<[u8]>::len).sum();
    &message[length..]
}

struct Body {
    text: String,
    files: Vec<File>,
    /// The ids of the messages that a bounce returns.
    returned_ids: Vec<String>,
}

fn read_body(bytes: &[u8]) -> Option<Body> {
    if count_parts(bytes) > MAX_PARTS {
        return None;
    }

    // One message on which a library panics must not block its mailbox.
    let read = || {
        let message = MessageParser::new().parse(bytes)?;
        Some(Body {
            text: text_of(&message),
            files: files_of(&message),
            returned_ids: returned_ids(&message),
        })
    };
    catch_unwind(read).ok()?
}

/// Counts the lines that declare a part's type.
fn count_parts(bytes: &[u8]) -> usize {
    let is_declaration = |line: &&[u8]| {
        let start = line.get(..12).unwrap_or_default();
        start.eq_ignore_ascii_case(b"content-type")
    };
    bytes
        .split(|byte| *byte == b'\n')
        .filter(is_declaration)
        .count()
}

fn text_of(message: &Message) -> String {
    let mut texts = Vec::new();
    for part in message.text_bodies() {
        match &part.body {
            PartType::Text(text) => texts.push(text.to_string()),
            PartType::Html(html) => texts.push(html_as_text(html)),
            _ => {}
        }
    }
    if message.attachment_count() > MAIL_FILES {
        let notice =
            format!("[Only its first {MAIL_FILES} files are listed. All are in message.eml.]");
        texts.insert(0, notice);
    }
    texts.join("\n\n")
}

fn html_as_text(html: &str) -> String {
    let start = &html[..html.floor_char_boundary(HTML_BYTES)];

    // The page wraps the lines, so they may be of any length.
    let line_length = HTML_BYTES;
    let converted = html2text::config::plain_no_decorate()
        .raw_mode(true)
        .link_footnotes(true)
        .allow_width_overflow()
        .string_from_read(start.as_bytes(), line_length);

    match converted {
        Ok(text) if start.len() == html.len() => text,
        Ok(text) => text + "\n[The mail goes on. All of it is in message.eml.]",
        Err(_) => "[Its HTML can't be shown as text. It is in message.eml.]".to_owned(),
    }
}

fn files_of(message: &Message) -> Vec<File> {
    let mut files = Vec::new();
    for (number, part) in (1..).zip(message.attachments().take(MAIL_FILES)) {
        let content_type = part
            .content_type()
            .map(|given| format!("{}/{}", given.ctype(), given.subtype().unwrap_or_default()));
        let name = file_name(part, number, content_type.as_deref());
        files.push(file(name, content_type, bytes_of(message, part)));
    }
    files
}

fn file(name: String, content_type: Option<String>, bytes: Vec<u8>) -> File {
    NewDocument {
        name,
        content_type,
        bytes: Cursor::new(bytes),
    }
}

/// Returns a part's own name, or else one such as `file-2.pdf`.
fn file_name(part: &MessagePart, number: usize, content_type: Option<&str>) -> String {
    let given = without_folders(part.attachment_name().unwrap_or_default());
    let name = clipped(&given.replace(char::is_control, " "), TITLE_CHARS);
    if !name.trim().is_empty() {
        return name;
    }

    let extension = match &part.body {
        PartType::Message(_) => "eml",
        PartType::Text(_) => "txt",
        _ => content_type
            .and_then(mime_guess::get_mime_extensions_str)
            .and_then(|extensions| extensions.first())
            .unwrap_or(&"bin"),
    };
    format!("file-{number}.{extension}")
}

/// Returns the bytes of a file as it was sent. The parser would turn a text file into UTF-8.
fn bytes_of(message: &Message, part: &MessagePart) -> Vec<u8> {
    if !part.is_text() {
        return part.contents().to_vec();
    }

    let range = part.offset_body as usize..part.offset_end as usize;
    let encoded = message.raw_message.get(range).unwrap_or_default();
    let decoded = match part.encoding {
        Encoding::Base64 => base64_decode(encoded),
        Encoding::QuotedPrintable => quoted_printable_decode(encoded),
        Encoding::None => None,
    };
    decoded.unwrap_or_else(|| encoded.to_vec())
}

/// Returns the ids of the messages that a report of delivery has within it, whole or as headers.
fn returned_ids(message: &Message) -> Vec<String> {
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
