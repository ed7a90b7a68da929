//! The kinds of item that every organisation has. Its settings can add more.

use crate::Key;

pub const INCOMING: Key = Key::fixed("incoming");
pub const REGISTERED: Key = Key::fixed("registered");
pub const GENERATED: Key = Key::fixed("generated");
pub const ORDER: Key = Key::fixed("order");
pub const CORRECTION: Key = Key::fixed("correction");
pub const RELEASE: Key = Key::fixed("release");
pub const CHANGE_RELEASE: Key = Key::fixed("change-release");
pub const DIARY: Key = Key::fixed("diary");
pub const ALERT: Key = Key::fixed("alert");

pub static BUILT_IN: [Key; 9] = [
    INCOMING,
    REGISTERED,
    GENERATED,
    ORDER,
    CORRECTION,
    RELEASE,
    CHANGE_RELEASE,
    DIARY,
    ALERT,
];

/// The kinds of the items that a release makes: its signatures and its corrections.
pub static OF_RELEASES: [Key; 3] = [RELEASE, CHANGE_RELEASE, CORRECTION];

/// The kinds that people may enter themselves. All others come from the host or from Dueline.
pub static BY_HAND: [Key; 2] = [REGISTERED, DIARY];

/// No item has this kind, but filters and rules can name it to select paused items of any kind.
pub const PAUSED: Key = Key::fixed("paused");
