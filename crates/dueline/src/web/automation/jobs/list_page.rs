//! The list of jobs.

use dueline_domain::office::Collection;
use dueline_engine::{
    Context, Result,
    job::{self, JobView},
};
use maud::{Markup, html};

use super::{status::status_tags, timeline::timeline};
use crate::web::{
    common::{
        item_table::pager,
        ui::{Ui, empty},
    },
    settings,
};

const ROWS: usize = 50;

pub fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let jobs = job::list(cx, &ui.paging(ROWS))?;
    let table = table(cx, ui, &jobs.data)?;

    let content = html! {
        div.heading {
            h1 { "Jobs" }
            (settings::button(ui, Collection::Jobs, None, "New job"))
        }
        div #jobs data-live="polled" {
            (table)
            (pager(ui, jobs.next.as_deref()))
        }
    };
    Ok(ui.page("Jobs", content))
}

fn table(cx: &mut Context, ui: &Ui, jobs: &[JobView]) -> Result<Markup> {
    if jobs.is_empty() {
        return Ok(empty(
            "There are no jobs yet.",
            "A job runs a program, a webhook or a built-in task on the office's calendar.",
        ));
    }

    let mut rows = Vec::new();
    for view in jobs {
        rows.push(row(cx, ui, view)?);
    }
    Ok(html! {
        table.items {
            thead {
                tr {
                    th { "Job" }
                    th { "Status" }
                    th.wide { "Last start" }
                    th { "Next start" }
                    th.wide.timeline {
                        span { "12 h ago" }
                        span { "Now" }
                        span { "In 12 h" }
                    }
                }
            }
            tbody {
                @for row in rows { (row) }
            }
        }
    })
}

fn row(cx: &mut Context, ui: &Ui, view: &JobView) -> Result<Markup> {
    let name = ui.office.name_of(Collection::Jobs, &view.key);
    let recurrence = view.job.recurrence(ui.office)?;
    let timeline = timeline(cx, view, &recurrence)?;

    Ok(html! {
        tr {
            td.title {
                a href={ "/jobs/" (view.key) } data-row dir="auto" { (name) }
                br;
                small.muted { (recurrence) }
            }
            td { (status_tags(view)) }
            td.wide {
                @if let Some(at) = view.status.last_started_at { (ui.relative(at)) }
            }
            td {
                @if let Some(at) = view.status.next_start_at { (ui.relative(at)) }
            }
            td.wide { (timeline) }
        }
    })
}
