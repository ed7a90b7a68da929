//! The strip in the list of jobs that shows a job's recent runs and coming slots. Now is in its
//! middle.

use dueline_calendar::Recurrence;
use dueline_domain::job::Run;
use dueline_engine::{
    Context, Paging, Result,
    job::{self, JobView},
};
use jiff::{SignedDuration, Timestamp};
use maud::{Markup, html};

/// The timeline reaches this far into the past, and as far into the future.
const REACH: SignedDuration = SignedDuration::from_hours(12);
/// The most runs that are drawn, and also the most slots.
const MAX_MARKS: usize = 150;
/// The width of the narrowest mark, which keeps a short run visible.
const MIN_WIDTH_PERCENT: f64 = 0.6;

pub fn timeline(cx: &mut Context, view: &JobView, recurrence: &Recurrence) -> Result<Markup> {
    let now = cx.now;
    let runs = job::runs(cx, &view.key, &Paging::first(MAX_MARKS))?;

    let will_start = view.status.next_start_at.is_some();
    let coming_slots = recurrence
        .slots_after(now)
        .take_while(|slot| will_start && *slot < now + REACH)
        .take(MAX_MARKS);

    Ok(html! {
        svg width="320" height="18" aria-hidden="true" {
            rect.track width="100%" y="8" height="2" {}
            @for run in &runs.data { (run_mark(run, now)) }
            @for slot in coming_slots { (mark("coming", slot, slot, now)) }
            rect.now x="50%" width="1" height="18" {}
        }
    })
}

/// Draws a run, or nothing if it never started.
fn run_mark(run: &Run, now: Timestamp) -> Markup {
    let Some(start) = run.started_at else {
        return html! {};
    };
    let end = run.ended_at.unwrap_or(now);

    // The classes are those of the Board's bars, whose colours the timeline shares.
    let class = if run.state.is_failure() {
        "excess"
    } else {
        "load"
    };
    mark(class, start, end, now)
}

fn mark(class: &str, start: Timestamp, end: Timestamp, now: Timestamp) -> Markup {
    let x = percent_between(now - REACH, start);
    let width = percent_between(start, end).max(MIN_WIDTH_PERCENT);
    html! {
        rect.(class) x=(format!("{x:.2}%")) width=(format!("{width:.2}%")) y="3" height="12" {}
    }
}

/// Returns the distance between two instants, in percent of the timeline's width.
fn percent_between(from: Timestamp, to: Timestamp) -> f64 {
    50.0 * to.duration_since(from).as_secs_f64() / REACH.as_secs_f64()
}
