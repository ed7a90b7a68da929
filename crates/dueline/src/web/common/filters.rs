//! The filter of a list of items. It is kept in the address, so that a link or a reload keeps it.

use std::collections::BTreeSet;

use dueline_domain::{
    Key, Refusal,
    office::Collection,
    worklist::{Filter, kinds},
};
use dueline_engine::Paging;
use maud::{Markup, html};

use super::{form::Form, ui::Ui};

const ROWS: usize = 50;
/// The value of `assignee` that asks for unassigned items. No user can have it as their key.
const NOBODY: &str = "-";

const URGENCIES: [(&str, &str); 3] = [
    ("red", "Late"),
    ("yellow", "Start now"),
    ("green", "On time"),
];

const WAITING: [(bool, &str); 2] = [(true, "Waiting"), (false, "Not waiting")];
const DATES: [(&str, &str); 2] = [("due", "Due"), ("finished", "Finished")];
/// The values of `state`, with their labels.
const STATES: [(&str, &str); 5] = [
    ("open", "Open"),
    ("held", "In hand"),
    ("scheduled", "Scheduled"),
    ("done", "Done"),
    ("cancelled", "Cancelled"),
];

/// An office with more customers than this types a customer's key, and doesn't choose from a list.
const CUSTOMERS_TO_CHOOSE_FROM: usize = 200;

/// Reads which items an address asks for, and which page of them.
pub fn read(query: &Form) -> Result<(Filter, Paging), Refusal> {
    let filter = if query.text("assignee") == Some(NOBODY) {
        let query = query.without("assignee").with("unassigned", Some(true));
        query.filter()?
    } else {
        query.filter()?
    };
    Ok((filter, query.paging(ROWS)))
}

/// Renders the filter's form. `anyone` is the name of the blank choice of person, and `more` holds
/// any controls that only this page has.
pub fn bar(ui: &Ui, filter: &Filter, anyone: &str, more: Markup) -> Markup {
    let actions = ui.named(Collection::Actions, ui.office.actions.keys());
    let teams = ui.named(Collection::Teams, ui.office.teams.keys());
    let any = Some("Any");

    html! {
        form.filters method="get" action=(ui.uri.path()) role="search" data-submit-on-change {
            (ui.filter("text", "Search").input_type("search").shortcut("/").or(filter.text.as_ref()).input())
            (kind_control(ui, filter))
            (ui.filter("action", "Action").or(filter.action.as_ref()).select(any, actions))
            (ui.filter("urgency", "Urgency").or(filter.urgency).select(any, URGENCIES))
            (person_control(ui, filter, anyone))
            @if !teams.is_empty() {
                (ui.filter("team", "Team").or(filter.team.as_ref()).select(any, teams))
            }
            (more)
            (same_entity(ui))
            button.quiet { "Filter" }
            (more_filters(ui, filter))
        }
    }
}

/// Renders the controls that are needed less often. They are folded away while none is in use.
fn more_filters(ui: &Ui, filter: &Filter) -> Markup {
    let has_dates = filter.from.is_some() || filter.until.is_some() || filter.date.is_some();
    let is_in_use = has_dates || filter.customer.is_some() || filter.waiting.is_some();
    html! {
        details.more open[is_in_use] {
            summary { "Customer, waiting and dates" }
            div.filters {
                (customer_control(ui, filter))
                (ui.filter("waiting", "Waiting").or(filter.waiting).select(Some("Any"), WAITING))
                (ui.filter("date", "Date").or(filter.date).select(Some("Received"), DATES))
                (ui.filter("from", "From").input_type("date").or(filter.from).input())
                (ui.filter("until", "Until").input_type("date").or(filter.until).input())
            }
        }
    }
}

fn customer_control(ui: &Ui, filter: &Filter) -> Markup {
    let customers = &ui.office.customers;
    let chosen = filter.customer.as_deref();
    let field = ui.filter("customer", "Customer").or(chosen);

    // An item may name a customer that the settings don't have.
    let is_listed = chosen.is_none_or(|key| customers.contains_key(key));
    if is_listed && (1..=CUSTOMERS_TO_CHOOSE_FROM).contains(&customers.len()) {
        let options = ui.named(Collection::Customers, customers.keys());
        field.select(Some("Any"), options)
    } else {
        field.input()
    }
}

/// Renders the choice of a state. `blank` says what the list has if none is chosen.
pub fn state_control(ui: &Ui, filter: &Filter, blank: &str) -> Markup {
    ui.filter("state", "State")
        .or(filter.state)
        .select(Some(blank), STATES)
}

fn kind_control(ui: &Ui, filter: &Filter) -> Markup {
    // No item has the kind `paused`, but a filter can ask for it as if it were one.
    let paused = kinds::PAUSED;
    let mut keys: BTreeSet<&Key> = ui.office.kinds.keys().collect();
    keys.extend(kinds::BUILT_IN.iter());
    keys.insert(&paused);

    ui.filter("kind", "Kind")
        .or(filter.kind.as_ref())
        .select(Some("Any"), ui.named(Collection::Kinds, keys))
}

fn person_control(ui: &Ui, filter: &Filter, anyone: &str) -> Markup {
    let mut options = vec![(NOBODY, "Nobody")];
    for (key, name) in ui.clerks() {
        options.push((key.as_str(), name));
    }
    let chosen = match &filter.assignee {
        Some(assignee) => Some(assignee.as_str()),
        None if filter.unassigned == Some(true) => Some(NOBODY),
        None => None,
    };

    ui.filter("assignee", "Person")
        .or(chosen)
        .select(Some(anyone), options)
}

/// Renders the hidden fields that keep a filter's form in the entity that its page shows.
pub fn same_entity(ui: &Ui) -> Markup {
    html! {
        @if let Some(entity) = ui.query.text("entity") {
            input type="hidden" name="entity" value=(entity);
        } @else {
            (ui.working_in_field())
        }
    }
}

/// Renders the heading of a page that works in one entity. For someone who is working in several,
/// that is the first of them, and the heading names it.
pub fn heading_in_entity(ui: &Ui, title: &str) -> Markup {
    html! {
        h1 {
            (title)
            @if ui.entities.len() > 1 {
                " " span.tag { (ui.office.name_of(Collection::Entities, &ui.entities[0])) }
            }
        }
    }
}

/// Links to the search for a list's words among all items, if its filter has any words.
pub fn wider_search_link(filter: &Filter) -> Markup {
    let Some(text) = &filter.text else {
        return html! {};
    };
    let address = Form::default().with("text", Some(text)).at("/search");
    html! {
        p {
            a href=(address) { "Search everyone's items, also finished ones" }
        }
    }
}
