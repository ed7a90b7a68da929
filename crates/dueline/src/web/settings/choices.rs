//! Finds the values that a field of a record can have, so that its control can offer them.
//!
//! The schema lists the values of an enum. It doesn't say which collection a key refers to, so that
//! goes by the field's name.

use std::collections::BTreeSet;

use dueline_domain::{
    Key,
    office::{Collection, Office, Sla},
    worklist::kinds,
};
use strum::VariantNames;

use super::shape::{Member, Shape};
use crate::web::common::wording::label;

/// Values, each with the name that is shown for it.
pub(super) type Choices = Vec<(String, String)>;

/// Returns a field's choices, or `None` if its value is to be typed.
pub(super) fn of(office: &Office, member: &Member) -> Option<Choices> {
    match &member.shape {
        Shape::Choice(values) => Some(labelled(values)),
        Shape::Set(entry) if let Shape::Choice(values) = &**entry => Some(labelled(values)),
        _ => by_field_name(office, &member.name),
    }
}

fn by_field_name(office: &Office, name: &str) -> Option<Choices> {
    let choices = match name {
        "calendar" => records(office, Collection::Calendars, office.calendars.keys()),
        "entity" | "entities" => records(office, Collection::Entities, office.entities.keys()),
        "team" => records(office, Collection::Teams, office.teams.keys()),
        "sla" => service_classes(office),
        "queue" => records(office, Collection::Queues, office.queues.keys()),
        "manager" => records(office, Collection::Managers, office.managers.keys()),
        "owner" => records(office, Collection::Users, office.users.keys()),
        "action" | "next" => records(office, Collection::Actions, office.actions.keys()),
        "actions" => with_all(records(office, Collection::Actions, office.actions.keys())),
        "kind" => item_kinds(office),
        "kinds" => {
            let mut choices = item_kinds(office);
            choices.extend(labelled(&[kinds::PAUSED]));
            with_all(choices)
        }
        "four_eyes" => with_all(labelled(Collection::VARIANTS)),
        _ => return None,
    };
    Some(choices)
}

/// Returns the office's service classes, and the default one, which exists without a record.
fn service_classes(office: &Office) -> Choices {
    let default = Sla::DEFAULT;
    let mut keys: BTreeSet<&Key> = office.slas.keys().collect();
    keys.insert(&default);
    records(office, Collection::Slas, keys)
}

/// Returns the built-in kinds and the office's own.
fn item_kinds(office: &Office) -> Choices {
    let keys: BTreeSet<&Key> = kinds::BUILT_IN.iter().chain(office.kinds.keys()).collect();
    records(office, Collection::Kinds, keys)
}

fn records<'a>(
    office: &Office,
    collection: Collection,
    keys: impl IntoIterator<Item = &'a Key>,
) -> Choices {
    let mut choices = Vec::new();
    for key in keys {
        let name = office.name_of(collection, key);
        choices.push((key.to_string(), name.to_owned()));
    }
    choices
}

/// Returns values that are not records, each with a label made from the value itself.
fn labelled(values: &[impl ToString]) -> Choices {
    let mut choices = Vec::new();
    for value in values {
        let value = value.to_string();
        let name = label(&value);
        choices.push((value, name));
    }
    choices
}

/// Puts the wildcard before the other choices.
fn with_all(mut choices: Choices) -> Choices {
    choices.insert(0, ("*".to_owned(), "All".to_owned()));
    choices
}
