//! The tabs on My work for a person's named filters, with the forms that save and forget them.

use std::collections::BTreeMap;

use dueline_domain::worklist::Filter;
use maud::{Markup, html};

use crate::web::common::{form::Form, ui::Ui};

/// Returns a filter as the query that the filter's form would send. That always has `text`.
pub fn as_query(filter: &Filter) -> Form {
    let encoded = serde_html_form::to_string(filter).unwrap_or_default();
    let text = filter.text.as_deref().unwrap_or_default();
    Form::read(encoded.as_bytes()).with("text", Some(text))
}

/// Renders the tabs, or nothing if there is no filter to choose or to save. `default` is the filter
/// that the person's list opens with.
pub fn tabs(
    ui: &Ui,
    named: &BTreeMap<String, Filter>,
    current: &Filter,
    default: &Filter,
) -> Markup {
    let no_filter = Filter::default();
    let is_filtered = *current != no_filter;
    if named.is_empty() && !is_filtered && current == default {
        return html! {};
    }

    let saved_as = named.iter().find(|(_, filter)| *filter == current);
    html! {
        div.tabs {
            (tab("All my work", &no_filter, current))
            @for (name, filter) in named { (tab(name, filter, current)) }
            span.gap {}
            @if let Some((name, _)) = saved_as {
                (forget_form(ui, current, name))
            } @else if is_filtered {
                (name_form(ui, current))
            }
            @if current != default { (make_default_form(ui, current)) }
        }
    }
}

fn tab(name: &str, filter: &Filter, current: &Filter) -> Markup {
    let aria_current = (filter == current).then_some("true");
    html! {
        a href=(as_query(filter).at("/work")) aria-current=[aria_current] {
            bdi { (name) }
        }
    }
}

fn forget_form(ui: &Ui, filter: &Filter, name: &str) -> Markup {
    let controls = html! {
        input type="hidden" name="name" value=(name);
        button.quiet name="do" value="forget-filter" { "Forget this filter" }
    };
    form_about(ui, filter, controls)
}

fn name_form(ui: &Ui, filter: &Filter) -> Markup {
    let controls = html! {
        input name="name" value=[ui.form.raw("name")] required maxlength="40"
            placeholder="Name this filter" aria-label="Name this filter";
        button name="do" value="name-filter" { "Save" }
    };
    form_about(ui, filter, controls)
}

fn make_default_form(ui: &Ui, filter: &Filter) -> Markup {
    let controls = html! {
        button.quiet name="do" value="save-filter" { "Open my list like this" }
    };
    form_about(ui, filter, controls)
}

/// Renders a form whose address has the filter, because the handler reads it from there. The page's
/// own address lacks it when the list opened with its default filter.
fn form_about(ui: &Ui, filter: &Filter, controls: Markup) -> Markup {
    html! {
        form.inline method="post" action=(as_query(filter).at("/work")) {
            (ui.token())
            (controls)
        }
    }
}
