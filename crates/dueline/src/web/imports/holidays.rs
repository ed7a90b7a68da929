//! Choosing which of a calendar file's events are days off.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
};

use axum::response::{IntoResponse, Redirect, Response};
use dueline_calendar::Zone;
use dueline_domain::{
    ErrorKind, Refusal,
    office::{Address, Collection, Role},
};
use dueline_engine::{Error, Result, office};
use dueline_table::{Choice, Holiday, Holidays};
use maud::{Markup, html};
use serde_json::json;
use tokio::sync::Mutex;

use crate::web::{
    common::{
        form::Form,
        request::PageRequest,
        ui::{Ui, grouped},
    },
    settings,
};

/// Held while a calendar is read, so that many uploads together take no more memory than one.
static READING: Mutex<()> = Mutex::const_new(());

pub(super) async fn act(visit: &PageRequest, file: File) -> Result<Response> {
    let (
        PageRequest {
            engine,
            caller,
            sent,
        },
        form,
    ) = (visit, &visit.sent.form);
    let this_year = engine
        .read(caller, |cx| {
            Ok(cx
                .require(&[Role::Admin])
                .map(|()| Zone::UTC.date(cx.now).year())?)
        })
        .await?;
    let lock = READING.lock().await;
    let read = move || {
        let _lock = lock;
        Holidays::read(file)
            .and_then(|holidays| holidays.days(holidays.years(this_year), &Choice::default()))
    };
    let all = tokio::task::spawn_blocking(read)
        .await
        .map_err(|error| Error::Failed(error.to_string()))?
        .map_err(Refusal::from)?;
    if sent.form.text("do") != Some("import") {
        return Ok(visit
            .show(move |cx, ui| super::page(cx, ui, preview(ui, &all)))
            .await);
    }
    let address = Address::keyed(Collection::Calendars, form.require("calendar")?);
    let own = address.clone();
    let (mut calendar, version) = engine
        .read(caller, move |cx| match office::setting(cx, &own) {
            Err(Error::Refused(Refusal {
                ground: ErrorKind::NotFound,
                ..
            })) => Ok((json!({}), None)),
            setting => setting.map(|it| (it.body, Some(it.version))),
        })
        .await?;
    crate::holidays::add(
        &mut calendar,
        &Vec::from_iter(all.into_iter().filter(|day| is_chosen(form, day))),
    );
    let saved = engine
        .put_setting(caller, address.clone(), calendar, version)
        .await?;
    Ok(Redirect::to(&settings::after(&settings::path(&address), &saved, "saved")).into_response())
}

/// All are, until the form has had its boxes.
fn is_ticked(form: &Form, field: &str, value: &str) -> bool {
    form.raw("calendar").is_none() || form.all(field).any(|own| own == value)
}

fn is_in_chosen_category(form: &Form, day: &Holiday) -> bool {
    day.categories.is_empty()
        || day
            .categories
            .iter()
            .any(|category| is_ticked(form, "category", category))
}

fn is_chosen(form: &Form, day: &Holiday) -> bool {
    is_ticked(form, "name", &day.name) && is_in_chosen_category(form, day)
}

fn preview(ui: &Ui, all: &[Holiday]) -> Markup {
    let (today, mut by_name) = (ui.zone.date(ui.now), BTreeMap::<_, Vec<_>>::new());
    all.iter()
        .for_each(|day| by_name.entry(&day.name).or_default().push(day));
    let mut events: Vec<_> = by_name
        .values()
        .map(|days| {
            (
                *days
                    .iter()
                    .find(|day| day.date >= today)
                    .unwrap_or(&days[days.len() - 1]),
                days.len(),
            )
        })
        .collect();
    events.sort_by_key(|(day, _)| (day.date.month(), day.date.day()));
    let categories = BTreeSet::from_iter(all.iter().flat_map(|day| day.categories.iter().cloned()));

    let chosen = BTreeSet::from_iter(
        all.iter()
            .filter(|day| is_chosen(&ui.form, day))
            .map(|day| day.date),
    );
    let usual = ui
        .office
        .organisation
        .calendar
        .as_deref()
        .unwrap_or("holidays");
    html! {
        section.card.stack {
            p { "Calendars also list days on which people work. Untick those." }
            div.boxes {
                @for category in &categories {
                    label.check {
                        input type="checkbox" name="category" value=(category)
                            checked[is_ticked(&ui.form, "category", category)];
                        bdi { (category) }
                    }
                }
            }
            div.fields {
                (ui.field("calendar", "Add them to the calendar").or(Some(usual)).required().input())
                button.primary name="do" value="import" disabled[chosen.is_empty()] {
                    "Import " (grouped(chosen.len())) " days"
                }
            }
            @if let Some((first, last)) = chosen.first().zip(chosen.last()) {
                p.muted { "From " (first) " to " (last) "." }
            }
        }
        table {
            thead { tr { th { "Day off" } th { "Category" } th { "Next, or last" } th.number { "Days" } } }
            tbody {
                @for (day, count) in events {
                    tr.muted[!is_in_chosen_category(&ui.form, day)] {
                        td.title {
                            label.check {
                                input type="checkbox" name="name" value=(day.name)
                                    checked[is_ticked(&ui.form, "name", &day.name)];
                                bdi { (day.name) }
                            }
                        }
                        td { bdi { (day.categories.join(", ")) } }
                        td { (day.date.strftime("%a %-d %b %Y")) }
                        td.number { (count) }
                    }
                }
            }
        }
    }
}
