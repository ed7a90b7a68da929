//! Decides what a record's form is filled in with: the stored record, what was typed, or the
//! starting values of a new record.

use dueline_domain::{
    office::{Address, Collection, Difference, Role, User},
    queue::Queue,
};
use dueline_engine::{
    Context, Result,
    office::{NO_VERSION, Setting},
};
use serde_json::{Value, json};

use super::{conflict, reader, shape::Shape};
use crate::web::common::{form::Form, ui::Ui};

pub(super) struct Draft {
    pub value: Value,
    /// The version that saving the form may replace.
    pub version: i64,
    /// What someone else changed while the form was open.
    pub conflict: Option<Difference>,
}

impl Draft {
    /// `stored` is `None` for a new record, and for one that was removed while its form was open.
    /// `proposed` is what a change that was returned to the viewer would make of the record.
    pub fn of(
        cx: &mut Context,
        ui: &Ui,
        address: &Address,
        stored: Option<&Setting>,
        proposed: Option<&Value>,
    ) -> Result<Self> {
        let collection = address.collection;
        let typed = typed_record(&ui.form, collection).or_else(|| proposed.cloned());
        match (stored, typed) {
            (None, None) => Ok(Self::new(starting_values(cx, collection), NO_VERSION)),
            (None, Some(typed)) => Ok(Self::new(typed, NO_VERSION)),
            (Some(stored), None) => Ok(Self::new(stored.body.clone(), stored.version)),
            (Some(stored), Some(typed)) => Self::edited(cx, ui, address, stored, typed),
        }
    }

    fn new(value: Value, version: i64) -> Self {
        Self {
            value,
            version,
            conflict: None,
        }
    }

    /// Keeps what was typed over a stored record. The draft stays at the version that the form
    /// showed, and moves to the current one only once it shows what has changed since.
    fn edited(
        cx: &mut Context,
        ui: &Ui,
        address: &Address,
        stored: &Setting,
        typed: Value,
    ) -> Result<Self> {
        if let Some(change) = conflict::find(cx, ui, address, &stored.body)? {
            return Ok(Self {
                value: conflict::merged(&typed, &change),
                version: stored.version,
                conflict: Some(change),
            });
        }

        let shown_version = ui.form.get("version").unwrap_or(None);
        Ok(Self::new(typed, shown_version.unwrap_or(stored.version)))
    }
}

/// Returns the record that the posted form describes, if the record's form was posted.
fn typed_record(form: &Form, collection: Collection) -> Option<Value> {
    // The form that suspends a user has none of the record's fields.
    if form.is_empty()
        || matches!(
            form.text("do"),
            Some("suspend" | "preview-suspension" | "set-secret")
        )
    {
        return None;
    }
    Some(reader::record(form, Shape::of(collection)))
}

/// Returns what a new record's form starts with. A flag that is on by default must be set here,
/// because an unticked checkbox is saved as `false`.
fn starting_values(cx: &Context, collection: Collection) -> Value {
    match collection {
        Collection::Users => json!(User::new(Role::Clerk, vec![cx.entity.clone()])),
        Collection::Queues => json!(Queue::default()),
        Collection::Requestors => json!({ "enabled": true }),
        Collection::Kinds => json!({ "interactive": true }),
        Collection::Calendars => json!({ "weekend": ["sat", "sun"] }),
        Collection::Jobs => json!({ "entity": cx.entity, "schedule": { "every": "day" } }),
        Collection::Mailboxes => json!({ "entity": cx.entity }),
        Collection::Organisation
        | Collection::Balancing
        | Collection::Entities
        | Collection::Teams
        | Collection::Actions
        | Collection::Slas
        | Collection::Customers
        | Collection::Alerts
        | Collection::Managers
        | Collection::Triggers => json!({}),
    }
}
