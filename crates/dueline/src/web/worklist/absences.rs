//! Who is away when, and who stands in.

use axum::response::Response;
use dueline_calendar::{Moment, Period, parse_date};
use dueline_domain::{
    ErrorKind, Key, Refusal,
    limits::PAGE_ROWS,
    office::{Absence, NewAbsence, Role},
};
use dueline_engine::{
    Context, Error, Paging, Result,
    office::{self, AbsenceFilter},
};
use jiff::{ToSpan, civil::Date};
use maud::{Markup, html};

use super::item::id_from;
use crate::web::common::{
    form::Form,
    history::moment,
    once,
    request::PageRequest,
    ui::{Ui, empty},
};

const DAYS: i64 = 28;

pub async fn show(visit: PageRequest) -> Response {
    visit.show(page).await
}

pub async fn act(visit: PageRequest) -> Response {
    let sent = visit.sent.clone();
    let act = move |cx: &mut Context| match sent.form.text("remove") {
        Some(id) => remove(cx, id).map(|()| sent.here_with("absence-removed")),
        None => {
            office::record_absence(cx, &read(cx, &sent.form)?).map(|_| sent.here_with("absence"))
        }
    };
    let outcome = visit.write_once(act).await;
    visit
        .follow_once(outcome, &visit.sent.here_with("already-sent"), page)
        .await
}

fn remove(cx: &mut Context, id: &str) -> Result<()> {
    match office::remove_absence(cx, id_from(id)?) {
        Err(Error::Refused(refusal)) if refusal.ground == ErrorKind::NotFound => Err(Refusal {
            message: "this absence has already been removed".to_owned(),
            ..refusal
        }
        .into()),
        outcome => outcome,
    }
}

fn read(cx: &Context, form: &Form) -> Result<NewAbsence, Refusal> {
    let zone = cx.home_zone();
    let form = form.with("until", form.text("until").or(form.text("from")));
    let moment = |date, time| {
        form.moment(date, time, zone)?
            .ok_or_else(|| Refusal::invalid(date, "is required"))
    };
    let (from, until) = (moment("from", "from_time")?, moment("until", "until_time")?);
    Ok(NewAbsence {
        user: form.get("user")?,
        from,
        until,
        substitute: form.get("substitute")?,
    })
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let mut absences =
        office::absences(cx, &AbsenceFilter::default(), &Paging::first(PAGE_ROWS))?.data;
    absences.sort_by_key(|absence| absence.period(ui.office).start);
    let today = ui.zone.date(ui.now);
    let start = ui
        .query
        .text("start")
        .and_then(|start| parse_date(start).ok())
        .unwrap_or(today)
        .max(today);
    let form = html! {
        (once::mark())
        @if ui.is(&[Role::Lead, Role::Admin]) { (ui.field("user", "Who").or(Some(ui.key)).select(None, ui.clerks())) }
        (ui.field("from", "From").kind("date").or(Some(today)).required().input())
        (ui.field("from_time", "At (optional)").kind("time").input())
        (ui.field("until", "Until (optional)").kind("date").input())
        (ui.field("until_time", "At (optional)").kind("time").input())
        (ui.field("substitute", "Substitute").select(Some("Nobody"), ui.clerks()))
        button.primary { "Record" }
    };
    let content = html! {
        div.heading {
            h1 { "Absences" }
            div.buttons {
                @if start > today { a.button href={ "?start=" (start - DAYS.days()) } { "Earlier" } }
                a.button href={ "?start=" (start + DAYS.days()) } { "Later" }
            }
        }
        @if ui.is(&[Role::Clerk, Role::Lead, Role::Admin]) { (ui.post("card fields", form)) }
        @if absences.is_empty() {
            (empty("Nobody is away, or will be.", "Record an absence, and work is dealt to those who are here."))
        } @else {
            (calendar(ui, &absences, start))
            table.items {
                thead { tr { th { "Person" } th { "From" } th { "Until" } th { "Substitute" } td {} } }
                tbody { @for absence in &absences { (row(ui, absence)) } }
            }
        }
    };
    Ok(ui.page("Absences", content))
}

fn calendar(ui: &Ui, absences: &[Absence], start: Date) -> Markup {
    let days: Vec<_> = start.series(1.day()).take(DAYS as usize).collect();
    let mut people: Vec<&Key> = absences.iter().map(|absence| &absence.user).collect();
    people.sort_by_key(|key| (ui.person(key), *key));
    people.dedup();
    html! {
        div.scrolls tabindex="0" role="region" aria-label="Calendar" {
            table.calendar {
                thead {
                    tr {
                        th { (start.strftime("%B %Y")) }
                        @for day in &days { th { (day.strftime("%a")) br; (day.day()) } }
                    }
                }
                tbody {
                    @for person in people {
                        @let own: Vec<_> = absences.iter().filter(|absence| absence.user == *person).collect();
                        tr { th scope="row" { (ui.person(person)) } @for day in &days { (cell(ui, person, &own, *day)) } }
                    }
                }
            }
        }
    }
}

fn cell(ui: &Ui, person: &Key, absences: &[&Absence], date: Date) -> Markup {
    let time = ui.office.time_of_user(&ui.office.users[person]);
    let day = Period {
        start: time.zone.start_of(date),
        end: time.zone.end_of(date),
    };
    let away = absences
        .iter()
        .filter_map(|absence| absence.period(ui.office).within(day))
        .max_by_key(|part| part.length());
    let clock = |at| ui.zone.local(at).strftime("%H:%M");
    html! {
        td.closed[time.periods(date).next().is_none()] {
            @match away {
                Some(part) if part == day => span.away role="img" aria-label="Away" title="Away" {},
                Some(part) => {
                    @let hours = format!("Away {} to {}", clock(part.start), clock(part.end));
                    span.away.partly role="img" aria-label=(hours) title=(hours) {}
                }
                None => {}
            }
        }
    }
}

fn row(ui: &Ui, absence: &Absence) -> Markup {
    let when = |at: Moment| html! { td { (moment(ui, at)) } };
    let remove = html! {
        (once::mark())
        button.quiet name="remove" value=(absence.id) data-confirm="Remove this absence?" { "Remove" }
    };
    html! {
        tr {
            td.title { (ui.person(&absence.user)) }
            (when(absence.from))
            (when(absence.until))
            td {
                @if let Some(substitute) = &absence.substitute {
                    (ui.person(substitute))
                } @else {
                    span.muted { "Nobody" }
                }
            }
            td { @if absence.user == *ui.key || ui.is(&[Role::Lead, Role::Admin]) { (ui.post("inline", remove)) } }
        }
    }
}
