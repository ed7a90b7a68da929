//! Previews or imports the table that the Import page has sent.

use std::fs::File;

use axum::response::{IntoResponse, Redirect, Response};
use dueline_engine::{
    Context, Error, Result,
    imports::{self, ImportOptions, Importable, Imported, MatchOn},
};
use maud::html;

use super::{is_first_preview, page, preview, reading, wants_import};
use crate::web::common::{form::Form, request::PageRequest, ui::Ui};

pub(super) async fn act(request: &PageRequest, file: File) -> Result<Response> {
    let form = &request.sent.form;
    let what: Importable = form.require("what")?;
    let options = reading::options(form)?;

    if wants_import(form) {
        return import(request, what, file, options).await;
    }

    let mut shown = Preview::of(request, what, &file, options).await?;
    if is_first_preview(form) {
        shown = shown.with_proposals(request, what, &file).await?;
    }
    let render = move |cx: &mut Context, ui: &Ui| {
        let outcome = html! {
            @if shown.is_remembered {
                p.message { "The file is read as the last one with these headers was." }
            }
            (reading::controls(ui, what, &shown.outcome, &shown.options))
            (preview::of(ui, what, &shown.outcome, &shown.options))
        };
        page(cx, ui, outcome)
    };
    Ok(request.show(render).await)
}

struct Preview {
    options: ImportOptions,
    outcome: Imported,
    is_remembered: bool,
}

impl Preview {
    async fn of(
        request: &PageRequest,
        what: Importable,
        file: &File,
        options: ImportOptions,
    ) -> Result<Self> {
        let file = file
            .try_clone()
            .map_err(|error| Error::Failed(error.to_string()))?;
        let outcome = request
            .engine
            .preview_import(&request.caller, what, file, options.clone())
            .await?;
        Ok(Self {
            options,
            outcome,
            is_remembered: false,
        })
    }

    /// Reads the file as the last with its headers was, and matches by reference where that can be.
    async fn with_proposals(
        mut self,
        request: &PageRequest,
        what: Importable,
        file: &File,
    ) -> Result<Self> {
        let columns = self.outcome.columns.clone();
        let recall = move |cx: &mut Context| imports::remembered_mapping(cx, what, &columns);
        let remembered = request.engine.read(&request.caller, recall).await?;
        let is_remembered = remembered.is_some();

        if let Some(remembered) = remembered {
            let options = ImportOptions {
                encoding: self.options.encoding,
                sheet: self.options.sheet,
                ..remembered
            };
            self = Self::of(request, what, file, options).await?;
        }
        if self.outcome.references_are_unique {
            self.options.match_on = Some(MatchOn::Reference);
            self = Self::of(request, what, file, self.options).await?;
        }
        Ok(Self {
            is_remembered,
            ..self
        })
    }
}

async fn import(
    request: &PageRequest,
    what: Importable,
    file: File,
    options: ImportOptions,
) -> Result<Response> {
    let PageRequest { engine, caller, .. } = request;
    let mapping = options.clone();
    let remember = move |cx: &mut Context| imports::remember_mapping(cx, what, &mapping);

    // Items are created in the background, so their import has a page that shows its progress.
    if what == Importable::Items {
        let import = engine.import_items(caller, file, options).await?;
        engine.write(caller, remember).await?;

        let query = Form::default().with("notice", import.repeated.then_some("repeated"));
        let address = query.at(&format!("/imports/{}", import.id));
        return Ok(Redirect::to(&address).into_response());
    }

    let outcome = engine.import(caller, what, file, options).await?;
    engine.write(caller, remember).await?;
    let render = move |cx: &mut Context, ui: &Ui| page(cx, ui, preview::done(&outcome));
    Ok(request.show(render).await)
}
