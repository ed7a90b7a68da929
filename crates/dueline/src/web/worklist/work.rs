//! Handles the forms of an item's page. Each says what it asks for in the field `do`.

use axum::{
    extract::{FromRequest, Path, Request, State},
    http::StatusCode,
    response::{IntoResponse, Response},
};
use dueline_domain::{
    Currency, Id, Refusal,
    release::{ReleaseState, Verdict},
    worklist::Patch,
};
use dueline_engine::{
    Context, Engine, Result,
    worklist::{self, Cancel, ItemView, NewNote, Pause},
};

use super::{
    case_fields, completion_form, deadline_form, documents, hand_over_form, item, mail_form,
    waiting,
};
use crate::{
    api::Failure,
    web::common::{
        amount,
        form::{Form, files},
        layout::with_amount,
        refusals::unknown_action,
        request::PageRequest,
        selection::parse_id,
        stale,
        ui::Ui,
    },
};

pub async fn act(
    Path(id): Path<String>,
    State(engine): State<Engine>,
    request: Request,
) -> Response {
    if files::has_files(&request) {
        return documents::upload(&engine, &id, request).await;
    }
    match PageRequest::from_request(request, &engine).await {
        Ok(request) => handle_form(&id, request).await,
        Err(response) => response,
    }
}

async fn handle_form(id: &str, request: PageRequest) -> Response {
    let id = match parse_id(id) {
        Ok(id) => id,
        Err(refusal) => return request.fail(refusal.into()),
    };
    let page = move |cx: &mut Context, ui: &Ui| item::page(cx, ui, id);

    // A verdict goes through a method of the engine, which manages its own transactions.
    if let Some(verdict) = read_verdict(&request.sent.form) {
        let outcome = decide(&request, id, verdict).await;
        return request.redirect_or_show_refusal(outcome, page).await;
    }
    request
        .act(move |cx, form| work_on(cx, id, form), page)
        .await
}

/// Keeps the viewer's hold on an item from timing out. The page's script calls it.
pub async fn heartbeat(Path(id): Path<Id>, request: PageRequest) -> Response {
    let keep_hold = move |cx: &mut Context| worklist::heartbeat(cx, id);
    match request.engine.write(&request.caller, keep_hold).await {
        Ok(_) => StatusCode::NO_CONTENT.into_response(),
        Err(error) => Failure(error).into_response(),
    }
}

/// Returns a signer's verdict, or `None` if the form is another one.
fn read_verdict(form: &Form) -> Option<Verdict> {
    let reason = form.text("reason").unwrap_or_default();
    match form.text("do")? {
        "sign" => Some(Verdict::Sign),
        "return" => Some(Verdict::Return(reason.to_owned())),
        "reject" => Some(Verdict::Reject(reason.to_owned())),
        _ => None,
    }
}

/// Applies a signer's verdict, and returns the address to go on to.
async fn decide(request: &PageRequest, id: Id, verdict: Verdict) -> Result<String> {
    let version = request.sent.form.get("version")?;
    let decided = request
        .engine
        .decide_on_version(&request.caller, id, version, verdict)
        .await
        .map_err(stale::in_plain_words)?;

    // Each outcome of a signature is also the name of a notice.
    let notice = match decided.loaded_release() {
        Some(release) if release.state == ReleaseState::Released => "released",
        _ => decided.outcome.as_deref().unwrap_or_default(),
    };
    Ok(format!("/work?notice={notice}"))
}

/// Does what any other form asks, and returns the address to go on to.
fn work_on(cx: &mut Context, id: Id, form: &Form) -> Result<String> {
    stale::check(cx, id, form)?;

    // These take the item out of the person's hands, so the script sends their typed values along.
    let verb = form.text("do").unwrap_or_default();
    if matches!(
        verb,
        "pause" | "put-back" | "wait" | "write-mail" | "hand-over"
    ) {
        case_fields::save(cx, id, form)?;
    }

    match form.text("do") {
        Some("claim") => {
            worklist::claim(cx, id)?;
            Ok(format!("/items/{id}"))
        }
        Some("complete" | "complete-next") => completion_form::handle(cx, id, form),
        Some("set-amount") => {
            let item = set_amount(cx, id, form)?;
            let notice = with_amount("saved", &item);
            Ok(format!("/items/{id}?notice={notice}"))
        }
        Some("pause") => {
            let note = form.get("note")?;
            worklist::pause(cx, id, &Pause { note, data: None })?;
            Ok("/work?notice=paused".to_owned())
        }
        Some("put-back") => {
            worklist::put_back(cx, id)?;
            Ok("/work?notice=put-back".to_owned())
        }
        Some("wait") => waiting::begin(cx, id, form),
        Some("resume") => {
            worklist::resume(cx, id)?;
            Ok(format!("/items/{id}?notice=resumed"))
        }
        Some("note") => {
            let text = form.require("text")?;
            worklist::add_note(cx, id, &NewNote { text })?;
            Ok(format!("/items/{id}?notice=noted"))
        }
        Some("write-mail") => mail_form::write(cx, id, form),
        Some("withdraw") => documents::withdraw(cx, id, form),
        Some("hand-over") => hand_over_form::hand_over(cx, id, form),
        Some("move-deadline") => deadline_form::move_deadline(cx, id, form),
        Some("restore-deadline") => deadline_form::restore_deadline(cx, id, form),
        Some("cancel") => {
            let reason = form.get("reason")?;
            worklist::cancel(cx, id, &Cancel { reason })?;
            Ok(format!("/items/{id}?notice=cancelled"))
        }
        _ => Err(unknown_action().into()),
    }
}

fn set_amount(cx: &mut Context, id: Id, form: &Form) -> Result<ItemView> {
    let Some(amount) = amount::from_form(form)? else {
        return Err(Refusal::invalid("amount", "is required").into());
    };

    let mut patch = Patch::default();
    patch.set("amount", amount);
    if let Some(currency) = form.get::<Currency>("currency")? {
        patch.set("currency", currency);
    }
    worklist::change(cx, id, &patch)
}
