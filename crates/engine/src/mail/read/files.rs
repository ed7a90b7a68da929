//! Takes the files out of a message.

use std::io::Cursor;

use dueline_domain::{
    alert::clipped,
    limits::{MAIL_FILES, TITLE_CHARS},
};
use mail_parser::{
    Encoding, Message, MessagePart, MimeHeaders, PartType,
    decoders::{base64::base64_decode, quoted_printable::quoted_printable_decode},
};

use crate::documents::{NewDocument, without_folders};

pub type File = NewDocument<Cursor<Vec<u8>>>;

/// Returns the document that holds a whole message.
pub(super) fn original(bytes: Vec<u8>) -> File {
    file(
        "message.eml".to_owned(),
        Some("message/rfc822".to_owned()),
        bytes,
    )
}

pub(super) fn files_of(message: &Message) -> Vec<File> {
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
