//! Takes a raw message apart into its [`ParsedMail`] and its files. This never fails: for a message
//! that can't be read, the result says so.

mod files;
mod fingerprint;
mod headers;
mod text;

use std::panic::catch_unwind;

use dueline_domain::{
    limits::{DOCUMENT_BYTES, DOCUMENT_SIZE},
    mail::ParsedMail,
};
use jiff::Timestamp;
use mail_parser::MessageParser;

use self::{files::File, fingerprint::fingerprint};

/// How much is read of a message that is too large. That is enough for its headers.
pub(super) const HEAD_BYTES: u64 = 64 << 10;

/// The most messages and parts that one message may have within it. The parser's memory, and the
/// depth of its stack, grow with them.
const MAX_PARTS: usize = 2_000;

/// A message as it arrived.
pub(super) struct RawMessage {
    /// All of the message or, if it is too large, its first [`HEAD_BYTES`].
    pub bytes: Vec<u8>,
    /// The size of the whole message.
    pub size: u64,
    pub arrived_at: Timestamp,
}

impl RawMessage {
    fn is_too_large(&self) -> bool {
        self.size > DOCUMENT_BYTES
    }

    /// Returns the bytes from the first header on. An editor may have saved others before it.
    fn content(&self) -> &[u8] {
        let unmarked = self.bytes.strip_prefix("\u{feff}".as_bytes());
        unmarked.unwrap_or(&self.bytes).trim_ascii_start()
    }
}

/// What was read from a message.
pub(super) struct ReadMessage {
    pub mail: ParsedMail,
    /// A digest that is the same whenever the same message arrives.
    pub fingerprint: String,
    /// Its files, and last the message itself.
    pub files: Vec<File>,
}

pub(super) fn read(raw: RawMessage) -> ReadMessage {
    // One message on which a library panics must not block its mailbox.
    let parsed = catch_unwind(|| parse(&raw)).ok().flatten();
    let mut message = parsed.unwrap_or_else(|| ReadMessage {
        mail: ParsedMail {
            defect: Some(defect_of(&raw)),
            ..ParsedMail::default()
        },
        fingerprint: fingerprint(&raw, None),
        files: Vec::new(),
    });

    if !raw.is_too_large() {
        message.files.push(files::original(raw.bytes));
    }
    message
}

/// Returns `None` if the bytes don't start with the headers of a mail.
fn parse(raw: &RawMessage) -> Option<ReadMessage> {
    let content = raw.content();
    let head = MessageParser::new().parse_headers(content)?;
    if head.from().is_none() && head.subject().is_none() {
        return None;
    }

    let mut mail = headers::from_headers(&head);
    let mut files = Vec::new();
    if raw.is_too_large() || count_parts(content) > MAX_PARTS {
        mail.defect = Some(defect_of(raw));
    } else {
        let message = MessageParser::new().parse(content)?;
        mail.text = text::text_of(&message);
        mail.answers.extend(headers::returned_ids(&message));
        files = files::files_of(&message);
    }

    Some(ReadMessage {
        mail,
        fingerprint: fingerprint(raw, Some(&head)),
        files,
    })
}

/// Says why a message's body was not read.
fn defect_of(raw: &RawMessage) -> String {
    if !raw.is_too_large() {
        return "can't be parsed. It is kept as message.eml".to_owned();
    }
    let mebibytes = raw.size.div_ceil(1 << 20);
    format!(
        "is too large, with {mebibytes} MiB where the limit is {DOCUMENT_SIZE}, and so is not kept \
         here. Open it in its mailbox if it is there, or ask its sender for a smaller one"
    )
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
