//! One job: how it stands, the output of one run, its past runs, and its schedule.

use dueline_domain::{
    ErrorKind, Key,
    job::{JobState, Run, RunState},
    office::Collection,
};
use dueline_engine::{
    Context, Error, Permission, Result,
    job::{self, JobView, RunOutput},
};
use maud::{Markup, Render, html};

use super::status::status_tags;
use crate::web::{
    common::{
        facts::{NO_VALUE, relative_or_dash},
        item_table::pager,
        schedule::next_runs,
        ui::{Ui, action_button, figures, grouped, state},
    },
    settings,
};

/// How many past runs one page lists.
const ROWS: usize = 25;

pub fn page(cx: &mut Context, ui: &Ui, key: &Key) -> Result<Markup> {
    let view = job::get(cx, key)?;
    let runs = job::runs(cx, key, &ui.paging(ROWS))?;
    let recurrence = view.job.recurrence(ui.office)?;
    let buttons = buttons(cx, ui, &view)?;

    let opened_id = ui.query.get("run")?.or(view.status.last_run);
    let opened_run = match opened_id {
        Some(id) => {
            let run = job::run(cx, key, id)?;
            run_section(cx, ui, &run)?
        }
        None => html! {},
    };

    let name = ui.office.name_of(Collection::Jobs, key);
    let content = html! {
        div #job data-live="polled" {
            div.heading {
                div {
                    h1 dir="auto" { (name) }
                    p.subtitle { (status_tags(&view)) }
                }
                (buttons)
            }
            (key_figures(ui, &view))
            div.columns {
                div {
                    (opened_run)
                    (run_table(ui, &runs.data))
                    (pager(ui, runs.next.as_deref()))
                }
                section.card {
                    h2 { "Schedule" }
                    (next_runs(ui, &view.job.schedule, &recurrence))
                }
            }
        }
    };
    Ok(ui.page(name, content))
}

/// Renders the buttons that act on the job, or nothing if the viewer may use none of them.
fn buttons(cx: &mut Context, ui: &Ui, view: &JobView) -> Result<Markup> {
    if !cx.may_recover_job(&view.key)? {
        return Ok(html! {});
    }

    let status = &view.status;
    let buttons = html! {
        @if status.paused || status.stopped {
            (action_button("resume", "Resume", None))
        } @else if cx.may(Permission::ControlJobs) {
            (action_button("pause", "Pause", None))
        }
        @if status.status != JobState::Draft {
            (action_button("run", "Run now", None))
        }
        (settings::button(ui, Collection::Jobs, Some(&view.key), "Edit"))
    };
    Ok(ui.post("buttons", buttons))
}

fn key_figures(ui: &Ui, view: &JobView) -> Markup {
    let status = &view.status;
    let node = status.node.as_deref().unwrap_or(NO_VALUE);
    figures([
        ("Last start", relative_or_dash(ui, status.last_started_at)),
        ("Last end", relative_or_dash(ui, status.last_ended_at)),
        ("Next start", relative_or_dash(ui, status.next_start_at)),
        ("Node", node.render()),
    ])
}

fn run_section(cx: &mut Context, ui: &Ui, run: &Run) -> Result<Markup> {
    let output = match job::output(cx, &run.job, run.id, 0) {
        Ok(output) => output_log(&output),
        Err(Error::Refused(refusal)) if refusal.ground == ErrorKind::NotFound => html! {
            p.muted { "Its output is only for people who have every entity that it worked in." }
        },
        Err(error) => return Err(error),
    };

    let can_cancel = run.ended_at.is_none() && cx.may(Permission::ControlJobs);
    let cancel_form = html! {
        input type="hidden" name="run" value=(run.id);
        (action_button("cancel", "Cancel the run", Some("Stop this run?")))
    };
    Ok(html! {
        section.card {
            h2 { "Run " (run.id) " " (state(run.state)) }
            @if let Some(error) = &run.error {
                p.text.problem dir="auto" { (error) }
            }
            (output)
            @if can_cancel { (ui.post("buttons", cancel_form)) }
        }
    })
}

fn output_log(output: &RunOutput) -> Markup {
    html! {
        @if output.dropped > 0 {
            p.muted { "The first " (grouped(output.dropped)) " bytes are no longer kept." }
        }
        @if output.text.is_empty() {
            p.muted { "It has printed nothing." }
        } @else {
            div #output .output tabindex="0" role="log" aria-label="Output" {
                pre { (output.text) }
            }
        }
    }
}

fn run_table(ui: &Ui, runs: &[Run]) -> Markup {
    if runs.is_empty() {
        return html! {
            div.empty {
                p { "It has never run." }
            }
        };
    }

    html! {
        table.items {
            thead {
                tr {
                    th { "Run" }
                    th { "State" }
                    th { "Slot" }
                    th.number { "Took" }
                    th.wide { "Node" }
                }
            }
            tbody {
                @for run in runs { (run_row(ui, run)) }
            }
        }
    }
}

fn run_row(ui: &Ui, run: &Run) -> Markup {
    let skipped_several = run.state == RunState::Skipped && run.skipped > 1;
    let duration = match (run.started_at, run.ended_at) {
        (Some(start), Some(end)) => format!("{:#}", end.duration_since(start)),
        _ => String::new(),
    };
    html! {
        tr {
            td {
                a href={ "?run=" (run.id) } data-row { "Run " (run.id) }
            }
            td {
                (state(run.state))
                @if skipped_several { " " (grouped(run.skipped)) " slots" }
            }
            td {
                @if let Some(slot) = run.slot {
                    (ui.exact(slot))
                } @else if let Some(by) = &run.by {
                    "By hand, " (ui.person(by))
                }
            }
            td.number { (duration) }
            td.wide { (run.node.as_deref().unwrap_or_default()) }
        }
    }
}
