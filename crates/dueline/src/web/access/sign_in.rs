use std::{net::IpAddr, sync::Arc};

use axum::{
    Extension,
    extract::State,
    http::{Uri, header},
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::CookieJar;
use dueline_domain::{ErrorKind, Refusal};
use dueline_engine::{
    Context, Engine, Error, Result,
    access::{self, NewPassword},
};
use maud::{Markup, html};

use crate::{
    api::ProblemDetails,
    server::{Options, Origin},
    web::common::{
        form::{Form, body::FormBody},
        layout, once,
        request::{COOKIE, PageRequest, Sent},
        ui::Ui,
    },
};

/// Past this many, the addresses that have been quiet are forgotten.
const REMEMBERED_ADDRESSES: usize = 10_000;

pub struct SignInLimiter {
    pub options: Arc<Options>,
    attempts: governor::DefaultKeyedRateLimiter<IpAddr>,
}

impl SignInLimiter {
    pub fn new(options: Arc<Options>) -> Self {
        Self {
            attempts: governor::RateLimiter::keyed(governor::Quota::per_minute(
                options.sign_ins_per_minute,
            )),
            options,
        }
    }

    pub fn count_attempt(&self, origin: Origin) -> Result<(), Refusal> {
        if self.attempts.len() > REMEMBERED_ADDRESSES {
            self.attempts.retain_recent();
        }
        let message = "there have been too many sign-ins from your address; try again in a minute";
        self.attempts
            .check_key(&origin.address)
            .map_err(|_| Refusal::new(ErrorKind::Throttled { seconds: 60 }, "throttled", message))
    }

    /// Lets someone in with the secret of their sign-in, or shows them why not.
    pub fn answer(&self, secret: Result<String>, origin: Origin, sent: Sent) -> Response {
        match secret {
            Ok(secret) => {
                let mut cookie = crate::web::common::request::cookie(COOKIE, secret);
                cookie.set_secure(origin.by_https);
                (
                    CookieJar::new().add(cookie),
                    Redirect::to(sent.query.text("next").filter(is_local).unwrap_or("/")),
                )
                    .into_response()
            }
            Err(error) => {
                let problem = ProblemDetails::from(error);
                let page = page(
                    &Sent {
                        refusal: Some(Refusal::invalid("", &problem.detail)),
                        ..sent
                    },
                    &self.options,
                );
                (
                    problem.status(),
                    axum::response::AppendHeaders(
                        problem
                            .retry_after
                            .map(|seconds| (header::RETRY_AFTER, seconds)),
                    ),
                    page,
                )
                    .into_response()
            }
        }
    }
}

pub async fn show(Extension(door): Extension<Arc<SignInLimiter>>, uri: Uri) -> Markup {
    page(&sent(uri, &[]), &door.options)
}

pub async fn submit(
    State(engine): State<Engine>,
    Extension(door): Extension<Arc<SignInLimiter>>,
    Extension(origin): Extension<Origin>,
    uri: Uri,
    FormBody(body): FormBody,
) -> Response {
    let sent = sent(uri, &body);
    let secret = async {
        door.count_attempt(origin)?;
        engine
            .sign_in(
                sent.form.text("user").unwrap_or(""),
                sent.form.raw("password").unwrap_or(""),
            )
            .await
    };
    door.answer(secret.await, origin, sent)
}

/// Browsers read `//host` and `/\host` as another site, and drop tabs and line breaks before they do.
pub fn is_local(address: &&str) -> bool {
    address.starts_with('/')
        && !address.starts_with("//")
        && address
            .bytes()
            .all(|byte| byte.is_ascii_graphic() && byte != b'\\')
}

pub fn sent(uri: Uri, body: &[u8]) -> Sent {
    Sent {
        query: Form::read(uri.query().unwrap_or("").as_bytes()),
        form: Form::read(body),
        uri,
        ..Sent::default()
    }
}

fn page(sent: &Sent, options: &Options) -> Markup {
    let form = html! {
        (layout::messages(sent))
        @if options.provider.is_some() {
            div.guests {
                a.button.primary href=(sent.query.with("notice", None::<&str>).at("/sign-in/provider")) {
                    "Sign in with your organisation's account"
                }
            }
        }
        @if !options.guests.is_empty() {
            div.guests {
                @for guest in &options.guests {
                    form method="post" action=(sent.here()) {
                        input type="hidden" name="user" value=(guest.user);
                        input type="hidden" name="password" value=(guest.password);
                        button { strong { "As " (guest.role) } span.muted { (guest.about) } }
                    }
                }
            }
        }
        form.stack method="post" action=(sent.here()) {
            (sent.field("user", "User name").autocomplete("username").required().input())
            (sent.field("password", "Password").kind("password").autocomplete("current-password").required().input())
            button.primary { "Sign in" }
        }
    };
    layout::bare("Sign in", form)
}

pub async fn sign_out(visit: PageRequest) -> Response {
    match visit
        .engine
        .write(
            &visit.in_all_entities().even_with_one_time_password(),
            access::sign_out,
        )
        .await
    {
        Ok(()) | Err(Error::Refused(_)) => (
            crate::web::common::request::forget(COOKIE),
            Redirect::to("/sign-in?notice=bye"),
        )
            .into_response(),
        Err(error) => visit.fail(error),
    }
}

pub async fn show_password(visit: PageRequest) -> Response {
    PageRequest {
        caller: visit.in_all_entities().even_with_one_time_password(),
        ..visit
    }
    .show(password_page)
    .await
}

pub async fn change_password(visit: PageRequest) -> Response {
    let visit = PageRequest {
        caller: visit.in_all_entities().even_with_one_time_password(),
        ..visit
    };
    let typed = |name| visit.sent.form.raw(name).unwrap_or("").to_owned();
    let change = async {
        if typed("password") != typed("again") {
            return Err(Refusal::invalid("again", "differs from the new password").into());
        }
        let user = visit
            .engine
            .read(&visit.caller, |cx| Ok(cx.key.clone()))
            .await?;
        let new = NewPassword {
            password: typed("password"),
            current: Some(typed("current")),
            one_time: false,
        };
        visit
            .engine
            .set_password(&visit.caller_once(), &user, &new)
            .await
            .map(|_| "/?notice=password".to_owned())
    };
    visit
        .follow_once(change.await, "/account?notice=already-sent", password_page)
        .await
}

fn password_page(_: &mut Context, ui: &Ui) -> Result<Markup> {
    let secret = |name, label, autocomplete| {
        ui.field(name, label)
            .kind("password")
            .autocomplete(autocomplete)
            .required()
            .input()
    };
    let fields = html! {
        (once::mark())
        (secret("current", "Current or one-time password", "current-password"))
        (secret("password", "New password, of at least 10 characters", "new-password"))
        (secret("again", "New password again", "new-password"))
        button.primary { "Change password" }
    };
    Ok(ui.page(
        "Choose a password",
        html! { h1 { "Choose a password" } (ui.post("stack narrow", fields)) },
    ))
}
