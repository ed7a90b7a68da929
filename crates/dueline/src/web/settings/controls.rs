//! Renders the controls that edit a record, one for each field of its [`Shape`]. The way back, from
//! the posted controls to a record, is in [`super::reader`], which also explains their names.

use dueline_calendar::Every;
use dueline_domain::office::Collection;
use maud::{Markup, html};
use serde_json::Value;
use strum::VariantArray;

use super::{
    choices::{self, Choices},
    reader::joined,
    shape::{Member, Shape},
    words::plain,
};
use crate::web::common::{
    field::Field,
    ui::{Ui, number},
    wording::label,
};

/// Where a value is within its record. The two ways of saying so differ only inside a map, whose
/// entries are numbered in the form: the control `rates[0]` may have the path `rates.USD`.
#[derive(Default)]
struct Location {
    /// The name of the value's control.
    name: String,
    /// The path by which a problem names the value.
    path: String,
}

impl Location {
    fn member(&self, member: &Member) -> Self {
        Self {
            name: joined(&self.name, &member.name),
            path: joined(&self.path, &member.name),
        }
    }

    fn entry(&self, entry: &Entry) -> Self {
        let index = entry.index;
        let path = match entry.key {
            Some(key) => joined(&self.path, key),
            None => format!("{}[{index}]", self.path),
        };
        Self {
            name: format!("{}[{index}]", self.name),
            path,
        }
    }
}

/// One entry of a list or a map.
struct Entry<'a> {
    index: usize,
    /// An entry of a map has a key, except for the blank one that is there to be added.
    key: Option<&'a str>,
    value: &'a Value,
}

pub(super) fn record(ui: &Ui, shape: &Shape, value: &Value) -> Markup {
    object(ui, &Location::default(), shape.members(), value)
}

/// Renders an object's simple fields in a grid, and below it those that have fields of their own.
fn object(ui: &Ui, at: &Location, members: &[Member], value: &Value) -> Markup {
    let mut above_grid = Vec::new();
    let mut in_grid = Vec::new();
    let mut below_grid = Vec::new();
    let is_balancing = members.iter().any(|member| member.name == "reexamine");
    for member in members {
        if !member.shape.is_nested() {
            in_grid.push(member);
        } else if is_balancing && member.name == "rules" {
            // The balancing rules are what an admin comes to their page for.
            above_grid.push(member);
        } else {
            below_grid.push(member);
        }
    }

    let render = |member: &Member| control(ui, &at.member(member), member, &value[&member.name]);
    html! {
        @for member in above_grid { (render(member)) }
        div.grid {
            @for member in in_grid {
                div data-for-every=[schedule_patterns(at, member)] { (render(member)) }
            }
        }
        @for member in below_grid { (render(member)) }
    }
}

/// Renders the control that suits a field's shape.
fn control(ui: &Ui, at: &Location, member: &Member, value: &Value) -> Markup {
    let label = label(&member.name);
    let field = ui
        .control(&at.name, &at.path, &label)
        .help(member.help.as_deref());

    match &member.shape {
        Shape::Flag => field.checkbox(value == true),
        Shape::Object(members) => group(field, object(ui, at, members, value)),
        Shape::Map(entry) => group(field, entries(ui, at, member, entry, value)),
        Shape::List(entry) if entry.is_nested() => {
            group(field, entries(ui, at, member, entry, value))
        }
        Shape::List(_) | Shape::Set(_) => {
            simple_list(field, member, choices::of(ui.office, member), value)
        }
        Shape::Text { .. } | Shape::Number | Shape::Choice(_) | Shape::Json => {
            single_value(ui, field, member, value)
        }
    }
}

fn group(field: Field, content: Markup) -> Markup {
    field.without_nested_problems().group(content)
}

/// Renders a list of simple values: as checkboxes if there are choices, and otherwise as text.
fn simple_list(field: Field, member: &Member, choices: Option<Choices>, list: &Value) -> Markup {
    let values: Vec<_> = list.as_array().into_iter().flatten().map(plain).collect();
    if let Some(choices) = choices {
        return field.checkboxes(&values, choices);
    }

    if matches!(
        member.name.as_str(),
        "command" | "holidays" | "working_days" | "choices"
    ) {
        let field = field.or(Some(values.join("\n")));
        field.placeholder(Some("One on each line")).textarea()
    } else if member.name == "times" {
        let field = field.or(Some(values.join(", ")));
        field
            .placeholder(Some("like 09:00-12:30, 13:00-17:00"))
            .input()
    } else {
        let field = field.or(Some(values.join(", ")));
        field.placeholder(Some("With commas between them")).input()
    }
}

fn single_value(ui: &Ui, field: Field, member: &Member, value: &Value) -> Markup {
    if let Some(choices) = choices::of(ui.office, member) {
        let blank = if member.required {
            "Choose…"
        } else {
            "Not set"
        };
        return field.or(value.as_str()).select(Some(blank), choices);
    }

    let field = field.or(Some(plain(value)));
    if member.is_amount {
        let help = amount_help(ui, member, value);
        let field = field.help(help.as_deref());
        return field.placeholder(Some("like 250000.00")).input();
    }
    match &member.shape {
        Shape::Json => field.placeholder(Some("JSON")).textarea(),
        Shape::Text {
            example: Some(example),
        } => field.placeholder(Some(&format!("like {example}"))).input(),
        _ => field.input(),
    }
}

/// Returns the help for an amount. If the form shows the stored record, the help starts with the
/// amount as formatted, which confirms how it was read.
fn amount_help(ui: &Ui, member: &Member, value: &Value) -> Option<String> {
    let is_stored = ui.form.is_empty();
    let amount = value.as_str().and_then(|text| text.parse().ok());
    let Some(amount) = amount.filter(|_| is_stored) else {
        return member.help.clone();
    };

    let confirmation = format!("Now {}.", number(amount));
    match &member.help {
        Some(help) => Some(format!("{confirmation} {help}")),
        None => Some(confirmation),
    }
}

/// Renders each entry of a list or a map, and a blank one to add. `shape` is that of one entry.
fn entries(ui: &Ui, at: &Location, member: &Member, shape: &Shape, value: &Value) -> Markup {
    let entries = entries_of(value);
    let blank = Entry {
        index: entries.len(),
        key: None,
        value: &Value::Null,
    };

    html! {
        @for entry in &entries {
            div.entry {
                (entry_controls(ui, at, member, shape, entry))
                (entry_buttons(at, entry))
            }
        }
        details {
            summary { "Add one" }
            div.entry {
                (entry_controls(ui, at, member, shape, &blank))
                // Showing the form again turns a filled-in blank entry into an ordinary one.
                div.entry-buttons { button name="do" value="preview" { "Add" } }
            }
        }
    }
}

fn entries_of(container: &Value) -> Vec<Entry<'_>> {
    let mut entries = Vec::new();
    match container {
        Value::Array(list) => {
            for (index, value) in list.iter().enumerate() {
                entries.push(Entry {
                    index,
                    key: None,
                    value,
                });
            }
        }
        Value::Object(map) => {
            for (index, (key, value)) in map.iter().enumerate() {
                let key = Some(key.as_str());
                entries.push(Entry { index, key, value });
            }
        }
        _ => {}
    }
    entries
}

fn entry_controls(
    ui: &Ui,
    container_at: &Location,
    container: &Member,
    shape: &Shape,
    entry: &Entry,
) -> Markup {
    let at = container_at.entry(entry);
    let is_in_map = matches!(container.shape, Shape::Map(_));
    html! {
        input type="hidden" name={ (container_at.name) "#entry" } value=(at.name);
        @if is_in_map { (key_control(ui, &at, container, entry.key)) }
        @if let Shape::Object(members) = shape {
            (object(ui, &at, members, entry.value))
        } @else {
            div.grid { (control(ui, &at, &entry_as_member(container, shape), entry.value)) }
        }
    }
}

/// Describes an entry that is not an object as if it were a field, so that it gets a label.
fn entry_as_member(container: &Member, shape: &Shape) -> Member {
    let name = match container.name.as_str() {
        "hours" | "short_days" => "times",
        "rates" => "worth",
        "secret_headers" => "name_of_its_secret_file",
        _ => "value",
    };
    Member {
        name: name.to_owned(),
        help: None,
        required: true,
        is_amount: false,
        shape: shape.clone(),
    }
}

/// Renders the buttons that move or remove an entry. Those of a map can only be removed.
fn entry_buttons(container_at: &Location, entry: &Entry) -> Markup {
    let entry_name = container_at.entry(entry).name;
    let button = |action: &str, symbol: &str, title: &str| {
        html! {
            button.quiet name="do" value={ (action) " " (entry_name) }
                aria-label={ (title) " entry " (entry.index + 1) } title=(title) {
                (symbol)
            }
        }
    };

    html! {
        div.entry-buttons {
            @if entry.key.is_none() {
                (button("up", "↑", "Move up"))
                (button("down", "↓", "Move down"))
            }
            (button("drop", "✕", "Remove"))
        }
    }
}

/// Renders the control for the key of a map's entry.
fn key_control(ui: &Ui, at: &Location, map: &Member, key: Option<&str>) -> Markup {
    let name = format!("{}#key", at.name);
    let field = |label| {
        ui.control(&name, &at.path, label)
            .without_nested_problems()
            .or(key)
    };
    match map.name.as_str() {
        "actions" => {
            let actions = ui.named(Collection::Actions, ui.office.actions.keys());
            field("Action").select(Some("Choose…"), actions)
        }
        "rates" => field("Currency").placeholder(Some("like USD")).input(),
        "fields" => field("Key").placeholder(Some("like vessel")).input(),
        "outcomes" => field("Key").placeholder(Some("like approved")).input(),
        "short_days" => field("Date").placeholder(Some("like 2027-12-24")).input(),
        "headers" | "secret_headers" => field("Header").input(),
        // The other maps are working hours, by the days of the week.
        _ => field("Days").placeholder(Some("like mon-fri")).input(),
    }
}

/// Returns the patterns of a schedule that take a field, such as "week month". The page's script
/// hides the field under any other pattern. Returns `None` for a field that is always shown.
fn schedule_patterns(parent: &Location, member: &Member) -> Option<String> {
    if parent.name != "schedule" {
        return None;
    }

    let mut patterns = Vec::new();
    for every in Every::VARIANTS {
        if every.fields().contains(&member.name.as_str()) {
            patterns.push(every.to_string());
        }
    }
    if patterns.is_empty() {
        return None;
    }
    Some(patterns.join(" "))
}
