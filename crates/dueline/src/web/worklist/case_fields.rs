//! The fields that an office has defined for an action: their controls, and their values on a page.

use dueline_domain::{
    Id, Key,
    case::{FieldDefinition, FieldType, FieldValues, value_as_text},
    office::Action,
    worklist::Patch,
};
use dueline_engine::{
    Context, Result,
    worklist::{self, ItemView},
};
use jiff::civil::Date;
use maud::{Markup, html};
use serde_json::Value;

use crate::web::common::{
    facts::fact,
    field::Field,
    field_values::in_words,
    form::{Form, initial},
    ui::Ui,
};

/// What stands before a field's key in the name of its control.
const PREFIX: &str = "fields.";

/// Renders the controls of an item's action, which start with the item's values. `actions` are
/// those of their form's buttons.
pub fn of_item(ui: &Ui, item: &ItemView, actions: &[&str]) -> Markup {
    let Some(action) = ui.office.action(item.action.as_ref()) else {
        return html! {};
    };

    let mut values = Form::default();
    for key in action.fields.keys() {
        let value = item.fields.get(key).map(value_as_text);
        values.push(format!("{PREFIX}{key}"), value.unwrap_or_default());
    }

    html! {
        @if !action.fields.is_empty() {
            div.grid data-case-fields {
                (initial::field(&values))
                @for (key, definition) in &action.fields {
                    @let name = format!("{PREFIX}{key}");
                    @let label = label(key, definition);
                    @let field = ui.field_of(actions, &name, &label);
                    @if ui.was_sent_by(actions) && ui.form.has_changed(&name) {
                        (control(field, definition))
                    } @else {
                        (control(field.showing(values.raw(&name)), definition))
                    }
                }
            }
        }
    }
}

/// Renders the controls of every action for a new item. Only those of the `chosen` action are shown
/// and sent, and the page's script follows a change of that choice.
pub fn of_new_item(ui: &Ui, chosen: Option<&str>) -> Markup {
    html! {
        @for (key, action) in &ui.office.actions {
            @if !action.fields.is_empty() {
                @let is_other = chosen != Some(key.as_str());
                fieldset.grid.frameless data-for-action=(key) hidden[is_other] disabled[is_other] {
                    (controls_of_action(ui, action))
                }
            }
        }
    }
}

fn controls_of_action(ui: &Ui, action: &Action) -> Markup {
    html! {
        @for (key, definition) in &action.fields {
            @let name = format!("{PREFIX}{key}");
            @let label = definition.name.as_deref().unwrap_or(key);
            (control(ui.field(&name, label).or(ui.query.text(&name)), definition))
        }
    }
}

fn label(key: &Key, definition: &FieldDefinition) -> String {
    let name = definition.name.as_deref().unwrap_or(key);
    if definition.required {
        format!("{name} (required)")
    } else {
        name.to_owned()
    }
}

fn control(field: Field, definition: &FieldDefinition) -> Markup {
    // A browser would empty or alter a value that its control can't hold, such as one that was
    // stored when the field had another type.
    let value = field.value().unwrap_or_default().to_owned();
    if value.contains(['\r', '\n']) {
        return field.textarea();
    }
    let is_date = Date::strptime("%Y-%m-%d", &value).is_ok_and(|date| date.to_string() == value);

    match definition.r#type {
        FieldType::Date if value.is_empty() || is_date => field.input_type("date").input(),
        FieldType::YesNo if matches!(&*value, "" | "yes" | "no") => {
            field.select(Some(""), [("yes", "Yes"), ("no", "No")])
        }
        FieldType::Text | FieldType::Date | FieldType::YesNo => field.input(),
        FieldType::Number => field.placeholder(Some("like 1234.50")).input(),
        FieldType::Choice => {
            let mut choices = definition.choices.clone();
            if !value.is_empty() && !choices.contains(&value) {
                choices.push(value);
            }
            field.select(Some(""), choices.iter().map(|choice| (choice, choice)))
        }
    }
}

/// Saves the values that a person has changed in a form, if there are any.
pub fn save(cx: &mut Context, id: Id, form: &Form) -> Result<()> {
    let changed = changed_in(form);
    if !changed.is_empty() {
        let mut patch = Patch::default();
        patch.set("fields", changed);
        worklist::change(cx, id, &patch)?;
    }
    Ok(())
}

/// Returns the values that a person has changed in a form. A blank one clears its field.
pub fn changed_in(form: &Form) -> FieldValues {
    let mut values = FieldValues::new();
    for (name, text) in form.fields() {
        if let Some(key) = name.strip_prefix(PREFIX)
            && let Ok(key) = key.parse()
            && form.has_changed(name)
        {
            values.insert(key, Value::from(text.trim()));
        }
    }
    values
}

/// Renders an item's values as facts: first those of its own action, and then any others.
pub fn facts(ui: &Ui, item: &ItemView) -> Markup {
    let action = ui.office.action(item.action.as_ref());
    let position = |key: &Key| action.and_then(|action| action.fields.get_index_of(key));

    let mut values: Vec<_> = item.fields.iter().collect();
    values.sort_by_key(|(key, _)| position(key).unwrap_or(usize::MAX));
    html! {
        @for (key, value) in values {
            @let name = ui.office.field_name(item.action.as_ref(), key);
            (fact(name, html! { bdi.text { (in_words(ui.office, key, value)) } }))
        }
    }
}
