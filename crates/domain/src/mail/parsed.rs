//! What Dueline uses of one mail, and how that reads on an item.

use crate::{
    Key,
    alert::clipped,
    limits::{LABEL_CHARS, TEXT_CHARS, TITLE_CHARS},
    office::Office,
    worklist::{HistoryEvent, Message},
};

/// What follows a text that was too long for an item.
const CONTINUED: &str = "…\n\n[The mail goes on. All of it is in its document message.eml.]";

/// The content of a mail, without its files.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ParsedMail {
    /// The sender's address, in lower case.
    pub sender: Option<String>,
    /// The address that an answer should go to, if that is not the sender's.
    pub reply_to: Option<String>,
    pub subject: String,
    pub text: String,
    pub message_id: Option<String>,
    /// The ids of the mails that it answers, the most direct first.
    pub answers: Vec<String>,
    /// Whether a machine sent it, as it does a bounce or a notice of absence.
    pub is_automatic: bool,
    /// Why its text and its files could not be read, in words that can follow "This mail".
    pub defect: Option<String>,
}

impl ParsedMail {
    pub fn customer<'a>(&self, office: &'a Office) -> Option<&'a Key> {
        office.customer_of_sender(self.sender.as_deref()?)
    }

    /// Returns the title of the item that the mail becomes.
    pub fn title(&self) -> String {
        let words: Vec<&str> = self.subject.split_whitespace().collect();
        let subject = words.join(" ").replace(char::is_control, "");

        let title = match (&self.defect, subject.trim()) {
            (None, "") => "A mail without a subject".to_owned(),
            (None, subject) => subject.to_owned(),
            (Some(_), "") => "A mail that could not be read".to_owned(),
            (Some(_), subject) => format!("A mail that could not be read: {subject}"),
        };
        shortened(&title, TITLE_CHARS, "…")
    }

    /// Returns the text for an item's description or note, or `None` if the mail has none.
    pub(super) fn text_for_item(&self) -> Option<String> {
        if let Some(defect) = &self.defect {
            return Some(format!("This mail {defect}."));
        }
        let text = self.text.replace("\r\n", "\n").replace('\0', "");
        let text = text.trim();
        (!text.is_empty()).then(|| shortened(text, TEXT_CHARS, CONTINUED))
    }

    pub(super) fn as_message(&self) -> Message {
        let r#type = if self.is_automatic {
            "automatic mail"
        } else {
            "mail"
        };
        Message {
            r#type: Some(r#type.to_owned()),
            sender: self
                .sender
                .as_deref()
                .map(|it| shortened(it, LABEL_CHARS, "…")),
        }
    }

    /// Returns the event by which the mail becomes a note on an existing item.
    pub fn as_note(&self) -> HistoryEvent {
        HistoryEvent::MailReceived {
            from: self.sender.clone(),
            subject: self.title(),
            note: self.text_for_item().unwrap_or_else(|| self.title()),
            automatic: self.is_automatic,
        }
    }
}

/// Returns a text that has at most `most` characters. One that had to be cut ends with `mark`.
fn shortened(text: &str, most: usize, mark: &str) -> String {
    if text.chars().count() <= most {
        return text.to_owned();
    }
    clipped(text, most - mark.chars().count()) + mark
}
