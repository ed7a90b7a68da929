//! The jobs: how each stands, their runs on a timeline, and a run's output.

use axum::{extract::Path, response::Response};
use dueline_calendar::Recurrence;
use dueline_domain::{
    ErrorKind, Key,
    job::{JobState, Run, RunState},
    office::{Collection, Role},
};
use dueline_engine::{
    Context, Error, Page, Paging, Result,
    job::{self, JobView, RunOutput},
};
use jiff::{SignedDuration, Timestamp};
use maud::{Markup, html};

use crate::web::{
    common::{
        form::Form,
        item_table::pager,
        request::PageRequest,
        ui::{Ui, deed, empty, figures, grouped, state},
    },
    settings,
};

const ROWS: usize = 50;
/// The timeline reaches this far into the past and into the future.
const REACH: SignedDuration = SignedDuration::from_hours(12);
const MOST_MARKS: usize = 150;

pub async fn list(visit: PageRequest) -> Response {
    visit.show(list_page).await
}

pub async fn show(Path(key): Path<Key>, visit: PageRequest) -> Response {
    visit.show(move |cx, ui| page(cx, ui, &key)).await
}

pub async fn act(Path(key): Path<Key>, visit: PageRequest) -> Response {
    let (own, path) = (key.clone(), visit.sent.uri.path().to_owned());
    let act = move |cx: &mut Context, form: &Form| {
        match form.text("do") {
            Some("run") => job::run_now(cx, &key).map(drop),
            Some("pause") => job::pause(cx, &key),
            Some("resume") => job::resume(cx, &key),
            _ => job::cancel(cx, &key, form.require("run")?).map(drop),
        }
        .map(|()| path.clone())
    };
    visit.act(act, move |cx, ui| page(cx, ui, &own)).await
}

fn list_page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let jobs = job::list(cx, &ui.paging(ROWS))?;
    let content = html! {
        div.heading { h1 { "Jobs" } (settings::button(ui, Collection::Jobs, None, "New job")) }
        div #jobs data-live="polled" {
            @if jobs.data.is_empty() {
                (empty(
                    "There are no jobs yet.",
                    "A job runs a program, a webhook or a built-in task on the office's calendar.",
                ))
            } @else {
                table.items {
                    thead {
                        tr {
                            th { "Job" }
                            th { "Status" }
                            th.wide { "Last start" }
                            th { "Next start" }
                            th.wide.timeline { span { "12 h ago" } span { "Now" } span { "In 12 h" } }
                        }
                    }
                    tbody { @for view in &jobs.data {
                        @let recurrence = view.job.recurrence(ui.office)?;
                        tr {
                            td.title {
                                a href={ "/jobs/" (view.key) } data-row dir="auto" {
                                    (ui.office.name_of(Collection::Jobs, &view.key))
                                }
                                br;
                                small.muted { (recurrence) }
                            }
                            td { (status(view)) }
                            td.wide { @if let Some(at) = view.status.last_started_at { (ui.relative(at)) } }
                            td { @if let Some(at) = view.status.next_start_at { (ui.relative(at)) } }
                            td.wide {
                                (timeline(ui, view, &recurrence, &job::runs(cx, &view.key, &Paging::first(MOST_MARKS))?.data))
                            }
                        }
                    } }
                }
            }
            (pager(ui, jobs.next.as_deref()))
        }
    };
    Ok(ui.page("Jobs", content))
}

fn status(JobView { status, .. }: &JobView) -> Markup {
    html! {
        (state(status.status)) @if status.paused { " " (state("paused")) } @if status.stopped { " " (state("stopped")) }
    }
}

fn timeline(ui: &Ui, view: &JobView, recurrence: &Recurrence, runs: &[Run]) -> Markup {
    let share = |from: Timestamp, to: Timestamp| {
        50.0 * to.duration_since(from).as_secs_f64() / REACH.as_secs_f64()
    };
    let mark = |class: &str, start: Timestamp, end: Timestamp| {
        html! {
            rect.(class) x={ (format!("{:.2}%", share(ui.now - REACH, start))) }
                width={ (format!("{:.2}%", share(start, end).max(0.6))) } y="3" height="12" {}
        }
    };
    let slots = recurrence
        .slots_after(ui.now)
        .take_while(|slot| view.status.next_start_at.is_some() && *slot < ui.now + REACH);
    html! {
        svg width="320" height="18" aria-hidden="true" {
            rect.track width="100%" y="8" height="2" {}
            @for (run, start) in runs.iter().filter_map(|run| Some((run, run.started_at?))) {
                (mark(if run.state.is_failure() { "excess" } else { "load" }, start, run.ended_at.unwrap_or(ui.now)))
            }
            @for slot in slots.take(MOST_MARKS) { (mark("coming", slot, slot)) }
            rect.now x="50%" width="1" height="18" {}
        }
    }
}

pub fn next_runs(ui: &Ui, recurrence: &Recurrence) -> Markup {
    html! {
        p { (recurrence) } ul.plain { @for slot in recurrence.slots_after(ui.now).take(6) { li { (ui.exact(slot)) } } }
    }
}

fn page(cx: &mut Context, ui: &Ui, key: &Key) -> Result<Markup> {
    let (view, runs) = (
        job::get(cx, key)?,
        job::runs(cx, key, &ui.paging(ROWS / 2))?,
    );
    let shown = ui
        .query
        .get("run")?
        .or(view.status.last_run)
        .map(|id| job::run(cx, key, id))
        .transpose()?;
    let (name, when) = (
        ui.office.name_of(Collection::Jobs, key),
        |at: Option<Timestamp>| at.map_or(html! { "–" }, |at| ui.relative(at)),
    );
    let may_recover = cx.may_recover_job(key)?;
    let buttons = html! {
        @if view.status.paused || view.status.stopped {
            (deed("resume", "Resume", None))
        } @else if ui.is(&[Role::Admin]) {
            (deed("pause", "Pause", None))
        }
        @if view.status.status != JobState::Draft { (deed("run", "Run now", None)) }
        (settings::button(ui, Collection::Jobs, Some(key), "Edit"))
    };
    let content = html! {
        div #job data-live="polled" {
            div.heading {
                div { h1 dir="auto" { (name) } p.subtitle { (status(&view)) } }
                @if may_recover { (ui.post("buttons", buttons)) }
            }
            (figures([
                ("Last start", when(view.status.last_started_at)), ("Last end", when(view.status.last_ended_at)),
                ("Next start", when(view.status.next_start_at)),
                ("Node", html! { (view.status.node.as_deref().unwrap_or("–")) }),
            ]))
            div.columns {
                div { @if let Some(run) = &shown { (output(cx, ui, run)?) } (history(ui, &runs)) }
                section.card { h2 { "Schedule" } (next_runs(ui, &view.job.recurrence(ui.office)?)) }
            }
        }
    };
    Ok(ui.page(name, content))
}

fn output(cx: &mut Context, ui: &Ui, run: &Run) -> Result<Markup> {
    let log = match job::output(cx, &run.job, run.id, 0) {
        Ok(output) => printed(&output),
        Err(Error::Refused(refusal)) if refusal.ground == ErrorKind::NotFound => {
            html! { p.muted { "Its output is only for people who have every entity that it worked in." } }
        }
        Err(error) => return Err(error),
    };
    let cancel = html! {
        input type="hidden" name="run" value=(run.id); (deed("cancel", "Cancel the run", Some("Stop this run?")))
    };
    Ok(html! {
        section.card {
            h2 { "Run " (run.id) " " (state(run.state)) }
            @if let Some(error) = &run.error { p.text.problem dir="auto" { (error) } }
            (log)
            @if run.ended_at.is_none() && ui.is(&[Role::Admin]) { (ui.post("buttons", cancel)) }
        }
    })
}

fn printed(output: &RunOutput) -> Markup {
    html! {
        @if output.dropped > 0 { p.muted { "The first " (grouped(output.dropped)) " bytes are no longer kept." } }
        @if output.text.is_empty() {
            p.muted { "It has printed nothing." }
        } @else {
            div #output .output tabindex="0" role="log" aria-label="Output" { pre { (output.text) } }
        }
    }
}

fn history(ui: &Ui, runs: &Page<Run>) -> Markup {
    html! {
        @if runs.data.is_empty() { div.empty { p { "It has never run." } } } @else {
            table.items {
                thead { tr { th { "Run" } th { "State" } th { "Slot" } th.number { "Took" } th.wide { "Node" } } }
                tbody { @for run in &runs.data { tr {
                    td { a href={ "?run=" (run.id) } data-row { "Run " (run.id) } }
                    td {
                        (state(run.state))
                        @if run.state == RunState::Skipped && run.skipped > 1 { " " (grouped(run.skipped)) " slots" }
                    }
                    td {
                        @if let Some(slot) = run.slot {
                            (ui.exact(slot))
                        } @else if let Some(by) = &run.by {
                            "By hand, " (ui.person(by))
                        }
                    }
                    td.number {
                        @if let Some((start, end)) = run.started_at.zip(run.ended_at) {
                            (format!("{:#}", end.duration_since(start)))
                        }
                    }
                    td.wide { (run.node.as_deref().unwrap_or_default()) }
                } } }
            }
        }
        (pager(ui, runs.next.as_deref()))
    }
}
