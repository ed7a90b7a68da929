//! The filter of a list, which lives in the address.

use dueline_domain::{
    Refusal,
    office::Collection,
    worklist::{Filter, kinds},
};
use dueline_engine::Paging;
use maud::{Markup, html};

use super::{form::Form, ui::Ui};
use crate::api::from_query;

const ROWS: usize = 50;
/// The choice among people that asks for items with nobody. No user can have it as their key.
const NOBODY: &str = "-";

pub(super) fn read(query: &Form) -> Result<(Filter, Paging), Refusal> {
    let query = match query.text("assignee") {
        Some(NOBODY) => query.with("assignee", None::<&str>).with("unassigned", Some(true)),
        _ => query.clone(),
    };
    let filter = from_query(Some(&query.encoded()), |name| !matches!(name, "after" | "entity" | "notice"))?;
    Ok((filter, Paging { after: query.text("after").map(str::to_owned), ..Paging::first(ROWS) }))
}

/// What the blank choices of person and entity stand for.
pub(super) struct Blanks<'a> {
    pub person: &'a str,
    pub entity: Option<&'a str>,
}

pub(super) fn bar(ui: &Ui, filter: &Filter, blanks: &Blanks, more: Markup) -> Markup {
    let office = ui.office;
    let all_kinds: std::collections::BTreeSet<_> =
        kinds::BUILT_IN.iter().chain(office.kinds.keys()).chain([&PAUSED]).collect();
    let people = ui.clerks().into_iter().map(|(key, name)| (key.as_str(), name));
    let person = filter.assignee.as_deref().or((filter.unassigned == Some(true)).then_some(NOBODY));
    let urgencies = [("red", "Late"), ("yellow", "Start now"), ("green", "On time")];
    html! {
        form.filters method="get" action=(ui.uri.path()) role="search" data-submit-on-change {
            (ui.filter("text", "Search").kind("search").key("/").or(filter.text.as_ref()).input())
            (ui.filter("kind", "Kind").or(filter.kind.as_ref()).select(Some("Any"), ui.named(Collection::Kinds, all_kinds)))
            (ui.filter("action", "Action").or(filter.action.as_ref()).select(Some("Any"), ui.named(Collection::Actions, office.actions.keys())))
            (ui.filter("urgency", "Urgency").or(filter.urgency).select(Some("Any"), urgencies))
            (ui.filter("assignee", "Person").or(person).select(Some(blanks.person), [(NOBODY, "Nobody")].into_iter().chain(people)))
            @if !office.teams.is_empty() {
                (ui.filter("team", "Team").or(filter.team.as_ref()).select(Some("Any"), ui.named(Collection::Teams, office.teams.keys())))
            }
            (more)
            (entity_choice(ui, blanks.entity))
            button { "Filter" }
        }
    }
}

static PAUSED: dueline_domain::Key = kinds::PAUSED;

pub(super) fn entity_choice(ui: &Ui, blank: Option<&str>) -> Markup {
    let entities = ui.user.entities.iter().map(|key| (key, ui.office.name_of(Collection::Entities, key)));
    html! { @if ui.user.entities.len() > 1 { (ui.filter("entity", "Entity").or(ui.query.text("entity")).select(blank, entities)) } }
}
