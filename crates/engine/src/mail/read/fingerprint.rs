//! Makes the digest by which a message is known when it arrives again.
//!
//! Each server on a message's way adds headers, and may change its line ends. So the digest has only
//! the headers that the sender wrote, and the body without its carriage returns.

use mail_parser::{HeaderName, Message};
use sha2::{Digest, Sha256};

use super::RawMessage;

const SENDERS_HEADERS: [HeaderName; 6] = [
    HeaderName::MessageId,
    HeaderName::From,
    HeaderName::To,
    HeaderName::Date,
    HeaderName::Subject,
    HeaderName::InReplyTo,
];

/// `head` has the message's headers, if they could be parsed.
pub(super) fn fingerprint(raw: &RawMessage, head: Option<&Message>) -> String {
    let mut hasher = Sha256::new();
    let mut body = raw.content();

    if let Some(head) = head {
        for name in SENDERS_HEADERS {
            hasher.update(unfolded_value(raw.content(), head, &name));
            hasher.update("\n");
        }
        body = after_headers(body);
    }

    // Only the start of a message that is too large has been read, so its size stands for the rest.
    if raw.is_too_large() {
        hasher.update(raw.size.to_be_bytes());
    }
    for between_returns in body.trim_ascii_end().split(|byte| *byte == b'\r') {
        hasher.update(between_returns);
    }
    hex::encode(hasher.finalize())
}

/// Returns the bytes of a header without their white space. They need not be UTF-8.
fn unfolded_value(message: &[u8], head: &Message, name: &HeaderName) -> Vec<u8> {
    let mut value = Vec::new();
    for header in head.headers().iter().filter(|header| header.name == *name) {
        let range = header.offset_start as usize..header.offset_end as usize;
        value.extend(message.get(range).unwrap_or_default());
    }
    value.retain(|byte: &u8| !byte.is_ascii_whitespace());
    value
}

/// Returns a message from its first empty line on. The parser doesn't say where that is when it
/// reads only the headers.
fn after_headers(message: &[u8]) -> &[u8] {
    let lines = message.split_inclusive(|byte| *byte == b'\n');
    let headers = lines.take_while(|line| !matches!(*line, b"\n" | b"\r\n"));
    let length: usize = headers.map(<[u8]>::len).sum();
    &message[length..]
}
