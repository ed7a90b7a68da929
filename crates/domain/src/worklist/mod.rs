//! Items: what they hold, when they are due, and what can happen to them.

mod assign;
mod change;
mod data;
mod details;
mod filter;
mod hold;
mod item;
pub mod link;
mod order;
mod terms;
pub mod words;

pub use assign::Assign;
pub use change::{Change, Event};
pub use data::Data;
pub(crate) use details::optional_instant;
pub use details::{Contract, Details, Message, NewItem, Patch, Subject};
pub use filter::Filter;
pub use item::{Assignment, Finish, Hold, Item, Pin, State};
pub use order::{Inherited, NewOrder, Order};
pub use terms::{Terms, Urgency};

/// The kinds that every organisation has.
pub mod kinds {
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
    pub static OF_RELEASES: [Key; 3] = [RELEASE, CHANGE_RELEASE, CORRECTION];
    /// Those that people may enter themselves.
    pub static BY_HAND: [Key; 2] = [REGISTERED, DIARY];

    /// Not a kind, but filters and rules can name it as one.
    pub const PAUSED: Key = Key::fixed("paused");
}
