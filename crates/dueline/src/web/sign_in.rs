use axum::{
    Extension,
    body::Bytes,
    extract::State,
    http::{HeaderMap, Uri},
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::{
    CookieJar,
    cookie::{Cookie, SameSite},
};
use dueline_domain::Refusal;
use dueline_engine::{
    Context, Engine, Error, Result,
    access::{self, NewPassword},
};
use maud::{Markup, html};

use super::{
    form::Form,
    layout,
    ui::Ui,
    visit::{COOKIE, Sent, Visit},
};
use crate::{api::ProblemDetails, server::Options};

pub(super) async fn show(uri: Uri) -> Markup {
    page(&sent(uri, &[]))
}

pub(super) async fn submit(
    State(engine): State<Engine>,
    Extension(options): Extension<Options>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let sent = sent(uri, &body);
    match engine.sign_in(sent.form.text("user").unwrap_or(""), sent.form.raw("password").unwrap_or("")).await {
        Ok(secret) => {
            let secure =
                options.secure_cookies || headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
            let cookie =
                Cookie::build((COOKIE, secret)).path("/").http_only(true).same_site(SameSite::Lax).secure(secure);
            (CookieJar::new().add(cookie), Redirect::to(sent.query.text("next").filter(is_local).unwrap_or("/")))
                .into_response()
        }
        Err(error) => {
            let problem = ProblemDetails::from(error);
            (problem.status(), page(&Sent { refusal: Some(Refusal::invalid("", &problem.detail)), ..sent }))
                .into_response()
        }
    }
}

/// Browsers read `//host` and `/\host` as another site, and drop tabs and line breaks before they do.
fn is_local(address: &&str) -> bool {
    address.starts_with('/')
        && !address.starts_with("//")
        && address.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\')
}

fn sent(uri: Uri, body: &[u8]) -> Sent {
    Sent { query: Form::read(uri.query().unwrap_or("").as_bytes()), form: Form::read(body), uri, ..Sent::default() }
}

fn page(sent: &Sent) -> Markup {
    let form = html! {
        (layout::messages(sent))
        form.stack method="post" action=(sent.here()) {
            (sent.field("user", "User name").autocomplete("username").required().input())
            (sent.field("password", "Password").kind("password").autocomplete("current-password").required().input())
            button.primary { "Sign in" }
        }
    };
    layout::bare("Sign in", form)
}

pub(super) async fn sign_out(visit: Visit) -> Response {
    match visit.engine.write(&visit.caller.clone().even_with_one_time_password(), access::sign_out).await {
        Ok(()) | Err(Error::Refused(_)) => {
            let mut cookie = Cookie::build(COOKIE).path("/").build();
            cookie.make_removal();
            (CookieJar::new().add(cookie), Redirect::to("/sign-in?notice=bye")).into_response()
        }
        Err(error) => visit.fail(error),
    }
}

pub(super) async fn show_password(visit: Visit) -> Response {
    Visit { caller: visit.caller.even_with_one_time_password(), ..visit }.show(password_page).await
}

pub(super) async fn change_password(visit: Visit) -> Response {
    let visit = Visit { caller: visit.caller.even_with_one_time_password(), ..visit };
    let typed = |name| visit.sent.form.raw(name).unwrap_or("").to_owned();
    let change = async {
        if typed("password") != typed("again") {
            return Err(Refusal::invalid("again", "differs from the new password").into());
        }
        let user = visit.engine.read(&visit.caller, |cx| Ok(cx.key.clone())).await?;
        let new = NewPassword { password: typed("password"), current: Some(typed("current")), one_time: false };
        visit.engine.set_password(&visit.caller, &user, &new).await.map(|_| "/?notice=password".to_owned())
    };
    visit.follow(change.await, password_page).await
}

fn password_page(_: &mut Context, ui: &Ui) -> Result<Markup> {
    let secret = |name, label, autocomplete| {
        ui.field(name, label).kind("password").autocomplete(autocomplete).required().input()
    };
    let fields = html! {
        (secret("current", "Current or one-time password", "current-password"))
        (secret("password", "New password, of at least 10 characters", "new-password"))
        (secret("again", "New password again", "new-password"))
        button.primary { "Change password" }
    };
    Ok(ui.page("Choose a password", html! { h1 { "Choose a password" } (ui.post("stack narrow", fields)) }))
}
