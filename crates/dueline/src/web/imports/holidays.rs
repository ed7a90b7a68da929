//! Imports days off from an iCalendar file into one of the office's calendars. Such files also list
//! days on which people work, so the preview lets the admin untick events and whole categories.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
};

use axum::response::{IntoResponse, Redirect, Response};
use dueline_calendar::Zone;
use dueline_domain::{
    Refusal,
    office::{Address, Collection, Role},
};
use dueline_engine::{Context, Error, Result};
use dueline_table::{Choice, Holiday, Holidays};
use jiff::civil::Date;
use maud::{Markup, html};
use serde_json::json;
use tokio::sync::Mutex;

use crate::web::{
    common::{
        form::{Form, kept_field},
        request::PageRequest,
        ui::{Ui, grouped},
    },
    settings,
};

/// This is held while a file is read, so that many uploads together take no more memory than one.
static READING: Mutex<()> = Mutex::const_new(());

/// Previews or imports a file.
pub(super) async fn act(request: &PageRequest, file: File) -> Result<Response> {
    let year_for_admin = |cx: &mut Context| {
        cx.require(&[Role::Admin])?;
        Ok(Zone::UTC.date(cx.now).year())
    };
    let this_year = request.engine.read(&request.caller, year_for_admin).await?;
    let days = read_days(file, this_year, request.sent.form.get("year")?).await?;

    if super::wants_import(&request.sent.form) {
        let address = import(request, days).await?;
        return Ok(Redirect::to(&address).into_response());
    }
    let render = move |cx: &mut Context, ui: &Ui| super::page(cx, ui, preview(ui, &days));
    Ok(request.show(render).await)
}

/// Returns every day of every event in the file, in one year or in all that the file covers.
async fn read_days(file: File, this_year: i16, year: Option<i16>) -> Result<Vec<Holiday>> {
    if year.is_some_and(|year| !(1900..3000).contains(&year)) {
        return Err(Refusal::invalid("year", "write it like 2027").into());
    }

    let lock = READING.lock().await;
    let read = move || {
        // The thread takes the lock along, because it goes on even if the request is dropped.
        let _lock = lock;
        let holidays = Holidays::read(file)?;
        let years = year.map_or_else(|| holidays.years(this_year), |year| year..=year);
        holidays.days(years, &Choice::default())
    };

    match tokio::task::spawn_blocking(read).await {
        Ok(days) => Ok(days.map_err(Refusal::from)?),
        Err(error) => Err(Error::Failed(error.to_string())),
    }
}

/// Adds the chosen days to the calendar that the form names, which is created if it doesn't exist.
/// Returns the address to go on to.
async fn import(request: &PageRequest, mut days: Vec<Holiday>) -> Result<String> {
    let form = &request.sent.form;
    let address = Address::keyed(Collection::Calendars, form.require("calendar")?);
    let stored = settings::load(request, &address).await?;
    let version = stored.as_ref().map(|stored| stored.version);
    let mut calendar = stored.map_or(json!({}), |stored| stored.body);

    days.retain(|day| is_chosen(form, day));
    crate::holidays::add(&mut calendar, &days);

    let saved = request
        .engine
        .put_setting(&request.caller, address.clone(), calendar, version)
        .await?;
    Ok(settings::address_after_change(
        &settings::path(&address),
        &saved,
        "saved",
    ))
}

fn is_chosen(form: &Form, day: &Holiday) -> bool {
    is_ticked(form, "name", &day.name) && is_in_chosen_category(form, day)
}

fn is_in_chosen_category(form: &Form, day: &Holiday) -> bool {
    let is_chosen = |category: &String| is_ticked(form, "category", category);
    day.categories.is_empty() || day.categories.iter().any(is_chosen)
}

/// A value counts as ticked until it has been shown and unticked. The form lists those that it shows,
/// because another year may have other events.
fn is_ticked(form: &Form, field: &str, value: &str) -> bool {
    let has = |field: &str| form.all(field).any(|sent| sent == value);
    has(field) || !has(&shown_field(field))
}

fn shown_field(field: &str) -> String {
    format!("{field}_shown")
}

/// All the days that have one name, such as "New Year's Day".
struct Event<'a> {
    /// The next of the days, or the last if all have passed.
    shown: &'a Holiday,
    day_count: usize,
}

/// Groups the days by name, in the order in which the events fall within a year.
fn events(days: &[Holiday], today: Date) -> Vec<Event<'_>> {
    let mut by_name: BTreeMap<&str, Vec<&Holiday>> = BTreeMap::new();
    for day in days {
        by_name.entry(&day.name).or_default().push(day);
    }

    let mut events = Vec::new();
    for days in by_name.values() {
        let next = days.iter().find(|day| day.date >= today);
        if let Some(shown) = next.or(days.last()) {
            events.push(Event {
                shown,
                day_count: days.len(),
            });
        }
    }
    events.sort_by_key(|event| (event.shown.date.month(), event.shown.date.day()));
    events
}

fn preview(ui: &Ui, days: &[Holiday]) -> Markup {
    let today = ui.zone.date(ui.now);
    html! {
        section.card.stack {
            p { "Calendars also list days on which people work. Untick those." }
            (category_checkboxes(ui, days))
            (import_controls(ui, days))
        }
        table {
            thead {
                tr {
                    th { "Day off" }
                    th { "Category" }
                    th { "Next, or last" }
                    th.number { "Days" }
                }
            }
            tbody {
                @for event in events(days, today) { (event_row(ui, &event)) }
            }
        }
    }
}

fn category_checkboxes(ui: &Ui, days: &[Holiday]) -> Markup {
    let categories: BTreeSet<_> = days.iter().flat_map(|day| &day.categories).collect();
    html! {
        div.boxes {
            @for category in categories { (checkbox(ui, "category", category)) }
        }
    }
}

/// Renders the choice of calendar and the button, with how many dates are chosen and their range.
fn import_controls(ui: &Ui, days: &[Holiday]) -> Markup {
    let dates: BTreeSet<Date> = days
        .iter()
        .filter(|day| is_chosen(&ui.form, day))
        .map(|day| day.date)
        .collect();
    let usual_calendar = ui.office.organisation.calendar.as_deref();
    let calendar = ui
        .form
        .text("calendar")
        .or(usual_calendar)
        .unwrap_or("holidays");

    html! {
        div.fields {
            (ui.field("calendar", "Add them to the calendar")
                .or(Some(calendar))
                .required()
                .input())
            (ui.field("year", "Only the year").placeholder(Some("All years")).input())
            button.primary name="do" value="import" disabled[dates.is_empty()] {
                "Import " (grouped(dates.len())) " days"
            }
        }
        @if !ui.office.uses_calendar(calendar) {
            p.message {
                "Nothing uses the calendar " bdi { (calendar) } " yet, so these days will move no "
                "deadline until you choose it under Settings, for the organisation or an entity."
            }
        }
        @if let Some((first, last)) = dates.first().zip(dates.last()) {
            p.muted { "From " (first) " to " (last) "." }
        }
    }
}

fn event_row(ui: &Ui, event: &Event) -> Markup {
    let day = event.shown;
    html! {
        tr.muted[!is_in_chosen_category(&ui.form, day)] {
            td.title { (checkbox(ui, "name", &day.name)) }
            td { bdi { (day.categories.join(", ")) } }
            td { (day.date.strftime("%a %-d %b %Y")) }
            td.number { (event.day_count) }
        }
    }
}

fn checkbox(ui: &Ui, field: &str, value: &str) -> Markup {
    html! {
        (kept_field(&shown_field(field), value))
        label.check {
            input type="checkbox" name=(field) value=(value)
                checked[is_ticked(&ui.form, field, value)];
            bdi { (value) }
        }
    }
}
