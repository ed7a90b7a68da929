//! The Absences page: who is away when, and who stands in, as a calendar and as a list.

use axum::response::Response;
use dueline_calendar::{Period, parse_date};
use dueline_domain::{
    ErrorKind, Key, Refusal,
    limits::PAGE_ROWS,
    office::{Absence, NewAbsence},
};
use dueline_engine::{
    Context, Error, Paging, Permission, Result,
    balancing::Impact,
    office::{self, AbsenceFilter},
    worklist,
};
use jiff::{ToSpan, civil::Date};
use maud::{Markup, html};

use crate::web::common::{
    form::Form,
    history::moment,
    impact,
    request::{PageRequest, Sent},
    selection::parse_id,
    ui::{Ui, empty},
};

/// How many days the calendar shows at once.
const CALENDAR_DAYS: i64 = 28;

/// The field by which a form says that its sender has seen what the absence would do.
const CONFIRMED: &str = "confirmed";

/// The fields that describe an absence.
const FIELDS: [&str; 6] = [
    "user",
    "from",
    "from_time",
    "until",
    "until_time",
    "substitute",
];

pub async fn show(request: PageRequest) -> Response {
    request.show(page).await
}

pub async fn act(request: PageRequest) -> Response {
    match impact_to_confirm(&request).await {
        Ok(Some(impact)) => {
            return request
                .show(move |cx, ui| confirmation_page(cx, ui, &impact))
                .await;
        }
        Ok(None) => {}
        Err(error) => return request.redirect_or_show_refusal(Err(error), page).await,
    }

    let sent = request.sent.clone();
    let work = move |cx: &mut Context| handle_form(cx, &sent);
    let outcome = request.write_once(work).await;

    let if_repeated = request.sent.here_with("already-sent");
    request
        .redirect_or_show_refusal_once(outcome, &if_repeated, page)
        .await
}

/// Returns what a new absence would do, if that has to be shown before the form is carried out.
async fn impact_to_confirm(request: &PageRequest) -> Result<Option<Impact>> {
    let form = &request.sent.form;
    if form.text("remove").is_some() || form.text(CONFIRMED).is_some() || request.is_repeat().await
    {
        return Ok(None);
    }

    let sent = request.sent.clone();
    let read = move |cx: &mut Context| Ok(read_absence(cx, &sent.form)?);
    let absence = request.engine.read(&request.caller, read).await?;
    let impact = request
        .engine
        .preview_absence(&request.caller, absence)
        .await?;
    Ok(Some(impact).filter(|impact| !impact.is_harmless()))
}

/// Removes or records an absence, and returns the address to go on to.
fn handle_form(cx: &mut Context, sent: &Sent) -> Result<String> {
    if let Some(id) = sent.form.text("remove") {
        remove(cx, id)?;
        return Ok(sent.here_with("absence-removed"));
    }

    let absence = read_absence(cx, &sent.form)?;
    let absence = office::record_absence(cx, &absence)?;
    let Some(hand_on) = impact::read_hand_on(&sent.form, &absence.user)? else {
        return Ok(sent.here_with("absence"));
    };

    if worklist::hand_on(cx, &hand_on)?.not_eligible.is_empty() {
        Ok(sent.here_with("absence-handed-on"))
    } else {
        Ok(sent.here_with("absence-partly-handed-on"))
    }
}

fn remove(cx: &mut Context, id: &str) -> Result<()> {
    let id = parse_id(id)?;
    match office::remove_absence(cx, id) {
        Err(Error::Refused(mut refusal)) if refusal.ground == ErrorKind::NotFound => {
            refusal.message = "this absence has already been removed".to_owned();
            Err(refusal.into())
        }
        outcome => outcome,
    }
}

fn read_absence(cx: &Context, form: &Form) -> Result<NewAbsence, Refusal> {
    // Without a last day, the absence ends on its first.
    let last_day = form.text("until").or(form.text("from"));
    let form = form.with("until", last_day);

    let required_moment = |date_field, time_field| {
        let moment = form.moment(date_field, time_field, cx.home_zone())?;
        moment.ok_or_else(|| Refusal::invalid(date_field, "is required"))
    };
    Ok(NewAbsence {
        from: required_moment("from", "from_time")?,
        until: required_moment("until", "until_time")?,
        user: form.get("user")?,
        substitute: form.get("substitute")?,
    })
}

/// Renders what an absence would do, and below that its form, in which it can still be changed.
fn confirmation_page(cx: &mut Context, ui: &Ui, impact: &Impact) -> Result<Markup> {
    let absence = read_absence(cx, &ui.form)?;
    let confirmation = html! {
        input type="hidden" name=(CONFIRMED) value="true";
        @for name in FIELDS {
            @if let Some(value) = ui.form.text(name) { input type="hidden" name=(name) value=(value); }
        }
        (impact::hand_on_fields(ui, impact, "Nobody"))
        button.primary { "Record the absence" }
        a.button.quiet href=(ui.here()) { "Don't record it" }
    };

    let content = html! {
        div.heading { h1 { "Absences" } }
        p {
            strong { bdi { (ui.person(&impact.user)) } }
            ", from " (moment(ui, absence.from)) " until " (moment(ui, absence.until))
        }
        (impact::card(ui, impact, ui.post("buttons", confirmation)))
        h2.major { "Or change it" }
        (record_form(cx, ui, html! { button { "Record this instead" } }))
    };
    Ok(ui.page("Absences", content))
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let paging = Paging::first(PAGE_ROWS);
    let mut absences = office::absences(cx, &AbsenceFilter::default(), &paging)?.data;
    absences.sort_by_key(|absence| absence.period(ui.office).start);

    // Past absences are not listed, so the calendar never starts before today.
    let today = ui.zone.date(ui.now);
    let first_day = match ui.query.text("start").map(parse_date) {
        Some(Ok(requested)) => requested.max(today),
        Some(Err(_)) | None => today,
    };

    let content = html! {
        (heading(first_day, today))
        @if cx.may(Permission::ChangeOwnAbsences) { (record_form(cx, ui, html! { button.primary { "Record" } })) }
        @if absences.is_empty() {
            (empty(
                "Nobody is away, or will be.",
                "Record an absence, and work is dealt to those who are here.",
            ))
        } @else {
            (calendar(ui, &absences, first_day))
            (absence_table(cx, ui, &absences))
        }
    };
    Ok(ui.page("Absences", content))
}

fn heading(first_day: Date, today: Date) -> Markup {
    let step = CALENDAR_DAYS.days();
    html! {
        div.heading {
            h1 { "Absences" }
            div.buttons {
                @if first_day > today {
                    a.button href={ "?start=" (first_day - step) } { "Earlier" }
                }
                a.button href={ "?start=" (first_day + step) } { "Later" }
            }
        }
    }
}

fn record_form(cx: &Context, ui: &Ui, button: Markup) -> Markup {
    let today = ui.zone.date(ui.now);
    let form = html! {
        @if cx.may(Permission::ChangeOthersAbsences) {
            (ui.field("user", "Who").or(Some(ui.key)).select(None, ui.clerks()))
        }
        (ui.field("from", "From").input_type("date").or(Some(today)).required().input())
        (ui.field("from_time", "At (optional)").input_type("time").input())
        (ui.field("until", "Until (optional)").input_type("date").input())
        (ui.field("until_time", "At (optional)").input_type("time").input())
        (ui.field("substitute", "Substitute").select(Some("Nobody"), ui.clerks()))
        (button)
    };
    ui.post("card fields", form)
}

fn calendar(ui: &Ui, absences: &[Absence], first_day: Date) -> Markup {
    let days: Vec<_> = first_day
        .series(1.day())
        .take(CALENDAR_DAYS as usize)
        .collect();
    let mut people: Vec<&Key> = absences.iter().map(|absence| &absence.user).collect();
    people.sort_by_key(|key| (ui.person(key), *key));
    people.dedup();

    html! {
        div.scrolls tabindex="0" role="region" aria-label="Calendar" {
            table.calendar {
                thead {
                    tr {
                        th { (first_day.strftime("%B %Y")) }
                        @for day in &days {
                            th { (day.strftime("%a")) br; (day.day()) }
                        }
                    }
                }
                tbody {
                    @for person in people { (calendar_row(ui, person, absences, &days)) }
                }
            }
        }
    }
}

fn calendar_row(ui: &Ui, person: &Key, absences: &[Absence], days: &[Date]) -> Markup {
    let periods_away: Vec<Period> = absences
        .iter()
        .filter(|absence| absence.user == *person)
        .map(|absence| absence.period(ui.office))
        .collect();
    html! {
        tr {
            th scope="row" { (ui.person(person)) }
            @for day in days { (calendar_cell(ui, person, &periods_away, *day)) }
        }
    }
}

/// Renders one person's day. If several absences touch it, the longest part is shown.
fn calendar_cell(ui: &Ui, person: &Key, periods_away: &[Period], date: Date) -> Markup {
    let working_time = ui.office.time_of_user(&ui.office.users[person]);
    let is_day_off = working_time.periods(date).next().is_none();
    let whole_day = Period {
        start: working_time.zone.start_of(date),
        end: working_time.zone.end_of(date),
    };
    let away = periods_away
        .iter()
        .filter_map(|period| period.within(whole_day))
        .max_by_key(|part| part.length());

    let mark = match away {
        Some(part) if part == whole_day => html! {
            span.away role="img" aria-label="Away" title="Away" {}
        },
        Some(part) => {
            let clock = |at| ui.zone.local(at).strftime("%H:%M");
            let hours = format!("Away {} to {}", clock(part.start), clock(part.end));
            html! {
                span.away.partly role="img" aria-label=(hours) title=(hours) {}
            }
        }
        None => html! {},
    };
    html! {
        td.closed[is_day_off] { (mark) }
    }
}

fn absence_table(cx: &Context, ui: &Ui, absences: &[Absence]) -> Markup {
    html! {
        table.items {
            thead {
                tr {
                    th { "Person" }
                    th { "From" }
                    th { "Until" }
                    th { "Substitute" }
                    td {}
                }
            }
            tbody {
                @for absence in absences { (absence_row(cx, ui, absence, absences)) }
            }
        }
    }
}

fn absence_row(cx: &Context, ui: &Ui, absence: &Absence, all: &[Absence]) -> Markup {
    html! {
        tr {
            td.title {
                (ui.person(&absence.user))
                @for warning in absence.warnings(all, ui.office) {
                    br; small.muted dir="auto" { (warning) }
                }
            }
            td { (moment(ui, absence.from)) }
            td { (moment(ui, absence.until)) }
            td {
                @if let Some(substitute) = &absence.substitute {
                    (ui.person(substitute))
                } @else {
                    span.muted { "Nobody" }
                }
            }
            td {
                @if cx.may_change_absences_of(&absence.user) { (remove_form(ui, absence)) }
            }
        }
    }
}

fn remove_form(ui: &Ui, absence: &Absence) -> Markup {
    let form = html! {
        button.quiet name="remove" value=(absence.id) data-confirm="Remove this absence?" {
            "Remove"
        }
    };
    ui.post("inline", form)
}
