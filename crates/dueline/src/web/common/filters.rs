//! The filter of a list, which lives in the address.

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
/// The choice among people that asks for items with nobody. No user can have it as their key.
const NOBODY: &str = "-";

pub fn read(query: &Form) -> Result<(Filter, Paging), Refusal> {
    let query = match query.text("assignee") {
        Some(NOBODY) => query
            .with("assignee", None::<&str>)
            .with("unassigned", Some(true)),
        _ => query.clone(),
    };
    let filter = query.filter()?;
    Ok((
        filter,
        Paging {
            after: query.text("after").map(str::to_owned),
            ..Paging::first(ROWS)
        },
    ))
}

/// `anyone` names the blank choice of person.
pub fn bar(ui: &Ui, filter: &Filter, anyone: &str, more: Markup) -> Markup {
    let office = ui.office;
    let all_kinds: BTreeSet<_> = kinds::BUILT_IN
        .iter()
        .chain(office.kinds.keys())
        .chain([&PAUSED])
        .collect();
    let people = ui
        .clerks()
        .into_iter()
        .map(|(key, name)| (key.as_str(), name));
    let person = filter
        .assignee
        .as_deref()
        .or((filter.unassigned == Some(true)).then_some(NOBODY));
    let urgencies = [
        ("red", "Late"),
        ("yellow", "Start now"),
        ("green", "On time"),
    ];
    html! {
        form.filters method="get" action=(ui.uri.path()) role="search" data-submit-on-change {
            (ui.filter("text", "Search").kind("search").key("/").or(filter.text.as_ref()).input())
            (ui.filter("kind", "Kind").or(filter.kind.as_ref()).select(Some("Any"), ui.named(Collection::Kinds, all_kinds)))
            (ui.filter("action", "Action").or(filter.action.as_ref())
                .select(Some("Any"), ui.named(Collection::Actions, office.actions.keys())))
            (ui.filter("urgency", "Urgency").or(filter.urgency).select(Some("Any"), urgencies))
            (ui.filter("assignee", "Person").or(person)
                .select(Some(anyone), [(NOBODY, "Nobody")].into_iter().chain(people)))
            @if !office.teams.is_empty() {
                (ui.filter("team", "Team").or(filter.team.as_ref())
                    .select(Some("Any"), ui.named(Collection::Teams, office.teams.keys())))
            }
            (more)
            (same_entity(ui))
            button.quiet { "Filter" }
        }
    }
}

static PAUSED: Key = kinds::PAUSED;

/// Keeps a filter's form in the entity that the address names.
pub fn same_entity(ui: &Ui) -> Markup {
    html! { @if let Some(entity) = ui.query.text("entity") { input type="hidden" name="entity" value=(entity); } }
}

/// The heading of a page that works in one entity, which it names where the switch doesn't.
pub fn heading_in_entity(ui: &Ui, title: &str) -> Markup {
    html! {
        h1 {
            (title)
            @if ui.entities.len() > 1 { " " span.tag { (ui.office.name_of(Collection::Entities, &ui.entities[0])) } }
        }
    }
}
