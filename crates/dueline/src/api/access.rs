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
    Answer, Failure, Routes, created,
    extract::{At, Call, Listed, Nothing, Sent},
    submitted,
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
#[utoipa::path(get, path = "/tokens", params(Paging), responses((status = OK, body = Page<Credential>)))]
async fn tokens(call: Call, Listed(_, paging): Listed) -> Answer<Page<Credential>> {
    call.read(move |cx| access::tokens(cx, &paging)).await
}

/// Make a token
#[utoipa::path(post, path = "/tokens", request_body = NewToken, 
    responses((status = CREATED, body = IssuedToken),
        (status = ACCEPTED, description = "It waits for a second admin.", body = Proposed)))]
async fn create_token(Sent(call, new): Sent<NewToken>) -> Result<Response, Failure> {
    Ok(submitted(
        call.write(move |cx| access::create_token(cx, &new))
            .await?
            .0,
        |issued| created(Json(issued)),
    ))
}

/// Revoke a token
#[utoipa::path(delete, path = "/tokens/{id}", params(("id" = Id, Path)), responses((status = NO_CONTENT)))]
async fn revoke_token(call: Call, At(id): At<Id>) -> Result<StatusCode, Failure> {
    call.write(move |cx| access::revoke_token(cx, id))
        .await
        .map(|_| StatusCode::NO_CONTENT)
}

/// Set a password, and end the user's sign-ins
#[utoipa::path(put, path = "/users/{key}/password", params(("key" = Key, Path)), request_body = NewPassword,
    responses((status = NO_CONTENT), (status = ACCEPTED, description = "It waits for a second admin.", body = Proposed)))]
async fn set_password(
    At(user): At<Key>,
    Sent(call, new): Sent<NewPassword>,
) -> Result<Response, Failure> {
    Ok(submitted(
        call.engine.set_password(&call.caller, &user, &new).await?,
        |()| StatusCode::NO_CONTENT,
    ))
}

/// Suspend a user: end all of their access now, without a second admin
///
/// It disables the user, revokes their tokens and sign-ins, and cancels the pending changes that would let them in.
/// Enabling the user undoes it, which takes a second admin while any collection is under four eyes.
#[utoipa::path(post, path = "/users/{key}/suspend", params(("key" = Key, Path)),
    responses((status = OK, body = Suspension)))]
async fn suspend_user(At(user): At<Key>, Sent(call, _): Sent<Nothing>) -> Answer<Suspension> {
    Ok(Json(call.engine.suspend_user(&call.caller, &user).await?))
}

/// Read the secret that `http` steps sign with
#[utoipa::path(get, path = "/webhook-secret", responses((status = OK, body = WebhookSecret)))]
async fn secret(call: Call) -> Answer<WebhookSecret> {
    call.read(step::webhook_secret).await
}

/// Replace that secret with a new one
#[utoipa::path(post, path = "/webhook-secret", responses((status = OK, body = WebhookSecret)))]
async fn replace_secret(Sent(call, _): Sent<Nothing>) -> Answer<WebhookSecret> {
    call.write(step::replace_webhook_secret).await
}
