//! The pages of scheduled jobs: a list with a timeline for each job, and a job's own page with its
//! runs and their output. This file has the handlers.

mod job_page;
mod list_page;
mod status;
mod timeline;

use axum::{extract::Path, response::Response};
use dueline_domain::Key;
use dueline_engine::{Context, job};

use crate::web::common::{form::Form, request::PageRequest, ui::Ui};

pub async fn list(request: PageRequest) -> Response {
    request.show(list_page::page).await
}

pub async fn show(Path(key): Path<Key>, request: PageRequest) -> Response {
    let page = move |cx: &mut Context, ui: &Ui| job_page::page(cx, ui, &key);
    request.show(page).await
}

/// Runs, pauses or resumes a job, or cancels one of its runs.
pub async fn act(Path(key): Path<Key>, request: PageRequest) -> Response {
    let page = {
        let key = key.clone();
        move |cx: &mut Context, ui: &Ui| job_page::page(cx, ui, &key)
    };

    // The address has no query, so that the page goes on to show the latest run.
    let next_address = request.sent.uri.path().to_owned();
    let work = move |cx: &mut Context, form: &Form| {
        match form.text("do") {
            Some("run") => {
                job::run_now(cx, &key)?;
            }
            Some("pause") => job::pause(cx, &key)?,
            Some("resume") => job::resume(cx, &key)?,
            _ => {
                let run = form.require("run")?;
                job::cancel(cx, &key, run)?;
            }
        }
        Ok(next_address.clone())
    };
    request.act(work, page).await
}
