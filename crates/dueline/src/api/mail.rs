//! The routes by which mail comes in and goes out. The mailboxes themselves are settings.

use axum::{Json, extract::Request, http::StatusCode};
use dueline_domain::{Id, Key};
use dueline_engine::{
    Context,
    mail::{self, Delivered, MailboxSecret, NewMail},
    worklist::ItemView,
};
use utoipa_axum::routes;

use super::{
    Failure, Routes, StatusResult,
    body::{WithBody, spool_body},
    call::Call,
    created_or_ok,
    params::PathParams,
    version::{TaggedItem, TargetItem},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(deliver))
        .routes(routes!(set_secret))
        .routes(routes!(write))
}

/// Deliver a raw message to a mailbox
///
/// It becomes an item, or a note on the item that it answers. So does one that can't be parsed or
/// is larger than 50 MiB, and its item says so.
#[utoipa::path(
    post,
    path = "/mailboxes/{key}/messages",
    params(("key" = Key, Path)),
    request_body(content((String = "message/rfc822"), (String = "application/octet-stream"))),
    responses(
        (status = CREATED, body = Delivered),
        (status = OK, description = "The message had arrived before.", body = Delivered),
    ),
)]
async fn deliver(
    call: Call,
    PathParams(key): PathParams<Key>,
    request: Request,
) -> StatusResult<Delivered> {
    let checked_key = key.clone();
    let check = move |cx: &mut Context| {
        mail::require_right_to_deliver(cx, &checked_key)?;
        Ok(())
    };
    call.engine.read(&call.caller, check).await?;

    let message = spool_body(request).await?;
    let delivered = call.engine.deliver_mail(&call.caller, key, message).await?;
    Ok((created_or_ok(!delivered.duplicate), Json(delivered)))
}

/// Set the password or the client secret with which a mailbox is fetched
#[utoipa::path(
    put,
    path = "/mailboxes/{key}/secret",
    params(("key" = Key, Path)),
    request_body = MailboxSecret,
    responses((status = NO_CONTENT, description = "It is set, and can't be read again.")),
)]
async fn set_secret(
    PathParams(key): PathParams<Key>,
    WithBody(call, secret): WithBody<MailboxSecret>,
) -> Result<StatusCode, Failure> {
    let set = move |cx: &mut Context| mail::set_secret(cx, &key, &secret);
    call.engine.write(&call.caller, set).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Write a mail from an item, and perhaps let the item wait for the answer
#[utoipa::path(
    post,
    path = "/items/{id}/mails",
    params(("id" = Id, Path)),
    request_body = NewMail,
    responses((status = CREATED, body = ItemView)),
)]
async fn write(
    target: TargetItem,
    WithBody(call, new): WithBody<NewMail>,
) -> Result<(StatusCode, TaggedItem), Failure> {
    let item = call
        .change_item(target, move |cx| mail::write(cx, target.id, &new))
        .await?;
    Ok((StatusCode::CREATED, item))
}
