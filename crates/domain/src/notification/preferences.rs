//! What each person chooses to be told of.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Topic;

/// What a person is told of. All but `summary` are on by default.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[schema(as = NotificationPreferences)]
pub struct Preferences {
    /// Someone gives them an item.
    pub handed: bool,
    /// Their work is returned for correction.
    pub returned: bool,
    /// Their work is rejected.
    pub rejected: bool,
    /// One of their items stops waiting.
    pub wait_ended: bool,
    /// Nobody else can give a signature.
    pub signature: bool,
    /// For leads: nobody can take some items. Admins are told when a lead asks them to mend that.
    pub stranded: bool,
    /// For leads: the forecast says that an item will be late.
    pub late: bool,
    /// For leads: how the day stands, when their working day begins.
    pub summary: bool,
    /// Whether they also get mail, if they have an `email` and the server can send it.
    pub by_mail: bool,
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            handed: true,
            returned: true,
            rejected: true,
            wait_ended: true,
            signature: true,
            stranded: true,
            late: true,
            summary: false,
            by_mail: true,
        }
    }
}

impl Preferences {
    pub fn wants(&self, topic: Topic) -> bool {
        match topic {
            Topic::Summary => self.summary,
            Topic::Stranded => self.stranded,
            Topic::Late => self.late,
            Topic::Signature => self.signature,
            Topic::Returned => self.returned,
            Topic::Rejected => self.rejected,
            Topic::Handed => self.handed,
            Topic::WaitEnded => self.wait_ended,
        }
    }

    pub fn set(&mut self, topic: Topic, is_wanted: bool) {
        match topic {
            Topic::Summary => self.summary = is_wanted,
            Topic::Stranded => self.stranded = is_wanted,
            Topic::Late => self.late = is_wanted,
            Topic::Signature => self.signature = is_wanted,
            Topic::Returned => self.returned = is_wanted,
            Topic::Rejected => self.rejected = is_wanted,
            Topic::Handed => self.handed = is_wanted,
            Topic::WaitEnded => self.wait_ended = is_wanted,
        }
    }
}
