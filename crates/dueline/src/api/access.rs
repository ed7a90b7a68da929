//! The routes for tokens, passwords, suspensions and the secret that signs webhooks.

use axum::{Json, http::StatusCode, response::Response};
use dueline_domain::{Id, Key, office::Credential};
use dueline_engine::{
    Page, Paging,
    access::{self, IssuedToken, NewPassword, NewToken, Suspension},
    release::Proposed,
    step::{self, WebhookSecret},
};
use utoipa_axum::routes;

use super::{
    Failure, JsonResult, Routes, accepted_or,
    body::WithBody,
    call::Call,
    created,
    params::{Empty, ListQuery, PathParams},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(tokens, create_token))
        .routes(routes!(revoke_token))
        .routes(routes!(set_password))
        .routes(routes!(suspend_user))
        .routes(routes!(secret, replace_secret))
}

/// List tokens: everyone's for an admin or an auditor, and otherwise the caller's
#[utoipa::path(
    get,
    path = "/tokens",
    params(Paging),
    responses((status = OK, body = Page<Credential>)),
)]
async fn tokens(call: Call, ListQuery(_, paging): ListQuery) -> JsonResult<Page<Credential>> {
    call.read(move |cx| access::tokens(cx, &paging)).await
}

/// Make a token
#[utoipa::path(
    post,
    path = "/tokens",
    request_body = NewToken,
    responses(
        (status = CREATED, body = IssuedToken),
        (status = ACCEPTED, description = "It waits for a second admin.", body = Proposed),
    ),
)]
async fn create_token(WithBody(call, new): WithBody<NewToken>) -> Result<Response, Failure> {
    let Json(outcome) = call.write(move |cx| access::create_token(cx, &new)).await?;
    Ok(accepted_or(outcome, |token| created(Json(token))))
}

/// Revoke a token
#[utoipa::path(
    delete,
    path = "/tokens/{id}",
    params(("id" = Id, Path)),
    responses((status = NO_CONTENT)),
)]
async fn revoke_token(call: Call, PathParams(id): PathParams<Id>) -> Result<StatusCode, Failure> {
    call.engine
        .write(&call.caller, move |cx| access::revoke_token(cx, id))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Set a password, and end the user's sign-ins
#[utoipa::path(
    put,
    path = "/users/{key}/password",
    params(("key" = Key, Path)),
    request_body = NewPassword,
    responses(
        (status = NO_CONTENT),
        (status = ACCEPTED, description = "It waits for a second admin.", body = Proposed),
    ),
)]
async fn set_password(
    PathParams(user): PathParams<Key>,
    WithBody(call, new): WithBody<NewPassword>,
) -> Result<Response, Failure> {
    let outcome = call.engine.set_password(&call.caller, &user, &new).await?;
    Ok(accepted_or(outcome, |()| StatusCode::NO_CONTENT))
}

/// Suspend a user: end all of their access now, without a second admin
///
/// It disables the user, revokes their tokens and sign-ins, and cancels the pending changes that
/// would let them in. Enabling the user undoes it, which takes a second admin while any collection
/// is under four eyes.
#[utoipa::path(
    post,
    path = "/users/{key}/suspend",
    params(("key" = Key, Path)),
    responses((status = OK, body = Suspension)),
)]
async fn suspend_user(
    PathParams(user): PathParams<Key>,
    WithBody(call, _): WithBody<Empty>,
) -> JsonResult<Suspension> {
    let suspension = call.engine.suspend_user(&call.caller, &user).await?;
    Ok(Json(suspension))
}

/// Read the secret that `http` steps sign with
#[utoipa::path(get, path = "/webhook-secret", responses((status = OK, body = WebhookSecret)))]
async fn secret(call: Call) -> JsonResult<WebhookSecret> {
    call.read(step::webhook_secret).await
}

/// Replace the secret that `http` steps sign with
#[utoipa::path(post, path = "/webhook-secret", responses((status = OK, body = WebhookSecret)))]
async fn replace_secret(WithBody(call, _): WithBody<Empty>) -> JsonResult<WebhookSecret> {
    call.write(step::replace_webhook_secret).await
}
