//! A digest is the one mail that gathers a person's unread notifications.

use std::collections::BTreeMap;

use dueline_calendar::{Period, Zone};
use jiff::{SignedDuration, Timestamp};
use url::Url;

use super::{Notification, Topic};

/// A digest waits until nothing new has come for this long, so that a burst makes one mail.
const QUIET_TIME: SignedDuration = SignedDuration::from_secs(30);

/// The least time between two digests to one person. It is also the longest that a steady stream
/// of notifications holds a digest back.
const INTERVAL: SignedDuration = SignedDuration::from_mins(10);

/// How many notifications of one topic a digest lists. It counts the others.
const LISTED_PER_TOPIC: usize = 10;

/// Returns whether a digest is due. `gathered` reaches from its first notification to its last.
pub fn is_time_to_mail(gathered: Period, last_digest: Option<Timestamp>, now: Timestamp) -> bool {
    // The absolute value keeps a clock that was set back from holding mail up.
    let since = |then: Timestamp| now.duration_since(then).abs();

    let is_complete = since(gathered.end) >= QUIET_TIME || since(gathered.start) >= INTERVAL;
    is_complete && last_digest.is_none_or(|last| since(last) >= INTERVAL)
}

/// The subject and the plain text of a digest.
pub struct Digest {
    pub subject: String,
    pub body: String,
}

impl Digest {
    /// Writes a digest, with its times in `zone`. It has links if the server has a `public_url`.
    pub fn of(notifications: &[Notification], zone: &Zone, public_url: Option<&Url>) -> Self {
        // A path is joined without its first slash, so that the URL keeps a path of its own.
        let link = |path: &str| public_url?.join(path.trim_start_matches('/')).ok();

        let mut by_topic: BTreeMap<Topic, Vec<&Notification>> = BTreeMap::new();
        for notification in notifications {
            by_topic
                .entry(notification.topic)
                .or_default()
                .push(notification);
        }

        let mut headings = Vec::new();
        let mut lines = Vec::new();
        for (topic, of_topic) in by_topic {
            let heading = match of_topic.len() {
                1 => topic.heading().to_owned(),
                count => format!("{} ({count})", topic.heading()),
            };
            lines.push(heading.clone());
            headings.push(heading);

            for notification in of_topic.iter().take(LISTED_PER_TOPIC) {
                lines.push(format!("- {}", in_one_line(notification, zone)));
                if let Some(link) = link(&notification.page()) {
                    lines.push(format!("  {link}"));
                }
            }
            if of_topic.len() > LISTED_PER_TOPIC {
                lines.push(format!("- and {} more", of_topic.len() - LISTED_PER_TOPIC));
            }
            lines.push(String::new());
        }

        lines.push(
            "The page Notifications has them all, and lets you choose what you are told of."
                .to_owned(),
        );
        lines.extend(link("/notifications").map(String::from));
        Self {
            subject: headings.join(", "),
            body: lines.join("\n"),
        }
    }
}

/// Describes a notification. A title can't start a line of its own, where it could pass for ours.
fn in_one_line(notification: &Notification, zone: &Zone) -> String {
    let mut line = notification.text.replace(char::is_control, " ");
    if let Some(item) = notification.item {
        line = format!("Item {item}: {line}");
    }
    if let Some(due_at) = notification.due_at {
        line += &format!(" (due {})", zone.local(due_at).strftime("%a %-d %b %H:%M"));
    }
    line
}
