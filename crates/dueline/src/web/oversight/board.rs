use axum::response::Response;
use dueline_domain::{
    balancing::{Presence, span_in_words},
    office::{Collection, Role},
};
use dueline_engine::{
    Context, Result,
    balancing::{self, Board, PersonLoad, Stuck},
};
use maud::{Markup, html};

use crate::web::common::{
    form::Form,
    history::moment,
    request::PageRequest,
    ui::{Ui, empty, grouped, sentence},
};

pub async fn show(visit: PageRequest) -> Response {
    visit.show(page).await
}

pub async fn balance(visit: PageRequest) -> Response {
    visit
        .follow(
            visit
                .engine
                .balance(&visit.caller)
                .await
                .map(|_| visit.sent.here_with("balanced")),
            page,
        )
        .await
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let mut board = balancing::board(cx)?;
    board.people.sort_by_key(|desk| {
        (
            desk.presence == Presence::Away,
            desk.capacity_seconds - desk.load_seconds,
        )
    });
    let content = html! {
        div.heading {
            h1 { "Board" }
            div.buttons {
                @if ui.is(&[Role::Lead, Role::Admin]) { (ui.post("", html! { button { "Balance now" } })) }
            }
        }
        (figures(ui, &board))
        div #board data-live {
            @if !board.stuck.is_empty() {
                section.card.warning {
                    h2 { "Nobody can take" } ul.plain { @for lane in &board.stuck { (stuck(ui, lane)) } }
                }
            }
            (people(ui, &board))
            @if !board.teams.is_empty() { (teams(ui, &board)) }
        }
        (super::forecast::section(ui))
    };
    Ok(ui.page("Board", content))
}

fn figures(ui: &Ui, board: &Board) -> Markup {
    let people = |test: fn(&&PersonLoad) -> bool| board.people.iter().filter(test).count() as i64;
    let figures = [
        ("open", "Open items", board.items),
        ("unassigned", "With nobody", board.unassigned),
        ("completed", "Completed today", board.completed_today),
        (
            "overloaded",
            "People overloaded",
            people(|desk| desk.overloaded && desk.presence == Presence::Working),
        ),
        (
            "away",
            "People away",
            people(|desk| desk.presence == Presence::Away),
        ),
    ];
    html! {
        dl.figures {
            div { dt { a href="#outlook" { "Will be late" } } dd #late data-from=(super::forecast::address(ui)) { "…" } }
            @for (id, label, number) in figures { div { dt { (label) } dd #(id) data-live { (grouped(number)) } } }
        }
    }
}

fn stuck(ui: &Ui, lane: &Stuck) -> Markup {
    let filter = Form::default()
        .with("entity", Some(&lane.entity))
        .with("action", lane.action.as_ref());
    let filter = filter
        .with("team", lane.team.as_ref())
        .with("unassigned", Some(true));
    let action = lane
        .action
        .as_ref()
        .map_or("Items without an action", |action| {
            ui.office.name_of(Collection::Actions, action)
        });
    html! {
        li { a href=(filter.at("/handling")) { (action) " (" (grouped(lane.items)) ")" } ". " (sentence(&lane.reason)) }
    }
}

fn people(ui: &Ui, board: &Board) -> Markup {
    let scale = board
        .people
        .iter()
        .map(|desk| desk.capacity_seconds.max(desk.load_seconds))
        .max()
        .unwrap_or(0)
        .max(1);
    html! {
        @if board.people.is_empty() {
            (empty("There are no clerks yet.", "Add users with the role clerk, and work is dealt to them."))
        } @else {
            table.people {
                thead { tr {
                    th { "Person" }
                    th.bar { "Load against time left today" }
                    th.wide.number { "Load" }
                    th.wide.number { "Time left" }
                    th.number { "Items" } th.number { "Done" } th.wide { "Now" }
                } }
                tbody { @for desk in &board.people { (person(ui, desk, scale)) } }
            }
        }
    }
}

fn person(ui: &Ui, desk: &PersonLoad, scale: i64) -> Markup {
    let list = Form::default()
        .with("assignee", Some(&desk.user))
        .with("entity", ui.query.text("entity"));
    html! {
        tr #{ "desk-" (desk.user) } {
            td {
                a href=(list.at("/handling")) { (ui.person(&desk.user)) }
                @match desk.presence {
                    Presence::Away => { " " span.tag { "Away" } }
                    Presence::DayEnded => { " " span.tag { "Day ended" } }
                    Presence::Working => @if desk.overloaded { " " span.tag.alarm { "Overloaded" } },
                }
            }
            td.bar { (bar(desk, scale)) }
            td.wide.number { (span_in_words(desk.load_seconds)) }
            td.wide.number { (span_in_words(desk.capacity_seconds)) }
            td.number.count { (grouped(desk.items)) }
            td.number.done { (grouped(desk.completed_today)) }
            td.wide.now {
                @if let Some(absence) = &desk.absence {
                    "Away until " (moment(ui, absence.until))
                    @if let Some(substitute) = &absence.substitute { "; " (ui.person(substitute)) " stands in" }
                    ". "
                }
                @if desk.presence == Presence::Away && desk.items > 0 {
                    strong { (grouped(desk.items)) " waiting on this list. " }
                }
                @for id in desk.in_hand.iter().take(3) { a href={ "/items/" (id) } { "Item " (id) } " " }
            }
        }
    }
}

/// The time left is the track. Load that runs past its end is set off, in red once it is more than the office tolerates.
fn bar(desk: &PersonLoad, scale: i64) -> Markup {
    let share = |seconds: i64| format!("{:.1}%", 100.0 * seconds as f64 / scale as f64);
    let (load, left) = (desk.load_seconds, desk.capacity_seconds);
    html! {
        svg width="100%" height="14" role="img" aria-label={ (span_in_words(load)) " of work in " (span_in_words(left)) } {
            rect.track width=(share(left)) height="14" rx="3" {}
            rect.excess.alarm[desk.overloaded] width=(share(load)) y="3" height="8" rx="2" {}
            rect.load width=(share(load.min(left))) y="3" height="8" rx="2" {}
        }
    }
}

fn teams(ui: &Ui, board: &Board) -> Markup {
    html! {
        table.people {
            thead { tr { th { "Team" } th.number { "Load" } th.number { "Items" } } }
            tbody {
                @for desk in &board.teams {
                    tr {
                        td {
                            a href=(Form::default().with("team", Some(&desk.team)).at("/handling")) {
                                (ui.office.name_of(Collection::Teams, &desk.team))
                            }
                        }
                        td.number { (span_in_words(desk.load_seconds)) }
                        td.number { (grouped(desk.items)) }
                    }
                }
            }
        }
    }
}
