//! The Board, on which a lead sees today's load against each person's time, and the work that
//! nobody can take.

use std::collections::BTreeMap;

use axum::response::Response;
use dueline_domain::{
    Key,
    balancing::{Presence, span_in_words},
    office::Collection,
};
use dueline_engine::{
    Context, Permission, Result,
    balancing::{self, Board, PersonLoad, TeamLoad},
};
use maud::{Markup, html};

use super::{forecast, stuck};
use crate::{
    chart::percent_length,
    web::common::{
        form::Form,
        history::moment,
        request::PageRequest,
        ui::{Ui, empty, grouped},
    },
};

/// How many of the items that a person holds their row links to.
const HELD_ITEMS_SHOWN: usize = 3;

pub async fn show(request: PageRequest) -> Response {
    request.show(page).await
}

/// Mends a group of stuck items, or else runs the balancer for the button "Balance now".
pub async fn act(request: PageRequest) -> Response {
    if request.sent.form.text("mend").is_some() {
        let sent = request.sent.clone();
        return request.act(move |cx, _| stuck::mend(cx, &sent), page).await;
    }

    let run = request.engine.balance(&request.caller).await;
    let next_address = run.map(|_| request.sent.here_with("balanced"));
    request.redirect_or_show_refusal(next_address, page).await
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let mut board = balancing::board(cx)?;

    // Those with the least time to spare come first, and those who are away last.
    board.people.sort_by_key(|person| {
        let spare_seconds = person.capacity_seconds - person.load_seconds;
        (person.presence == Presence::Away, spare_seconds)
    });

    let balance_button = html! {
        button { "Balance now" }
    };
    let content = html! {
        div.heading {
            h1 { "Board" }
            div.buttons {
                a.button.quiet href="/search?waiting=true" { "Waiting items" }
                @if cx.may(Permission::Balance) { (ui.post("", balance_button)) }
            }
        }
        (key_figures(ui, &board))
        div #board data-live {
            @if !board.stuck.is_empty() { (stuck::section(cx, ui, &board.stuck)) }
            (people_table(ui, &board.people))
            @if !board.teams.is_empty() { (team_table(ui, &board.teams)) }
        }
        (forecast::board_section(ui))
    };
    Ok(ui.page("Board", content))
}

/// Renders the tiles at the top. The script fills in the first from the forecast's page.
fn key_figures(ui: &Ui, board: &Board) -> Markup {
    let mut overloaded = 0;
    let mut away = 0;
    for person in &board.people {
        match person.presence {
            Presence::Working if person.overloaded => overloaded += 1,
            Presence::Away => away += 1,
            Presence::Working | Presence::DayEnded => {}
        }
    }

    html! {
        dl.figures {
            div {
                dt {
                    a href="#outlook" { "Will be late" }
                }
                dd #late data-from=(forecast::address(ui)) { "…" }
            }
            (live_figure("open", "Open items", board.items))
            (live_figure("unassigned", "With nobody", board.unassigned))
            (live_figure("completed", "Completed today", board.completed_today))
            (live_figure("overloaded", "People overloaded", overloaded))
            (live_figure("away", "People away", away))
        }
    }
}

fn live_figure(id: &str, label: &str, number: i64) -> Markup {
    html! {
        div {
            dt { (label) }
            dd #(id) data-live { (grouped(number)) }
        }
    }
}

fn people_table(ui: &Ui, people: &[PersonLoad]) -> Markup {
    if people.is_empty() {
        return empty(
            "There are no clerks yet.",
            "Add users with the role clerk, and work is dealt to them.",
        );
    }

    // All bars have one scale, on which the longest fills its cell.
    let full_width_seconds = people
        .iter()
        .map(|person| person.capacity_seconds.max(person.load_seconds))
        .fold(1, i64::max);

    html! {
        table.people {
            thead {
                tr {
                    th { "Person" }
                    th.bar { "Load against time left today" }
                    th.wide.number { "Load" }
                    th.wide.number { "Time left" }
                    th.number { "Items" }
                    th.number { "Done" }
                    th.wide { "Now" }
                }
            }
            tbody {
                @for person in people { (person_row(ui, person, full_width_seconds)) }
            }
        }
    }
}

fn person_row(ui: &Ui, person: &PersonLoad, full_width_seconds: i64) -> Markup {
    let filter = Form::default().with("assignee", Some(&person.user));
    let their_items = ItemLinks {
        filter,
        items_by_entity: &person.items_by_entity,
    };

    html! {
        tr #{ "desk-" (person.user) } {
            td {
                a href=(their_items.main_address(ui)) { (ui.person(&person.user)) }
                (presence_tag(person))
            }
            td.bar { (load_bar(person, full_width_seconds)) }
            td.wide.number { (span_in_words(person.load_seconds)) }
            td.wide.number { (span_in_words(person.capacity_seconds)) }
            td.number.count { (their_items.counts(ui)) }
            td.number.done { (grouped(person.completed_today)) }
            td.wide.now { (current_activity(ui, person)) }
        }
    }
}

fn presence_tag(person: &PersonLoad) -> Markup {
    match person.presence {
        Presence::Away => html! { " " span.tag { "Away" } },
        Presence::DayEnded => html! { " " span.tag { "Day ended" } },
        Presence::Working if person.overloaded => html! { " " span.tag.alarm { "Overloaded" } },
        Presence::Working => html! {},
    }
}

/// Draws a person's load on a track that is as long as their time left. Load that runs past the
/// track's end has another colour, which is red once it is more than the office tolerates.
fn load_bar(person: &PersonLoad, full_width_seconds: i64) -> Markup {
    let load = person.load_seconds;
    let time_left = person.capacity_seconds;
    let width = |seconds| percent_length(seconds, full_width_seconds);
    let label = format!(
        "{} of work in {}",
        span_in_words(load),
        span_in_words(time_left)
    );

    html! {
        svg width="100%" height="14" role="img" aria-label=(label) {
            rect.track width=(width(time_left)) height="14" rx="3" {}
            rect.excess.alarm[person.overloaded] width=(width(load)) y="3" height="8" rx="2" {}
            rect.load width=(width(load.min(time_left))) y="3" height="8" rx="2" {}
        }
    }
}

fn current_activity(ui: &Ui, person: &PersonLoad) -> Markup {
    let has_waiting_items = person.presence == Presence::Away && person.items > 0;
    html! {
        @if let Some(absence) = &person.absence {
            "Away until " (moment(ui, absence.until))
            @if let Some(substitute) = &absence.substitute {
                "; " (ui.person(substitute)) " stands in"
            }
            ". "
        }
        @if has_waiting_items {
            strong { (grouped(person.items)) " waiting on this list. " }
        }
        @for id in person.in_hand.iter().take(HELD_ITEMS_SHOWN) {
            a href={ "/items/" (id) } { "Item " (id) }
            " "
        }
    }
}

fn team_table(ui: &Ui, teams: &[TeamLoad]) -> Markup {
    html! {
        table.people {
            thead {
                tr {
                    th { "Team" }
                    th.number { "Load" }
                    th.number { "Items" }
                }
            }
            tbody {
                @for load in teams { (team_row(ui, load)) }
            }
        }
    }
}

fn team_row(ui: &Ui, load: &TeamLoad) -> Markup {
    let its_items = ItemLinks {
        filter: Form::default().with("team", Some(&load.team)),
        items_by_entity: &load.items_by_entity,
    };
    html! {
        tr {
            td {
                a href=(its_items.main_address(ui)) { (ui.office.name_of(Collection::Teams, &load.team)) }
            }
            td.number { (span_in_words(load.load_seconds)) }
            td.number { (its_items.counts(ui)) }
        }
    }
}

/// The links to the items of a person or a team. The Board counts all of the viewer's entities,
/// and a list shows one, so each link names its entity.
struct ItemLinks<'a> {
    filter: Form,
    items_by_entity: &'a BTreeMap<Key, i64>,
}

impl ItemLinks<'_> {
    fn address(&self, entity: &Key) -> String {
        self.filter.with("entity", Some(entity)).at("/handling")
    }

    /// Returns the address of the list in the entity that has most of the items.
    fn main_address(&self, ui: &Ui) -> String {
        let fullest = self.items_by_entity.iter().max_by_key(|(_, items)| **items);
        self.address(fullest.map_or(&ui.entities[0], |(entity, _)| entity))
    }

    /// Renders the number of items. If they are in several entities, each part has its own link.
    fn counts(&self, ui: &Ui) -> Markup {
        if self.items_by_entity.len() <= 1 {
            return html! { (grouped(self.items_by_entity.values().sum::<i64>())) };
        }
        html! {
            @for (entity, items) in self.items_by_entity {
                div {
                    a href=(self.address(entity)) {
                        (grouped(items)) " in " (ui.office.name_of(Collection::Entities, entity))
                    }
                }
            }
        }
    }
}
