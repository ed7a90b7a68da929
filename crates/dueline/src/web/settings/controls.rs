//! From a record to the controls that change it.

use std::collections::BTreeSet;

use dueline_calendar::Every;
use dueline_domain::{
    Key,
    office::{Collection, Sla},
    worklist::kinds,
};
use maud::{Markup, html};
use serde_json::Value;
use strum::VariantNames;

use super::{
    reader::joined,
    shape::{Member, Shape},
};
use crate::web::common::ui::{Ui, capitalised, number};

/// Where a value is: by the name of its control, and by the path at which a problem names it.
#[derive(Clone, Default)]
pub(super) struct At {
    name: String,
    path: String,
}

pub(super) fn table(ui: &Ui, at: &At, members: &[Member], value: &Value) -> Markup {
    let (nested, flat): (Vec<_>, Vec<_>) =
        members.iter().partition(|member| member.shape.is_nested());
    // The rules are what an admin comes to their page for.
    let (leading, nested): (Vec<&Member>, Vec<_>) = nested
        .into_iter()
        .partition(|member| member.name == "rules");
    let control = |member: &Member| {
        let at = At {
            name: joined(&at.name, &member.name),
            path: joined(&at.path, &member.name),
        };
        control(ui, &at, member, &value[&member.name])
    };
    html! {
        @for member in leading { (control(member)) }
        div.grid { @for member in flat { div data-for-every=[patterns_with(at, member)] { (control(member)) } } }
        @for member in nested { (control(member)) }
    }
}

fn control(ui: &Ui, at: &At, member: &Member, value: &Value) -> Markup {
    let (label, choices) = (label(&member.name), choices(ui, member));
    let field = ui
        .control(&at.name, &at.path, &label)
        .help(member.help.as_deref());
    let words: Vec<_> = value.as_array().into_iter().flatten().map(plain).collect();
    let blank = Some(if member.required {
        "Choose…"
    } else {
        "Not set"
    });
    let group = |content| {
        ui.control(&at.name, &at.path, &label)
            .help(member.help.as_deref())
            .exactly()
            .group(content)
    };
    match (&member.shape, choices) {
        (Shape::Flag, _) => field.checkbox(value == true),
        (Shape::Table(members), _) => group(table(ui, at, members, value)),
        (Shape::Map(entry), _) => group(entries(ui, at, member, entry, value)),
        (Shape::List(entry), _) if entry.is_nested() => {
            group(entries(ui, at, member, entry, value))
        }
        (Shape::List(_) | Shape::Set(_), Some(choices)) => field.boxes(&words, choices),
        (Shape::List(_) | Shape::Set(_), None)
            if matches!(member.name.as_str(), "command" | "holidays") =>
        {
            field
                .or(Some(words.join("\n")))
                .placeholder(Some("One on each line"))
                .area()
        }
        (Shape::List(_) | Shape::Set(_), None) => field
            .or(Some(words.join(", ")))
            .placeholder(Some("With commas between them"))
            .input(),
        (_, Some(choices)) => field.or(value.as_str()).select(blank, choices),
        _ if member.is_amount => amount(ui, at, member, value),
        (Shape::Json, _) => field
            .or(Some(plain(value)))
            .placeholder(Some("JSON"))
            .area(),
        (Shape::Text(example), _) => field
            .or(Some(plain(value)))
            .placeholder(
                example
                    .as_ref()
                    .map(|example| format!("like {example}"))
                    .as_deref(),
            )
            .input(),
        _ => field.or(Some(plain(value))).input(),
    }
}

/// The control of an amount. A stored amount is also shown formatted, which confirms how it was read.
fn amount(ui: &Ui, at: &At, member: &Member, value: &Value) -> Markup {
    let stored = value
        .as_str()
        .filter(|_| ui.form.is_empty())
        .and_then(|text| text.parse().ok());
    let confirmation = stored.map(|amount| format!("Now {}.", number(amount)));
    let notes: Vec<_> = confirmation
        .into_iter()
        .chain(member.help.clone())
        .collect();
    let help = (!notes.is_empty()).then(|| notes.join(" "));

    let label = label(&member.name);
    let field = ui.control(&at.name, &at.path, &label).help(help.as_deref());
    field
        .or(Some(plain(value)))
        .placeholder(Some("like 250000.00"))
        .input()
}

/// Each entry of a list or a map, and a blank one to add.
fn entries(ui: &Ui, at: &At, member: &Member, shape: &Shape, value: &Value) -> Markup {
    let listed = value
        .as_array()
        .into_iter()
        .flatten()
        .map(|entry| (None, entry));
    let entries: Vec<_> = listed
        .chain(
            value
                .as_object()
                .into_iter()
                .flatten()
                .map(|(key, entry)| (Some(key.as_str()), entry)),
        )
        .collect();
    let entry = |index: usize, key: Option<&str>, value: &Value| {
        let path = key.map_or_else(
            || format!("{}[{index}]", at.path),
            |key| joined(&at.path, key),
        );
        let own = At {
            name: format!("{}[{index}]", at.name),
            path,
        };
        html! {
            input type="hidden" name={ (at.name) "#entry" } value=(own.name);
            @if matches!(member.shape, Shape::Map(_)) { (key_control(ui, &own, member, key)) }
            @match shape {
                Shape::Table(members) => (table(ui, &own, members, value)),
                _ => div.grid {
                    (control(ui, &own, &Member { name: "value".into(), help: None, required: true, is_amount: false, shape: shape.clone() }, value))
                },
            }
        }
    };
    let button = |verb: &str, index: usize, sign: &str, name: &str| {
        html! {
            button.quiet name="do" value={ (verb) " " (at.name) "[" (index) "]" }
                aria-label={ (name) " entry " (index + 1) } title=(name) {
                (sign)
            }
        }
    };
    html! {
        @for (index, (key, value)) in entries.iter().enumerate() {
            div.entry {
                (entry(index, *key, value))
                div.entry-buttons {
                    @if key.is_none() { (button("up", index, "↑", "Move up")) (button("down", index, "↓", "Move down")) }
                    (button("drop", index, "✕", "Remove"))
                }
            }
        }
        details {
            summary { "Add one" }
            div.entry {
                (entry(entries.len(), None, &Value::Null)) div.entry-buttons { button name="do" value="preview" { "Add" } }
            }
        }
    }
}

fn key_control(ui: &Ui, at: &At, map: &Member, key: Option<&str>) -> Markup {
    let name = format!("{}#key", at.name);
    let field = |label| ui.control(&name, &at.path, label).exactly().or(key);
    match map.name.as_str() {
        "actions" => field("Action").select(
            Some("Choose…"),
            ui.named(Collection::Actions, ui.office.actions.keys()),
        ),
        "rates" => field("Currency").placeholder(Some("like USD")).input(),
        _ => field("Days").placeholder(Some("like mon-fri")).input(),
    }
}

/// The values that a field can have, with their names, where there are few.
fn choices(ui: &Ui, member: &Member) -> Option<Vec<(String, String)>> {
    let office = ui.office;
    let of = |collection, keys: Vec<&Key>| {
        Vec::from_iter(
            keys.into_iter()
                .map(|key| (key.to_string(), office.name_of(collection, key).to_owned())),
        )
    };
    let words =
        |words: &[String]| Vec::from_iter(words.iter().map(|word| (word.clone(), label(word))));
    let or_all = |some: Vec<_>| [vec![("*".to_owned(), "All".to_owned())], some].concat();
    let kinds = || {
        of(
            Collection::Kinds,
            BTreeSet::from_iter(kinds::BUILT_IN.iter().chain(office.kinds.keys()))
                .into_iter()
                .collect(),
        )
    };
    Some(match (&member.shape, member.name.as_str()) {
        (Shape::Choice(names), _) => words(names),
        (Shape::Set(entry), _) if let Shape::Choice(names) = &**entry => words(names),
        (_, "calendar") => of(Collection::Calendars, office.calendars.keys().collect()),
        (_, "entity" | "entities") => of(Collection::Entities, office.entities.keys().collect()),
        (_, "team") => of(Collection::Teams, office.teams.keys().collect()),
        (_, "sla") => of(
            Collection::Slas,
            BTreeSet::from_iter(office.slas.keys().chain([&Sla::DEFAULT]))
                .into_iter()
                .collect(),
        ),
        (_, "queue") => of(Collection::Queues, office.queues.keys().collect()),
        (_, "manager") => of(Collection::Managers, office.managers.keys().collect()),
        (_, "action") => of(Collection::Actions, office.actions.keys().collect()),
        (_, "kind") => kinds(),
        (_, "owner") => of(Collection::Users, office.users.keys().collect()),
        (_, "actions") => or_all(of(Collection::Actions, office.actions.keys().collect())),
        (_, "kinds") => or_all([kinds(), words(&[kinds::PAUSED.to_string()])].concat()),
        (_, "four_eyes") => or_all(words(&Vec::from_iter(
            Collection::VARIANTS.iter().map(ToString::to_string),
        ))),
        _ => return None,
    })
}

/// The patterns that take a field of a schedule, where not all do.
fn patterns_with(at: &At, member: &Member) -> Option<String> {
    let patterns = <Every as strum::VariantArray>::VARIANTS
        .iter()
        .filter(|every| every.fields().contains(&member.name.as_str()));
    Some(
        patterns
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(" "),
    )
    .filter(|patterns| at.name == "schedule" && !patterns.is_empty())
}

pub(super) fn label(name: &str) -> String {
    match name {
        "sla" => "Service class".to_owned(),
        "slas" => "Service classes".to_owned(),
        "url" => "Link into the host".to_owned(),
        "http" => "HTTP".to_owned(),
        "args" => "Arguments".to_owned(),
        _ => capitalised(&name.replace(['_', '-'], " ")),
    }
}

pub(super) fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
