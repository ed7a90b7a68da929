//! The sign-in page, signing in with a password, and signing out.
//!
//! A sign-in ends with a cookie that holds its secret. The page's address may have a `next`
//! parameter, which says where to go then.

use std::sync::Arc;

use axum::{
    Extension,
    extract::State,
    http::{Uri, header},
    response::{AppendHeaders, IntoResponse, Redirect, Response},
};
use axum_extra::extract::CookieJar;
use dueline_domain::Refusal;
use dueline_engine::{Engine, Error, access};
use maud::{Markup, html};

use super::limiter::SignInLimiter;
use crate::{
    api::ProblemDetails,
    server::{Options, Origin},
    web::common::{
        form::{Form, body::FormBody},
        layout,
        request::{PageRequest, SIGN_IN_COOKIE, Sent, cookie, remove_cookie},
    },
};

pub async fn show(
    State(engine): State<Engine>,
    Extension(options): Extension<Arc<Options>>,
    uri: Uri,
) -> Markup {
    if options.setup_secret.is_some() && engine.is_empty().await.unwrap_or(false) {
        let content =
            html! { p { "To set it up, open the link that the server printed when it started." } };
        return layout::bare("There is no office yet", content);
    }
    page(&Sent::anonymous(uri, Form::default()), &options)
}

pub async fn submit(
    State(engine): State<Engine>,
    Extension(options): Extension<Arc<Options>>,
    Extension(limiter): Extension<Arc<SignInLimiter>>,
    Extension(origin): Extension<Origin>,
    uri: Uri,
    FormBody(body): FormBody,
) -> Response {
    let sent = Sent::anonymous(uri, Form::read(&body));
    if let Err(refusal) = limiter.count_attempt(origin) {
        return refuse(refusal.into(), sent, &options);
    }

    let user = sent.form.text("user").unwrap_or("");
    let password = sent.form.raw("password").unwrap_or("");
    match engine.sign_in(user, password).await {
        Ok(secret) => admit(secret, origin, sent.query.text("next")),
        Err(error) => refuse(error, sent, &options),
    }
}

pub async fn sign_out(request: PageRequest) -> Response {
    let caller = request.in_all_entities().even_with_one_time_password();
    match request.engine.write(&caller, access::sign_out).await {
        // A refusal means that the sign-in had already ended.
        Ok(()) | Err(Error::Refused(_)) => {
            let redirect = Redirect::to("/sign-in?notice=bye");
            (remove_cookie(SIGN_IN_COOKIE), redirect).into_response()
        }
        Err(error) => request.fail(error),
    }
}

/// Gives the browser the secret of its new sign-in, and sends it on to `next`.
pub fn admit(secret: String, origin: Origin, next: Option<&str>) -> Response {
    let mut cookie = cookie(SIGN_IN_COOKIE, secret);
    cookie.set_secure(origin.by_https);
    (CookieJar::new().add(cookie), redirect_within_site(next)).into_response()
}

/// Shows the sign-in page again, with the reason why the attempt failed.
pub(super) fn refuse(error: Error, mut sent: Sent, options: &Options) -> Response {
    let problem = ProblemDetails::from(error);
    sent.refusal = Some(Refusal::invalid("", &problem.detail));

    let retry_after = problem
        .retry_after
        .map(|seconds| (header::RETRY_AFTER, seconds));
    let page = page(&sent, options);
    (problem.status(), AppendHeaders(retry_after), page).into_response()
}

/// Redirects to an address that the browser gave. If there is none, or it might lead to another
/// site, redirects to the start page.
pub(super) fn redirect_within_site(address: Option<&str>) -> Redirect {
    match address {
        Some(address) if is_local(address) => Redirect::to(address),
        _ => Redirect::to("/"),
    }
}

/// Browsers read `//host` and `/\host` as another site, and drop tabs and line breaks before they
/// do. So those are not local either.
fn is_local(address: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_graphic() && byte != b'\\';
    address.starts_with('/') && !address.starts_with("//") && address.bytes().all(is_plain)
}

fn page(sent: &Sent, options: &Options) -> Markup {
    let content = html! {
        (layout::messages(sent))
        @if options.provider.is_some() {
            div.guests {
                a.button.primary href=(sent.query.without("notice").at("/sign-in/provider")) {
                    "Sign in with your organisation's account"
                }
            }
        }
        @if !options.demo_users.is_empty() { (demo_user_buttons(sent, options)) }
        @if options.allows_passwords { (password_form(sent)) }
    };
    layout::bare("Sign in", content)
}

fn password_form(sent: &Sent) -> Markup {
    html! {
        form.stack method="post" action=(sent.here()) {
            (sent.field("user", "User name").autocomplete("username").required().input())
            (sent.field("password", "Password")
                .input_type("password")
                .autocomplete("current-password")
                .required()
                .input())
            button.primary { "Sign in" }
        }
    }
}

/// Renders a button for each of the demo's users, which signs in as them with one click.
fn demo_user_buttons(sent: &Sent, options: &Options) -> Markup {
    html! {
        div.guests {
            @for demo_user in &options.demo_users {
                form method="post" action=(sent.here()) {
                    input type="hidden" name="user" value=(demo_user.user);
                    input type="hidden" name="password" value=(demo_user.password);
                    button {
                        strong { "As " (demo_user.role) }
                        span.muted { (demo_user.about) }
                    }
                }
            }
        }
    }
}
