//! Signing in through an OpenID Connect provider, by the code flow with PKCE.
//!
//! [`start`] sends the browser to the provider, which sends it back to [`finish`] with a code. The
//! server keeps nothing in between: the secrets of the attempt are in a cookie, so the browser may
//! come back to any node.

use std::{collections::BTreeSet, sync::Arc};

use axum::{
    Extension,
    extract::State,
    http::Uri,
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::CookieJar;
use dueline_domain::{ErrorKind, Refusal, alert::clipped, limits::TITLE_CHARS, office::Role};
use dueline_engine::{Engine, Error, Result};

use super::{
    claims::Claims,
    limiter::SignInLimiter,
    provider::{Provider, ProviderError},
    sign_in,
};
use crate::{
    server::{Options, Origin},
    web::common::{
        form::Form,
        request::{Sent, cookie, remove_cookie},
    },
};

/// The cookie that ties the provider's response to the browser that left for it. It holds the
/// fields `state`, `nonce` and `verifier`, and the sign-in page's query, encoded like a form.
const ATTEMPT_COOKIE: &str = "dueline-attempt";

pub async fn start(
    Extension(options): Extension<Arc<Options>>,
    Extension(limiter): Extension<Arc<SignInLimiter>>,
    Extension(origin): Extension<Origin>,
    uri: Uri,
) -> Response {
    let query = Form::from_query(&uri);
    let outcome = match begin_attempt(&options, &limiter, origin) {
        Ok(provider) => redirect_to_provider(provider, &query, origin).await,
        Err(error) => Err(error),
    };
    outcome.unwrap_or_else(|error| show_failure(error, query.text("next"), &options))
}

pub async fn finish(
    State(engine): State<Engine>,
    Extension(options): Extension<Arc<Options>>,
    Extension(limiter): Extension<Arc<SignInLimiter>>,
    Extension(origin): Extension<Origin>,
    cookies: CookieJar,
    uri: Uri,
) -> Response {
    let callback = Form::from_query(&uri);
    let attempt = match cookies.get(ATTEMPT_COOKIE) {
        Some(cookie) => Form::read(cookie.value().as_bytes()),
        None => Form::default(),
    };

    let secret = match begin_attempt(&options, &limiter, origin) {
        Ok(provider) => sign_in_with_code(&engine, provider, &attempt, &callback).await,
        Err(error) => Err(error),
    };
    let response = match secret {
        Ok(secret) => sign_in::admit(secret, origin, attempt.text("next")),
        Err(error) => show_failure(error, attempt.text("next"), &options),
    };
    (remove_cookie(ATTEMPT_COOKIE), response).into_response()
}

/// Counts a request against the limit on sign-ins, and returns the provider if there is one.
fn begin_attempt<'a>(
    options: &'a Options,
    limiter: &SignInLimiter,
    origin: Origin,
) -> Result<&'a Provider> {
    limiter.count_attempt(origin)?;
    match &options.provider {
        Some(provider) => Ok(provider),
        None => Err(Refusal::not_found("identity provider").into()),
    }
}

async fn redirect_to_provider(
    provider: &Provider,
    query: &Form,
    origin: Origin,
) -> Result<Response> {
    let authorization = provider.authorization().await.map_err(provider_failed)?;

    let attempt = query
        .with("state", Some(authorization.state.secret()))
        .with("nonce", Some(authorization.nonce.secret()))
        .with("verifier", Some(authorization.verifier.secret()));
    let mut cookie = cookie(ATTEMPT_COOKIE, attempt.encoded());
    cookie.set_secure(origin.by_https);

    let redirect = Redirect::to(authorization.url.as_str());
    Ok((CookieJar::new().add(cookie), redirect).into_response())
}

/// Asks the provider whom the code in `callback` stands for, signs that user in, and returns the
/// secret of the sign-in.
async fn sign_in_with_code(
    engine: &Engine,
    provider: &Provider,
    attempt: &Form,
    callback: &Form,
) -> Result<String> {
    let state = attempt.text("state");
    if state.is_none() || state != callback.text("state") {
        return Err(refused(
            "this sign-in was not begun in this browser; try again",
        ));
    }
    let Some(code) = callback.text("code") else {
        let words = ["error", "error_description"].map(|name| callback.text(name));
        let words: Vec<_> = words.into_iter().flatten().collect();
        return Err(provider_failed(ProviderError(words.join(": ")).into()));
    };

    let verifier = attempt.text("verifier").unwrap_or_default();
    let nonce = attempt.text("nonce").unwrap_or_default();
    let claims = provider
        .claims(code, verifier, nonce)
        .await
        .map_err(provider_failed)?;

    let outcome = sign_in_with_claims(engine, provider, &claims).await;
    if let Err(Error::Refused(refusal)) = &outcome {
        let subject = claims.text("sub");
        let cause = &refusal.message;
        tracing::warn!(
            subject,
            cause,
            "a sign-in through the identity provider was refused"
        );
    }
    outcome
}

async fn sign_in_with_claims(
    engine: &Engine,
    provider: &Provider,
    claims: &Claims,
) -> Result<String> {
    let user_claim = &provider.user_claim;
    let Some(name) = claims.text(user_claim) else {
        return Err(refused(format!(
            "the identity provider sent no {user_claim}"
        )));
    };
    if user_claim == "email" && claims.has_unverified_email() {
        return Err(refused(
            "the identity provider has not verified your mail address",
        ));
    }

    let roles = roles_in(provider, claims)?;
    engine.sign_in_vouched(&name, roles).await
}

/// Returns the roles that a person's groups give them, or `None` if roles don't come from groups.
/// If the groups aren't known, the person stays out, and keeps the roles that they have.
fn roles_in(provider: &Provider, claims: &Claims) -> Result<Option<BTreeSet<Role>>> {
    if provider.roles.is_empty() {
        return Ok(None);
    }

    let groups_claim = &provider.groups_claim;
    if claims.has_left_out(groups_claim) {
        return Err(refused(
            "you are in so many groups that the identity provider left them out; \
             ask its admin to send only the groups that are assigned to Dueline",
        ));
    }
    if !claims.has(groups_claim) {
        return Err(refused(format!(
            "the identity provider sent no {groups_claim}, so you have no role here"
        )));
    }
    Ok(Some(provider.roles_of(&claims.list(groups_claim))))
}

/// Shows the sign-in page with an error, as if at its own address, so that its forms post there.
fn show_failure(error: Error, next: Option<&str>, options: &Options) -> Response {
    let sent = Sent {
        uri: Uri::from_static("/sign-in"),
        query: Form::default().with("next", next),
        ..Sent::default()
    };
    sign_in::refuse(error, sent, options)
}

fn refused(message: impl Into<String>) -> Error {
    Refusal::new(ErrorKind::Unauthenticated, "unauthenticated", message).into()
}

/// Logs the cause. Someone who hasn't signed in sees only what the provider itself has said.
fn provider_failed(error: anyhow::Error) -> Error {
    let cause = format!("{error:#}");
    tracing::error!(cause, "the identity provider failed");

    if let Some(ProviderError(words)) = error.downcast_ref() {
        let words = clipped(words, TITLE_CHARS);
        return refused(format!(
            "the identity provider did not let you in ({words})"
        ));
    }
    refused(
        "the identity provider can't be reached, or its answer is not valid; \
         the server's log has the cause",
    )
}
