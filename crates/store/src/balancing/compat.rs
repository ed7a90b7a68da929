//! What earlier releases exported for balancing, and has since been renamed.

#[deprecated(note = "use `balancing::moves::StoredMovableItems`")]
pub type StoredLists<'a, 'c> = crate::balancing::moves::StoredMovableItems<'a, 'c>;

#[deprecated(note = "use `worklist::sources`")]
pub mod shelves {
    pub type Search<'a> = crate::worklist::sources::Search<'a>;
}
